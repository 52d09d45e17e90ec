/* ARACNE, MRNET and MRNETB, with the targets dealt out to the ranks. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sizes.h"
#include "infer/method.h"
#include "run/stage.h"

/* What a rank keeps of its selections in memory. Beyond that they wait in the store, if there is
 * one, so that the network never needs a second matrix. */
#define SELECTION_BUFFER_BYTES 40e6

/* A unit of work is this many targets: a cache line of each source's row. */
enum { BATCH = 16 };

/* The selections of a batch are stored as this header, then each target's in turn. */
typedef struct {
    uint64_t unit, bytes;
    uint32_t counts[BATCH];
    grn_selected selected[];
} batch;

typedef struct {
    pair_matrix *matrix;
    grn_selector *selector;
    journal log;
    char *buffer;
    size_t used, capacity;
} selection;

static grn_status drain(selection *state, grn_error *err)
{
    for (size_t at = 0; at < state->used;) {
        const batch *done = (const batch *)(state->buffer + at);
        GRN_OR_RETURN(
            journal_add(&state->log, (span){done->unit, done->unit + 1}, done, done->bytes, err));
        at += done->bytes;
    }
    state->used = 0;
    return GRN_OK;
}

static grn_status save_batches(void *state, journal *log, span units, grn_error *err)
{
    (void)log;
    (void)units;
    return drain(state, err);
}

static grn_status run_batch(void *state_pointer, size_t unit, grn_error *err)
{
    selection *state = state_pointer;
    const grn_tiling *tiling = &state->matrix->tiling;
    size_t most = sizeof(batch) + BATCH * tiling->n_rows * sizeof(grn_selected);
    if (state->log.run->store && (double)(state->used + most) > SELECTION_BUFFER_BYTES)
        GRN_OR_RETURN(drain(state, err));
    GRN_OR_RETURN(grn_reserve(&state->buffer, &state->capacity, state->used + most, 1, err));
    batch *next = (batch *)(state->buffer + state->used);
    *next = (batch){.unit = unit};
    size_t count = grn_selector_run(state->selector, unit * BATCH,
                                    size_min(BATCH, tiling->size - unit * BATCH), next->selected,
                                    next->counts);
    state->used += next->bytes = sizeof(batch) + count * sizeof(grn_selected);
    return GRN_OK;
}

static void place_batch(const pair_matrix *matrix, const batch *done)
{
    grn_place_selected(done->selected, done->unit * BATCH, BATCH, done->counts,
                       matrix->tiling.n_rows, matrix->values, matrix->stride);
}

/* Every node reads all that is on disk; what is still in memory belongs to the only node. */
static grn_status place_all(const team *ranks, selection *state, grn_error *err)
{
    for (size_t at = 0; at < state->used; at += ((const batch *)(state->buffer + at))->bytes)
        place_batch(state->matrix, (const batch *)(state->buffer + at));
    span records = span_part(state->log.n_records, ranks->node_rank, ranks->node_size);
    for (size_t i = records.begin; i < records.end; i++) {
        const void *payload;
        GRN_OR_RETURN(journal_read(&state->log, &state->log.records[i], &payload, err));
        place_batch(state->matrix, payload);
    }
    return GRN_OK;
}

static grn_status replace_matrix(job *run, selection *state, grn_error *err)
{
    const team *ranks = &run->team;
    pair_matrix *matrix = state->matrix;
    JOB_OR_RETURN(run, ranks->n_nodes > 1 ? drain(state, err) : GRN_OK);
    GRN_OR_RETURN(journal_scan(&state->log, err));
    if (ranks->n_nodes > 1 && !journal_has_each(&state->log, divide_up(matrix->tiling.size, BATCH)))
        return GRN_FAIL(err, GRN_ERR_SYSTEM,
                        "%s: rank 0 cannot see what other nodes wrote here; put the output on a "
                        "file system that all nodes share",
                        state->log.folder);
    span rows = span_part(matrix->tiling.n_rows, ranks->node_rank, ranks->node_size);
    memset(matrix->values + rows.begin * matrix->stride, 0,
           (rows.end - rows.begin) * matrix->stride * sizeof(float));
    shared_sync(ranks, &matrix->block);
    JOB_OR_RETURN(run, place_all(ranks, state, err));
    shared_sync(ranks, &matrix->block);
    /* A tile and its mirror image are touched by no other tile. */
    span tiles = span_part(matrix->tiling.n_tiles, ranks->node_rank, ranks->node_size);
    for (size_t i = tiles.begin; i < tiles.end; i++) {
        grn_merge_directions(matrix->tiles[i], matrix->tiling.n_rows, matrix->values,
                             matrix->stride);
        grn_tile_mirror(&matrix->tiling, matrix->tiles[i], matrix->values, matrix->stride);
    }
    shared_sync(ranks, &matrix->block);
    return GRN_OK;
}

