/* A Matrix Market file with the names of its genes and cells, each file perhaps gzipped. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/pool.h"
#include "expression/builder.h"
#include "expression/filter.h"
#include "input/file.h"
#include "input/formats.h"
#include "text/annotations.h"
#include "text/gene_names.h"

grn_status market_keep_genes(const grn_notes *notes, grn_dataset *dataset, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_phrase room;
    grn_expression *data = &dataset->data;
    const grn_column *symbols = grn_frame_column(&data->gene_table, "gene_name");
    const grn_column *types = grn_frame_column(&data->gene_table, "feature_type");
    size_t n_others = 0;
    const char *other = "";
    bool *is_gene = GRN_NEW(&pool, bool, data->n_genes);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    if (symbols)
        GRN_OR_CLEANUP(grn_name_genes_by(data, symbols, err));
    for (size_t i = 0; i < data->n_genes; i++) {
        const char *type = types && types->level_of ? grn_column_text(types, i, &room) : "";
        is_gene[i] = !*type || strcasecmp(type, "Gene Expression") == 0;
        n_others += !is_gene[i];
        other = is_gene[i] ? other : type;
    }
    if (n_others == data->n_genes)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT,
                                "no feature is of type Gene Expression; some are '%.60s'", other));
    if (n_others > 0)
        grn_note(notes, "left out features that are not gene expression (%s in all), such as %.60s",
                 grn_describe_count(n_others).text, other);
    dataset->scale = GRN_SCALE_COUNTS;
    GRN_OR_CLEANUP(grn_expression_rewrite(data, is_gene, NULL, NULL, err));
    GRN_OR_CLEANUP(grn_make_unique(&data->genes, notes, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}

enum { GENES, CELLS, N_FEATURE_COLUMNS = 3 };
static const char *const feature_headings[] = {"gene_id", "gene_name", "feature_type"};

/* Appends each line's first field to `names`, unless that is NULL, and its first fields to the
 * columns that `headings` names. */
static grn_status read_lines(const char *path, grn_names *names, const char *const *headings,
                             size_t n_headings, grn_frame *table, grn_error *err)
{
    grn_status status;
    grn_records records;
    grn_column columns[N_FEATURE_COLUMNS] = {0};
    GRN_OR_CLEANUP(input_open_text(path, GRN_TEXT_LIST, &records, err));
    while ((status = grn_records_next(&records, err)) == GRN_OK && records.n_fields) {
        if (records.line > GRN_LONGEST_AXIS)
            GRN_OR_CLEANUP(GRN_RECORD_FAIL(&records, err, "more names than the limit of %s",
                                           grn_describe_count(GRN_LONGEST_AXIS).text));
        if (names)
            GRN_OR_CLEANUP(grn_names_add(names, records.fields[0].text, SIZE_MAX, err));
        for (size_t i = 0; i < n_headings; i++)
            GRN_OR_CLEANUP(grn_column_append(&columns[i], grn_field_at(&records, i).text, err));
    }
    for (size_t i = 0; i < n_headings && status == GRN_OK; i++)
        if (columns[i].levels.count > 0)
            status = grn_frame_take(table, headings[i], &columns[i], err);
cleanup:
    for (size_t i = 0; i < N_FEATURE_COLUMNS; i++)
        grn_column_free(&columns[i]);
    grn_records_close(&records);
    return status;
}

/* Reads a file again, as a table with a header. */
static grn_status read_headed(const char *path, grn_names *names, grn_frame *table, grn_error *err)
{
    grn_status status;
    grn_records records;
    grn_phrase room;
    grn_names_free(names);
    grn_frame_free(table);
    GRN_OR_CLEANUP(input_open_text(path, GRN_TEXT_LIST, &records, err));
    GRN_OR_CLEANUP(grn_read_annotations(&records, NULL, table, err));
    for (size_t i = 0; i < table->columns[0].count; i++)
        GRN_OR_CLEANUP(
            grn_names_add(names, grn_column_text(table->columns, i, &room), SIZE_MAX, err));
cleanup:
    grn_records_close(&records);
    return status;
}

/* kallisto keeps the symbols in genes.names.txt. */
static grn_status read_symbols_beside(const char *ids, grn_expression *data, grn_error *err)
{
    char path[PATH_MAX + 8];
    const char *extension = strstr(ids, "genes.txt");
    if (!extension)
        return GRN_OK;
    snprintf(path, sizeof path, "%.*sgenes.names%s", (int)(extension - ids), ids,
             extension + strlen("genes"));
    if (!input_is_file(path))
        return GRN_OK;
    GRN_OR_RETURN(read_lines(path, NULL, feature_headings + 1, 1, &data->gene_table, err));
    const grn_column *symbols = grn_frame_column(&data->gene_table, "gene_name");
    if (symbols && symbols->count != data->genes.count)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the shapes disagree: %zu symbols for %zu genes",
                        path, symbols->count, data->genes.count);
    return GRN_OK;
}

/* A bit for each file that has one line more than the matrix has room for. */
static int find_headers(const double *shape, const grn_expression *data)
{
    static const int guesses[] = {0, 1 << GENES | 1 << CELLS, 1 << GENES, 1 << CELLS};
    for (int i = 0; i < 4; i++) {
        double genes = (double)data->genes.count - (guesses[i] >> GENES & 1);
        double cells = (double)data->samples.count - (guesses[i] >> CELLS & 1);
        if ((shape[0] == genes && shape[1] == cells) || (shape[0] == cells && shape[1] == genes))
            return guesses[i];
    }
    return 0;
}

/* One line too many may as well be a fault as a header, so a header must not look like the line
 * after it, which has digits or is a barcode. */
static bool starts_with_heading(const grn_names *names)
{
    const char *first = grn_names_at(names, 0);
    return !strpbrk(first, "0123456789") && (!*first || first[strspn(first, "ACGTN")]);
}

grn_status market_read(grn_records *matrix, const grn_reading *reading, grn_dataset *dataset,
                       grn_error *err)
{
    grn_expression *data = &dataset->data;
    char genes[PATH_MAX], cells[PATH_MAX];
    double shape[2];
    GRN_OR_RETURN(market_find_names(matrix->name, true, genes, err));
    GRN_OR_RETURN(market_find_names(matrix->name, false, cells, err));
    GRN_OR_RETURN(read_lines(genes, &data->genes, feature_headings, N_FEATURE_COLUMNS,
                             &data->gene_table, err));
    GRN_OR_RETURN(read_lines(cells, &data->samples, NULL, 0, NULL, err));
    GRN_OR_RETURN(grn_peek_market_shape(matrix, shape, err));
    int headers = data->genes.count && data->samples.count ? find_headers(shape, data) : 0;
    if (headers & 1 << GENES && starts_with_heading(&data->genes))
        GRN_OR_RETURN(read_headed(genes, &data->genes, &data->gene_table, err));
    if (headers & 1 << CELLS && starts_with_heading(&data->samples))
        GRN_OR_RETURN(read_headed(cells, &data->samples, &data->sample_table, err));
    GRN_OR_RETURN(read_symbols_beside(genes, data, err));
    /* For a square matrix: Parse and kallisto have cells in rows. */
    if (strstr(cells, "cell_metadata") || strstr(matrix->name, "cells_x_"))
        dataset->genes_in = GRN_GENES_IN_COLUMNS;
    GRN_OR_RETURN(grn_read_matrix_market(matrix, reading, dataset, err));
    grn_status status = market_keep_genes(reading->notes, dataset, err);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", matrix->name);
    return status;
}
