#include "sample/hot_end.h"

#include <math.h>
#include <string.h>

#include "run/store.h"
#include "sample/score_table.h"

/* Chains mix if they differ by at most this share of what an edge can vary. */
#define MIXED 0.5

enum { LONE_CHAINS = 6 };

/* Among levels, joint moves carry a chain much further in an iteration. */
static size_t lone_iterations(const grn_sampler_plan *plan)
{
    return plan->data->is_discrete ? 120 : 400;
}

/* Adds one chain's edge frequencies to sums[0], and their squares to sums[1]. */
static void run_alone(grn_chain *chain, const grn_space *space, const grn_heat *heat, size_t length,
                      uint32_t *counts, uint64_t *const *sums)
{
    grn_move_counts unused = {0};
    memset(counts, 0, space->n * space->width * sizeof *counts);
    for (size_t i = 0; i < length + length / 4; i++) {
        grn_chain_iterate(chain, heat, &unused);
        if (i >= length / 4)
            grn_count_edges(space, grn_chain_parents(chain), counts);
    }
    for (size_t edge = 0; edge < space->n * space->width; edge++) {
        sums[0][edge] += counts[edge];
        sums[1][edge] += (uint64_t)counts[edge] * counts[edge];
    }
}

/* Collective. The largest variance between lone chains, as a share of the most that it could be. */
static grn_status find_disagreement(job *run, const grn_sampler_plan *plan, const grn_table *table,
                                    const grn_heat *heat, double *worst, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n_edges = table->space->n * table->space->width, length = lone_iterations(plan);
    uint32_t *counts = GRN_NEW(&pool, uint32_t, n_edges);
    uint64_t *sums = GRN_NEW(&pool, uint64_t, 2 * n_edges);
    grn_sampler *sampler;
    status = grn_sampler_make(&sampler, plan, table, heat, &pool, err);
    span mine = span_part(LONE_CHAINS, run->team.rank, run->team.size);
    for (size_t i = mine.begin; i < mine.end && status == GRN_OK; i++) {
        grn_chain *chain;
        if ((status = grn_chain_make(&chain, sampler, UINT64_MAX - i, &pool, err)) == GRN_OK)
            run_alone(chain, table->space, heat, length, counts,
                      (uint64_t *[]){sums, sums + n_edges});
    }
    GRN_OR_CLEANUP(checkpoint_pause(run, status, err));
    team_reduce(&run->team, sums, 2 * n_edges * sizeof *sums, TEAM_SUM);
    *worst = 0;
    for (size_t edge = 0; edge < n_edges; edge++) {
        double mean = (double)sums[edge] / LONE_CHAINS;
        double variance = (double)sums[n_edges + edge] / LONE_CHAINS - mean * mean;
        *worst = fmax(*worst, 4 * variance / (double)(length * length));
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status hot_end_find(job *run, const grn_table *table, sample_settings *settings, grn_error *err)
{
    grn_status status;
    score_table lone = {.table = *table};
    grn_heat heat;
    double temperature[MOST_GROWN_RUNGS], worst;
    grn_temperatures_guess(temperature, MOST_GROWN_RUNGS, table->space->n);
    GRN_OR_CLEANUP(score_table_make_heats(run, &lone, &heat, 1, err));
    for (settings->n_rungs = 2; settings->n_rungs < MOST_GROWN_RUNGS; settings->n_rungs++) {
        grn_heat_set(&heat, temperature[settings->n_rungs - 1], settings->kept_edge_cost);
        score_table_fill_heats(run, &lone, &heat, 1);
        GRN_OR_CLEANUP(find_disagreement(run, &settings->plan, table, &heat, &worst, err));
        if (worst <= MIXED)
            break;
    }
cleanup:
    score_table_free(&lone);
    return status;
}
