/* The inner loops of the consensus method. Each runs over one target's regulators: `count` of them,
 * in arrays that are padded with finite numbers to a multiple of MOST_LANES. */
#ifndef KERNELS_CONSENSUS_H
#define KERNELS_CONSENSUS_H

#include "kernels/tile.h"

/* Weights are summed in groups, so that drawing one need not pass them all again. */
enum { WEIGHT_GROUP = 128 };

typedef struct {
    float mean, per_deviation;
} background;

/* A target and two parents, as their correlations with every regulator. The scalars turn those into
 * an orthogonal basis; for an absent parent they are 0. */
typedef struct {
    const float *target, *first, *second;
    float first_scale, second_scale, overlap;
    float along_first, along_second; /* The target's coordinates. */
    float kept;                      /* See parent_sampler. */
    unsigned power;                  /* Half the effective number of samples. */
} family;

/* Of the squared partial correlations of the regulators that have variance left. */
typedef struct {
    float sum, n_counted;
    size_t best; /* The first of the largest. */
} explanation;

typedef struct {
    /* Of the magnitudes of `count` values, of which `n_counted` are not left out as zeros. The
     * padding must be zeros. */
    background (*measure)(const float *values, size_t count, size_t n_counted);
    /* Adds weight * log(1 + z) for each magnitude that is z deviations above its background. */
    void (*vote_against)(const float *values, background shared, float weight, size_t count,
                         float *votes);
    void (*vote_against_each)(const float *values, const float *means, const float *per_deviations,
                              float weight, size_t count, float *votes);
    /* Adds weight * the logarithm of the share of enough that each magnitude reaches. */
    void (*vote_on_evidence)(const float *values, float per_enough, float weight, size_t count,
                             float *votes);
    /* out = factors * exp(power * votes). Returns the sum. */
    float (*exponentiate)(const float *votes, float power, const float *factors, size_t count,
                          float *out);
    /* The prior of each regulator times its Bayes factor as a further parent. Returns the sum. */
    float (*weigh)(const family *given, const float *prior, size_t count, float *weights,
                   float *group_sums);
    /* The same for weights that overflow: all are multiplied by `scale`, which it chooses. */
    float (*weigh_scaled)(const family *given, const float *prior, size_t count, float *weights,
                          float *group_sums, float *scale);
    /* A parent's correlations, once the vectors `given` are regressed out and `scales` applied. */
    void (*partial_row)(const float *row, const float *given, size_t n_given, size_t stride,
                        const float *scales, size_t parent, size_t count, float *out);
    void (*add_scaled)(const float *values, float scale, size_t count, float *sums);
    /* Adds weight * log(1 + gain * value). */
    void (*add_log)(const float *values, float gain, float weight, size_t count, float *votes);
    /* out = log(1 + a * b), with the signs of `signs`. */
    void (*compress)(const float *a, const float *b, const float *signs, size_t count, float *out);
    /* From each regulator's covariance with the target, and the variances. Below `least`, those
     * count as 0, as the padding's must. */
    explanation (*explain)(const float *covariances, const float *variances, float target_variance,
                           float least, size_t count);
    /* The first place from `from` on with a magnitude above the limit, or `count`. */
    size_t (*next_beyond)(const float *values, size_t from, size_t count, float limit);
} consensus_kernel;

KERNEL_DECLARE(consensus_kernel, grn_consensus);

#endif
