/* From a table's text to a matrix: its layout, its rows, which way it faces, and what in it is no
 * expression. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/pool.h"
#include "expression/builder.h"
#include "text/annotations.h"
#include "text/labels.h"
#include "text/probe.h"
#include "text/rows.h"

typedef struct {
    grn_records *records;
    const grn_reading *reading;
    grn_dataset *dataset;
    table_head head;
    table_layout layout;
    row_filter filter;
    grn_pool pool;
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

bool grn_reading_names(const grn_reading *reading, const char *heading)
{
    for (size_t i = 0; i < reading->wanted.count; i++)
        if (strcasecmp(grn_names_at(&reading->wanted, i), heading) == 0)
            return !reading->choice || !grn_frame_column(&reading->choice->metadata, heading);
    return false;
}

/* A column that might have been data does not go unmentioned. */
static void announce_names(const table_reader *reader)
{
    const table_head *head = &reader->head;
    const table_layout *layout = &reader->layout;
    size_t names = layout->name_column;
    if (names == GRN_NOT_FOUND || !head->has_header || layout->names_samples ||
        layout->second_name_column != GRN_NOT_FOUND)
        return;
    heading_kind kind = grn_kind_of(head, names);
    if ((names > 0 && layout->roles[0] == ROLE_VALUES) || kind == HEADING_OTHER ||
        (layout->has_labels && kind == HEADING_NAMES))
        grn_note(reader->reading->notes, "took the column '%.60s' for the names of the rows",
                 grn_names_at(&head->headings, names));
    if (names > 0 && layout->roles[names - 1] == ROLE_UNREAD &&
        *grn_names_at(&head->headings, names - 1))
        grn_note(reader->reading->notes, "skipped the column '%.60s', which only numbers the rows",
                 grn_names_at(&head->headings, names - 1));
}

static grn_status announce_layout(const table_reader *reader, grn_error *err)
{
    const grn_records *records = reader->records;
    const grn_notes *notes = reader->reading->notes;
    if (reader->layout.has_labels && !reader->reading->accepts_labels)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: the table holds text, not numbers; only the sample command takes "
                        "category labels",
                        records->name);
    if (records->n_titles > 0)
        grn_note(notes, "skipped %zu line%s above the table", records->n_titles,
                 records->n_titles > 1 ? "s" : "");
    if (!reader->head.has_header)
        grn_warn(notes, "%s has no header, so its first line is taken as data", records->name);
    announce_names(reader);
    const grn_names *rows = &reader->head.labels.headings;
    if (rows->count > 0 && !reader->layout.names_samples)
        grn_note(notes, "skipped %zu more header row%s, kept as labels: %s", rows->count,
                 rows->count > 1 ? "s" : "", grn_names_examples(rows, NULL, rows->count).text);
    return GRN_OK;
}

static grn_status name_columns(table_reader *reader, grn_error *err)
{
    const table_head *head = &reader->head;
    grn_expression *data = &reader->dataset->data;
    bool *has_values = GRN_NEW(&reader->pool, bool, head->headings.count);
    GRN_OR_RETURN(grn_pool_status(&reader->pool, err));
    for (size_t i = 0; i < head->headings.count; i++)
        has_values[i] = reader->layout.roles[i] == ROLE_VALUES;
    GRN_OR_RETURN(head->has_header
                      ? grn_names_copy(&head->headings, has_values, &data->samples, err)
                      : grn_number_names(&data->samples, reader->layout.n_values, err));
    GRN_OR_RETURN(grn_frame_copy(&head->labels, has_values, &data->sample_table, err));
    return grn_settle_annotations(&data->sample_table, 0, reader->records->decimal, err);
}

/* Samples that will not be kept are not stored. Where it is yet to be seen what the samples are,
 * only the metadata can tell. */
