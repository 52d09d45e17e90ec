#include "text/rows.h"

#include <math.h>

#include "core/pool.h"
#include "expression/builder.h"
#include "text/annotations.h"
#include "text/labels.h"
#include "text/scanner.h"

/* So many rows are stored whatever --where says, since the table is yet to be judged by them. */
enum { WITNESS_ROWS = 48 };

/* Neighbouring columns of values, or one other column. */
typedef struct {
    column_role role;
    size_t first, count;
    grn_field field;     /* In the present row. */
    const char *chooser; /* Its heading, if --where looks at it. */
    grn_column gathered; /* An annotation's cells so far. */
} column_run;

typedef struct {
    grn_records *records;
    const table_head *head;
    const table_layout *layout;
    row_filter *filter;
    grn_dataset *dataset;
    grn_builder builder;
    column_run *runs;
    size_t n_runs, n_rows;
    bool has_choosers;
    double *values; /* Room for a row with its p-values. */
    size_t n_extra; /* The p-values in each row, once the first has shown them. */
    grn_names summaries;
} row_reader;

/* With NULL `runs` it only counts them. */
static size_t find_runs(const table_layout *layout, size_t width, column_run *runs)
{
    size_t n_runs = 0;
    for (size_t first = 0, end; first < width; first = end, n_runs++) {
        end = first + 1;
        while (end < width && layout->roles[first] == ROLE_VALUES &&
               layout->roles[end] == ROLE_VALUES)
            end++;
        if (runs)
            runs[n_runs] =
                (column_run){layout->roles[first], first, end - first, {"", 0}, NULL, {0}};
    }
    return n_runs;
}

/* The first row shows whether each value of an .exp file is followed by a p-value. */
static grn_status take_aracne_values(row_reader *reader, const column_run *run, size_t *taken,
                                     grn_error *err)
{
    size_t n = run->count;
    double *values = reader->values;
    GRN_OR_RETURN(grn_scan_numbers(reader->records, run->first, values,
                                   reader->n_rows ? n + reader->n_extra : 2 * n, taken, err));
    if (reader->n_rows == 0) {
        while (*taken > n && isnan(values[*taken - 1]) && (*taken < 2 * n || isnan(values[n])))
            --*taken;
        reader->n_extra = *taken == 2 * n ? n : 0;
    }
    for (size_t i = 0; i < reader->n_extra; i++)
        values[i] = values[2 * i];
    return GRN_OK;
}

static grn_status take_values(row_reader *reader, const column_run *run, double *values,
                              size_t *taken, grn_error *err)
{
    const table_layout *layout = reader->layout;
    if (layout->has_labels)
        return grn_scan_labels(reader->records, &reader->dataset->data.labels, values, run->count,
                               taken, err);
    if (layout->is_aracne && reader->n_runs == 3)
        return take_aracne_values(reader, run, taken, err);
    return grn_scan_numbers(reader->records, run->first, values, run->count, taken, err);
}

/* A phrase with nothing after it. */
static bool is_footnote(const grn_records *records, grn_field name)
{
    const char *space = strchr(name.text, ' '), *rest = records->scanner->cursor;
    if (!space || !(strchr(space + 1, ' ') || strchr(name.text, ':')))
        return false;
    while (rest && rest < records->scanner->line_end && *rest == records->separator)
        rest++;
    return !rest || rest == records->scanner->line_end;
}

/* *is_data becomes false if the name shows that the rest of the line is not wanted. */
static grn_status judge_name(row_reader *reader, grn_field name, bool *is_data, grn_error *err)
{
    if (reader->layout->is_aracne && strcmp(name.text, "Description") == 0)
        *is_data = false;
    if (reader->dataset->fixes_orientation)
        return GRN_OK;
    if (reader->n_rows >= WITNESS_ROWS &&
        grn_names_find(&reader->filter->rejected, name.text, name.length) != GRN_NOT_FOUND) {
        reader->filter->n_rejected++;
        *is_data = false;
    } else if (grn_is_summary_row(name.text) || is_footnote(reader->records, name)) {
        *is_data = false;
        return grn_names_add(&reader->summaries, name.text, name.length, err);
    }
    return GRN_OK;
}

