/* Tables with a row for each cell: a gene, a sample and a value. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/sizes.h"
#include "expression/builder.h"
#include "text/annotations.h"
#include "text/layout.h"

typedef struct {
    const table_head *head;
    const table_layout *layout;
    grn_column columns[NAME_CANDIDATES], *genes, *samples, *values;
} long_table;

static grn_status add_row(const grn_records *records, long_table *table, grn_error *err)
{
    size_t width = table->head->headings.count, row = table->values->count;
    if (records->n_fields > width || records->n_cells < width)
        return GRN_RECORD_FAIL(records, err, "a ragged row: %zu field%s where %zu are expected",
                               records->n_fields, records->n_fields == 1 ? "" : "s", width);
    for (size_t i = 0; i < width; i++) {
        grn_column *column = &table->columns[i];
        column_role role = table->layout->roles[i];
        if (role == ROLE_NAMES && records->fields[i].length == 0)
            return GRN_RECORD_FAIL(records, err, "column %zu has no name in it", i + 1);
        if (role == ROLE_NAMES)
            GRN_OR_RETURN(grn_column_append(column, records->fields[i].text, err));
        if (role == ROLE_ANNOTATION)
            GRN_OR_RETURN(grn_append_field(column, records->fields[i], err));
    }
    if (table->genes->levels.count > GRN_LONGEST_AXIS ||
        table->samples->levels.count > GRN_LONGEST_AXIS || row == UINT32_MAX)
        return GRN_RECORD_FAIL(records, err, "more names than the limit of %s",
                               grn_describe_count(GRN_LONGEST_AXIS).text);
    GRN_OR_RETURN(grn_column_reserve(table->values, row + 1, true, err));
    return grn_records_number(records, (size_t)(table->values - table->columns),
                              &table->values->numbers[row], err);
}

/* Keeps the further columns that say one thing about each name in `key`. */
static grn_status describe(const long_table *table, const grn_column *key, grn_frame *frame,
                           grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_column picked = {0};
    uint32_t *row_of = GRN_NEW(&pool, uint32_t, key->levels.count);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (uint32_t row = 0; row < key->count; row++)
        row_of[key->level_of[row]] = row;
    for (size_t i = 0; i < table->head->headings.count; i++) {
        const grn_column *column = &table->columns[i];
        bool agrees = table->layout->roles[i] == ROLE_ANNOTATION;
        for (size_t row = 0; agrees && row < key->count; row++)
            agrees = column->level_of[row] == column->level_of[row_of[key->level_of[row]]];
        if (!agrees)
            continue;
        GRN_OR_CLEANUP(grn_column_pick(column, row_of, key->levels.count, &picked, err));
        GRN_OR_CLEANUP(
            grn_take_annotation(frame, grn_names_at(&table->head->headings, i), &picked, err));
    }
cleanup:
    grn_column_free(&picked);
    grn_pool_free(&pool);
    return status;
}

static grn_status check_pairs(const grn_expression *data, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t *last_gene = GRN_NEW(&pool, size_t, data->n_samples);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        for (size_t i = 0; i < cells.count; i++) {
            size_t sample = grn_cell_sample(cells, i);
            if (last_gene[sample] == gene + 1)
                GRN_OR_CLEANUP(GRN_FAIL(
                    err, GRN_ERR_INPUT,
                    "this long table has two rows for '%.60s' in '%.60s'; give each sample a name "
                    "of its own, and each gene one row in it",
                    grn_names_at(&data->genes, gene), grn_names_at(&data->samples, sample)));
            last_gene[sample] = gene + 1;
        }
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}

static grn_gene_cells with_gaps(void *room, const grn_expression *data, size_t gene)
{
    double *row = room;
    grn_gene_cells cells = grn_expression_cells(data, gene);
    for (size_t i = 0; i < data->n_samples; i++)
        row[i] = NAN;
    for (size_t i = 0; i < cells.count; i++)
        row[grn_cell_sample(cells, i)] = cells.values[i];
    return (grn_gene_cells){data->n_samples, row, NULL};
}

