/* Whole numbers in vectors of one width, so that every instruction set gives the same bits. */
#include "kernels/bayes_cubes.h"

#include "kernels/simd.h"

#pragma GCC diagnostic ignored "-Wpsabi" /* No vector crosses a call. */

typedef int32_t lanes __attribute__((vector_size(4 * GRN_CUBE_VECTOR), may_alias, aligned(4)));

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

/* Three vectors share each word of `open` that is spread over the lanes. */
SIMD_INLINE int32_t best_open(const lanes *cell, size_t n_vectors, uint64_t open)
{
    const lanes lane_bit = {1, 2, 4, 8, 16, 32, 64, 128}, none = GRN_CUBE_FLOOR - (lanes){0};
    lanes top = none, other;
    UNROLL for (size_t i = 0; i < n_vectors; i++)
    {
        lanes bit = lane_bit << (int)(i % 3 * GRN_CUBE_VECTOR);
        int32_t bits = (int32_t)(open >> i / 3 * 3 * GRN_CUBE_VECTOR & INT32_MAX);
        other = none ^ ((none ^ cell[i]) & ((bit & bits) == bit));
        raise_to(&top, &other);
    }
    other = EXCHANGED(top, 4);
    raise_to(&top, &other);
    other = EXCHANGED(top, 2);
    raise_to(&top, &other);
    return top[0] > top[1] ? top[0] : top[1];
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
                                  : best_open((const lanes *)cell, n_vectors,
                                              grn_cube_open_lanes(cells, key[i]));
    }
}

typedef uint64_t words __attribute__((vector_size(8 * GRN_PAGE_WORDS), may_alias, aligned(8)));

SIMD_INLINE size_t list_some(const grn_cube_cells *cells, size_t variable, uint64_t key,
                             int32_t least, size_t room, uint16_t *listed)
{
    const grn_cube_exceptions *exceptions = &cells->exceptions[variable];
    size_t count = 0, n_digits = grn_cube_key_digits(cells);
    for (size_t first = 0; first < exceptions->count && exceptions->entry[first] > least;
         first += GRN_PAGE_EXCEPTIONS) {
        const words *fitting = (const words *)exceptions->fitting[first / GRN_PAGE_EXCEPTIONS];
        words within = fitting[key % 16];
        for (size_t digit = 1; digit < n_digits; digit++)
            within &= fitting[16 * digit + (key >> 4 * digit) % 16];
        unsigned some = 0;
        UNROLL for (unsigned i = 0; i < GRN_PAGE_WORDS; i++) some |= (unsigned)(within[i] != 0)
                                                                     << i;
        for (; some; some &= some - 1) {
            size_t word = (size_t)__builtin_ctz(some);
            for (uint64_t rest = within[word]; rest; rest &= rest - 1) {
                listed[count] = (uint16_t)(first + 64 * word + (size_t)__builtin_ctzll(rest));
                if (exceptions->entry[listed[count]] <= least || ++count == room)
                    return count;
            }
        }
    }
    return count;
}

static size_t list_within(const grn_cube_cells *cells, size_t variable, uint64_t key, int32_t least,
                          size_t room, uint16_t *listed)
{
    return cells->exceptions ? list_some(cells, variable, key, least, room, listed) : 0;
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
    else if (n_vectors == 3)
        look_up_in(cells, 3, variable, key, count, found);
    else if (n_vectors == 4)
        look_up_in(cells, 4, variable, key, count, found);
    else
        look_up_in(cells, n_vectors, variable, key, count, found);
    for (size_t i = 0; i < count && cells->exceptions; i++) {
        uint16_t best;
        if (list_some(cells, variable[i], key[i], found[i], 1, &best))
            found[i] = cells->exceptions[variable[i]].entry[best];
    }
}

const grn_cubes_kernel KERNEL_NAME(grn_cubes) = {look_up, list_within};
