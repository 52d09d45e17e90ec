/* MI from quadratic B-spline weights (Daub et al. 2004).
 *
 * A value in knot span k weighs on bins k, k + 1 and k + 2 only. An anchor's samples are grouped
 * by span, so three rows of the joint table stay in registers while a group streams through the
 * dense weights of a vector of partners. Samples go in chunks that keep those weights in cache. */
#ifndef KERNELS_BSPLINE_H
#define KERNELS_BSPLINE_H

#include "kernels/tile.h"

enum { BSPLINE_MOST_BINS = 256, BSPLINE_CHUNK = 1024 };
/* Partners are taken a panel at a time: as many vectors as leave three sums each in registers.
 * Anchors are taken in blocks with up to this many entries. */
enum { BSPLINE_PANEL = 4, BSPLINE_ENTRIES = 10 * BSPLINE_CHUNK };

/* Consecutive entries that share a span. Missing cells have the span number `bins`. */
typedef struct {
    uint16_t span, length;
} bspline_run;

typedef struct {
    uint32_t first_run, first_entry;
} bspline_chunk;

/* The arrays follow at these byte offsets from the record's start. */
typedef struct {
    uint32_t zero_span; /* Where the unlisted zeros lie. */
    float zero_position;
    size_t chunks_at;    /* bspline_chunk[n_chunks + 1] */
    size_t runs_at;      /* bspline_run[] */
    size_t positions_at; /* float[n_listed]: the place within the span, from 0 to 1. */
    size_t samples_at;   /* uint16_t[n_listed]: counted from the chunk's start. */
    float margin[];      /* Each bin's total weight. */
} bspline_record;

#define BSPLINE_ARRAY(type, record, name) ((type *)((char *)(record) + (record)->name##_at))

/* The outer weights are twice as large at the clamped ends. */
static inline void bspline_weights(size_t span, float u, size_t bins, float weights[3])
{
    weights[0] = (1 - u) * (1 - u) * (span == 0 ? 1 : 0.5F);
    weights[2] = u * u * (span + 3 == bins ? 1 : 0.5F);
    weights[1] = 1 - weights[0] - weights[2];
}

/* Where a bin's weight is centred. Splines reproduce straight lines through these points, so the
 * table's covariance is that of the values. */
static inline float bspline_centre(size_t bin, size_t bins)
{
    return bin == 0 ? 0 : bin + 1 == bins ? (float)bins - 2 : (float)bin - 0.5F;
}

static inline size_t bspline_table_cells(size_t bins)
{
    return (bins + 3) * bins;
}

typedef struct {
    float left[BSPLINE_ENTRIES], right[BSPLINE_ENTRIES];
    uint32_t offsets[BSPLINE_ENTRIES];
} bspline_entries;

typedef struct {
    size_t bins, chunk_length; /* The latter is at most BSPLINE_CHUNK. */
    void *weights;             /* `bins` panels for each sample of a chunk. */
    void *by_column;           /* 2 * bins panels. */
    void *tables; /* A panel for each cell of a table, for each of `held_tables` anchors. */
    size_t held_tables;
    bspline_entries *entries;
    size_t rank;    /* Of the design to take out, or 0. */
    void *profiles; /* (bins + 1) * rank panels. */
} bspline_workspace;

typedef struct {
    size_t panel_bytes;
    void (*tile)(const bspline_workspace *work, const tile_task *task);
} bspline_kernel;

KERNEL_DECLARE(bspline_kernel, grn_bspline);

#endif