static grn_status select_by(grn_method rule, job *run, const network_scores *net, grn_error *err)
{
    grn_status status;
    grn_network_settings settings = {rule, run->options.eps, run->isa};
    pair_matrix *matrix = net->matrix;
    uint64_t round = net->round;
    const team *ranks = &run->team;
    const grn_tiling *tiling = &matrix->tiling;
    selection state = {.matrix = matrix};
    journal_init(&state.log, run, "selection",
                 round == 0 || !run->store ? 0 : round + run->store->attempt, false);
    grn_source_rows rows = {matrix->values, tiling->size, tiling->n_rows, matrix->stride};
    JOB_OR_CLEANUP(run, grn_selector_create(&settings, rows, &state.selector, err));
    span sources = span_part(tiling->n_rows, ranks->rank, ranks->size);
    grn_selector_summarize(state.selector, sources.begin, sources.end);
    size_t bytes, n_units = divide_up(tiling->size, BATCH);
    void *summaries = grn_selector_summaries(state.selector, &bytes);
    team_reduce(ranks, summaries, bytes, TEAM_OR);
    sources = span_part(tiling->n_rows, ranks->node_rank, ranks->node_size);
    shared_sync(ranks, &matrix->block);
    grn_selector_pack(state.selector, sources.begin, sources.end);
    shared_sync(ranks, &matrix->block);

    /* Targets differ in cost, so they are dealt in turn. */
    stage plan = {.task = "selecting edges",
                  .n_units = n_units,
                  .mine = {(size_t)ranks->rank, n_units},
                  .step = (size_t)ranks->size,
                  .work = run_batch,
                  .save = save_batches,
                  .state = &state};
    GRN_OR_CLEANUP(stage_run(run, &plan, round == 0 ? &state.log : NULL, err));
    GRN_OR_CLEANUP(replace_matrix(run, &state, err));
    if (round > 0)
        journal_remove(&state.log);
cleanup:
    grn_selector_free(state.selector);
    journal_free(&state.log);
    free(state.buffer);
    return status;
}

/* MRNET selects about half of the sources for a target. */
static method_cost cost_of(const job *run, const gene_set *genes, double seconds_a_step)
{
    grn_tiling tiling = grn_tiling_of(genes->size, genes->n_regulators);
    return (method_cost){
        .bytes = fmin(SELECTION_BUFFER_BYTES * run->team.node_size, 8 * grn_tiling_pairs(&tiling)),
        .seconds =
            seconds_a_step * (double)tiling.size * (double)tiling.n_rows * (double)tiling.n_rows};
}

#define SELECTING_METHOD(name, rule, traits, seconds_a_step)                                       \
    static grn_status plan_##name(job *run, const grn_problem *problem, const gene_set *genes,     \
                                  method_cost *cost, grn_error *err)                               \
    {                                                                                              \
        (void)problem, (void)err;                                                                  \
        *cost = cost_of(run, genes, seconds_a_step);                                               \
        return GRN_OK;                                                                             \
    }                                                                                              \
    static grn_status score_##name(job *run, const grn_problem *problem, network_scores *net,      \
                                   grn_error *err)                                                 \
    {                                                                                              \
        (void)problem;                                                                             \
        return select_by(rule, run, net, err);                                                     \
    }                                                                                              \
    const method method_##name = {#name, USES_MI | READS_ROWS | (traits), NO_INFORMATION,          \
                                  plan_##name, score_##name}

SELECTING_METHOD(aracne, GRN_METHOD_ARACNE, KEEPS_FEW_PAIRS, 0);
SELECTING_METHOD(mrnet, GRN_METHOD_MRNET, BY_NAME, 0.05e-9);
SELECTING_METHOD(mrnetb, GRN_METHOD_MRNETB, BY_NAME, 0.1e-9);
