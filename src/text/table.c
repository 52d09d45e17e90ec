/* Reads the rows of an expression table. Until the end, they stand in for genes. */
#include <math.h>
#include <stdio.h>

#include "core/format.h"
#include "core/pool.h"
#include "expression/builder.h"
#include "text/labels.h"
#include "text/layout.h"
#include "text/scanner.h"

typedef struct {
    grn_records *records;
    table_layout layout;
    grn_dataset *dataset;
    grn_builder builder;
    double *values; /* Room for a row with its p-values. */
    size_t n_taken; /* What each row holds, once the first has shown it. */
    grn_names summaries;
} table_reader;

grn_status grn_number_names(grn_names *names, size_t count, grn_error *err)
{
    if (count > GRN_LONGEST_AXIS)
        return GRN_FAIL(err, GRN_ERR_INPUT, "more samples than the limit of %s",
                        grn_describe_count(GRN_LONGEST_AXIS).text);
    while (names->count < count) {
        char number[24];
        snprintf(number, sizeof number, "%zu", names->count + 1);
        GRN_OR_RETURN(grn_names_add(names, number, sizeof number, err));
    }
    return GRN_OK;
}

/* The first row shows whether each value of an .exp file is followed by a p-value. */
static grn_status take_aracne_values(table_reader *reader, size_t *taken, grn_error *err)
{
    size_t n = reader->layout.n_values;
    GRN_OR_RETURN(grn_scan_numbers(reader->records, reader->layout.first_value, reader->values,
                                   reader->builder.data->n_genes ? reader->n_taken : 2 * n, taken,
                                   err));
    if (reader->builder.data->n_genes == 0) {
        while (*taken > n && isnan(reader->values[*taken - 1]) &&
               (*taken < 2 * n || isnan(reader->values[n])))
            --*taken;
        reader->n_taken = *taken == 2 * n ? 2 * n : n;
    }
    for (size_t i = 0; reader->n_taken > n && i < n; i++)
        reader->values[i] = reader->values[2 * i];
    return GRN_OK;
}

static grn_status take_values(table_reader *reader, size_t *taken, grn_error *err)
{
    const table_layout *layout = &reader->layout;
    if (layout->has_labels)
        return grn_scan_labels(reader->records, &reader->dataset->data.labels, reader->values,
                               layout->n_values, taken, err);
    if (layout->is_aracne)
        return take_aracne_values(reader, taken, err);
    return grn_scan_numbers(reader->records, layout->first_value, reader->values, layout->n_values,
                            taken, err);
}

/* Passes over the columns from `column` up to `end`, and returns where the line let it get to. */
static size_t pass_columns(const table_reader *reader, size_t column, size_t end, grn_field *name)
{
    for (; column < end && reader->records->scanner->cursor; column++) {
        grn_field field = grn_scan_field(reader->records);
        *name = column == reader->layout.name_column ? field : *name;
    }
    return column;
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

static grn_status read_row(table_reader *reader, grn_error *err)
{
    grn_records *records = reader->records;
    const table_layout *layout = &reader->layout;
    grn_field name = {"", 0};
    size_t taken, n_fields = pass_columns(reader, 0, layout->first_value, &name);
    if (layout->is_aracne && strcmp(name.text, "Description") == 0)
        return GRN_OK;
    if (!reader->dataset->fixes_orientation &&
        (grn_is_summary_row(name.text) || is_footnote(records, name)))
        return grn_names_add(&reader->summaries, name.text, name.length, err);
    GRN_OR_RETURN(take_values(reader, &taken, err));
    size_t width = layout->first_value + reader->n_taken + layout->n_trailing;
    n_fields = pass_columns(reader, n_fields + taken, width, &name);
    n_fields += grn_scan_surplus(records);
    if (n_fields != width)
        return GRN_RECORD_FAIL(records, err, "a ragged row: %zu field%s where %zu are expected",
                               n_fields, n_fields == 1 ? "" : "s", width);
    if (layout->name_column != GRN_NOT_FOUND) {
        if (name.length == 0 && reader->dataset->genes_in == GRN_GENES_IN_ROWS)
            return GRN_RECORD_FAIL(records, err, "the gene has no name");
        GRN_OR_RETURN(grn_names_add(&reader->builder.data->genes, name.text, name.length, err));
    }
    grn_status status = grn_builder_add(
        &reader->builder, (grn_gene_cells){layout->n_values, reader->values, NULL}, err);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s: line %zu", records->name, records->line);
    return status;
}

static grn_status read_rows(table_reader *reader, const table_head *head, const grn_notes *notes,
                            grn_error *err)
{
    const grn_scanner *scan = reader->records->scanner;
    size_t n_comments = scan->n_comments + head->n_comments_above;
    for (size_t row = 0;; row++) {
        GRN_OR_RETURN(grn_scan_line(reader->records, err));

        if (!scan->cursor)
            break;
        if (row >= reader->layout.n_annotation_rows)
            GRN_OR_RETURN(read_row(reader, err));
    }
    if (scan->comment_sign == '#' && scan->n_comments > n_comments)
        grn_note(notes, "skipped comments within the table (%zu in all), such as '#%.40s'",
                 scan->n_comments - n_comments, scan->last_comment);
    if (reader->summaries.count > 0)
        grn_note(notes, "skipped summaries and footnotes: %s",
                 grn_names_examples(&reader->summaries, NULL, reader->summaries.count).text);
    return GRN_OK;
}

static grn_status check_end(const table_reader *reader, grn_error *err)
{
    const char *name = reader->records->name, *last = reader->records->scanner->last_comment;
    size_t n_rows = reader->builder.data->n_genes, promised = reader->layout.n_rows_promised;
    bool is_geo = strcmp(reader->dataset->format, "geo") == 0;
    if (is_geo && strncmp(last, "series_matrix_table_end", 23) != 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: truncated: !series_matrix_table_end is missing",
                        name);
    if (n_rows == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the table is empty%s", name,
                        is_geo ? "; this series keeps its values in supplementary files" : "");
    if (promised != SIZE_MAX && promised != n_rows)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: %zu genes, but the size line says %zu", name,
                        n_rows, promised);
    return GRN_OK;
}

