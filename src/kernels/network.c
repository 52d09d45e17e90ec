#include "kernels/network.h"

#include "core/sizes.h"
#include "kernels/simd.h"

enum { AT_ONCE = 4 };
_Static_assert(GRN_ROW_STEP % (AT_ONCE * LANES) == 0, "rows must hold whole steps");

SIMD_INLINE vfloat load(const float *values, size_t at)
{
    return *(const vfloat *)(values + at);
}

static row_sums add_moments(const float *row, size_t count, double *restrict sums,
                            double *restrict squares)
{
    enum { PARTS = 16 }; /* Separate sums, so that the compiler may vectorise. */
    double sum[PARTS] = {0}, square[PARTS] = {0};
    for (size_t i = 0; i < count; i++) {
        double value = fabsf(row[i]);
        sums[i] += value;
        squares[i] += value * value;
    }
    size_t whole = count / PARTS * PARTS;
    for (size_t i = 0; i < whole; i += PARTS) {
        _Pragma("GCC unroll 1") for (size_t part = 0; part < PARTS; part++)
        {
            double value = fabsf(row[i + part]);
            sum[part] += value;
            square[part] += value * value;
        }
    }
    row_sums total = {0};
    for (size_t part = 0; part < PARTS; part++) {
        double value = whole + part < count ? fabsf(row[whole + part]) : 0;
        total.sum += sum[part] + value;
        total.squares += square[part] + value * value;
    }
    return total;
}

/* The larger z comes first, so that the two genes can change places without changing a bit. */
SIMD_INLINE vfloat clr_of(vfloat value, float mean, float per_deviation, vfloat means,
                          vfloat per_deviations)
{
    vfloat own = v_max((v_abs(value) - mean) * per_deviation, v_splat(0));
    vfloat other = v_max((v_abs(value) - means) * per_deviations, v_splat(0));
    vfloat larger = v_max(own, other), smaller = v_min(own, other);
    return v_with_sign(v_sqrt(larger * larger + smaller * smaller), value);
}

SIMD_INLINE vfloat load_part(const float *values, size_t count)
{
    vfloat part = {0};
    memcpy(&part, values, count * sizeof *values);
    return part;
}

static void clr(const float *values, size_t count, float mean, float per_deviation,
                const float *means, const float *per_deviations, float *scores)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        *(vfloat *)(scores + i) =
            clr_of(load(values, i), mean, per_deviation, load(means, i), load(per_deviations, i));
    if (i == count)
        return;
    vfloat last = clr_of(load_part(values + i, count - i), mean, per_deviation,
                         load_part(means + i, count - i), load_part(per_deviations + i, count - i));
    memcpy(scores + i, &last, (count - i) * sizeof *scores);
}

static size_t find_at_least(const float *values, size_t count, float floor, uint32_t *places,
                            size_t *n_nonzero)
{
    size_t found = 0;
    vint nonzero = {0};
    vfloat just_below = (vfloat)((vint)v_splat(floor) - 1);
    for (size_t i = 0; i < count; i += LANES) {
        vfloat size =
            v_abs(i + LANES <= count ? load(values, i) : load_part(values + i, count - i));
        nonzero -= size > 0;
        for (unsigned bits = v_greater_bits(size, just_below); bits; bits &= bits - 1)
            places[found++] = (uint32_t)i + (uint32_t)__builtin_ctz(bits);
    }
    *n_nonzero += (size_t)v_sum(v_to_float(nonzero));
    return found;
}

static void drop_weaker(float *values, const float *row, size_t count, float strength, float eps)
{
    for (size_t i = 0; i < count; i += LANES) {
        vfloat value = load(values, i), detour = v_min(v_abs(load(row, i)), v_splat(strength));
        *(vfloat *)(values + i) = v_select(detour - value > eps, v_splat(0), value);
    }
}

static bool has_detour(const float *a, const float *b, size_t count, float value, float eps)
{
    for (size_t i = 0; i < count; i += AT_ONCE * LANES) {
        vfloat best = {0};
        UNROLL for (size_t k = i; k < i + AT_ONCE * LANES; k += LANES)
        {
            best = v_max(best, v_min(v_abs(load(a, k)), v_abs(load(b, k))));
        }
        if (v_greater_bits(best - value, v_splat(eps)))
            return true;
    }
    return false;
}

SIMD_INLINE void fetch_step(const packed_row *row, size_t first)
{
    __builtin_prefetch(row->upcoming + first / 2, 0, 2);
    __builtin_prefetch(row->upcoming + first / 2 + 16, 0, 2);
}