static grn_status advise(grn_status status, grn_error *err)
{
    if (status != GRN_OK && strstr(err->message, "is not a number")) {
        grn_error cause = *err;
        grn_error_set(err, "%.900s, or leave out the column with --skip", cause.message);
    }
    return status;
}

static grn_status scan_row(row_reader *reader, bool *is_data, grn_error *err)
{
    grn_records *records = reader->records;
    size_t n_fields = 0, n_values = 0;
    for (size_t i = 0; i < reader->n_runs && records->scanner->cursor && *is_data; i++) {
        column_run *run = &reader->runs[i];
        size_t taken = 1;
        if (run->role == ROLE_VALUES) {
            GRN_OR_RETURN(
                advise(take_values(reader, run, reader->values + n_values, &taken, err), err));
            n_values += run->count;
        } else {
            run->field = grn_scan_field(records);
        }
        if (run->role == ROLE_NAMES)
            GRN_OR_RETURN(judge_name(reader, run->field, is_data, err));
        n_fields += taken;
    }
    if (!*is_data)
        return GRN_OK;
    size_t width = reader->head->headings.count + reader->n_extra;
    n_fields += grn_scan_surplus(records);
    if (n_fields != width)
        return GRN_RECORD_FAIL(records, err, "a ragged row: %zu field%s where %zu are expected",
                               n_fields, n_fields == 1 ? "" : "s", width);
    return GRN_OK;
}

/* A row goes early only if it shows no new label, so that the conditions still meet every level. */
static bool is_refused(const row_reader *reader, const char *where)
{
    bool refused = false;
    for (const column_run *run = reader->runs; run < reader->runs + reader->n_runs; run++) {
        if (!run->chooser)
            continue;
        if (grn_names_find(&run->gathered.levels, run->field.text, SIZE_MAX) == GRN_NOT_FOUND)
            return false;
        refused |= grn_where_refuses(where, run->chooser, run->field.text);
    }
    return refused;
}

static grn_status store_row(row_reader *reader, grn_error *err)
{
    grn_expression *data = &reader->dataset->data;
    for (column_run *run = reader->runs; run < reader->runs + reader->n_runs; run++) {
        if (run->role == ROLE_ANNOTATION)
            GRN_OR_RETURN(grn_append_field(&run->gathered, run->field, err));
        if (run->role != ROLE_NAMES)
            continue;
        if (run->field.length == 0 && reader->filter->nameless_line == 0)
            reader->filter->nameless_line = reader->records->line;
        GRN_OR_RETURN(grn_names_add(&data->genes, run->field.text, run->field.length, err));
    }
    for (size_t i = 0, kept = 0;
         data->n_samples < reader->layout->n_values && kept < data->n_samples; i++) {
        reader->values[kept] = reader->values[i];
        kept += reader->filter->keep_column[i];
    }
    reader->n_rows++;
    grn_status status = grn_builder_add(
        &reader->builder, (grn_gene_cells){data->n_samples, reader->values, NULL}, err);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s: line %zu", reader->records->name, reader->records->line);
    return status;
}

