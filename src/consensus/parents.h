/* The posterior over one target's parent sets, with no constraint between targets.
 *
 * A target has three places, each empty (weight 1) or holding a regulator (its prior weight). A set
 * counts with the share of the target's variance that it leaves, to the power -power. A Gibbs step
 * weighs every regulator for one place, and those weights are averaged rather than the draws. */
#ifndef CONSENSUS_PARENTS_H
#define CONSENSUS_PARENTS_H

#include "core/pool.h"
#include "core/random.h"
#include "core/sizes.h"
#include "kernels/consensus.h"

/* Sums over targets are kept in fixed point, so that their order does not matter. */
#define FIXED_ONE 0x1p24F

/* For rows of regulators: an odd number of vectors, so that a column does not fall in one cache
 * set. */
static inline size_t parents_stride(size_t n_regulators)
{
    return (divide_up(n_regulators, MOST_LANES) | 1) * MOST_LANES;
}

typedef struct {
    const consensus_kernel *kernel;
    size_t n_regulators;
    const float *correlations; /* Among the regulators: [n_regulators][stride]. */
    size_t stride;
    /* NULL, or which rows and columns of those the regulators are. Not with `given`. */
    const uint32_t *among;
    unsigned power; /* At least 1. */
    /* Correlations are multiplied by this, as a normal-Wishart prior would. So no parent explains
     * more than this share of what is left. At most 0.99. */
    float kept;
    /* What is regressed out before any parent, such as the target's own past: each regulator's
     * coordinates along orthonormal vectors, [n_given][stride]. */
    const float *given;
    size_t n_given;
    float *weights, *scales, *rows;
} parent_sampler;

/* Fills in the scratch. The caller checks the pool. */
void parent_sampler_start(parent_sampler *sampler, grn_pool *pool);

/* Sets each regulator's posterior probability of being a parent. `target` holds its correlations
 * with what is left of the target. `prior` is 0 in its padding, and is changed only for the time of
 * the call. */
void sample_parents(const parent_sampler *sampler, const float *target, float *prior,
                    size_t n_sweeps, grn_random *random, float *posterior);

#endif
