/* Cuts the upper triangle of a symmetric matrix into tiles: strips of rows, each cut into runs of
 * columns from the diagonal on. The cut depends on the matrix's shape alone. */
#ifndef CORE_TILING_H
#define CORE_TILING_H

#include <stddef.h>

enum { GRN_TILE_ROWS = 256, GRN_TILE_COLUMNS = 512 };
/* Whole rows are read in steps of this many values. */
enum { GRN_ROW_STEP = 64 };

typedef struct {
    size_t row, n_rows, column, n_columns;
} grn_tile;

/* The first n_rows rows of a matrix of `size` by `size`. */
typedef struct {
    size_t size, n_rows;
    size_t height; /* Of a strip. */
    size_t n_tiles;
} grn_tiling;

grn_tiling grn_tiling_of(size_t size, size_t n_rows);
/* How many cells lie above the diagonal. */
static inline double grn_tiling_pairs(const grn_tiling *tiling)
{
    return (double)tiling->n_rows * ((double)tiling->size - ((double)tiling->n_rows + 1) / 2);
}

/* The tile that holds a cell whose column is not left of its strip's first row. */
grn_tile grn_tile_at(const grn_tiling *tiling, size_t row, size_t column);
/* The next tile, strip by strip. After the last comes one with no rows. */
grn_tile grn_tile_after(const grn_tiling *tiling, grn_tile tile);

#define GRN_EACH_TILE(tile, tiling)                                                                \
    for (grn_tile tile = grn_tile_at((tiling), 0, 0); (tile).n_rows;                               \
         (tile) = grn_tile_after((tiling), (tile)))

/* How many of the tile's first columns are on or below the diagonal, in its row `r`. */
static inline size_t grn_tile_skipped(grn_tile tile, size_t r)
{
    return tile.row + r + 1 > tile.column ? tile.row + r + 1 - tile.column : 0;
}

/* Writes the transpose of an n_rows by n_columns block. */
void grn_transpose(const float *from, size_t from_stride, size_t n_rows, size_t n_columns,
                   float *to, size_t to_stride);
/* Copies a tile of a square matrix to its mirror image, as far as that lies in the tiling's rows.
 * The diagonal becomes 0. */
void grn_tile_mirror(const grn_tiling *tiling, grn_tile tile, float *matrix, size_t stride);

#endif
