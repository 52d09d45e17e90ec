/* What every MI kernel works on: a tile's genes, each in its estimator's encoding.
 *
 * Kernels take the row genes ("anchors") one at a time and the column genes ("partners") across
 * the lanes of a vector. */
#ifndef KERNELS_TILE_H
#define KERNELS_TILE_H

#include <stdbool.h>
#include <stdint.h>

#include "core/sizes.h"
#include "core/tiling.h"
#include "kernels/dispatch.h"

/* Sample lists are read in steps of LIST_STEP, so each is padded with the number n_samples, which
 * names a row of zeros. MOST_LANES is the widest vector in floats. */
enum { LIST_STEP = 8, MOST_LANES = 16, WIDEST_VECTOR = 64 };

typedef struct {
    void *record;
    uint32_t *missing; /* The samples without a value, ascending. */
    float *profile;    /* How the gene follows the design, if that matters: see mi/profile.h. */
    uint32_t n_missing;
    /* The cells that the record lists, missing ones included. Fewer than all means that the rest
     * are zeros, which kernels get by subtraction instead of visiting them. */
    uint32_t n_listed;
} encoded_gene;

typedef struct {
    const encoded_gene *rows, *columns;
    size_t n_rows, n_columns, n_samples;
    bool on_diagonal;       /* Row r is column r, and only pairs right of that are wanted. */
    bool keeps_correlation; /* A correlation is wanted as it is, to be adjusted, and not as MI. */
    /* Both are [n_rows][GRN_TILE_COLUMNS]. `shared` counts the samples that a pair has in common,
     * and is NULL if the tile's genes have no missing cells. */
    const uint32_t *shared;
    float *out;
} tile_task;

static inline bool any_missing(const encoded_gene *genes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (genes[i].n_missing)
            return true;
    return false;
}

/* How many of the rows have a wanted pair among the columns before `end`. */
static inline size_t rows_wanted(const tile_task *task, size_t end)
{
    return task->on_diagonal ? size_min(task->n_rows, end) : task->n_rows;
}

#endif
