/* The last step of every method: --normalize, --min-score and --top, then the result. */
#include <stdio.h>

#include "core/format.h"
#include "core/sizes.h"
#include "infer/inference.h"

bool network_is_cut(const inference *work)
{
    const options *values = &work->run->options;
    return values->given.top ? values->top != OPTION_KEYWORD : !work->problem.as_matrix;
}

grn_status choose_edges(inference *work, grn_error *err)
{
    job *run = work->run;
    network_scores *net = &work->net;
    if (run->options.normalize) {
        GRN_OR_RETURN(scores_rank(run, net, 1, &work->best, err));
        net->divisor = work->best.last.score;
        grn_ranking_free(&work->best.ranking);
    }
    net->least = (float)run->options.min_score;
    bool needs_list = network_is_cut(work) || !work->problem.as_matrix;
    return scores_rank(run, net, needs_list ? edge_list_limit(&run->options) : 1, &work->best, err);
}

/* Each edge's value comes from the rank that holds its tile. */
static void look_up(const network_scores *net, const score_layer *layer, const grn_edge *edges,
                    size_t count, float *values)
{
    const gene_set *genes = net->genes;
    for (size_t i = 0; i < count; i++) {
        size_t a = genes->position_of[edges[i].source], b = genes->position_of[edges[i].target];
        const pair_matrix *matrix = layer->matrix[a > b && layer->matrix[1]];
        if (net->directed && !layer->matrix[1]) {
            values[i] = matrix->values[a * matrix->stride + b];
            continue;
        }
        size_t row = size_min(a, b), column = size_max(a, b), stride;
        size_t index = pair_matrix_index(matrix, row, column);
        if (index < matrix->mine.begin || index >= matrix->mine.end)
            continue;
        const float *slot = pair_matrix_slot(matrix, index, &stride);
        values[i] =
            slot[(row - matrix->tiles[index].row) * stride + column - matrix->tiles[index].column];
    }
}

static grn_status list_layers(inference *work, size_t count, grn_result *result, grn_error *err)
{
    job *run = work->run;
    const network_scores *net = &work->net;
    grn_edge *edges =
        job_is_root(run) ? work->best.ranking.edges : GRN_NEW(&result->pool, grn_edge, count);
    JOB_OR_RETURN(run, grn_pool_status(&result->pool, err));
    team_broadcast(&run->team, edges, count * sizeof *edges, 0);
    for (const score_layer *layer = net->layers; layer < net->layers + net->n_layers; layer++) {
        char name[64];
        snprintf(name, sizeof name, "edges/%s", layer->name);
        float *values = result_add_column(result, name, GRN_FLOAT32, count);
        JOB_OR_RETURN(run, grn_pool_status(&result->pool, err));
        look_up(net, layer, edges, count, values);
        team_reduce_to_root(&run->team, values, count * sizeof *values, TEAM_OR);
    }
    return GRN_OK;
}

static grn_status list_edges(inference *work, size_t count, grn_result *result, grn_error *err)
{
    job *run = work->run;
    const network_scores *net = &work->net;
    const grn_edge *edges = work->best.ranking.edges;
    size_t own = job_is_root(run) ? count : 0;
    uint32_t *sources = result_add_column(result, "edges/source", GRN_GENE, own);
    uint32_t *targets = result_add_column(result, "edges/target", GRN_GENE, own);
    float *scores = result_add_column(result, "edges/score", GRN_FLOAT32, own);
    int8_t *directed = result_add_column(result, "edges/directed", GRN_INT8, own);
    int8_t *signs = net->has_signs ? result_add_column(result, "edges/sign", GRN_INT8, own) : NULL;
    if (net->n_layers > 0)
        GRN_OR_RETURN(list_layers(work, count, result, err));
    int8_t *regulates = work->problem.is_regulator
                            ? result_add_column(result, "edges/target_is_regulator", GRN_INT8, own)
                            : NULL;
    JOB_OR_RETURN(run, grn_pool_status(&result->pool, err));
    for (size_t i = 0; i < own; i++) {
        sources[i] = edges[i].source;
        targets[i] = edges[i].target;
        scores[i] = edges[i].score;
        directed[i] = (int8_t)net->directed;
        if (signs)
            signs[i] = edges[i].marks & GRN_REPRESSES ? -1 : 1;
        if (regulates)
            regulates[i] = (int8_t)work->genes.is_regulator[edges[i].target];
    }
    return GRN_OK;
}

static grn_status give_rows(inference *work, grn_result *result, grn_error *err)
{
    GRN_OR_RETURN(rows_start(work->run, &work->net, network_is_cut(work) ? &work->best : NULL,
                             &work->rows, err));
    result->rows = rows_source(&work->rows, "network");
    return GRN_OK;
}

static void warn_of_empty(const inference *work)
{
    const job *run = work->run;
    if (run->options.min_score > 0)
        grn_warn(&run->notes, "the network is empty: no edge reaches --min-score %g",
                 run->options.min_score);
    else
        grn_warn(&run->notes, "the network is empty: %s",
                 run->options.given.fdr ? "no edge's dependence is significant at this --fdr"
                                        : work->method->if_empty);
}

grn_status report_network(inference *work, grn_result *result, grn_error *err)
{
    job *run = work->run;
    const best_edges *best = &work->best;
    bool was_cut = network_is_cut(work) && best->n_edges > best->ranking.limit;
    if (best->n_edges == 0)
        warn_of_empty(work);
    else if (was_cut)
        grn_note(&run->notes, "cut to the best %s of %s edges; --top changes that",
                 grn_describe_count(best->ranking.limit).text,
                 grn_describe_count(best->n_edges).text);
    job_record_count(run, "directed", work->net.directed);
    result->n_edges = was_cut ? best->ranking.limit : best->n_edges;
    return work->problem.as_matrix ? give_rows(work, result, err)
                                   : list_edges(work, result->n_edges, result, err);
}
