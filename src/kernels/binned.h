/* MI from counts of bins. The joint tables of an anchor with a block of partners are counted one
 * column (one partner level) at a time, and each column is folded straight into the entropies. */
#ifndef KERNELS_BINNED_H
#define KERNELS_BINNED_H

#include "kernels/tile.h"

typedef enum { ENTROPY_EMPIRICAL, ENTROPY_MM, ENTROPY_SG, ENTROPY_SHRINK } entropy_rule;

/* A gene's occupied bins are its levels, in order. After the levels come the sample lists that
 * they point into. One level, the largest or that of the unlisted zeros, has no list. */
typedef struct {
    uint32_t n_levels, unlisted, longest_list;
    struct binned_level {
        uint32_t size, start;
    } levels[];
} binned_record;

static inline const uint32_t *binned_samples(const binned_record *record, size_t level)
{
    return (const uint32_t *)(record->levels + record->n_levels) + record->levels[level].start;
}

typedef struct {
    entropy_rule rule;
    size_t n_samples;
    bool fine; /* Whether rounding each term to 2^-28 could add up to an error that shows. */
    size_t held_columns; /* Each of n_samples + BINNED_COLUMN_EXTRA vectors. */
    void *columns;
    void *counts;    /* BINNED_LEVEL_BYTES for each level, and one more. */
    void *anchors;   /* BINNED_ANCHOR_BYTES for each of GRN_TILE_ROWS. */
    size_t rank;     /* Of the design to take out, or 0. */
    float *profiles; /* rank * GRN_TILE_COLUMNS */
} binned_workspace;

enum {
    BINNED_COLUMN_EXTRA = 2 + 3 * 32,
    BINNED_LEVEL_BYTES = 4 * GRN_TILE_COLUMNS,
    BINNED_ANCHOR_BYTES = 21 * 4 * GRN_TILE_COLUMNS
};

typedef struct {
    void (*tile)(const binned_workspace *work, const tile_task *task);
} binned_kernel;

KERNEL_DECLARE(binned_kernel, grn_binned);

#endif
