/* A short table that every byte of a vector is looked up in at once. */
#ifndef KERNELS_LOOKUP_H
#define KERNELS_LOOKUP_H

#include "kernels/simd.h"

/* Indices must lie below LOOKUP_SIZE, and may be quicker below LOOKUP_SHORT. */
#if defined(__AVX512F__)
enum { LOOKUP_SIZE = 32, LOOKUP_SHORT = 32 };
#elif defined(__AVX2__) || defined(SIMD_NEON)
enum { LOOKUP_SIZE = 32, LOOKUP_SHORT = 16 };
#else
enum { LOOKUP_SIZE = 256, LOOKUP_SHORT = 256 };
#endif

/* Whether every byte lies below a power of two. */
SIMD_INLINE bool bytes_below(vuint bytes, uint32_t limit)
{
    return !v_any(bytes & ~((limit - 1) * 0x01010101));
}

#if defined(__AVX2__) && !defined(__AVX512F__)

/* AVX2 can shuffle only 16 bytes, so each byte of the entries has its own pair of tables. The
 * second holds what must be flipped in the first for an index of 16 or more. */
typedef struct {
    _Alignas(SIMD_BYTES) uint8_t bytes[4][2][SIMD_BYTES];
} lookup_table;

SIMD_INLINE void lookup_init(lookup_table *table, const uint32_t entries[LOOKUP_SIZE])
{
    for (size_t part = 0; part < 4; part++) {
        for (size_t i = 0; i < SIMD_BYTES; i++) {
            uint32_t first = entries[i % 16], second = entries[16 + i % 16];
            table->bytes[part][0][i] = (uint8_t)(first >> 8 * part);
            table->bytes[part][1][i] = (uint8_t)((first ^ second) >> 8 * part);
        }
    }
}

SIMD_INLINE void lookup_bytes(const lookup_table *table, vuint indices, bool is_short,
                              vuint found[4])
{
    /* Transposed beforehand, so that the unpacking below restores the lanes' order. */
    const __m128i order = _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    __m256i first = _mm256_shuffle_epi8((__m256i)indices, _mm256_broadcastsi128_si256(order));
    __m256i second = _mm256_sub_epi8(first, _mm256_set1_epi8(16)), parts[4];
    UNROLL for (int part = 0; part < 4; part++)
    {
        const vuint *pair = (const vuint *)table->bytes[part];
        parts[part] = _mm256_shuffle_epi8((__m256i)pair[0], first);
        if (!is_short)
            parts[part] ^= _mm256_shuffle_epi8((__m256i)pair[1], second);
    }
    __m256i low = _mm256_unpacklo_epi8(parts[0], parts[1]);
    __m256i high = _mm256_unpacklo_epi8(parts[2], parts[3]);
    found[0] = (vuint)_mm256_unpacklo_epi16(low, high);
    found[1] = (vuint)_mm256_unpackhi_epi16(low, high);
    low = _mm256_unpackhi_epi8(parts[0], parts[1]);
    high = _mm256_unpackhi_epi8(parts[2], parts[3]);
    found[2] = (vuint)_mm256_unpacklo_epi16(low, high);
    found[3] = (vuint)_mm256_unpackhi_epi16(low, high);
}

#elif defined(SIMD_NEON)

/* Each byte of the entries has its own table, in two registers. */
typedef struct {
    uint8x16x2_t bytes[4];
} lookup_table;

SIMD_INLINE void lookup_init(lookup_table *table, const uint32_t entries[LOOKUP_SIZE])
{
    for (size_t half = 0; half < 2; half++) {
        uint8x16x4_t parts = vld4q_u8((const uint8_t *)(entries + 16 * half));
        for (size_t part = 0; part < 4; part++)
            table->bytes[part].val[half] = parts.val[part];
    }
}

SIMD_INLINE void lookup_bytes(const lookup_table *table, vuint indices, bool is_short,
                              vuint found[4])
{
    /* Transposed beforehand, so that the zips below restore the lanes' order. */
    const uint8x16_t order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    uint8x16_t places = vqtbl1q_u8((uint8x16_t)indices, order), parts[4];
    UNROLL for (int part = 0; part < 4; part++)
    {
        parts[part] = is_short ? vqtbl1q_u8(table->bytes[part].val[0], places)
                               : vqtbl2q_u8(table->bytes[part], places);
    }
    uint8x16x2_t low = vzipq_u8(parts[0], parts[1]), high = vzipq_u8(parts[2], parts[3]);
    UNROLL for (int half = 0; half < 2; half++)
    {
        found[2 * half] = (vuint)vzip1q_u16((uint16x8_t)low.val[half], (uint16x8_t)high.val[half]);
        found[2 * half + 1] =
            (vuint)vzip2q_u16((uint16x8_t)low.val[half], (uint16x8_t)high.val[half]);
    }
}

#else

typedef struct {
    _Alignas(SIMD_BYTES) uint32_t entries[LOOKUP_SIZE];
} lookup_table;

SIMD_INLINE void lookup_init(lookup_table *table, const uint32_t entries[LOOKUP_SIZE])
{
    memcpy(table->entries, entries, sizeof table->entries);
}

/* found[k] gets the entry for byte k of each lane. */
SIMD_INLINE void lookup_bytes(const lookup_table *table, vuint indices, bool is_short,
                              vuint found[4])
{
    (void)is_short;
    UNROLL for (int k = 0; k < 4; k++)
    {
#ifdef __AVX512F__
        const vuint *halves = (const vuint *)table->entries;
        found[k] = (vuint)_mm512_permutex2var_epi32((__m512i)halves[0], (__m512i)(indices >> 8 * k),
                                                    (__m512i)halves[1]);
#else
        const uint32_t *entries = table->entries;
        found[k] = (vuint){entries[indices[0] >> 8 * k & 255], entries[indices[1] >> 8 * k & 255],
                           entries[indices[2] >> 8 * k & 255], entries[indices[3] >> 8 * k & 255]};
#endif
    }
}

#endif
#endif
