#include "sample/pilot.h"

#include <string.h>

#include "sample/score_table.h"

enum { MOVES_PER_GENE = 2, JOINT_SIZE = 6 };

static grn_status run_chain(const pilot_plan *pilot, const grn_sampler *sampler,
                            const grn_heat *cold, size_t round, size_t index, grn_error *err)
{
    grn_pool pool = {0};
    grn_chain *chain;
    grn_move_counts unused = {0};
    uint64_t stream = UINT64_MAX - round * pilot->n_chains - index;
    grn_status status = grn_chain_make(&chain, sampler, stream, &pool, err);
    for (size_t i = 0; i < pilot->burn_in + pilot->iterations && status == GRN_OK; i++) {
        grn_chain_iterate(chain, cold, &unused);
        if (i >= pilot->burn_in)
            pilot->observe(pilot->state, chain, index);
    }
    grn_pool_free(&pool);
    return status;
}

grn_status pilot_run(job *run, const sample_settings *settings, const pilot_plan *pilot,
                     size_t round, grn_error *err)
{
    grn_status status;
    score_table scores = {0};
    grn_heat cold;
    grn_sampler *sampler;
    grn_sampler_plan plan = {.moves_per_iteration = MOVES_PER_GENE * pilot->space->n,
                             .joint_size = JOINT_SIZE,
                             .data = pilot->fillings,
                             .seed = settings->plan.seed,
                             .isa = settings->plan.isa};
    memcpy(plan.mix, pilot->mix, sizeof plan.mix);
    GRN_OR_CLEANUP(score_table_build(run, pilot->space, pilot->fillings, pilot->n_fillings,
                                     &pilot->screen, &scores, err));
    GRN_OR_CLEANUP(score_table_make_heats(run, &scores, &cold, 1, err));
    score_table_fill_heats(run, &scores, &cold, 1);
    status = grn_sampler_make(&sampler, &plan, &scores.table, &cold, &scores.pool, err);
    for (size_t i = 0; i < pilot->n_chains && status == GRN_OK; i++)
        status = run_chain(pilot, sampler, &cold, round, i, err);
    status = team_agree(&run->team, status, err);
cleanup:
    score_table_free(&scores);
    return status;
}
