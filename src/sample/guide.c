#include "sample/guide.h"

#include <math.h>

#include "sample/pilot.h"
#include "sample/score_table.h"

/* About what the fillings may take: cells in memory, and families to score. */
#define MOST_CELLS 2e7
#define MOST_SCORES 2e7

enum { ROUNDS = 3, ITERATIONS = 30, FEWEST_FILLINGS = 4, MOST_FILLINGS = 16 };

size_t guide_count_fillings(const grn_bayes_data *data, const grn_space *space)
{
    double count =
        fmin(MOST_CELLS / (double)(data->n * data->m), MOST_SCORES / score_table_count(space));
    return (size_t)fmax(FEWEST_FILLINGS, fmin(count, MOST_FILLINGS));
}

static void keep_filling(void *fillings, const grn_chain *chain, size_t index)
{
    grn_bayes_data_refill((grn_bayes_data *)fillings + index, grn_chain_data(chain));
}

/* A filling favours the network that it was drawn for, so each comes from a chain of its own. */
grn_status guide_fill(job *run, bayes_model *model, const grn_space *space,
                      const sample_settings *settings, grn_error *err)
{
    size_t count = guide_count_fillings(&model->data, space);
    grn_bayes_data *fillings = GRN_NEW(&model->pool, grn_bayes_data, count);
    for (size_t i = 0; i < count && fillings; i++)
        fillings[i] = grn_bayes_data_copy(&model->data, &model->pool);
    JOB_OR_RETURN(run, grn_pool_status(&model->pool, err));
    pilot_plan pilot = {.space = space,
                        .fillings = fillings,
                        .screen = {.prune = 0.01},
                        .mix = {[GRN_MOVE_PARENTS] = 2,
                                [GRN_MOVE_EDGE] = 2,
                                [GRN_MOVE_REVERSAL] = 4,
                                [GRN_MOVE_JOINT] = 1},
                        .n_chains = 1,
                        .burn_in = ITERATIONS,
                        .iterations = 1,
                        .observe = keep_filling,
                        .state = fillings};
    for (size_t round = 0; round < ROUNDS; round++) {
        pilot.n_fillings = pilot.n_chains;
        pilot.n_chains = round + 1 < ROUNDS ? 1 + round : count;
        GRN_OR_RETURN(pilot_run(run, settings, &pilot, round, err));
    }
    model->fillings = fillings;
    model->n_fillings = count;
    return GRN_OK;
}
