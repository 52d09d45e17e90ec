/* Whole numbers in vectors of one width, so that every instruction set gives the same bits. */
#include "kernels/bayes_cubes.h"

#include "kernels/simd.h"

#pragma GCC diagnostic ignored "-Wpsabi" /* No vector crosses a call. */

typedef int32_t lanes __attribute__((vector_size(4 * GRN_CUBE_VECTOR), may_alias, aligned(4)));

enum { MOST_VECTORS = 64 / GRN_CUBE_VECTOR, SUM_BITS = 16, FLOAT_FRACTION = 23, FLOAT_BIAS = 127 };

#define EXCHANGED(x, step)                                                                         \
    __builtin_shufflevector(x, x, 0 ^ (step), 1 ^ (step), 2 ^ (step), 3 ^ (step), 4 ^ (step),      \
                            5 ^ (step), 6 ^ (step), 7 ^ (step))

SIMD_INLINE void raise_to(lanes *x, const lanes *least)
{
#ifdef __AVX2__
    *x = (lanes)_mm256_max_epi32((__m256i)*x, (__m256i)*least);
#else
    *x ^= (*x ^ *least) & (*least > *x);
#endif
}

/* Each lane counts as the nearest power of two under the largest. */
SIMD_INLINE int32_t sum_open(const lanes *cell, size_t n_vectors, uint64_t open, unsigned shift)
{
    const lanes lane_bit = {1, 2, 4, 8, 16, 32, 64, 128}, none = GRN_CUBE_FLOOR - (lanes){0};
    lanes value[MOST_VECTORS], top = none, sum = {0}, other;
    for (size_t i = 0; i < n_vectors; i++, open >>= GRN_CUBE_VECTOR) {
        value[i] = none ^ ((none ^ cell[i]) & ((lane_bit & (uint8_t)open) == lane_bit));
        raise_to(&top, &value[i]);
    }
    other = EXCHANGED(top, 4);
    raise_to(&top, &other);
    other = EXCHANGED(top, 2);
    raise_to(&top, &other);
    other = EXCHANGED(top, 1);
    raise_to(&top, &other);
    const lanes lowest = -SUM_BITS - 1 - (lanes){0};
    for (size_t i = 0; i < n_vectors; i++) {
        lanes power = (value[i] - top + (1 << shift >> 1)) >> shift;
        raise_to(&power, &lowest);
        sum += ((1 << SUM_BITS) - (lanes){0}) >> -power;
    }
    sum += EXCHANGED(sum, 4);
    sum += EXCHANGED(sum, 2);
    float total = (float)(sum[0] + sum[1]);
    int32_t bits; /* A float's bits are nearly its logarithm. */
    memcpy(&bits, &total, sizeof bits);
    return top[0] +
           ((bits - ((FLOAT_BIAS + SUM_BITS) << FLOAT_FRACTION)) >> (FLOAT_FRACTION - shift));
}

SIMD_INLINE void look_up_in(const grn_cube_cells *cells, size_t n_vectors, const uint8_t *variable,
                            const uint64_t *key, size_t count, int32_t *restrict found)
{
    for (size_t i = 0; i < count; i++)
        for (size_t lane = 0; lane < n_vectors * GRN_CUBE_VECTOR; lane += 2 * GRN_CUBE_VECTOR)
            __builtin_prefetch(grn_cube_cell(cells, variable[i], key[i]) + lane);
    for (size_t i = 0; i < count; i++) {
        const int32_t *cell = grn_cube_cell(cells, variable[i], key[i]);
        found[i] = n_vectors == 0 ? *cell
                                  : sum_open((const lanes *)cell, n_vectors,
                                             grn_cube_open_lanes(cells, key[i]), cells->shift);
    }
}

static void look_up(const grn_cube_cells *cells, const uint8_t *variable, const uint64_t *key,
                    size_t count, int32_t *found)
{
    size_t n_vectors = cells->n_lanes / GRN_CUBE_VECTOR;
    if (n_vectors == 0)
        look_up_in(cells, 0, variable, key, count, found);
    else if (n_vectors == 1)
        look_up_in(cells, 1, variable, key, count, found);
    else if (n_vectors == 2)
        look_up_in(cells, 2, variable, key, count, found);
    else
        look_up_in(cells, n_vectors, variable, key, count, found);
}

const grn_cubes_kernel KERNEL_NAME(grn_cubes) = {look_up};