/* Adds one step of a row, and returns the best scores in it. */
SIMD_INLINE vfloat add_step(float *sums, const uint32_t *coarse, const uint32_t *fine, float unit,
                            const float *base, float sum_weight)
{
    enum { HALF = GRN_ROW_STEP / 2 };
    vfloat top = v_splat(-INFINITY);
    UNROLL for (size_t word = 0; word < HALF; word += LANES)
    {
        vuint pair = *(const vuint *)(coarse + word);
        vfloat values[] = {v_to_float((vint)(pair & 0xffff)), v_to_float((vint)(pair >> 16))};
        if (fine) {
            pair = *(const vuint *)(fine + word);
            values[0] += 0x1p-32F * v_to_float((vint)(pair << 16 & 0xfffe0000));
            values[1] += 0x1p-32F * v_to_float((vint)(pair & 0xfffe0000));
        }
        UNROLL for (size_t half = 0; half < 2; half++)
        {
            vfloat sum = load(sums, word + half * HALF) + unit * values[half];
            *(vfloat *)(sums + word + half * HALF) = sum;
            top = v_max(load(base, word + half * HALF) + sum_weight * sum, top);
        }
    }
    return top;
}

static size_t add_and_pick(float *sums, const packed_row *row, const float *base, float sum_weight,
                           size_t count)
{
    const packed_row own = *row;
    /* Each lane keeps its best score and the step that gave it; the place is found afterwards. */
    vfloat best = v_splat(-INFINITY), best_step = {0}, step = {0};
    for (size_t i = 0; i < count; i += GRN_ROW_STEP, step += 1.0F) {
        fetch_step(&own, i);
        vfloat top = add_step(sums + i, own.coarse + i / 2, own.fine ? own.fine + i / 2 : NULL,
                              own.unit, base + i, sum_weight);
        best_step = v_select(top > best, step, best_step);
        best = v_max(top, best);
    }
    vfloat top = v_splat(v_largest(best));
    size_t first = (size_t)-v_largest(v_select(best == top, -best_step, v_splat(-INFINITY)));
    for (size_t i = first * GRN_ROW_STEP; i < count; i += LANES) {
        unsigned below = v_greater_bits(top, load(base, i) + sum_weight * load(sums, i));
        if (below != (1U << LANES) - 1)
            return i + (size_t)__builtin_ctz(~below);
    }
    return 0;
}

/* One bit for each place in a step whose score is above the bar. */
SIMD_INLINE uint64_t add_steps(float *sums, const packed_row *rows, size_t first, const float *base,
                               float sum_weight, vfloat bar)
{
    enum { HALF = GRN_ROW_STEP / 2 };
    uint64_t above = 0;
    UNROLL for (size_t word = 0; word < HALF; word += LANES)
    {
        size_t at = first + word;
        vfloat low = load(sums, at), high = load(sums, at + HALF);
        UNROLL for (size_t r = 0; r < ROWS_AT_ONCE; r++)
        {
            vuint pair = *(const vuint *)(rows[r].coarse + first / 2 + word);
            low += rows[r].unit * v_to_float((vint)(pair & 0xffff));
            high += rows[r].unit * v_to_float((vint)(pair >> 16));
        }
        *(vfloat *)(sums + at) = low;
        *(vfloat *)(sums + at + HALF) = high;
        above |= (uint64_t)v_greater_bits(load(base, at) + sum_weight * low, bar) << word;
        above |= (uint64_t)v_greater_bits(load(base, at + HALF) + sum_weight * high, bar)
                 << (word + HALF);
    }
    return above;
}

static size_t add_and_list(float *sums, const packed_row *rows, const float *base, float sum_weight,
                           size_t count, float bar, contender *listed)
{
    packed_row own[ROWS_AT_ONCE];
    memcpy(own, rows, sizeof own);
    size_t found = 0;
    for (size_t i = 0; i < count; i += GRN_ROW_STEP) {
        UNROLL for (size_t r = 0; r < ROWS_AT_ONCE; r++)
        {
            fetch_step(&own[r], i);
        }
        uint64_t above = add_steps(sums, own, i, base, sum_weight, v_splat(bar));
        for (; above; above &= above - 1) {
            size_t place = i + (size_t)__builtin_ctzll(above);
            listed[found++] = (contender){(uint32_t)place, sums[place], -INFINITY};
        }
    }
    return found;
}

static contender add_and_pick_among(contender *listed, size_t count, const packed_row *row,
                                    const float *base, float sum_weight)
{
    const packed_row own = *row;
    size_t best = 0;
    float top = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        size_t place = listed[i].place;
        uint32_t value = own.coarse[packed_word(place)] >> packed_shift(place) & 0xffff;
        listed[i].sum += own.unit * (float)value;
        float score = listed[i].score = base[place] + sum_weight * listed[i].sum;
        best = score > top ? i : best;
        top = score > top ? score : top;
    }
    return (contender){listed[best].place, listed[best].sum, top};
}

const network_kernel KERNEL_NAME(grn_network) = {
    add_moments, clr,          find_at_least, drop_weaker,
    has_detour,  add_and_pick, add_and_list,  add_and_pick_among};
