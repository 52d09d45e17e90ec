/* The statistic of `compare`, which docs/confidence.md defines. */
#ifndef KERNELS_DIFFERENCE_H
#define KERNELS_DIFFERENCE_H

#include "kernels/tile.h"

enum { MOST_GROUPS = 64 };

typedef struct {
    grn_tile tile;
    const float *correlations, *variances; /* [tile.n_rows][GRN_TILE_COLUMNS] */
    float inflation;                       /* Of the variances, for what the regression used up. */
    const float *low, *high;               /* By position; a high of 0 marks a constant gene. */
} replicate_tile;

/* Sums over a group's replicates. */
enum { SUM_OF_R, SUM_OF_SQUARES, SUM_OF_VARIANCES, SUM_OF_LOWS, SUM_OF_HIGHS, GROUP_PARTS };

typedef struct {
    float *cells; /* [GRN_TILE_ROWS][GROUP_PARTS][GRN_TILE_COLUMNS] */
    float n_replicates, n_samples;
} group_tile;

static inline float *group_cells(const group_tile *group, size_t row, size_t part)
{
    return group->cells + (row * GROUP_PARTS + part) * GRN_TILE_COLUMNS;
}

/* What a group counts for among the others: its donors, or else its samples. */
static inline float group_weight(const group_tile *group)
{
    return group->n_replicates > 1 ? group->n_replicates : group->n_samples;
}

typedef struct {
    /* The first replicate of a group sets its sums. */
    void (*add)(const replicate_tile *replicate, const group_tile *group);
    /* Fills out[n_tested][GRN_TILE_COLUMNS] with the size of the first groups' statistics. */
    void (*contrast)(const group_tile *groups, size_t n_groups, size_t n_tested, size_t row,
                     float *out);
} difference_kernel;

KERNEL_DECLARE(difference_kernel, grn_difference);

#endif