static grn_status choose_early(table_reader *reader, grn_error *err)
{
    grn_expression *data = &reader->dataset->data;
    const grn_reading *reading = reader->reading;
    row_filter *filter = &reader->filter;
    bool *keep = GRN_NEW(&reader->pool, bool, data->samples.count);
    GRN_OR_RETURN(grn_pool_status(&reader->pool, err));
    filter->keep_column = keep;
    if (reader->layout.names_samples)
        return grn_choose_samples(reading->choice, 0, data, keep, reading->notes, err);
    GRN_OR_RETURN(grn_choice_rejects(reading->choice, &filter->rejected, err));
    for (size_t i = 0; i < data->samples.count; filter->n_rejected += !keep[i++])
        keep[i] = grn_names_find(&filter->rejected, grn_names_at(&data->samples, i), SIZE_MAX) ==
                  GRN_NOT_FOUND;
    if (filter->n_rejected == 0)
        return GRN_OK;
    if (filter->n_rejected == data->samples.count)
        return GRN_FAIL(err, GRN_ERR_INPUT, "--where: no sample meets '%.200s'",
                        reading->choice->where);
    grn_names_free(&filter->rejected);
    GRN_OR_RETURN(grn_names_keep(&data->samples, keep, err));
    return grn_frame_keep(&data->sample_table, keep, err);
}

/* Samples that are only numbered get their numbers from their places, so none may go yet. */
static bool can_choose_early(const table_reader *reader)
{
    const grn_choice *choice = reader->reading->choice;
    return reader->layout.names_samples || !choice || !grn_choice_names(choice, "1");
}

static grn_status choose_late(table_reader *reader, grn_error *err)
{
    grn_expression *data = &reader->dataset->data;
    bool *keep = GRN_NEW(&reader->pool, bool, data->n_samples);
    GRN_OR_RETURN(grn_pool_status(&reader->pool, err));
    GRN_OR_RETURN(grn_choose_samples(reader->reading->choice, reader->filter.n_rejected, data, keep,
                                     reader->reading->notes, err));
    return grn_expression_keep_cells(data, keep, err);
}

/* A column with no heading and no values is a spacer. */
static grn_status drop_spacers(table_reader *reader, grn_error *err)
{
    grn_expression *data = &reader->dataset->data;
    bool *keep = GRN_NEW(&reader->pool, bool, data->n_samples);
    GRN_OR_RETURN(grn_pool_status(&reader->pool, err));
    for (size_t column = 0; column < data->n_samples; column++) {
        keep[column] = *grn_names_at(&data->samples, column);
        for (size_t row = 0; row < data->n_genes && !keep[column]; row++)
            keep[column] = !isnan(grn_expression_at(data, row, column));
    }
    return grn_expression_keep_samples(data, keep, err);
}

static const char *corner_of(const table_reader *reader)
{
    const table_layout *layout = &reader->layout;
    if (layout->name_column == GRN_NOT_FOUND)
        return NULL;
    return grn_kind_of(&reader->head, layout->second_name_column) == HEADING_SAMPLES
               ? "gene"
               : grn_names_at(&reader->head.headings, layout->name_column);
}

/* Times that name the samples are also a column that options can refer to. */
static grn_status keep_names_as_column(table_reader *reader, grn_error *err)
{
    grn_expression *data = &reader->dataset->data;
    const char *corner = corner_of(reader);
    if (!corner || !(grn_is_time_heading(corner) || grn_reading_names(reader->reading, corner)))
        return GRN_OK;
    grn_status status = GRN_OK;
    grn_column column = {0};
    for (size_t i = 0; i < data->genes.count; i++)
        GRN_OR_CLEANUP(grn_column_append(&column, grn_names_at(&data->genes, i), err));
    GRN_OR_CLEANUP(grn_take_annotation(&data->gene_table, corner, &column, err));
cleanup:
    grn_column_free(&column);
    return status;
}

static grn_status orient(table_reader *reader, grn_error *err)
{
    grn_dataset *dataset = reader->dataset;
    grn_expression *data = &dataset->data;
    if (!dataset->fixes_orientation)
        dataset->genes_in = reader->reading->genes_in;
    if (dataset->genes_in == GRN_GENES_AUTO)
        GRN_OR_RETURN(grn_find_orientation(data, corner_of(reader), reader->reading,
                                           &dataset->genes_in, err));
    if (dataset->genes_in == GRN_GENES_IN_COLUMNS)
        return grn_expression_transpose(data, err);
    if (reader->filter.nameless_line && data->gene_table.headings.count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "line %zu: the gene has no name",
                        reader->filter.nameless_line);
    return GRN_OK;
}

