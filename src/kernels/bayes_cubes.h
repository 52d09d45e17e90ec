/* The layout of the cubes (bayes/cubes.h), and the look-up that chains over orders live on. */
#ifndef KERNELS_BAYES_CUBES_H
#define KERNELS_BAYES_CUBES_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/dispatch.h"

enum { GRN_CUBE_VECTOR = 8, GRN_CUBE_FLOOR = -(1 << 30) };

/* A key has a bit for each of a variable's possible parents. The low `n_bits` pick a cell, and each
 * of the others opens one of its lanes. Lane 0 is always open. */
typedef struct {
    int32_t *entry; /* [variable][cell][lane]: a weight's log. */
    unsigned n_bits;
    size_t n_lanes; /* 1, or a multiple of GRN_CUBE_VECTOR. */
} grn_cube_cells;

static inline int32_t *grn_cube_cell(const grn_cube_cells *cells, size_t variable, uint64_t key)
{
    size_t cell = key & (((size_t)1 << cells->n_bits) - 1);
    return cells->entry + ((variable << cells->n_bits) + cell) * cells->n_lanes;
}

static inline uint64_t grn_cube_open_lanes(const grn_cube_cells *cells, uint64_t key)
{
    return key >> cells->n_bits << 1 | 1;
}

typedef struct {
    /* For each variable and key, the best of the open lanes, which stands in for their sum. */
    void (*look_up)(const grn_cube_cells *cells, const uint8_t *variable, const uint64_t *key,
                    size_t count, int32_t *found);
} grn_cubes_kernel;

KERNEL_DECLARE(grn_cubes_kernel, grn_cubes);

#endif
