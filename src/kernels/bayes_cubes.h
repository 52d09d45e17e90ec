/* The layout of the cubes (bayes/cubes.h), and the look-up that chains over orders live on. */
#ifndef KERNELS_BAYES_CUBES_H
#define KERNELS_BAYES_CUBES_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/dispatch.h"

enum {
    GRN_CUBE_VECTOR = 8,
    GRN_CUBE_FLOOR = -(1 << 30),
    GRN_PAGE_WORDS = 4,
    GRN_PAGE_EXCEPTIONS = 64 * GRN_PAGE_WORDS,
    GRN_EXCEPTION_PAGES = 16,
    GRN_MOST_EXCEPTIONS = GRN_EXCEPTION_PAGES * GRN_PAGE_EXCEPTIONS,
    GRN_KEY_DIGITS = 16 /* Of four bits. */
};

/* Single families of one variable that its cube lacks, best first. */
typedef struct {
    size_t count;
    int32_t entry[GRN_MOST_EXCEPTIONS];
    uint64_t key[GRN_MOST_EXCEPTIONS];
    /* [page][a key's digit][its value]: a bit for each family that has no other bits there. */
    uint64_t fitting[GRN_EXCEPTION_PAGES][GRN_KEY_DIGITS][16][GRN_PAGE_WORDS];
} grn_cube_exceptions;

/* A key has a bit for each of a variable's possible parents. The low `n_bits` pick a cell, and each
 * of the others opens one of its lanes. Lane 0 is always open. */
typedef struct {
    int32_t *entry; /* [variable][cell][lane]: a weight's log. */
    unsigned n_bits;
    size_t n_lanes;                  /* 1, or a multiple of GRN_CUBE_VECTOR. */
    grn_cube_exceptions *exceptions; /* By variable, or NULL. */
} grn_cube_cells;

static inline size_t grn_cube_key_digits(const grn_cube_cells *cells)
{
    size_t n_digits = (cells->n_bits + cells->n_lanes + 2) / 4;
    return n_digits < GRN_KEY_DIGITS ? n_digits : GRN_KEY_DIGITS;
}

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
    /* For each variable and key, the best open lane or exception, which stands in for their sum. */
    void (*look_up)(const grn_cube_cells *cells, const uint8_t *variable, const uint64_t *key,
                    size_t count, int32_t *found);
    /* Lists up to `room` exceptions that lie within the key and above `least`, best first. */
    size_t (*list_within)(const grn_cube_cells *cells, size_t variable, uint64_t key, int32_t least,
                          size_t room, uint16_t *listed);
} grn_cubes_kernel;

KERNEL_DECLARE(grn_cubes_kernel, grn_cubes);

#endif
