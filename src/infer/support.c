#include "infer/support.h"

#include <string.h>

#include "infer/resampled.h"
#include "run/progress.h"
#include "run/store.h"

typedef struct {
    inference *whole;
    size_t limit;
    pair_matrix *support; /* Counts, until the last round is done. */
    resampled part;
    pair_matrix matrix;
    network_scores net;
    best_edges best;
    uint64_t n_done, n_saved;
    double n_rounds;
} rounds;

static size_t subsample_size(size_t n_samples)
{
    return (size_t)(SUBSAMPLE_SHARE * (double)n_samples + 0.5);
}

grn_status check_subsample(size_t n_samples, grn_error *err)
{
    if (subsample_size(n_samples) >= GRN_LEAST_SHARED_SAMPLES)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "--bootstraps needs at least 8 samples, and there are %zu",
                    n_samples);
}

/* A gene that is constant in this round scores 0. */
static void round_tile(void *state, grn_tile tile, float *out)
{
    rounds *at = state;
    tile_source source = estimate_source(&at->part.mi);
    source.compute(source.state, tile, out);
    const uint32_t *gene_at = at->whole->genes.gene_at;
    const bool *is_blank = at->part.plan.is_blank;
    for (size_t r = 0; r < tile.n_rows; r++)
        if (is_blank[gene_at[tile.row + r]])
            memset(out + r * GRN_TILE_COLUMNS, 0, tile.n_columns * sizeof *out);
    for (size_t c = 0; c < tile.n_columns; c++)
        for (size_t r = 0; is_blank[gene_at[tile.column + c]] && r < tile.n_rows; r++)
            out[r * GRN_TILE_COLUMNS + c] = 0;
}

static void count_edges(rounds *at)
{
    float scores[GRN_TILE_COLUMNS];
    for (size_t index = at->matrix.mine.begin; index < at->matrix.mine.end; index++) {
        grn_tile tile = at->matrix.tiles[index];
        tile_view view = pair_matrix_tile(&at->matrix, index);
        size_t stride;
        float *counts = pair_matrix_slot(at->support, index, &stride);
        for (size_t r = 0; r < tile.n_rows; r++, counts += stride) {
            scores_of(&at->net, tile.row + r, tile.column, tile.n_columns,
                      view.values + r * view.stride, NULL, scores);
            scores_cut(&at->net, &at->best, tile.row + r, tile.column, tile.n_columns, scores);
            for (size_t c = 0; c < tile.n_columns; c++)
                counts[c] += scores[c] != 0 ? 1 : 0;
        }
    }
}

static grn_status run_round(job *run, rounds *at, grn_error *err)
{
    grn_status status;
    const gene_set *genes = &at->whole->genes;
    const grn_expression *data = at->whole->mi.data;
    JOB_OR_CLEANUP(run, grn_subsample_init(&at->part.plan, data, subsample_size(data->n_samples),
                                           (uint64_t)run->options.seed, at->n_done, err));
    GRN_OR_CLEANUP(
        resampled_encode(run, &at->part, &at->whole->mi, genes->gene_at, genes->size, err));
    GRN_OR_CLEANUP(estimate_even_out(run, &at->part.mi, err));
    GRN_OR_CLEANUP(
        pair_matrix_fill(run, &at->matrix, (tile_source){.compute = round_tile, .state = at}, err));
    at->net = (network_scores){genes, &at->matrix, run->isa, .has_signs = false};
    GRN_OR_CLEANUP(apply_method(run, &at->net, at->n_done + 1, err));
    if (at->limit != SIZE_MAX)
        GRN_OR_CLEANUP(scores_rank(run, &at->net, at->limit, &at->best, err));
    count_edges(at);
    at->n_done++;
cleanup:
    grn_ranking_free(&at->best.ranking);
    scores_free(&at->net);
    resampled_free(&at->part);
    return status;
}