static bool has_value_in(const grn_expression *data, size_t column)
{
    for (size_t row = 0; row < data->n_genes; row++) {
        grn_gene_cells cells = grn_expression_cells(data, row);
        size_t low = 0;
        for (size_t high = cells.count; low < high;) {
            size_t middle = (low + high) / 2;
            if (grn_cell_sample(cells, middle) < column)
                low = middle + 1;
            else
                high = middle;
        }
        if (low == cells.count || grn_cell_sample(cells, low) != column ||
            !isnan(cells.values[low]))
            return true;
    }
    return false;
}

/* A column with no heading and no values is a spacer. */
static grn_status name_columns(const table_reader *reader, const table_head *head, bool *keep,
                               grn_error *err)
{
    grn_expression *data = reader->builder.data;
    if (!head->has_header)
        return grn_number_names(&data->samples, data->n_samples, err);
    for (size_t i = 0; i < data->n_samples; i++) {
        const char *name = grn_names_at(&head->headings, reader->layout.first_value + i);
        keep[i] = *name || has_value_in(data, i);
        if (keep[i] && !*name && reader->dataset->genes_in == GRN_GENES_IN_COLUMNS)
            return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the gene in column %zu has no name",
                            reader->records->name, reader->layout.first_value + i + 1);
        GRN_OR_RETURN(grn_names_add(&data->samples, name, SIZE_MAX, err));
    }
    return memchr(keep, false, data->n_samples) ? grn_expression_keep_samples(data, keep, err)
                                                : GRN_OK;
}

static grn_status check_layout(const table_reader *reader, const table_head *head,
                               const grn_reading *reading, grn_error *err)
{
    const char *name = reader->records->name;
    if (reader->layout.n_values == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the table has no columns of values", name);
    if (reader->layout.has_labels && !reading->accepts_labels)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: the table holds text, not numbers; only the sample command takes "
                        "category labels",
                        name);
    if (reader->records->n_titles > 0)
        grn_note(reading->notes, "skipped %zu line%s above the table", reader->records->n_titles,
                 reader->records->n_titles > 1 ? "s" : "");
    if (!head->has_header)
        grn_warn(reading->notes, "%s has no header, so its first line is taken as data", name);
    return GRN_OK;
}

grn_status grn_read_table(grn_records *records, const grn_reading *reading, grn_dataset *dataset,
                          grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    table_head head = {0};
    grn_expression *data = &dataset->data;
    table_reader reader = {.records = records,
                           .dataset = dataset,
                           .builder = {.data = data, .max_bytes = reading->max_bytes}};
    GRN_OR_CLEANUP(grn_find_layout(records, reading, &head, &reader.layout, dataset, err));
    GRN_OR_CLEANUP(check_layout(&reader, &head, reading, err));
    reader.n_taken = data->n_samples = reader.layout.n_values;
    reader.values = GRN_NEW(&pool, double, 2 * data->n_samples);
    bool *keep = GRN_NEW(&pool, bool, data->n_samples);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(read_rows(&reader, &head, reading->notes, err));
    GRN_OR_CLEANUP(check_end(&reader, err));
    GRN_OR_CLEANUP(grn_builder_finish(&reader.builder, err));
    GRN_OR_CLEANUP(grn_number_names(&data->genes, data->n_genes, err));
    GRN_OR_CLEANUP(name_columns(&reader, &head, keep, err));
    if (dataset->genes_in == GRN_GENES_IN_COLUMNS)
        GRN_OR_CLEANUP(grn_expression_transpose(data, err));
    if (reader.layout.has_labels)
        GRN_OR_CLEANUP(grn_finish_labels(data, reading->notes, err));
cleanup:
    grn_names_free(&reader.summaries);
    grn_head_free(&head);
    grn_pool_free(&pool);
    return status;
}
