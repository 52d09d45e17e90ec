#include "kernels/consensus.h"

#include <math.h>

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

SIMD_INLINE float variance_left(const family *f)
{
    return 1 - f->along_first * f->along_first - f->along_second * f->along_second;
}

/* The variance of the target that is left without each regulator, over that left with it. */
SIMD_INLINE vfloat variance_ratio(const family *f, float left, size_t i)
{
    vfloat first = f->first_scale * AT(f->first, i);
    vfloat second = f->second_scale * AT(f->second, i) - f->overlap * first;
    vfloat covariance =
        f->kept * AT(f->target, i) - f->along_first * first - f->along_second * second;
    vfloat without = left * v_max(1.0F - first * first - second * second, v_splat(0.01F));
    return without / v_max(without - covariance * covariance, (1 - f->kept) * without);
}

SIMD_INLINE vfloat times_power(vfloat product, vfloat base, unsigned power)
{
    for (; power > 1; power >>= 1, base *= base)
        if (power & 1)
            product *= base;
    return product * base;
}

/* Unless `per_largest` is 0, ratios are multiplied by it, and then held between `least` and 1. */
SIMD_INLINE float weigh_ratios(const family f, const float *prior, size_t count, float per_largest,
                               float least, float *weights, float *group_sums)
{
    float left = variance_left(&f), total = 0;
    for (size_t start = 0; start < count; start += WEIGHT_GROUP) {
        vfloat sums = {0};
        for (size_t i = start; i < size_min(count, start + WEIGHT_GROUP); i += LANES) {
            vfloat ratio = variance_ratio(&f, left, i);
            if (per_largest != 0)
                ratio = v_min(v_max(ratio * per_largest, v_splat(least)), v_splat(1));
            vfloat weight = times_power(AT(prior, i), ratio, f.power);
            TO(weights, i) = weight;
            sums += weight;
        }
        total += group_sums[start / WEIGHT_GROUP] = sum_by_halves(sums);
    }
    return total;
}

static float weigh(const family *given, const float *prior, size_t count, float *weights,
                   float *group_sums)
{
    return weigh_ratios(*given, prior, count, 0, 0, weights, group_sums);
}

static float weigh_scaled(const family *given, const float *prior, size_t count, float *weights,
                          float *group_sums, float *scale)
{
    const float least_weight = 1e-20F; /* Clear of subnormal numbers, which are slow. */
    float left = variance_left(given), power = (float)given->power;
    vfloat largest = v_splat(1);
    for (size_t i = 0; i < count; i += LANES)
        largest =
            v_select(AT(prior, i) > 0, v_max(largest, variance_ratio(given, left, i)), largest);
    float per_largest = 1 / v_largest(largest), least = powf(least_weight, 1 / power);
    *scale = powf(fmaxf(per_largest, least), power);
    return weigh_ratios(*given, prior, count, per_largest, least, weights, group_sums);
}

static void partial_row(const float *row, const float *given, size_t n_given, size_t stride,
                        const float *scales, size_t parent, size_t count, float *out)
{
    for (size_t i = 0; i < count; i += LANES) {
        vfloat left = AT(row, i);
        for (size_t k = 0; k < n_given; k++)
            left -= given[k * stride + parent] * AT(given, k * stride + i);
        TO(out, i) = left * scales[parent] * AT(scales, i);
    }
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

static explanation explain(const float *covariances, const float *variances, float target_variance,
                           float least, size_t count)
{
    vfloat sums = {0}, counted = {0}, largest = v_splat(-1), largest_at = {0};
    for (size_t i = 0; i < count; i += LANES) {
        vint varies = AT(variances, i) >= least;
        vfloat square = AT(covariances, i) * AT(covariances, i) /
                        v_max(AT(variances, i) * target_variance, v_splat(least));
        sums += v_select(varies, square, v_splat(0));
        counted -= v_to_float(varies);
        vint is_larger = varies & (square > largest);
        largest = v_select(is_larger, square, largest);
        largest_at = v_select(is_larger, v_to_float(v_lane_numbers() + (int)i), largest_at);
    }
    float first =
        -v_largest(v_select(largest == v_largest(largest), -largest_at, v_splat(-INFINITY)));
    return (explanation){v_sum(sums), v_sum(counted), (size_t)first};
}

static size_t next_beyond(const float *values, size_t from, size_t count, float limit)
{
    unsigned wanted = ~0U << from % LANES;
    for (size_t i = from - from % LANES; i < count; i += LANES, wanted = ~0U) {
        unsigned bits = v_greater_bits(v_abs(AT(values, i)), v_splat(limit)) & wanted;
        if (bits)
            return size_min(count, i + (size_t)__builtin_ctz(bits));
    }
    return count;
}

const consensus_kernel KERNEL_NAME(grn_consensus) = {
    measure,  vote_against, vote_against_each, vote_on_evidence, exponentiate,
    weigh,    weigh_scaled, partial_row,       add_scaled,       add_log,
    compress, explain,      next_beyond};
