/* --bootstraps: how often each edge comes back when the network is inferred from part of the
 * samples. Samples are drawn without replacement, since a repeated sample inflates MI. */
#include <string.h>

#include "infer/inference.h"
#include "infer/resampled.h"
#include "run/progress.h"
#include "run/store.h"

typedef struct {
    inference *whole;
    size_t limit;
    size_t n_directions; /* The whole's support holds counts, until the last round is done. */
    job quiet;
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

/* Adds 1 for each edge from `row` to a run of columns, to counts that lie `step` apart. */
static void count_run(const rounds *at, size_t row, size_t column, size_t count,
                      const float *values, float *counts, size_t step)
{
    float scores[GRN_TILE_COLUMNS];
    scores_of(&at->net, row, column, count, values, NULL, scores);
    scores_cut(&at->net, &at->best, row, column, count, scores);
    for (size_t i = 0; i < count; i++)
        counts[i * step] += scores[i] != 0 ? 1 : 0;
}

static void count_edges(rounds *at, size_t index)
{
    grn_tile tile = at->matrix.tiles[index];
    tile_view view = pair_matrix_tile(&at->matrix, index);
    size_t stride;
    float *counts = pair_matrix_slot(&at->whole->support[0], index, &stride);
    for (size_t r = 0; r < tile.n_rows; r++)
        count_run(at, tile.row + r, tile.column, tile.n_columns, view.values + r * view.stride,
                  counts + r * stride, 1);
    if (!at->net.directed)
        return;
    counts = pair_matrix_slot(&at->whole->support[1], index, &stride);
    for (size_t c = 0; c < tile.n_columns && tile.column + c < at->matrix.tiling.n_rows; c++)
        count_run(at, tile.column + c, tile.row, tile.n_rows,
                  pair_matrix_row(&at->matrix, tile.column + c) + tile.row, counts + c, stride);
}

static grn_status estimate_round(job *run, rounds *at, grn_error *err)
{
    const inference *whole = at->whole;
    GRN_OR_RETURN(resampled_encode(run, &at->part, &whole->estimator, whole->genes.gene_at,
                                   whole->genes.size, err));
    GRN_OR_RETURN(estimate_even_out(run, &at->part.mi, err));
    GRN_OR_RETURN(
        pair_matrix_fill(run, &at->matrix, (tile_source){.compute = round_tile, .state = at}, err));
    estimate_free(&at->part.mi);
    return GRN_OK;
}

static grn_status draw_subsample(job *run, rounds *at, grn_problem *problem, grn_error *err)
{
    JOB_OR_RETURN(run, grn_subsample_init(&at->part.plan, problem->data,
                                          subsample_size(problem->data->n_samples),
                                          (uint64_t)run->options.seed, at->n_done, err));
    problem->data = &at->part.plan.copy;
    return has_trait(at->whole, USES_MI) ? estimate_round(run, at, err)
                                         : resampled_fill(run, &at->part, err);
}

static grn_status run_round(job *run, rounds *at, grn_error *err)
{
    grn_status status = GRN_OK;
    const inference *whole = at->whole;
    grn_problem problem = whole->problem;
    if (!has_trait(whole, RESAMPLES_ITSELF))
        GRN_OR_CLEANUP(draw_subsample(run, at, &problem, err));
    at->net =
        (network_scores){&whole->genes,
                         &at->matrix,
                         run->isa,
                         .directed = whole->net.directed,
                         .round = at->n_done + 1,
                         .is_blank = has_trait(whole, USES_DATA) ? at->part.plan.is_blank : NULL};
    if (whole->method->score)
        GRN_OR_CLEANUP(whole->method->score(run, &problem, &at->net, err));
    if (at->limit != SIZE_MAX)
        GRN_OR_CLEANUP(scores_rank(run, &at->net, at->limit, &at->best, err));
    for (size_t index = at->matrix.mine.begin; index < at->matrix.mine.end; index++)
        count_edges(at, index);
    at->n_done++;
cleanup:
    grn_ranking_free(&at->best.ranking);
    scores_free(&at->net);
    resampled_free(&at->part);
    return status;
}

static const char *counts_name(size_t way)
{
    return way == 0 ? "support" : "support-back";
}

/* The snapshot names the counts only once they are whole; the earlier ones go after that. */
static grn_status save_rounds(job *run, rounds *at, grn_error *err)
{
    if (at->n_done == at->n_saved)
        return GRN_OK;
    for (size_t way = 0; way < at->n_directions; way++)
        GRN_OR_RETURN(
            pair_matrix_save(run, &at->whole->support[way], counts_name(way), at->n_done, err));
    JOB_OR_RETURN(run, job_is_root(run)
                           ? snapshot_save(run, "rounds", &at->n_done, sizeof at->n_done, err)
                           : GRN_OK);
    for (size_t way = 0; way < at->n_directions; way++) {
        journal earlier;
        journal_init(&earlier, run, counts_name(way), at->n_saved, false);
        journal_remove(&earlier);
    }
    at->n_saved = at->n_done;
    checkpoint_saved(run);
    return GRN_OK;
}

static void zero_tile(void *state, grn_tile tile, float *out)
{
    (void)state;
    memset(out, 0, tile.n_rows * GRN_TILE_COLUMNS * sizeof *out);
}

static grn_status start_counts(job *run, rounds *at, holding held, grn_error *err)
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
    if (at->n_done > 0) {
        grn_note(&run->notes, "bootstraps: going on after round %zu", (size_t)at->n_done);
        checkpoint_restored(run, at->n_done);
    }
    for (size_t way = 0; way < at->n_directions; way++) {
        pair_matrix *counts = &at->whole->support[way];
        GRN_OR_RETURN(pair_matrix_create_like(run, &at->matrix, held, counts, err));
        GRN_OR_RETURN(
            at->n_done > 0
                ? pair_matrix_load(run, counts, counts_name(way), at->n_done, err)
                : pair_matrix_fill(run, counts, (tile_source){.compute = zero_tile}, err));
    }
    return GRN_OK;
}

