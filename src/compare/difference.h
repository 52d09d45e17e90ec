/* Tiles of evidence that a pair's correlation differs between groups. */
#ifndef COMPARE_DIFFERENCE_H
#define COMPARE_DIFFERENCE_H

#include "compare/groups.h"
#include "infer/resampled.h"
#include "kernels/difference.h"

typedef struct {
    resampled copy;
    float *low, *high; /* By position: bounds on what counting noise leaves of a correlation. */
} replicate;

/* Start from {0}. */
typedef struct {
    const grouping *groups;
    const difference_kernel *kernel;
    replicate *replicates;
    size_t n_replicates;
    float *correlations, *variances; /* One replicate's tile. */
    float *statistics;
    group_tile tiles[MOST_GROUPS];
    grn_pool pool;
} difference;

/* Collective. Gives each replicate its own regression, and encodes its genes. */
grn_status difference_start(job *run, const grn_expression *data, const gene_set *genes,
                            const grouping *groups, difference *test, grn_error *err);
/* Fills test->tiles. */
void difference_measure(difference *test, grn_tile tile);
/* From those, each tested group's statistic against the others, for one row of the tile:
 * [n_tested][GRN_TILE_COLUMNS], good until the next call. */
const float *difference_row(const difference *test, size_t row);
/* The largest statistic of any tested group, as a source of tiles. */
tile_source difference_source(difference *test);
/* The chance of so large a statistic in any tested group. */
double difference_chance(const difference *test, double statistic);
/* Collective. */
void difference_free(difference *test);

#endif
