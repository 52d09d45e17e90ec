#include "mi/matrix_output.h"

#include <math.h>
#include <string.h>

#include "core/format.h"
#include "output/table.h"

typedef struct {
    network_scores *net;
    const best_edges *best;
    uint32_t *gene_of_row;
    size_t n_rows, n_columns;
    bool in_input_order; /* Positions are gene numbers. */
    float *by_position, *scores;
    table_fields names;
    char separator;
    grn_pool pool;
} row_maker;

static grn_status start_rows(job *run, row_maker *maker, grn_error *err)
{
    const gene_set *genes = maker->net->genes;
    size_t count = maker->n_columns = genes->names->count;
    maker->gene_of_row = GRN_NEW(&maker->pool, uint32_t, count);
    maker->by_position = GRN_NEW(&maker->pool, float, count);
    maker->scores = GRN_NEW(&maker->pool, float, count);
    JOB_OR_RETURN(run, grn_pool_status(&maker->pool, err));
    maker->in_input_order = true;
    for (uint32_t gene = 0; gene < count; gene++) {
        maker->in_input_order &= genes->position_of[gene] == gene;
        if (genes->is_regulator[gene])
            maker->gene_of_row[maker->n_rows++] = gene;
    }
    return GRN_OK;
}

/* Leaves the gene's signed scores in maker->scores and its layers' rows, by position, in `layers`.
 */
static void make_row(row_maker *maker, size_t gene, const float **layers)
{
    network_scores *net = maker->net;
    const gene_set *genes = net->genes;
    size_t row = genes->position_of[gene];
    if (row == NO_POSITION) {
        memset(maker->scores, 0, maker->n_columns * sizeof(float));
        return;
    }
    for (size_t layer = 0; layer < net->n_layers; layer++)
        layers[layer] = pair_matrix_row(net->layers[layer].matrix, row);
    float *scores = maker->in_input_order ? maker->scores : maker->by_position;
    scores_of(net, row, 0, genes->size, pair_matrix_row(net->matrix, row), layers, scores);
    scores[row] = 0;
    if (maker->best)
        scores_cut(net, maker->best, row, 0, genes->size, scores);
    for (size_t other = 0; !maker->in_input_order && other < maker->n_columns; other++)
        maker->scores[other] =
            genes->position_of[other] == NO_POSITION ? 0 : scores[genes->position_of[other]];
}

static void fill_strips(void *source, span rows, void *const *strips)
{
    row_maker *maker = source;
    const network_scores *net = maker->net;
    const size_t width = maker->n_columns;
    const float *scores = maker->scores, *layers[MOST_LAYERS] = {0};
    for (size_t row = rows.begin, at = 0; row < rows.end; row++, at += width) {
        make_row(maker, maker->gene_of_row[row], layers);
        float *restrict sizes = (float *)strips[0] + at;
        for (size_t i = 0; i < width; i++)
            sizes[i] = fabsf(scores[i]);
        for (size_t layer = 0; layer < net->n_layers; layer++)
            for (size_t i = 0; i < width; i++)
                ((float *)strips[1 + layer])[at + i] =
                    scores[i] != 0 && layers[layer] ? layers[layer][net->genes->position_of[i]]
                                                    : net->layers[layer].no_edge;
        if (!net->has_signs)
            continue;
        int8_t *restrict signs = (int8_t *)strips[1 + net->n_layers] + at;
        for (size_t i = 0; i < width; i++)
            signs[i] = (int8_t)((scores[i] > 0) - (scores[i] < 0));
    }
}

static void add_matrix(result_matrices *matrices, const char *name, hid_t type)
{
    matrices->names[matrices->n_matrices] = name;
    matrices->types[matrices->n_matrices++] = type;
}

grn_status write_score_datasets(job *run, result *file, const char *name, network_scores *net,
                                const best_edges *best, grn_error *err)
{
    grn_status status;
    row_maker maker = {.net = net, .best = best};
    GRN_OR_CLEANUP(start_rows(run, &maker, err));
    result_matrices matrices = {.n_rows = maker.n_rows,
                                .n_columns = maker.n_columns,
                                .mine = span_part(maker.n_rows, run->team.rank, run->team.size),
                                .fill = fill_strips,
                                .source = &maker};
    add_matrix(&matrices, name, H5T_NATIVE_FLOAT);
    for (size_t layer = 0; layer < net->n_layers; layer++)
        add_matrix(&matrices, net->layers[layer].name, H5T_NATIVE_FLOAT);
    if (net->has_signs)
        add_matrix(&matrices, "sign", H5T_NATIVE_INT8);
    GRN_OR_CLEANUP(result_write_matrices(run, file, &matrices, err));
    status = pair_matrix_status(run, net->matrix, err);
cleanup:
    grn_pool_free(&maker.pool);
    return status;
}

static char *format_rows(void *source, span rows, char *out)
{
    row_maker *maker = source;
    const float *layers[MOST_LAYERS];
    for (size_t row = rows.begin; row < rows.end; row++) {
        make_row(maker, maker->gene_of_row[row], layers);
        out = table_fields_put(&maker->names, maker->gene_of_row[row], out);
        for (size_t i = 0; i < maker->n_columns; i++) {
            *out++ = maker->separator;
            out = grn_format_float(out, fabsf(maker->scores[i]));
        }
        *out++ = '\n';
    }
    return out;
}

grn_status write_score_table(job *run, output *out, network_scores *net, grn_error *err)
{
    grn_status status;
    row_maker maker = {.net = net, .separator = path_separator(out->path)};
    maker.names = table_fields_make(&maker.pool, net->genes->names, maker.separator);
    GRN_OR_CLEANUP(start_rows(run, &maker, err));
    JOB_OR_CLEANUP(run, job_is_root(run) ? table_write_header(out, "gene", net->genes->names, err)
                                         : GRN_OK);
    table_lines lines = {.n_lines = maker.n_rows,
                         .longest_line =
                             maker.names.longest + 1 + maker.n_columns * GRN_NUMBER_WIDTH,
                         .format = format_rows,
                         .source = &maker};
    GRN_OR_CLEANUP(table_write_lines(run, out, &lines, err));
    status = pair_matrix_status(run, net->matrix, err);
cleanup:
    grn_pool_free(&maker.pool);
    return status;
}
