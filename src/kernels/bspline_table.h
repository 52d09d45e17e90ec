/* From an anchor's joint tables of B-spline weights with a vector of partners, to their MI. */
#ifndef KERNELS_BSPLINE_TABLE_H
#define KERNELS_BSPLINE_TABLE_H

#include "kernels/bspline.h"
#include "kernels/explained.h"

typedef struct {
    vfloat part[BSPLINE_PANEL];
} panel;

/* One part of a table of panels, which is stored column by column. */
typedef struct {
    vfloat *cells;
    size_t bins;
    const float *row_totals; /* If NULL, column 0 has them. */
} joint_table;

typedef struct {
    vfloat n, information, covariance; /* The last is times n^2. */
} table_summary;

SIMD_INLINE vfloat *cell_at(joint_table table, size_t row, size_t column)
{
    return table.cells + (column * (table.bins + 3) + row) * BSPLINE_PANEL;
}

/* Sums p log(p / q) - p + q down a column, with q the product of the margins. Over a table that
 * equals the sum of the first terms, but has no large ones that cancel.
 *
 * A power of 2 brings q within a factor of 1.5 of p, and the rest of the logarithm is 2 atanh(s),
 * with |s| <= 0.2. Two short loops keep more cells in flight than one long one. */
SIMD_INLINE vfloat column_terms(size_t bins, const vfloat *cells, const vfloat *row_sums,
                                vfloat share)
{
    vfloat ratios[BSPLINE_MOST_BINS], powers = {0}, shifts = {0}, squares = {0}, rest = {0};
#pragma GCC unroll 2
    for (size_t row = 0; row < bins; row++) {
        vfloat p = cells[row * BSPLINE_PANEL], q = row_sums[row] * share;
        vuint exponent = ((vuint)p - (vuint)q + 0x400000) & 0xff800000;
        vfloat near = (vfloat)((vuint)q + exponent), gap = p - near;
        powers += p * v_to_float((vint)exponent);
        shifts += v_in_register(q) - near;
        ratios[row] = gap / (p + near);
        squares += ratios[row] * gap;
    }
#pragma GCC unroll 2
    for (size_t row = 0; row < bins; row++) {
        vfloat s = ratios[row], z = s * s;
        /* A fit of (2 atanh(s) - 2 s) / s^3. */
        rest +=
            cells[row * BSPLINE_PANEL] * s * z * (0.6666689F + z * (0.39963467F + z * 0.30242776F));
    }
    return (powers * (0.693147181F * 0x1p-23F) + shifts) + (squares + rest);
}

/* Fills in column 0. */
SIMD_INLINE table_summary summarize_table(size_t bins, joint_table table)
{
    const vfloat least = v_splat(1e-12F);
    vfloat row_sums[BSPLINE_MOST_BINS], column_sums[BSPLINE_MOST_BINS];
    vfloat n = {0}, row_moment = {0}, column_moment = {0}, cross_moment = {0};
    table.bins = bins;
    for (size_t column = 0; column < bins; column++)
        column_sums[column] = v_splat(0);
    for (size_t row = 0; row < bins; row++) {
        vfloat sum = {0}, moment = {0}, *first = cell_at(table, row, 0);
        for (size_t column = 1; column < bins; column++) {
            vfloat *cell = cell_at(table, row, column), value = *cell = v_max(*cell, least);
            sum += value;
            moment += bspline_centre(column, bins) * value;
            column_sums[column] += value;
        }
        *first = v_max((table.row_totals ? v_splat(table.row_totals[row]) : *first) - sum, least);
        column_sums[0] += *first;
        n += row_sums[row] = sum + *first;
        row_moment += bspline_centre(row, bins) * row_sums[row];
        column_moment += moment;
        cross_moment += bspline_centre(row, bins) * moment;
    }
    vfloat per_n = 1.0F / n, information = {0};
    for (size_t column = 0; column < bins; column++)
        information +=
            column_terms(bins, cell_at(table, 0, column), row_sums, column_sums[column] * per_n);
    return (table_summary){n, information * per_n, n * cross_moment - row_moment * column_moment};
}

static __attribute__((noinline)) table_summary less_explained(table_summary found,
                                                              joint_table table,
                                                              const float *anchor,
                                                              const vfloat *partners, size_t rank)
{
    vfloat explained = {0};
    for (size_t row = 0; row < table.bins; row++)
        for (size_t column = 0; column < table.bins; column++)
            explained +=
                *cell_at(table, row, column) *
                log_explained(anchor + (row + 1) * rank, partners + (column + 1) * rank, rank);
    found.information -= explained / found.n;
    found.covariance -= found.n * found.n * profile_product(anchor, partners, rank);
    return found;
}

#endif