static grn_status read_all(row_reader *reader, const grn_reading *reading, grn_error *err)
{
    const grn_notes *notes = reading->notes;
    const grn_scanner *scan = reader->records->scanner;
    size_t n_comments = scan->n_comments + reader->head->n_comments_above;
    for (;;) {
        bool is_data = true;
        GRN_OR_RETURN(grn_scan_line(reader->records, err));
        if (!scan->cursor)
            break;
        GRN_OR_RETURN(scan_row(reader, &is_data, err));
        if (is_data && reader->has_choosers && reader->n_rows >= WITNESS_ROWS &&
            is_refused(reader, reading->choice->where))
            reader->filter->n_rejected++;
        else if (is_data)
            GRN_OR_RETURN(store_row(reader, err));
    }
    if (scan->comment_sign == '#' && scan->n_comments > n_comments)
        grn_note(notes, "skipped comments within the table (%zu in all), such as '#%.40s'",
                 scan->n_comments - n_comments, scan->last_comment);
    if (reader->summaries.count > 0)
        grn_note(notes, "skipped summaries and footnotes: %s",
                 grn_names_examples(&reader->summaries, NULL, reader->summaries.count).text);
    return GRN_OK;
}

static grn_status check_end(const row_reader *reader, grn_error *err)
{
    const char *name = reader->records->name, *last = reader->records->scanner->last_comment;
    size_t promised = reader->layout->n_rows_promised;
    bool is_geo = strcmp(reader->dataset->format, "geo") == 0;
    if (is_geo && strncmp(last, "series_matrix_table_end", 23) != 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: truncated: !series_matrix_table_end is missing",
                        name);
    if (reader->n_rows == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the table is empty%s", name,
                        is_geo ? "; this series keeps its values in supplementary files" : "");
    if (promised != SIZE_MAX && promised != reader->n_rows)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: %zu genes, but the size line says %zu", name,
                        reader->n_rows, promised);
    if (!reader->head->has_header && reader->layout->n_values == 3 &&
        grn_names_find(&reader->summaries, "N_unmapped", SIZE_MAX) != GRN_NOT_FOUND)
        return grn_refuse_one_sample(name, "STAR's counts for three kinds of library", err);
    return GRN_OK;
}

/* Rows with no names are numbered by their places, so all of those are stored. */
static void find_choosers(row_reader *reader, const grn_reading *reading)
{
    if (!reading->choice || !reading->choice->where || reader->dataset->fixes_orientation ||
        reader->layout->name_column == GRN_NOT_FOUND || reader->records->decimal == ',')
        return;
    for (column_run *run = reader->runs; run < reader->runs + reader->n_runs; run++) {
        const char *heading = grn_names_at(&reader->head->headings, run->first);
        if (run->role == ROLE_ANNOTATION && grn_reading_names(reading, heading) &&
            strstr(reading->choice->where, heading)) {
            run->chooser = heading;
            reader->has_choosers = true;
        }
    }
}

grn_status grn_read_rows(grn_records *records, const grn_reading *reading, const table_head *head,
                         const table_layout *layout, row_filter *filter, grn_dataset *dataset,
                         grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    row_reader reader = {
        .records = records,
        .head = head,
        .layout = layout,
        .filter = filter,
        .dataset = dataset,
        .builder = {.data = &dataset->data, .max_bytes = reading->max_bytes},
        .runs = GRN_NEW(&pool, column_run, find_runs(layout, head->headings.count, NULL)),
        .values = GRN_NEW(&pool, double, 2 * layout->n_values)};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    reader.n_runs = find_runs(layout, head->headings.count, reader.runs);
    find_choosers(&reader, reading);
    GRN_OR_CLEANUP(read_all(&reader, reading, err));
    GRN_OR_CLEANUP(check_end(&reader, err));
    GRN_OR_CLEANUP(grn_builder_finish(&reader.builder, err));
    for (column_run *run = reader.runs; run < reader.runs + reader.n_runs; run++)
        if (run->role == ROLE_ANNOTATION)
            GRN_OR_CLEANUP(grn_take_annotation(&dataset->data.gene_table,
                                               grn_names_at(&head->headings, run->first),
                                               &run->gathered, err));
cleanup:
    for (size_t i = 0; i < reader.n_runs; i++)
        grn_column_free(&reader.runs[i].gathered);
    grn_names_free(&reader.summaries);
    grn_pool_free(&pool);
    return status;
}
