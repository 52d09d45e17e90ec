#include "core/tiling.h"

#include <string.h>

#include "core/sizes.h"

grn_tiling grn_tiling_of(size_t size, size_t n_rows)
{
    /* Tall tiles are more efficient, but a small matrix still needs enough to share out. */
    grn_tiling tiling = {.size = size, .n_rows = n_rows, .height = GRN_TILE_ROWS};
    while (tiling.height > 32 && n_rows * divide_up(size, GRN_TILE_COLUMNS) < 24 * tiling.height)
        tiling.height /= 2;
    for (size_t row = 0; row < n_rows; row += tiling.height)
        tiling.n_tiles += divide_up(size - row, GRN_TILE_COLUMNS);
    return tiling;
}

grn_tile grn_tile_at(const grn_tiling *tiling, size_t row, size_t column)
{
    if (row >= tiling->n_rows)
        return (grn_tile){.row = tiling->n_rows};
    row -= row % tiling->height;
    column -= (column - row) % GRN_TILE_COLUMNS;
    return (grn_tile){row, size_min(tiling->height, tiling->n_rows - row), column,
                      size_min(GRN_TILE_COLUMNS, tiling->size - column)};
}

grn_tile grn_tile_after(const grn_tiling *tiling, grn_tile tile)
{
    if (tile.column + tile.n_columns < tiling->size)
        return grn_tile_at(tiling, tile.row, tile.column + tile.n_columns);
    return grn_tile_at(tiling, tile.row + tile.n_rows, tile.row + tile.n_rows);
}

typedef float quad __attribute__((vector_size(4 * sizeof(float)), may_alias, aligned(4)));

static inline void transpose_quads(const float *from, size_t from_stride, float *to,
                                   size_t to_stride)
{
    quad a = *(const quad *)from, b = *(const quad *)(from + from_stride);
    quad c = *(const quad *)(from + 2 * from_stride), d = *(const quad *)(from + 3 * from_stride);
    for (size_t i = 0; i < 4; i++)
        *(quad *)(to + i * to_stride) = (quad){a[i], b[i], c[i], d[i]};
}

void grn_transpose(const float *from, size_t from_stride, size_t n_rows, size_t n_columns,
                   float *to, size_t to_stride)
{
    enum { BLOCK = 16 }; /* A cache line each way. */
    for (size_t column = 0; column < n_columns; column += BLOCK) {
        for (size_t row = 0; row < n_rows; row += BLOCK) {
            const float *in = from + row * from_stride + column;
            float *out = to + column * to_stride + row, block[BLOCK * BLOCK];
            size_t height = size_min(BLOCK, n_rows - row);
            size_t width = size_min(BLOCK, n_columns - column);
            if (height < BLOCK || width < BLOCK) {
                for (size_t c = 0; c < width; c++)
                    for (size_t r = 0; r < height; r++)
                        out[c * to_stride + r] = in[r * from_stride + c];
                continue;
            }
            for (size_t r = 0; r < BLOCK; r += 4)
                for (size_t c = 0; c < BLOCK; c += 4)
                    transpose_quads(in + r * from_stride + c, from_stride, block + c * BLOCK + r,
                                    BLOCK);
            for (size_t c = 0; c < BLOCK; c++)
                memcpy(out + c * to_stride, block + c * BLOCK, BLOCK * sizeof *out);
        }
    }
}

void grn_tile_mirror(const grn_tiling *tiling, grn_tile tile, float *matrix, size_t stride)
{
    size_t first = tile.column, end = size_min(tile.column + tile.n_columns, tiling->n_rows);
    if (tile.column == tile.row) {
        first += tile.n_rows;
        for (size_t row = tile.row; row < first; row++) {
            for (size_t column = tile.row; column < row; column++)
                matrix[row * stride + column] = matrix[column * stride + row];
            matrix[row * stride + row] = 0;
        }
    }
    if (first < end)
        grn_transpose(matrix + tile.row * stride + first, stride, tile.n_rows, end - first,
                      matrix + first * stride + tile.row, stride);
}