static grn_status run_rounds(job *run, rounds *at, grn_error *err)
{
    grn_status status = GRN_OK;
    double first = (double)at->n_done;
    progress meter = progress_start(run, "bootstraps");
    while (status == GRN_OK && (double)at->n_done < at->n_rounds) {
        status = run_round(&at->quiet, at, err);
        progress_update(&meter, ((double)at->n_done - first) / (at->n_rounds - first));
        /* A round that was stopped has counted nothing, so those before it can be saved. */
        checkpoint_wish wish = status == GRN_STOPPED ? CHECKPOINT_STOP : checkpoint_agree(run);
        status = status == GRN_STOPPED ? GRN_OK : status;
        if (status == GRN_OK && wish != CHECKPOINT_GO_ON)
            status = save_rounds(run, at, err);
        if (status == GRN_OK && wish == CHECKPOINT_STOP)
            status = checkpoint_stopped(run, err);
    }
    progress_end(&meter);
    return status;
}

typedef struct {
    pair_matrix *counts;
    float n_rounds;
} tally;

static void share_tile(void *state, grn_tile tile, float *out)
{
    const tally *all = state;
    tile_view counts =
        pair_matrix_tile(all->counts, pair_matrix_index(all->counts, tile.row, tile.column));
    for (size_t r = 0; r < tile.n_rows; r++)
        for (size_t c = 0; c < tile.n_columns; c++)
            out[r * GRN_TILE_COLUMNS + c] = counts.values[r * counts.stride + c] / all->n_rounds;
}

grn_status find_support(inference *work, size_t limit, holding held, grn_error *err)
{
    grn_status status;
    job *run = work->run;
    rounds at = {work, limit, 1 + work->net.directed, *run,
                 .n_rounds = (double)run->options.bootstraps};
    at.quiet.notes = (grn_notes){0};
    at.quiet.monitor =
        (grn_monitor){.cancelled = run->monitor.cancelled, .state = run->monitor.state};
    GRN_OR_CLEANUP(pair_matrix_create_like(
        run, &work->matrix, has_trait(work, READS_ROWS) ? HELD_BY_NODE : HELD_BY_RANK, &at.matrix,
        err));
    GRN_OR_CLEANUP(start_counts(run, &at, held, err));
    if (limit > 0)
        GRN_OR_CLEANUP(run_rounds(run, &at, err));
    for (size_t way = 0; way < at.n_directions; way++) {
        tally all = {&work->support[way], (float)at.n_rounds};
        GRN_OR_CLEANUP(pair_matrix_fill(run, all.counts,
                                        (tile_source){.compute = share_tile, .state = &all}, err));
    }
cleanup:
    pair_matrix_free(&at.matrix);
    return status;
}
