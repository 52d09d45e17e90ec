/* The ways to score a regulon in a sample. Each works on a batch of samples, and a sample's bits do
 * not depend on the batch that it is in. */
#ifndef ACTIVITY_STATISTIC_H
#define ACTIVITY_STATISTIC_H

#include <math.h>

#include "activity/regulons.h"

/* What all batches have in common. */
typedef struct {
    const grn_expression *data;
    const regulon_set *regulons;
    const bool *counts;     /* By gene: it is not 0 in every sample. */
    const double *stand_in; /* By gene: its mean if it has missing cells, and otherwise NaN. */
    size_t n_counted;
    size_t width; /* The most samples in a batch. */
    grn_isa isa;
} scoring;

typedef struct {
    /* Wide batches read the data in long runs, and narrow ones need less room. 0 for no batches. */
    size_t widest;
    /* Returns the state for one rank, from the pool. */
    grn_status (*begin)(const scoring *task, grn_pool *pool, void **state, grn_error *err);
    /* Fills scores[regulators][task->width]. A sample that has one value in all genes gets NaN. */
    void (*score)(const scoring *task, void *state, span samples, float *scores);
    /* In its place, where a regulator needs no other: after `measure`, which is collective, a row
     * of all samples is scored whenever it is wanted, and none is held. */
    void (*measure)(const scoring *task, void *state, const team *ranks);
    void (*score_row)(const scoring *task, void *state, size_t regulator, float *scores);
} statistic;

extern const statistic activity_ulm, activity_mlm, activity_aucell;

/* A gene's cells from the first of these samples to the last. Dense ones count from the first. */
grn_gene_cells cells_within(const grn_expression *data, size_t gene, span samples);

/* A sparse gene has too few cells in a batch for the processor to notice the pattern. */
enum { AHEAD = 3 };
static inline void cells_prefetch(grn_gene_cells cells)
{
    for (size_t i = 0; cells.sample_of && i < cells.count && i < 64; i += 8) {
        __builtin_prefetch(cells.values + i);
        __builtin_prefetch(cells.sample_of + i);
    }
}

#endif
