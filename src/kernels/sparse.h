/* Sums of products of sparse genes, for the robust correlation. A chunk of samples is taken at a
 * time, and only those that a row lists are visited. */
#ifndef KERNELS_SPARSE_H
#define KERNELS_SPARSE_H

#include "kernels/tile.h"

enum { SPARSE_CHUNK = 512, SPARSE_SLOTS = GRN_TILE_COLUMNS + 5 };

/* The value that goes into r, and the squared residual. */
typedef float terms __attribute__((vector_size(2 * sizeof(float)), aligned(4)));

/* A gene's cell in the chunk; or, listed under its sample, with the gene's slot as its place. */
typedef struct {
    terms terms;
    uint32_t place;
} entry;

/* The first n_common slots hold columns that are often detected, which are quicker to multiply
 * whole. The others are listed by sample. */
typedef struct {
    size_t length, n_common;
    terms *common;    /* [GRN_TILE_COLUMNS][SPARSE_CHUNK], in the kernel's own order. */
    entry *by_sample; /* [SPARSE_CHUNK][SPARSE_SLOTS] */
    uint32_t counts[SPARSE_CHUNK];
} sparse_columns;

typedef struct {
    void (*clear)(sparse_columns *columns);
    void (*put)(sparse_columns *columns, uint32_t slot, const entry *cells, size_t count);
    /* Row r has the cells from starts[r] to starts[r + 1]. Adds to sums[n_rows][SPARSE_SLOTS]. */
    void (*add)(sparse_columns *columns, const entry *cells, const size_t *starts, size_t n_rows,
                terms *sums);
} sparse_kernel;

KERNEL_DECLARE(sparse_kernel, grn_sparse);

#endif