/* Counts that never say 0 have left their zeros out. Any other absent pair is missing. */
static grn_status fill_gaps(grn_expression *data, const grn_notes *notes, grn_error *err)
{
    size_t stored = grn_expression_stored(data),
           n_absent = data->n_genes * data->n_samples - stored;
    bool omits_zeros = true;
    for (size_t i = 0; i < stored; i++)
        omits_zeros &= data->values[i] >= 1 && data->values[i] == floor(data->values[i]);
    if (n_absent > 0)
        grn_warn(notes,
                 "the long table has no row for %s pairs of gene and sample; took them as %s",
                 grn_describe_count(n_absent).text,
                 omits_zeros ? "zero, since it holds counts and lists no zero" : "missing");
    if (n_absent == 0 || omits_zeros)
        return grn_expression_tidy(data, err);
    if (n_absent > 4 * stored)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "this long table lacks most pairs of gene and sample, which may be zero or "
                        "missing; list the zeros, or save it as a matrix");
    grn_pool pool = {0};
    double *row = GRN_NEW(&pool, double, data->n_samples);
    grn_status status = grn_pool_status(&pool, err);
    if (status == GRN_OK)
        status = grn_expression_rewrite(data, NULL, with_gaps, row, err);
    grn_pool_free(&pool);
    return status;
}

static grn_status pivot(long_table *table, const grn_reading *reading, grn_expression *data,
                        grn_error *err)
{
    size_t count = table->values->count;
    const grn_names *samples = &table->samples->levels;
    size_t n_alike = 0;
    for (size_t i = 0; i < samples->count; i++)
        n_alike += grn_names_find(&table->genes->levels, grn_names_at(samples, i), SIZE_MAX) !=
                   GRN_NOT_FOUND;
    if (2 * n_alike > size_min(samples->count, table->genes->levels.count) &&
        isnan(grn_label_number(grn_names_at(samples, 0))))
        return GRN_FAIL(
            err, GRN_ERR_INPUT,
            "two columns hold the same names, so this is a list of edges and not expression data");
    GRN_OR_RETURN(describe(table, table->genes, &data->gene_table, err));
    GRN_OR_RETURN(describe(table, table->samples, &data->sample_table, err));
    GRN_OR_RETURN(grn_names_copy(&table->genes->levels, NULL, &data->genes, err));
    GRN_OR_RETURN(grn_names_copy(&table->samples->levels, NULL, &data->samples, err));
    data->n_genes = data->genes.count;
    data->n_samples = data->samples.count;
    data->values = table->values->numbers;
    data->sample_of = table->samples->level_of;
    table->values->numbers = NULL;
    table->samples->level_of = NULL;
    GRN_OR_RETURN(grn_expression_group(data, table->genes->level_of, count, err));
    GRN_OR_RETURN(check_pairs(data, err));
    return fill_gaps(data, reading->notes, err);
}

grn_status grn_read_long_table(grn_records *records, const grn_reading *reading,
                               const table_head *head, const table_layout *layout,
                               grn_expression *data, grn_error *err)
{
    grn_status status;
    long_table table = {.head = head, .layout = layout};
    size_t values = 0;
    while (layout->roles[values] != ROLE_VALUES)
        values++;
    table.genes = &table.columns[layout->name_column];
    table.samples = &table.columns[layout->second_name_column];
    table.values = &table.columns[values];
    if (head->has_header)
        grn_note(reading->notes, "a long table: took '%.40s' for each '%.40s' and '%.40s'",
                 grn_names_at(&head->headings, values),
                 grn_names_at(&head->headings, layout->name_column),
                 grn_names_at(&head->headings, layout->second_name_column));
    while ((status = grn_records_next(records, err)) == GRN_OK && records->n_fields)
        GRN_OR_CLEANUP(add_row(records, &table, err));
    if (status == GRN_OK && (status = pivot(&table, reading, data, err)) != GRN_OK)
        grn_error_prefix(err, "%s", records->name);
cleanup:
    for (size_t i = 0; i < NAME_CANDIDATES; i++)
        grn_column_free(&table.columns[i]);
    return status;
}
