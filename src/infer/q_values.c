/* --fdr: a q-value for the dependence of every pair. */
#include <math.h>

#include "core/format.h"
#include "infer/inference.h"
#include "infer/resampled.h"
#include "mi/significance.h"
#include "run/stage.h"

typedef struct {
    inference *work;
    grn_significance test;
    bool *is_regulator; /* By position. */
    resampled null;
    pair_matrix null_matrix;
    grn_pool pool;
} testing;

double null_pairs(const inference *work)
{
    const gene_set *genes = &work->genes;
    grn_tiling real = {genes->size,
                       .n_rows = has_trait(work, READS_ROWS) ? genes->n_regulators : genes->size};
    return 0.2 * grn_tiling_pairs(&real);
}

/* A small job can afford more null pairs than it has real ones, and needs them. */
static size_t probes_for(const inference *work)
{
    enum { LEAST_PROBES = 200, MOST_EXTRA_PROBES = 1500 };
    /* About 30 ms of B-spline pairs. */
    double cheap_work = 1.2e8 / ((double)work->mi.data->n_samples + 100);
    double probes = fmin(sqrt(2 * cheap_work), MOST_EXTRA_PROBES);
    return (size_t)fmax(fmax(probes, LEAST_PROBES), sqrt(2 * null_pairs(work)));
}

static grn_status class_genes(job *run, testing *state, grn_error *err)
{
    const gene_set *genes = &state->work->genes;
    grn_mim *mim = state->work->mi.mim;
    size_t size = genes->size;
    grn_traits *traits = GRN_NEW(&state->pool, grn_traits, size);
    grn_keyed *by_name = GRN_NEW(&state->pool, grn_keyed, 2 * size);
    uint32_t *priority = GRN_NEW(&state->pool, uint32_t, size);
    state->is_regulator = GRN_NEW(&state->pool, bool, size);
    JOB_OR_RETURN(run, grn_pool_status(&state->pool, err));
    span part = span_part(size, run->team.rank, run->team.size);
    for (size_t i = part.begin; i < part.end; i++)
        traits[genes->position_of[grn_mim_gene(mim, i)]] = grn_mim_traits(mim, i);
    team_reduce(&run->team, traits, size * GRN_TRAITS * sizeof(float), TEAM_OR);

    /* Probes are drawn by a hash of their names, so that the order of genes does not matter. */
    for (uint32_t at = 0; at < size; at++) {
        const char *name = grn_names_at(genes->names, genes->gene_at[at]);
        by_name[at] = (grn_keyed){grn_name_hash(name, (uint64_t)run->options.seed), at, 0};
        state->is_regulator[at] = genes->is_regulator[genes->gene_at[at]];
    }
    grn_sort_keyed(by_name, size, by_name + size);
    for (size_t i = 0; i < size; i++)
        priority[i] = by_name[i].item;
    return team_agree(
        &run->team,
        grn_significance_init(&state->test, traits, priority, size, probes_for(state->work), err),
        err);
}

/* Real pairs come with `is_regulator`, and only those that hold one count. The null's rows take
 * turns between its two halves. */
static void count_tile(grn_significance *test, pair_matrix *matrix, size_t index,
                       const uint8_t *classes, const bool *is_regulator)
{
    grn_tile tile = matrix->tiles[index];
    tile_view view = pair_matrix_tile(matrix, index);
    for (size_t r = 0; r < tile.n_rows; r++) {
        size_t skipped = grn_tile_skipped(tile, r), first = tile.column + skipped;
        grn_pair_kind half = r % 2 ? GRN_SCALING_PAIRS : GRN_POOLED_PAIRS;
        grn_significance_count(
            test, is_regulator ? GRN_REAL_PAIRS : half, classes[tile.row + r], classes + first,
            !is_regulator || is_regulator[tile.row + r] ? NULL : is_regulator + first,
            view.values + r * view.stride + skipped, tile.n_columns - skipped);
    }
}

