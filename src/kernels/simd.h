/* Vectors as wide as the instruction set being compiled for. Operators come from the compiler's
 * vector extensions; the few operations that they lack are spelled per instruction set here, so
 * that no kernel has to. */
#ifndef KERNELS_SIMD_H
#define KERNELS_SIMD_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#include <immintrin.h>
enum { SIMD_BYTES = 64, SIMD_REGISTERS = 32 };
#define SIMD_X86(name) _mm512_##name
typedef __m512i simd_native;
#elif defined(__AVX2__)
#include <immintrin.h>
enum { SIMD_BYTES = 32, SIMD_REGISTERS = 16 };
#define SIMD_X86(name) _mm256_##name
typedef __m256i simd_native;
#elif defined(__SSE2__)
#include <emmintrin.h>
enum { SIMD_BYTES = 16, SIMD_REGISTERS = 16 };
#define SIMD_X86(name) _mm_##name
typedef __m128i simd_native;
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#include <arm_neon.h>
enum { SIMD_BYTES = 16, SIMD_REGISTERS = 32 };
#define SIMD_NEON
#else
enum { SIMD_BYTES = 16, SIMD_REGISTERS = 32 };
#endif

enum { LANES = SIMD_BYTES / 4 };

/* All may alias the scalar arrays that they are laid over, and need only those arrays' alignment.
 */
#define SIMD_TYPE __attribute__((vector_size(SIMD_BYTES), may_alias, aligned(4)))
typedef float vfloat SIMD_TYPE;
typedef int32_t vint SIMD_TYPE;
typedef uint32_t vuint SIMD_TYPE;
typedef double vdouble SIMD_TYPE;

#define SIMD_INLINE static inline __attribute__((always_inline))
/* Given a count, clang unrolls before inlining shows the loop's length, and keeps the loop. */
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif

SIMD_INLINE vfloat v_splat(float value)
{
    return value - (vfloat){0};
}

/* Stops the compiler from loading a value again for each of its uses. */
SIMD_INLINE vfloat v_in_register(vfloat x)
{
#ifdef SIMD_X86
    __asm__("" : "+v"(x));
#elif defined(SIMD_NEON)
    __asm__("" : "+w"(x));
#endif
    return x;
}

SIMD_INLINE vint v_lane_numbers(void)
{
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return *(const vint *)numbers;
}

SIMD_INLINE vfloat v_to_float(vint x)
{
    return __builtin_convertvector(x, vfloat);
}

SIMD_INLINE vint v_truncate(vfloat x)
{
    return __builtin_convertvector(x, vint);
}

/* `mask` is the result of a comparison: all ones or all zeros in each lane. */
SIMD_INLINE vfloat v_select(vint mask, vfloat yes, vfloat no)
{
#ifdef SIMD_NEON
    return vbslq_f32((uint32x4_t)mask, yes, no);
#else
    return (vfloat)((mask & (vint)yes) | (~mask & (vint)no));
#endif
}

SIMD_INLINE vfloat v_abs(vfloat x)
{
    return (vfloat)((vint)x & INT32_MAX);
}

/* Gives a non-negative magnitude the sign bit of `sign`. */
SIMD_INLINE vfloat v_with_sign(vfloat magnitude, vfloat sign)
{
    return (vfloat)((vint)magnitude | ((vint)sign & INT32_MIN));
}

/* Both give b where either is NaN, which NEON's own instructions would not. */
SIMD_INLINE vfloat v_max(vfloat a, vfloat b)
{
#ifdef SIMD_X86
    return SIMD_X86(max_ps)(a, b);
#else
    return v_select(a > b, a, b);
#endif
}

SIMD_INLINE vfloat v_min(vfloat a, vfloat b)
{
#ifdef SIMD_X86
    return SIMD_X86(min_ps)(a, b);
#else
    return v_select(a < b, a, b);
#endif
}

