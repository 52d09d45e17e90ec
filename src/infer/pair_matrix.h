/* A symmetric matrix of pair scores, shared out in tiles. Rank 0 cuts the tiles into row blocks of
 * equal work and scatters them, one to a rank. */
#ifndef INFER_PAIR_MATRIX_H
#define INFER_PAIR_MATRIX_H

#include "core/tiling.h"
#include "run/shared.h"
#include "run/store.h"

typedef enum {
    HELD_BY_NODE, /* Whole rows, once per node. */
    HELD_BY_RANK, /* Each rank has only its own tiles: half the memory, and quicker to get. */
    HELD_ON_DISK, /* For writing whole rows when they do not fit in memory. */
    NOT_HELD      /* Tiles are computed again whenever they are needed. */
} holding;

typedef struct {
    /* Fills out[tile.n_rows][GRN_TILE_COLUMNS]; only cells above the diagonal matter. */
    void (*compute)(void *state, grn_tile tile, float *out);
    /* The relative cost of a pair in this row. NULL if all cost the same. */
    double (*row_cost)(const void *state, size_t row);
    void *state;
    const char *task; /* For the progress line; may be NULL. */
    /* A hash of all that the tiles depend on, or 0 if they are too cheap to save. */
    uint64_t key;
} tile_source;

typedef struct {
    const float *values;
    size_t stride;
} tile_view;

/* Start from {0}. */
typedef struct {
    holding held;
    grn_tiling tiling;
    grn_tile *tiles; /* All of them, in order. */
    span mine;
    float *values; /* HELD_BY_NODE: [tiling.n_rows][stride]. */
    size_t stride;
    tile_source source;
    grn_status status; /* The first failure to read from disk, with its message. */
    grn_error error;

    size_t *first_of_strip;
    shared_block block;
    journal disk;
    float *spare, *strip;
    size_t strip_row;
    grn_pool pool;
} pair_matrix;

/* The memory that such a matrix takes on this node. */
double pair_matrix_bytes(const team *ranks, grn_tiling tiling, holding held);

/* Collective. The source decides how tiles are shared out; it may be {0}. Nothing is computed. */
grn_status pair_matrix_create(job *run, grn_tiling tiling, holding held, tile_source source,
                              pair_matrix *matrix, grn_error *err);
/* Collective. The same, with each rank given the tiles that it has in `model`. */
grn_status pair_matrix_create_like(job *run, const pair_matrix *model, holding held,
                                   pair_matrix *matrix, grn_error *err);
/* Collective. Computes and stores every tile, and makes rows readable if they are held. A source
 * may read the tile that it is about to replace. */
grn_status pair_matrix_fill(job *run, pair_matrix *matrix, tile_source source, grn_error *err);
/* Collective, for a matrix in memory. Each rank's tiles, to and from a journal of this name and
 * key. */
grn_status pair_matrix_save(job *run, pair_matrix *matrix, const char *name, uint64_t key,
                            grn_error *err);
grn_status pair_matrix_load(job *run, pair_matrix *matrix, const char *name, uint64_t key,
                            grn_error *err);
/* Collective, for HELD_BY_NODE. Once each rank has written its tiles in place, gives every node
 * all of them, with their mirror images and a zero diagonal. */
void pair_matrix_complete(const team *ranks, pair_matrix *matrix);
/* Collective, for HELD_BY_NODE. Keeps the rows and columns `from[0..size)`, in that order, and of
 * those the first n_rows rows. */
grn_status pair_matrix_rearrange(job *run, pair_matrix *matrix, const uint32_t *from, size_t size,
                                 size_t n_rows, grn_error *err);
/* Collective. Gives the matrix a new tiling; used by create and rearrange. */
grn_status pair_matrix_share_out(job *run, pair_matrix *matrix, grn_tiling tiling, grn_error *err);
/* Collective. Whether every tile that was read from disk was whole. */
grn_status pair_matrix_status(job *run, const pair_matrix *matrix, grn_error *err);
/* Collective. Safe after a failure. */
void pair_matrix_free(pair_matrix *matrix);

/* One of this rank's tiles, good until the next call. */
tile_view pair_matrix_tile(pair_matrix *matrix, size_t index);
/* Any tile from matrix->disk. After a failure it gives zeros, so that pair_matrix_status need be
 * checked only once, at the end. */
tile_view pair_matrix_read(pair_matrix *matrix, size_t index);
/* Where one of this rank's tiles is held in memory, and its stride. */
float *pair_matrix_slot(const pair_matrix *matrix, size_t index, size_t *stride);
/* The tile that holds a pair, with row < column. */
size_t pair_matrix_index(const pair_matrix *matrix, size_t row, size_t column);
/* Any row of a matrix that is held by the node or on disk, good until the next call. Check
 * pair_matrix_status afterwards. */
const float *pair_matrix_row(pair_matrix *matrix, size_t row);

#endif
