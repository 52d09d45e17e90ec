/* The inner loops of the network methods. Values are taken by magnitude. */
#ifndef KERNELS_NETWORK_H
#define KERNELS_NETWORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/tiling.h"
#include "kernels/dispatch.h"

typedef struct {
    double sum, squares;
} row_sums;

/* A row in fixed point, as two planes of 16 bits: value = unit * (coarse + fine / 2^16), with
 * `fine` signed. Within each step of 64 values, word w of a plane holds value w in its low half
 * and value w + 32 in its high half. */
typedef struct {
    const uint32_t *coarse, *fine; /* Without `fine`, only half the memory is read. */
    float unit;
    const uint32_t *upcoming; /* A coarse plane to fetch meanwhile. */
} packed_row;

static inline size_t packed_word(size_t column)
{
    return column / GRN_ROW_STEP * (GRN_ROW_STEP / 2) + column % (GRN_ROW_STEP / 2);
}

static inline unsigned packed_shift(size_t column)
{
    return column & GRN_ROW_STEP / 2 ? 16 : 0;
}

enum { ROWS_AT_ONCE = 4 };

/* A place in a row, with its own copy of its sum. */
typedef struct {
    uint32_t place;
    float sum, score;
} contender;

typedef struct {
    /* Returns the row's sums, and adds each value to its column's. */
    row_sums (*add_moments)(const float *row, size_t count, double *sums, double *squares);
    void (*clr)(const float *values, size_t count, float mean, float per_deviation,
                const float *means, const float *per_deviations, float *scores);
    /* Lists the places where the value is at least `floor`, which is positive, and returns how
     * many. Adds the number of values that are not 0 to *n_nonzero. */
    size_t (*find_at_least)(const float *values, size_t count, float floor, uint32_t *places,
                            size_t *n_nonzero);

    /* The rest read whole steps of GRN_ROW_STEP values. */

    /* Zeroes each value that min(strength, row) exceeds by more than eps. */
    void (*drop_weaker)(float *values, const float *row, size_t count, float strength, float eps);
    /* Whether min(a, b) exceeds `value` by more than eps anywhere. */
    bool (*has_detour)(const float *a, const float *b, size_t count, float value, float eps);
    /* Adds a packed row, then returns the first place where base + sum_weight * sums is greatest.
     */
    size_t (*add_and_pick)(float *sums, const packed_row *row, const float *base, float sum_weight,
                           size_t count);
    /* Adds the coarse planes of ROWS_AT_ONCE rows in turn. Lists the places where that score is
     * then above `bar`, and returns how many. */
    size_t (*add_and_list)(float *sums, const packed_row *rows, const float *base, float sum_weight,
                           size_t count, float bar, contender *listed);
    /* add_and_pick for a coarse plane and a list, which is not empty. It rounds alike. */
    contender (*add_and_pick_among)(contender *listed, size_t count, const packed_row *row,
                                    const float *base, float sum_weight);
} network_kernel;

KERNEL_DECLARE(network_kernel, grn_network);

#endif
