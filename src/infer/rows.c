#include "infer/rows.h"

#include <math.h>
#include <string.h>

grn_status rows_start(job *run, network_scores *net, const best_edges *best, row_maker *maker,
                      grn_error *err)
{
    *maker = (row_maker){run, net, .best = best};
    const gene_set *genes = maker->net->genes;
    size_t count = maker->n_columns = genes->names->count;
    maker->gene_of_row = GRN_NEW(&maker->pool, uint32_t, count);
    maker->by_position = GRN_NEW(&maker->pool, float, count);
    maker->scores = GRN_NEW(&maker->pool, float, count);
    maker->layers = GRN_NEW(&maker->pool, float, net->n_layers *count);
    JOB_OR_RETURN(run, grn_pool_status(&maker->pool, err));
    maker->in_input_order = true;
    for (uint32_t gene = 0; gene < count; gene++) {
        maker->in_input_order &= genes->position_of[gene] == gene;
        if (genes->is_regulator[gene])
            maker->gene_of_row[maker->n_rows++] = gene;
    }
    return GRN_OK;
}

static const float *layer_row(const score_layer *layer, size_t row, float *spare)
{
    const float *forward = pair_matrix_row(layer->matrix[0], row);
    if (!layer->matrix[1])
        return forward;
    memcpy(spare, forward, layer->matrix[0]->tiling.size * sizeof *spare);
    return memcpy(spare, pair_matrix_row(layer->matrix[1], row), row * sizeof *spare);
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
        layers[layer] =
            layer_row(&net->layers[layer], row, maker->layers + layer * maker->n_columns);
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

static grn_status check_rows(void *source, grn_error *err)
{
    const row_maker *maker = source;
    return pair_matrix_status(maker->run, maker->net->matrix, err);
}

static void add_matrix(row_source *rows, const char *name, grn_type type)
{
    rows->names[rows->n_matrices] = name;
    rows->types[rows->n_matrices++] = type;
}

row_source rows_source(row_maker *maker, const char *name)
{
    const network_scores *net = maker->net;
    row_source rows = {.n_rows = maker->n_rows,
                       .n_columns = maker->n_columns,
                       .fill = fill_strips,
                       .check = check_rows,
                       .source = maker};
    add_matrix(&rows, name, GRN_FLOAT32);
    for (size_t layer = 0; layer < net->n_layers; layer++)
        add_matrix(&rows, net->layers[layer].name, GRN_FLOAT32);
    if (net->has_signs)
        add_matrix(&rows, "sign", GRN_INT8);
    return rows;
}

void rows_free(row_maker *maker)
{
    grn_pool_free(&maker->pool);
}
