/* Small sums over a gene's observations. */
#ifndef EVIDENCE_VECTORS_H
#define EVIDENCE_VECTORS_H

#include <math.h>
#include <stddef.h>

static inline float vector_dot(const float *a, const float *b, size_t length)
{
    enum { WAYS = 8 }; /* Sums that do not wait for each other. */
    float sums[WAYS] = {0}, total = 0;
    size_t i = 0;
    for (; i + WAYS <= length; i += WAYS)
        for (size_t way = 0; way < WAYS; way++)
            sums[way] += a[i + way] * b[i + way];
    for (; i < length; i++)
        total += a[i] * b[i];
    for (size_t way = 0; way < WAYS; way++)
        total += sums[way];
    return total;
}

static inline void vector_scale(float *values, float factor, size_t length)
{
    for (size_t i = 0; i < length; i++)
        values[i] *= factor;
}

/* Removes the parts along `n_basis` vectors, each of length 1 or 0, and scales what is left to
 * length 1. If only rounding is left, it becomes 0. */
static inline void vector_orthonormalise(float *values, const float *basis, size_t n_basis,
                                         size_t length)
{
    float before = vector_dot(values, values, length);
    for (const float *unit = basis; n_basis > 0; n_basis--, unit += length) {
        float along = vector_dot(values, unit, length);
        for (size_t i = 0; i < length; i++)
            values[i] -= along * unit[i];
    }
    float after = vector_dot(values, values, length);
    vector_scale(values, after > 1e-6F * before ? 1 / sqrtf(after) : 0, length);
}

/* Subtracts the mean of those that are not NaN, and scales them to a mean square of 1. */
static inline void vector_standardise(float *values, size_t length)
{
    double sum = 0, squares = 0, count = 0;
    for (size_t i = 0; i < length; i++) {
        sum += isnan(values[i]) ? 0 : values[i];
        count += !isnan(values[i]);
    }
    double mean = count > 0 ? sum / count : 0;
    for (size_t i = 0; i < length; i++)
        squares += isnan(values[i]) ? 0 : (values[i] - mean) * (values[i] - mean);
    double scale = squares > 1e-13 * count * mean * mean ? sqrt(count / squares) : 0;
    for (size_t i = 0; i < length; i++)
        values[i] = (float)((values[i] - mean) * scale);
}

static inline void vector_fill_missing(float *values, size_t length)
{
    for (size_t i = 0; i < length; i++)
        values[i] = isnan(values[i]) ? 0 : values[i];
}

#endif