/* The snapshot names the counts only once they are whole; the earlier ones go after that. */
static grn_status save_rounds(job *run, rounds *at, grn_error *err)
{
    if (at->n_done == at->n_saved)
        return GRN_OK;
    GRN_OR_RETURN(pair_matrix_save(run, at->support, "support", at->n_done, err));
    JOB_OR_RETURN(run, job_is_root(run)
                           ? snapshot_save(run, "rounds", &at->n_done, sizeof at->n_done, err)
                           : GRN_OK);
    journal earlier;
    journal_init(&earlier, run, "support", at->n_saved, false);
    journal_remove(&earlier);
    at->n_saved = at->n_done;
    checkpoint_saved(run);
    return GRN_OK;
}

static void zero_tile(void *state, grn_tile tile, float *out)
{
    (void)state;
    memset(out, 0, tile.n_rows * GRN_TILE_COLUMNS * sizeof *out);
}

static grn_status start_counts(job *run, rounds *at, grn_error *err)
{
    void *saved = NULL;
    size_t bytes = 0;
    JOB_OR_RETURN(run, job_is_root(run)
                           ? snapshot_load(run, "rounds", &at->matrix.pool, &saved, &bytes, err)
                           : GRN_OK);
    if (saved && bytes == sizeof at->n_done)
        memcpy(&at->n_done, saved, bytes);
    team_broadcast(&run->team, &at->n_done, sizeof at->n_done, 0);
    at->n_saved = at->n_done;
    if (at->n_done == 0)
        return pair_matrix_fill(run, at->support, (tile_source){.compute = zero_tile}, err);
    grn_note(&run->notes, "bootstraps: going on after round %zu", (size_t)at->n_done);
    checkpoint_restored(run, at->n_done);
    return pair_matrix_load(run, at->support, "support", at->n_done, err);
}

static grn_status run_rounds(job *run, rounds *at, grn_error *err)
{
    grn_status status = GRN_OK;
    double first = (double)at->n_done;
    progress meter = progress_start(run, "bootstraps");
    while (status == GRN_OK && (double)at->n_done < at->n_rounds) {
        status = run_round(run, at, err);
        progress_update(&meter, ((double)at->n_done - first) / (at->n_rounds - first));
        checkpoint_wish wish = checkpoint_agree(run);
        if (status == GRN_OK && wish != CHECKPOINT_GO_ON)
            status = save_rounds(run, at, err);
        if (status == GRN_OK && wish == CHECKPOINT_STOP)
            status = checkpoint_stopped(run, err);
    }
    progress_end(&meter);
    return status;
}

static void share_tile(void *state, grn_tile tile, float *out)
{
    const rounds *at = state;
    tile_view counts =
        pair_matrix_tile(at->support, pair_matrix_index(at->support, tile.row, tile.column));
    for (size_t r = 0; r < tile.n_rows; r++)
        for (size_t c = 0; c < tile.n_columns; c++)
            out[r * GRN_TILE_COLUMNS + c] =
                counts.values[r * counts.stride + c] / (float)at->n_rounds;
}

grn_status find_support(job *run, inference *work, size_t limit, holding held, pair_matrix *support,
                        grn_error *err)
{
    grn_status status;
    rounds at = {work, limit, support, .n_rounds = (double)run->options.bootstraps};
    bool selects = grn_method_selects(network_settings_of(run).method);
    GRN_OR_CLEANUP(pair_matrix_create_like(run, &work->matrix, held, support, err));
    GRN_OR_CLEANUP(pair_matrix_create_like(run, &work->matrix,
                                           selects ? HELD_BY_NODE : HELD_BY_RANK, &at.matrix, err));
    GRN_OR_CLEANUP(start_counts(run, &at, err));
    if (limit > 0)
        GRN_OR_CLEANUP(run_rounds(run, &at, err));
    status =
        pair_matrix_fill(run, support, (tile_source){.compute = share_tile, .state = &at}, err);
cleanup:
    pair_matrix_free(&at.matrix);
    return status;
}
