#include "algebra/cholesky.h"

#include <math.h>
#include <string.h>

#include "algebra/product.h"
#include "core/sizes.h"

enum { BLOCK = CHOLESKY_BLOCK, STRIP = 132 };

static void copy_block(const float *from, size_t from_stride, size_t n_rows, size_t n_columns,
                       float *to, size_t to_stride)
{
    for (size_t r = 0; r < n_rows; r++)
        memcpy(to + r * to_stride, from + r * from_stride, n_columns * sizeof *to);
}

/* Replaces a block by the inverse of its factor, found in double precision. */
static bool invert_factor(float block[BLOCK][BLOCK], size_t width)
{
    double factor[BLOCK][BLOCK], inverse[BLOCK][BLOCK] = {{0}};
    for (size_t r = 0; r < width; r++) {
        for (size_t c = 0; c <= r; c++) {
            double left = block[r][c];
            for (size_t k = 0; k < c; k++)
                left -= factor[r][k] * factor[c][k];
            if (c == r && !(left > 0))
                return false;
            factor[r][c] = c == r ? sqrt(left) : left / factor[c][c];
        }
        inverse[r][r] = 1;
        for (size_t k = 0; k < r; k++)
            for (size_t c = 0; c <= k; c++)
                inverse[r][c] -= factor[r][k] * inverse[k][c];
        for (size_t c = 0; c < width; c++)
            block[r][c] = (float)(inverse[r][c] /= factor[r][r]);
    }
    return true;
}

/* One block of the division: `left` is the factor's rows, from `skipped` up to their diagonal
 * block, whose inverse is `inverse`. */
static void divide_block(grn_isa isa, grn_vectors left, size_t length, grn_vectors inverse,
                         size_t width, float *rows, size_t n_rows)
{
    float rest[STRIP][BLOCK];
    for (size_t row = 0; row < n_rows; row += STRIP, rows += STRIP * left.stride) {
        size_t height = size_min(STRIP, n_rows - row);
        copy_block(rows + length, left.stride, height, width, rest[0], BLOCK);
        grn_multiply(isa, (grn_product){height,
                                        width,
                                        length,
                                        {rows, left.stride, false},
                                        left,
                                        rest[0],
                                        BLOCK,
                                        GRN_PRODUCT_SUBTRACT});
        grn_multiply(isa, (grn_product){height,
                                        width,
                                        width,
                                        {rest[0], BLOCK, false},
                                        inverse,
                                        rows + length,
                                        left.stride,
                                        GRN_PRODUCT_SET});
    }
}

bool grn_cholesky(const job *run, const shared_block *matrix, size_t size)
{
    const team *ranks = &run->team;
    float *values = matrix->data, corner[BLOCK][BLOCK];
    for (size_t first = 0; first < size; first += BLOCK) {
        size_t width = size_min(BLOCK, size - first), below = first + width;
        grn_vectors left = {values + first * size, size, false};
        /* Each rank finds the diagonal block for itself, which saves waiting for it. */
        copy_block(left.values + first, size, width, width, corner[0], BLOCK);
        grn_multiply(run->isa, (grn_product){width, width, first, left, left, corner[0], BLOCK,
                                             GRN_PRODUCT_SUBTRACT});
        if (!invert_factor(corner, width))
            return false;
        span mine = span_part(size - below, ranks->node_rank, ranks->node_size);
        divide_block(run->isa, left, first, (grn_vectors){corner[0], BLOCK, false}, width,
                     values + (below + mine.begin) * size, mine.end - mine.begin);
        shared_sync(ranks, matrix);
        if (ranks->node_rank == 0)
            copy_block(corner[0], BLOCK, width, width, values + first * size + first, size);
    }
    shared_sync(ranks, matrix);
    return true;
}

void grn_cholesky_divide(grn_isa isa, const float *factor, size_t size, size_t skipped, float *rows,
                         size_t n_rows)
{
    for (size_t first = skipped; first < size; first += BLOCK)
        divide_block(isa, (grn_vectors){factor + first * size + skipped, size, false},
                     first - skipped, (grn_vectors){factor + first * size + first, size, false},
                     size_min(BLOCK, size - first), rows + skipped, n_rows);
}