static grn_status count_null_tile(void *state_pointer, size_t index, grn_error *err)
{
    (void)err;
    testing *state = state_pointer;
    count_tile(&state->test, &state->null_matrix, index, state->test.probe_class, NULL);
    return GRN_OK;
}

static grn_status count_null(job *run, testing *state, grn_error *err)
{
    const inference *work = state->work;
    size_t n_probes = state->test.n_probes;
    uint32_t *originals = GRN_NEW(&state->pool, uint32_t, n_probes);
    uint32_t *copies = GRN_NEW(&state->pool, uint32_t, n_probes);
    JOB_OR_RETURN(run, grn_pool_status(&state->pool, err));
    for (uint32_t i = 0; i < n_probes; i++) {
        originals[i] = work->genes.gene_at[state->test.probes[i]];
        copies[i] = i;
    }
    JOB_OR_RETURN(run, grn_shuffle_init(&state->null.plan, work->mi.data, originals, n_probes,
                                        (uint64_t)run->options.seed, err));
    GRN_OR_RETURN(resampled_encode(run, &state->null, &work->estimator, copies, n_probes, err));
    grn_mim_borrow_null(state->null.mi.mim, work->mi.mim);
    state->null.mi.evens_out = work->mi.evens_out;
    pair_matrix *matrix = &state->null_matrix;
    GRN_OR_RETURN(pair_matrix_create(run, grn_tiling_of(n_probes, n_probes), NOT_HELD,
                                     estimate_source(&state->null.mi), matrix, err));
    stage plan = {.task = "the null for --fdr",
                  .n_units = matrix->tiling.n_tiles,
                  .mine = matrix->mine,
                  .work = count_null_tile,
                  .state = state};
    return stage_run(run, &plan, NULL, err);
}

static void q_tile(void *state_pointer, grn_tile tile, float *out)
{
    testing *state = state_pointer;
    pair_matrix *mim = &state->work->matrix;
    tile_view view = pair_matrix_tile(mim, pair_matrix_index(mim, tile.row, tile.column));
    const uint8_t *classes = state->test.class_of;
    for (size_t r = 0; r < tile.n_rows; r++)
        grn_significance_look_up(&state->test, classes[tile.row + r], classes + tile.column,
                                 view.values + r * view.stride, tile.n_columns,
                                 out + r * GRN_TILE_COLUMNS);
}

static grn_status test_pairs(job *run, testing *state, holding held, pair_matrix *q, grn_error *err)
{
    grn_significance *test = &state->test;
    pair_matrix *mim = &state->work->matrix;
    GRN_OR_RETURN(class_genes(run, state, err));
    GRN_OR_RETURN(count_null(run, state, err));
    for (size_t index = mim->mine.begin; index < mim->mine.end; index++)
        count_tile(test, mim, index, test->class_of, state->is_regulator);
    team_reduce(&run->team, test->counts, GRN_PAIR_KINDS * test->n_cells * sizeof(uint64_t),
                TEAM_SUM);
    JOB_OR_RETURN(run, grn_significance_adjust(test, err));
    grn_note(&run->notes, "testing dependence against %s shuffled pairs, in %zu class%s of genes",
             grn_describe_count(test->n_probes * (test->n_probes - 1) / 2).text, test->n_classes,
             test->n_classes == 1 ? "" : "es");
    GRN_OR_RETURN(pair_matrix_create_like(run, mim, held, q, err));
    return pair_matrix_fill(run, q, (tile_source){.compute = q_tile, .state = state}, err);
}

grn_status find_q_values(inference *work, holding held, grn_error *err)
{
    testing state = {.work = work};
    grn_status status = test_pairs(work->run, &state, held, &work->q, err);
    pair_matrix_free(&state.null_matrix);
    resampled_free(&state.null);
    grn_significance_free(&state.test);
    grn_pool_free(&state.pool);
    return status;
}
