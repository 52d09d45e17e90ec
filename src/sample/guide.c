#include "sample/guide.h"

#include "sample/score_table.h"

enum { PILOT_ROUNDS = 3, PILOT_ITERATIONS = 60, FILLINGS = 4, ITERATIONS_APART = 10 };

/* Runs from the first filling, and leaves the last ones that it meets, the very last first. Every
 * rank runs the same chain. */
static grn_status run_pilot(const sample_settings *settings, const grn_table *table,
                            const grn_heat *cold, size_t round, grn_bayes_data *fillings,
                            grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_sampler_plan plan = {.mix = {[GRN_MOVE_PARENTS] = 2,
                                     [GRN_MOVE_EDGE] = 2,
                                     [GRN_MOVE_REVERSAL] = 4,
                                     [GRN_MOVE_JOINT] = 1},
                             .moves_per_iteration = 2 * table->space->n,
                             .joint_size = 6,
                             .data = fillings,
                             .seed = settings->plan.seed,
                             .isa = settings->plan.isa};
    grn_sampler *sampler;
    grn_chain *chain;
    grn_move_counts unused = {0};
    GRN_OR_CLEANUP(grn_sampler_make(&sampler, &plan, table, cold, &pool, err));
    GRN_OR_CLEANUP(grn_chain_make(&chain, sampler, UINT64_MAX - round, &pool, err));
    for (size_t left = PILOT_ITERATIONS; left-- > 0;) {
        grn_chain_iterate(chain, cold, &unused);
        if (left % ITERATIONS_APART == 0 && left / ITERATIONS_APART < FILLINGS)
            grn_bayes_data_refill(&fillings[left / ITERATIONS_APART], grn_chain_data(chain));
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}

static grn_status improve_fillings(job *run, const grn_space *space,
                                   const sample_settings *settings, size_t round,
                                   grn_bayes_data *fillings, grn_error *err)
{
    grn_status status;
    score_table scores = {0};
    grn_heat cold;
    GRN_OR_CLEANUP(
        score_table_build(run, space, fillings, 1, &(grn_screen){.prune = 0.01}, &scores, err));
    GRN_OR_CLEANUP(score_table_make_heats(run, &scores, &cold, 1, err));
    score_table_fill_heats(run, &scores, &cold, 1);
    JOB_OR_CLEANUP(run, run_pilot(settings, &scores.table, &cold, round, fillings, err));
cleanup:
    score_table_free(&scores);
    return status;
}

grn_status guide_fill(job *run, bayes_model *model, const grn_space *space,
                      const sample_settings *settings, grn_error *err)
{
    grn_bayes_data *fillings = GRN_NEW(&model->pool, grn_bayes_data, FILLINGS);
    for (size_t i = 0; i < FILLINGS && fillings; i++)
        fillings[i] = grn_bayes_data_copy(&model->data, &model->pool);
    JOB_OR_RETURN(run, grn_pool_status(&model->pool, err));
    for (size_t round = 0; round < PILOT_ROUNDS; round++)
        GRN_OR_RETURN(improve_fillings(run, space, settings, round, fillings, err));
    model->fillings = fillings;
    model->n_fillings = FILLINGS;
    return GRN_OK;
}