/* Counts and FPKM of one sample side by side would pass for two samples. */
static grn_status check_units(const grn_expression *data, grn_error *err)
{
    const grn_column *second_header = data->sample_table.columns;
    for (int row = 0; row < 1 + (data->sample_table.headings.count > 0); row++) {
        const char *first = NULL;
        size_t n_first = 0, n_others = 0, other = 0, one = 0;
        grn_phrase room;
        for (size_t i = 0; i < data->n_samples; i++) {
            const char *unit = grn_unit_of(row ? grn_column_text(second_header, i, &room)
                                               : grn_names_at(&data->samples, i));
            first = first ? first : unit;
            if (unit && unit == first && n_first++ == 0)
                one = i;
            if (unit && unit != first && n_others++ == 0)
                other = i;
        }
        if (n_others < n_first || n_first < 2)
            continue;
        if (row == 0)
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "the columns are in different units ('%.60s', '%.60s'); leave out all "
                            "but one kind, as in --skip '*%s*'",
                            grn_names_at(&data->samples, one), grn_names_at(&data->samples, other),
                            grn_unit_of(grn_names_at(&data->samples, other)));
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "the second header gives the columns different units; choose one, as in "
                        "--where '%.60s=%.60s'",
                        grn_names_at(&data->sample_table.headings, 0),
                        grn_column_text(second_header, one, &room));
    }
    return GRN_OK;
}

static grn_status make_sense(table_reader *reader, grn_error *err)
{
    grn_dataset *dataset = reader->dataset;
    grn_expression *data = &dataset->data;
    const grn_reading *reading = reader->reading;
    const grn_names *annotations = &data->gene_table.headings;
    bool is_long = reader->layout.second_name_column != GRN_NOT_FOUND;
    if (annotations->count > 0 && !reader->layout.names_samples && !is_long)
        grn_note(reading->notes, "skipped %zu annotation column%s: %s", annotations->count,
                 annotations->count > 1 ? "s" : "",
                 grn_names_examples(annotations, NULL, annotations->count).text);
    GRN_OR_RETURN(grn_number_names(&data->genes, data->n_genes, err));
    GRN_OR_RETURN(keep_names_as_column(reader, err));
    GRN_OR_RETURN(grn_settle_annotations(&data->gene_table, 0, reader->records->decimal, err));
    GRN_OR_RETURN(grn_settle_annotations(&data->sample_table, 0, reader->records->decimal, err));
    GRN_OR_RETURN(drop_spacers(reader, err));
    GRN_OR_RETURN(orient(reader, err));
    if (reader->layout.names_samples)
        return GRN_OK;
    bool guesses = !reader->layout.has_labels && !reading->takes_all_numbers;
    if (guesses && reader->head.has_header && !is_long)
        GRN_OR_RETURN(grn_set_strays_aside(dataset, reading, err));
    GRN_OR_RETURN(choose_late(reader, err));
    if (guesses && dataset->genes_in == GRN_GENES_IN_ROWS)
        GRN_OR_RETURN(check_units(data, err));
    return reader->layout.has_labels ? grn_finish_labels(data, reading->notes, err) : GRN_OK;
}

static grn_status in_file(const table_reader *reader, grn_status status, grn_error *err)
{
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", reader->records->name);
    return status;
}

static grn_status read_wide_table(table_reader *reader, grn_error *err)
{
    grn_expression *data = &reader->dataset->data;
    GRN_OR_RETURN(in_file(reader, name_columns(reader, err), err));
    if (can_choose_early(reader))
        GRN_OR_RETURN(in_file(reader, choose_early(reader, err), err));
    data->n_samples = data->samples.count;
    return grn_read_rows(reader->records, reader->reading, &reader->head, &reader->layout,
                         &reader->filter, reader->dataset, err);
}

grn_status grn_read_table(grn_records *records, const grn_reading *reading, grn_dataset *dataset,
                          grn_error *err)
{
    grn_status status;
    table_reader reader = {.records = records, .reading = reading, .dataset = dataset};
    dataset->is_table = true;
    GRN_OR_CLEANUP(grn_find_layout(records, reading, &reader.head, &reader.layout, dataset, err));
    GRN_OR_CLEANUP(announce_layout(&reader, err));
    GRN_OR_CLEANUP(reader.layout.second_name_column == GRN_NOT_FOUND
                       ? read_wide_table(&reader, err)
                       : grn_read_long_table(records, reading, &reader.head, &reader.layout,
                                             &dataset->data, err));
    GRN_OR_CLEANUP(in_file(&reader, make_sense(&reader, err), err));
cleanup:
    grn_names_free(&reader.filter.rejected);
    free(reader.layout.roles);
    grn_head_free(&reader.head);
    grn_pool_free(&reader.pool);
    return status;
}