SIMD_INLINE vfloat v_sqrt(vfloat x)
{
#ifdef SIMD_X86
    return SIMD_X86(sqrt_ps)(x);
#elif defined(SIMD_NEON)
    return vsqrtq_f32(x);
#else
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = sqrtf(x[lane]);
    return x;
#endif
}

/* One bit per lane, set where a > b. */
SIMD_INLINE unsigned v_greater_bits(vfloat a, vfloat b)
{
#if defined(__AVX512F__)
    return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ);
#elif defined(SIMD_X86)
    return (unsigned)SIMD_X86(movemask_ps)((vfloat)(a > b));
#elif defined(SIMD_NEON)
    return vaddvq_u32(vcgtq_f32(a, b) & (uint32x4_t){1, 2, 4, 8});
#else
    unsigned bits = 0;
    for (int lane = 0; lane < LANES; lane++)
        bits |= (unsigned)(a[lane] > b[lane]) << lane;
    return bits;
#endif
}

/* Whether any bit is set. */
SIMD_INLINE bool v_any(vuint x)
{
#if defined(__AVX512F__)
    return _mm512_test_epi32_mask((simd_native)x, (simd_native)x) != 0;
#elif defined(__AVX2__)
    return !_mm256_testz_si256((simd_native)x, (simd_native)x);
#elif defined(SIMD_NEON)
    return vgetq_lane_u64((uint64x2_t)vpmaxq_u32(x, x), 0) != 0;
#else
    uint64_t halves[2];
    memcpy(halves, &x, sizeof halves);
    return (halves[0] | halves[1]) != 0;
#endif
}

/* Exchanges the bits of *low that are set in `mask` with those of *high that lie `step` above.
 * The mask must be the complement of itself moved by `step`. */
SIMD_INLINE void v_exchange_bits(vuint *high, vuint *low, vuint mask, int step)
{
#ifdef __AVX512F__
    vuint a = *high, b = *low;
    *high = (vuint)_mm512_ternarylogic_epi32((simd_native)mask, (simd_native)a,
                                             (simd_native)(b << step), 0xca);
    *low = (vuint)_mm512_ternarylogic_epi32((simd_native)mask, (simd_native)(a >> step),
                                            (simd_native)b, 0xca);
#elif defined(SIMD_NEON)
    vuint a = *high, b = *low;
    *high = vbslq_u32(mask, a, b << step);
    *low = vbslq_u32(mask, a >> step, b);
#else
    vuint differ = (*high >> step ^ *low) & mask;
    *high ^= differ << step;
    *low ^= differ;
#endif
}

/* A full adder on every bit position: leaves the low bit in *sum and returns the carry. */
SIMD_INLINE vuint v_add_bits(vuint *sum, vuint a, vuint b)
{
#ifdef __AVX512F__
    /* Taking the carry from the new sum spares a register copy. */
    simd_native low =
        _mm512_ternarylogic_epi32((simd_native)*sum, (simd_native)a, (simd_native)b, 0x96);
    *sum = (vuint)low;
    return (vuint)_mm512_ternarylogic_epi32((simd_native)a, (simd_native)b, low, 0xd4);
#elif defined(SIMD_NEON)
    vuint differ = a ^ b, carry = vbslq_u32(differ, *sum, a);
    *sum ^= differ;
    return carry;
#else
    vuint differ = a ^ b, carry = (a & b) | (*sum & differ);
    *sum ^= differ;
    return carry;
#endif
}

SIMD_INLINE float v_sum(vfloat x)
{
    float sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += x[lane];
    return sum;
}

SIMD_INLINE float v_largest(vfloat x)
{
#ifdef __AVX512F__
    return _mm512_reduce_max_ps(x);
#elif defined(SIMD_NEON)
    return vmaxnmvq_f32(x);
#else
    float largest = x[0];
    for (int lane = 1; lane < LANES; lane++)
        largest = x[lane] > largest ? x[lane] : largest;
    return largest;
#endif
}

#endif
