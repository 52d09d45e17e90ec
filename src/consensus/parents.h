/* The posterior over one target's parent sets, with no constraint between targets.
 *
 * A target has three places, each empty (weight 1) or holding a regulator (its prior weight). A set
 * counts with the share of the target's variance that it leaves, to the power -power. A Gibbs step
 * weighs every regulator for one place, and those weights are averaged rather than the draws. */
#ifndef CONSENSUS_PARENTS_H
#define CONSENSUS_PARENTS_H

#include "core/pool.h"
#include "core/random.h"
#include "kernels/consensus.h"

typedef struct {
    const consensus_kernel *kernel;
    size_t n_regulators;
    const float *correlations; /* Among the regulators: [n_regulators][stride]. */
    size_t stride;
    unsigned power; /* 1 to MOST_POWER. */
    float *weights, *group_sums;
} parent_sampler;

/* Fills in the scratch. The caller checks the pool. */
void parent_sampler_start(parent_sampler *sampler, grn_pool *pool);

/* Sets each regulator's posterior probability of being a parent. `target` holds its correlations.
 * `prior` sums to at most 1, is 0 in its padding, and is changed only for the time of the call. */
void sample_parents(const parent_sampler *sampler, const float *target, float *prior,
                    size_t n_sweeps, grn_random *random, float *posterior);

#endif
