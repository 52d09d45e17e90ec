#include "infer/scores.h"

#include <math.h>
#include <string.h>

#include "expression/design.h"
#include "grapnel/infer.h"
#include "run/stage.h"
#include "run/store.h"

typedef struct {
    network_scores *net;
    grn_row_moments *total, *unsaved;
    size_t n_limbs;
} background_pass;

static grn_status add_tile(void *state, size_t index, grn_error *err)
{
    (void)err;
    background_pass *pass = state;
    pair_matrix *matrix = pass->net->matrix;
    tile_view view = pair_matrix_tile(matrix, index);
    grn_clr_add_tile(pass->net->isa, matrix->tiles[index], view.values, view.stride, pass->unsaved);
    return GRN_OK;
}

static void add_to_total(background_pass *pass, const grn_row_moments *part)
{
    for (size_t row = 0; row < pass->net->matrix->tiling.size; row++)
        for (size_t limb = 0; limb < GRN_MOMENT_LIMBS; limb++)
            pass->total[row].limbs[limb] += part[row].limbs[limb];
}

static grn_status save_moments(void *state, journal *log, span indices, grn_error *err)
{
    background_pass *pass = state;
    GRN_OR_RETURN(journal_add(log, indices, pass->unsaved, pass->n_limbs * sizeof(int64_t), err));
    add_to_total(pass, pass->unsaved);
    memset(pass->unsaved, 0, pass->n_limbs * sizeof(int64_t));
    return GRN_OK;
}

static grn_status restore_moments(void *state, const journal_record *record, const void *payload,
                                  grn_error *err)
{
    background_pass *pass = state;
    if (record->bytes != pass->n_limbs * sizeof(int64_t))
        return checkpoint_damaged("a record of row sums", err);
    add_to_total(pass, payload);
    return GRN_OK;
}

grn_status scores_use_clr(job *run, grn_yardstick yardstick, network_scores *net, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    pair_matrix *matrix = net->matrix;
    size_t size = matrix->tiling.size;
    bool recomputes = matrix->held == NOT_HELD;
    journal log;
    journal_init(&log, run, "background", matrix->source.key, false);
    background_pass pass = {net, GRN_NEW(&pool, grn_row_moments, size),
                            GRN_NEW(&pool, grn_row_moments, size), size * GRN_MOMENT_LIMBS};
    net->background =
        (grn_background){GRN_NEW(&net->pool, float, size), GRN_NEW(&net->pool, float, size)};
    JOB_OR_CLEANUP(run, grn_pool_status(pool.refused_bytes > 0 ? &pool : &net->pool, err));
    stage plan = {.task = recomputes ? "first pass, for the background" : NULL,
                  .n_units = matrix->tiling.n_tiles,
                  .mine = matrix->mine,
                  .work = add_tile,
                  .save = save_moments,
                  .restore = restore_moments,
                  .state = &pass};
    GRN_OR_CLEANUP(stage_run(run, &plan, recomputes ? &log : NULL, err));
    add_to_total(&pass, pass.unsaved);
    team_reduce(&run->team, pass.total, pass.n_limbs * sizeof(int64_t), TEAM_SUM);
    JOB_OR_CLEANUP(run, grn_clr_background(pass.total, size, yardstick, net->background, err));
cleanup:
    journal_free(&log);
    grn_pool_free(&pool);
    return status;
}

grn_yardstick clr_yardstick(const grn_problem *problem)
{
    bool is_from_counts =
        problem->mim ? problem->mim->is_from_counts : grn_is_from_counts(problem->data);
    return is_from_counts ? GRN_BY_USUAL_DEVIATIONS : GRN_BY_DEVIATIONS;
}

void scores_free(network_scores *net)
{
    if (net->release)
        net->release(net->state);
    net->release = NULL;
    grn_pool_free(&net->pool);
}

void scores_of(const network_scores *net, size_t row, size_t column, size_t count,
               const float *values, const float *const *layers, float *out)
{
    const gene_set *genes = net->genes;
    if (net->background.mean)
        grn_clr_scores(net->isa, net->background, row, column, count, values, out);
    else
        memcpy(out, values, count * sizeof *out);
    if (!genes->is_regulator[genes->gene_at[row]])
        for (size_t i = 0; i < count; i++)
            out[i] = !net->directed && genes->is_regulator[genes->gene_at[column + i]] ? out[i] : 0;
    for (size_t i = 0; net->is_blank && i < count; i++)
        if (net->is_blank[genes->gene_at[row]] || net->is_blank[genes->gene_at[column + i]])
            out[i] = 0;
    const float divisor = net->divisor, least = net->least;
    for (size_t i = 0; divisor != 0 && i < count; i++)
        out[i] /= divisor;
    for (size_t i = 0; least > 0 && i < count; i++)
        out[i] = fabsf(out[i]) >= least ? out[i] : 0;
    for (size_t layer = 0; layer < net->n_layers; layer++) {
        const float most = net->layers[layer].most, *cells = layers[layer];
        for (size_t i = 0; i < count; i++)
            out[i] = cells[i] <= most ? out[i] : 0;
    }
}

grn_edge scores_edge(const network_scores *net, const grn_ranking *ranking, size_t row,
                     size_t column, float score)
{
    const gene_set *genes = net->genes;
    uint32_t a = genes->gene_at[row], b = genes->gene_at[column];
    bool keep_order = net->directed || (genes->is_regulator[a] != genes->is_regulator[b]
                                            ? genes->is_regulator[a]
                                            : ranking->name_rank[a] < ranking->name_rank[b]);
    return (grn_edge){keep_order ? a : b,
                      keep_order ? b : a,
                      fabsf(score),
                      {score < 0 ? GRN_REPRESSES : GRN_ACTIVATES}};
}

void scores_cut(const network_scores *net, const best_edges *best, size_t row, size_t column,
                size_t count, float *scores)
{
    if (best->n_edges <= best->ranking.limit)
        return;
    for (size_t i = 0; i < count; i++)
        if (fabsf(scores[i]) < best->last.score ||
            (fabsf(scores[i]) == best->last.score &&
             grn_ranking_precedes(&best->ranking, best->last,
                                  scores_edge(net, &best->ranking, row, column + i, scores[i]))))
            scores[i] = 0;
}
