/* Neighbour counts for the estimator of Kraskov et al., one pair of genes at a time. The lanes of a
 * vector hold consecutive samples in one gene's order, and look outwards together. The few samples
 * that must look far are finished one by one. Counts are exact, whatever the instruction set. */
#ifndef KERNELS_KNN_H
#define KERNELS_KNN_H

#include "kernels/tile.h"
#include "mi/mim.h"

/* The coordinate of the padding: beyond any sample, and still finite when subtracted. */
#define KNN_FAR 1e30F

/* A pair's samples in the order of one gene. Every array has knn_margin entries before and after
 * them, where `sorted` holds -KNN_FAR and KNN_FAR. */
typedef struct {
    float *sorted, *other; /* This gene's values, and the other gene's. */
    float *radius;         /* The distance to the k-th nearest sample, in the maximum norm. */
} knn_axis;

typedef struct {
    knn_axis x, y;
    uint32_t *y_place; /* Of each sample of x. */
    size_t count, neighbors;
    size_t reach;          /* How far a vector looks for neighbours: a multiple of KNN_STEP. */
    const double *digamma; /* Of 1..count. */
} knn_pair;

enum { KNN_STEP = 4 };

static inline size_t knn_margin(size_t reach)
{
    return reach + 2 * MOST_LANES;
}

typedef struct {
    /* The sum, over samples and both genes, of digamma(1 + others strictly within the radius).
     * There must be more samples than neighbours. */
    double (*marginal_sum)(const knn_pair *pair);
} knn_kernel;

KERNEL_DECLARE(knn_kernel, grn_knn);

#endif
