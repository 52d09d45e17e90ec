#include "kernels/product.h"

#include <stdalign.h>

#include "core/sizes.h"
#include "core/tiling.h"
#include "kernels/simd.h"

/* The sums of a patch of HEIGHT by WIDTH cells stay in registers. */
enum { HEIGHT = SIMD_REGISTERS > 16 ? 8 : 6, WIDTH = 2 * LANES };

#if defined(__AVX2__) && !defined(__AVX512F__)
/* Writes eight rows of a panel from eight vectors. */
SIMD_INLINE void transpose_eight(const float *from, size_t stride, float *panel)
{
    UNROLL
    for (size_t half = 0; half < 8; half += 4) {
        __m256 in[4];
        UNROLL
        for (size_t i = 0; i < 4; i++)
            in[i] =
                _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(from + i * stride + half)),
                                     _mm_loadu_ps(from + (i + 4) * stride + half), 1);
        __m256 a = _mm256_unpacklo_ps(in[0], in[1]), b = _mm256_unpacklo_ps(in[2], in[3]);
        __m256 c = _mm256_unpackhi_ps(in[0], in[1]), d = _mm256_unpackhi_ps(in[2], in[3]);
        _mm256_store_ps(panel + half * WIDTH, _mm256_shuffle_ps(a, b, 0x44));
        _mm256_store_ps(panel + (half + 1) * WIDTH, _mm256_shuffle_ps(a, b, 0xee));
        _mm256_store_ps(panel + (half + 2) * WIDTH, _mm256_shuffle_ps(c, d, 0x44));
        _mm256_store_ps(panel + (half + 3) * WIDTH, _mm256_shuffle_ps(c, d, 0xee));
    }
}
#endif

/* panel[k][c] is entry k of column `first` + c. */
static void pack_panel(const grn_product *block, size_t first, size_t width, float *panel)
{
    grn_vectors columns = block->columns;
    if (width < WIDTH)
        memset(panel, 0, block->length * WIDTH * sizeof *panel);
    if (columns.are_columns) {
        for (size_t k = 0; k < block->length; k++)
            memcpy(panel + k * WIDTH, columns.values + k * columns.stride + first,
                   width * sizeof *panel);
        return;
    }
    const float *from = columns.values + first * columns.stride;
    size_t done = 0;
#if defined(__AVX2__) && !defined(__AVX512F__)
    for (; width == WIDTH && done + 8 <= block->length; done += 8)
        for (size_t c = 0; c < WIDTH; c += 8)
            transpose_eight(from + c * columns.stride + done, columns.stride,
                            panel + done * WIDTH + c);
#endif
    grn_transpose(from + done, columns.stride, width, block->length - done, panel + done * WIDTH,
                  WIDTH);
}

SIMD_INLINE void put(grn_product_mode mode, vfloat sums, float *out)
{
    vfloat *cells = (vfloat *)out;
    if (mode == GRN_PRODUCT_SUBTRACT)
        *cells -= sums;
    else if (mode == GRN_PRODUCT_ADD)
        *cells += sums;
    else
        *cells = sums;
}

/* Rows past `height` repeat the last, and are not stored. Inlined, it runs out of registers. */
__attribute__((noinline)) static void multiply_patch(const grn_product *block, const float *rows,
                                                     size_t height, const float *panel, float *out,
                                                     size_t stride)
{
    const float *row[HEIGHT];
    vfloat left[HEIGHT], right[HEIGHT];
    UNROLL
    for (size_t r = 0; r < HEIGHT; r++) {
        row[r] = rows + size_min(r, height - 1) * block->rows.stride;
        left[r] = right[r] = v_splat(0);
        __builtin_prefetch(out + size_min(r, height - 1) * stride + WIDTH - 1);
    }
    for (size_t k = 0, length = block->length; k < length; k++) {
        vfloat first = v_in_register(*(const vfloat *)(panel + k * WIDTH));
        vfloat second = v_in_register(*(const vfloat *)(panel + k * WIDTH + LANES));
        UNROLL
        for (size_t r = 0; r < HEIGHT; r++) {
            left[r] += row[r][k] * first;
            right[r] += row[r][k] * second;
        }
    }
    const grn_product_mode mode = block->mode;
    UNROLL
    for (size_t r = 0; r < HEIGHT; r++) {
        if (r < height) {
            put(mode, left[r], out + r * stride);
            put(mode, right[r], out + r * stride + LANES);
        }
    }
}

static void multiply(const grn_product *block)
{
    alignas(64) float panel[PRODUCT_DEPTH * WIDTH], edge[HEIGHT * WIDTH] = {0};
    for (size_t column = 0; column < block->n_columns; column += WIDTH) {
        size_t width = size_min(WIDTH, block->n_columns - column);
        pack_panel(block, column, width, panel);
        for (size_t row = 0; row < block->n_rows; row += HEIGHT) {
            size_t height = size_min(HEIGHT, block->n_rows - row);
            float *out = block->out + row * block->stride + column;
            bool is_edge = width < WIDTH;
            for (size_t r = 0; is_edge && r < height; r++)
                memcpy(edge + r * WIDTH, out + r * block->stride, width * sizeof *out);
            multiply_patch(block, block->rows.values + row * block->rows.stride, height, panel,
                           is_edge ? edge : out, is_edge ? WIDTH : block->stride);
            for (size_t r = 0; is_edge && r < height; r++)
                memcpy(out + r * block->stride, edge + r * WIDTH, width * sizeof *out);
        }
    }
}

const product_kernel KERNEL_NAME(grn_product) = {multiply};
