#include "kernels/consensus.h"

#include "kernels/functions.h"

#define AT(array, index) (*(const vfloat *)((array) + (index)))
#define TO(array, index) (*(vfloat *)((array) + (index)))

/* To a few parts in 10^6, for x within 80 of 0. */
SIMD_INLINE vfloat v_exp(vfloat x)
{
    vint twos = v_truncate(x * 1.44269504F + 128.5F) - 128;
    vfloat f = x - v_to_float(twos) * 0.693147181F;
    vfloat series = 1.0F + f * (1.0F + f * (0.5F + f * (1.0F / 6 + f * (1.0F / 24 + f / 120))));
    return series * (vfloat)((twos + 127) << 23);
}

/* v_sum adds in a chain, which would hold up every step of the sampler. */
SIMD_INLINE float sum_by_halves(vfloat x)
{
#ifdef __AVX512F__
    return _mm512_reduce_add_ps(x);
#else
    return v_sum(x);
#endif
}

static background measure(const float *values, size_t count, size_t n_counted)
{
    vfloat sums = {0}, squares = {0};
    for (size_t i = 0; i < count; i += LANES) {
        sums += v_abs(AT(values, i));
        squares += AT(values, i) * AT(values, i);
    }
    float n = (float)size_max(1, n_counted), mean = v_sum(sums) / n;
    float variance = v_sum(squares) / n - mean * mean;
    /* Less than this is rounding. */
    return (background){mean, variance > 1e-5F * mean * mean ? 1 / sqrtf(variance) : 0};
}

SIMD_INLINE vfloat vote(vfloat values, vfloat mean, vfloat per_deviation)
{
    return v_log(1.0F + v_max((v_abs(values) - mean) * per_deviation, v_splat(0)));
}

static void vote_against(const float *values, background shared, float weight, size_t count,
                         float *votes)
{
    for (size_t i = 0; i < count; i += LANES)
        TO(votes, i) +=
            weight * vote(AT(values, i), v_splat(shared.mean), v_splat(shared.per_deviation));
}

static void vote_against_each(const float *values, const float *means, const float *per_deviations,
                              float weight, size_t count, float *votes)
{
    for (size_t i = 0; i < count; i += LANES)
        TO(votes, i) += weight * vote(AT(values, i), AT(means, i), AT(per_deviations, i));
}

static void vote_on_evidence(const float *values, float per_enough, float weight, size_t count,
                             float *votes)
{
    for (size_t i = 0; i < count; i += LANES)
        TO(votes, i) +=
            weight * v_log(v_min(v_abs(AT(values, i)) * per_enough + 0.02F, v_splat(1)));
}

static float exponentiate(const float *votes, float power, const float *factors, size_t count,
                          float *out)
{
    vfloat sums = {0};
    for (size_t i = 0; i < count; i += LANES) {
        TO(out, i) = AT(factors, i) * v_exp(power * AT(votes, i));
        sums += AT(out, i);
    }
    return v_sum(sums);
}

/* The variance of the target that is left without each regulator, over that left with it. */
SIMD_INLINE vfloat variance_ratio(const family *f, float left, size_t i)
{
    vfloat first = f->first_scale * AT(f->first, i);
    vfloat second = f->second_scale * AT(f->second, i) - f->overlap * first;
    vfloat covariance =
        KEPT_CORRELATION * AT(f->target, i) - f->along_first * first - f->along_second * second;
    vfloat without = left * v_max(1.0F - first * first - second * second, v_splat(0.01F));
    return without / v_max(without - covariance * covariance, (1 - KEPT_CORRELATION) * without);
}

SIMD_INLINE vfloat times_power(vfloat product, vfloat base, unsigned power)
{
    for (; power > 1; power >>= 1, base *= base)
        if (power & 1)
            product *= base;
    return product * base;
}

static float weigh(const family *given, const float *prior, size_t count, float *weights,
                   float *group_sums)
{
    const family f = *given;
    float left = 1 - f.along_first * f.along_first - f.along_second * f.along_second, total = 0;
    for (size_t start = 0; start < count; start += WEIGHT_GROUP) {
        vfloat sums = {0};
        for (size_t i = start; i < size_min(count, start + WEIGHT_GROUP); i += LANES) {
            vfloat weight = times_power(AT(prior, i), variance_ratio(&f, left, i), f.power);
            TO(weights, i) = weight;
            sums += weight;
        }
        total += group_sums[start / WEIGHT_GROUP] = sum_by_halves(sums);
    }
    return total;
}

static void add_scaled(const float *values, float scale, size_t count, float *sums)
{
    /* The floor keeps the products clear of subnormal numbers, which are slow. */
    vfloat least = v_splat(1e-20F / scale);
    for (size_t i = 0; i < count; i += LANES)
        TO(sums, i) += scale * v_max(AT(values, i), least);
}

static void add_log(const float *values, float gain, float weight, size_t count, float *votes)
{
    for (size_t i = 0; i < count; i += LANES)
        TO(votes, i) += weight * v_log(1.0F + gain * AT(values, i));
}

static void compress(const float *a, const float *b, const float *signs, size_t count, float *out)
{
    for (size_t i = 0; i < count; i += LANES)
        TO(out, i) = v_with_sign(v_log(1.0F + AT(a, i) * AT(b, i)), AT(signs, i));
}

const consensus_kernel KERNEL_NAME(grn_consensus) = {
    measure, vote_against, vote_against_each, vote_on_evidence, exponentiate,
    weigh,   add_scaled,   add_log,           compress};
