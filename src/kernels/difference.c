#include "kernels/difference.h"

#include "kernels/simd.h"

#define AT(array, index) (*(const vfloat *)((array) + (index)))

static void add(const replicate_tile *replicate, const group_tile *group)
{
    grn_tile tile = replicate->tile;
    vint is_later = (group->n_replicates > 0 ? -1 : 0) + (vint){0};
    for (size_t row = 0; row < tile.n_rows; row++) {
        for (size_t column = 0; column < GRN_TILE_COLUMNS; column += LANES) {
            size_t at = row * GRN_TILE_COLUMNS + column;
            vfloat high =
                replicate->high[tile.row + row] * AT(replicate->high, tile.column + column);
            vint varies = (high > 0) & (v_lane_numbers() + (int)column < (int)tile.n_columns);
            vfloat r = v_select(varies, AT(replicate->correlations, at), v_splat(0));
            vfloat variance = replicate->inflation * AT(replicate->variances, at);
            const vfloat parts[GROUP_PARTS] = {
                r, r * r, v_select(varies, variance, v_splat(1)),
                replicate->low[tile.row + row] * AT(replicate->low, tile.column + column), high};
            UNROLL for (size_t part = 0; part < GROUP_PARTS; part++)
            {
                vfloat *sum = (vfloat *)(group_cells(group, row, part) + column);
                *sum = v_select(is_later, *sum, v_splat(0)) + parts[part];
            }
        }
    }
}

/* A side's mean correlation; its variance as the samples show it, and as the donors do; and the
 * bounds on what noise has left of it. */
typedef struct {
    vfloat r, variance, among_donors, low, high;
    float n_samples;
} side;

SIMD_INLINE side side_of(const group_tile *group, size_t row, size_t column)
{
    float share = 1 / group->n_replicates;
    side one = {.r = share * AT(group_cells(group, row, SUM_OF_R), column),
                .variance = share * share * AT(group_cells(group, row, SUM_OF_VARIANCES), column),
                .low = share * AT(group_cells(group, row, SUM_OF_LOWS), column),
                .high = share * AT(group_cells(group, row, SUM_OF_HIGHS), column),
                .n_samples = group->n_samples};
    if (group->n_replicates > 1) {
        vfloat squares = share * AT(group_cells(group, row, SUM_OF_SQUARES), column);
        one.among_donors = (squares - one.r * one.r) / (group->n_replicates - 1);
    }
    return one;
}

/* The samples' variance is about 0, and is less about a correlation that both sides share. A side's
 * own correlation would not do: two halves that differ by chance would each seem sure of theirs. */
SIMD_INLINE vfloat variance_about(side one, vfloat shared)
{
    vfloat variance = one.variance - 3.0F * shared * shared / one.n_samples;
    return v_max(v_max(variance, v_splat(1 / one.n_samples)), one.among_donors);
}

/* For the claim that a is to b as these two factors are. */
SIMD_INLINE vfloat departure(side a, side b, vfloat of_a, vfloat of_b)
{
    return (a.r * of_b - b.r * of_a) /
           v_sqrt(a.variance * of_b * of_b + b.variance * of_a * of_a + 1e-20F);
}

/* Adds a side whose terms count for this share. */
SIMD_INLINE side joined(side sum, side other, float share)
{
    return (side){sum.r + share * other.r,
                  sum.variance + share * share * other.variance,
                  sum.among_donors + share * share * other.among_donors,
                  sum.low + share * other.low,
                  sum.high + share * other.high,
                  sum.n_samples + other.n_samples};
}

/* `own` is a's weight, and `all` that of both. */
SIMD_INLINE vfloat statistic(side a, side b, float own, float all)
{
    vfloat shared = (own * a.r + (all - own) * b.r) * (1 / all);
    a.variance = variance_about(a, shared);
    b.variance = variance_about(b, shared);
    /* A small group can miss the rare cells that make a pair vary, by chance. */
    vfloat pooled = (own * own * a.variance + (all - own) * (all - own) * b.variance) * (1 / all);
    a.variance = v_max(a.variance, pooled * (1 / own));
    b.variance = v_max(b.variance, pooled * (1 / (all - own)));
    vfloat plain = departure(a, b, v_splat(1), v_splat(1));
    vfloat one = departure(a, b, a.low, b.high), other = departure(a, b, a.high, b.low);
    vfloat least = v_min(plain, v_min(one, other)), most = v_max(plain, v_max(one, other));
    return v_max(v_max(least, -most), v_splat(0));
}

/* The rest are those before a group and those after it. Taking it from the sum of all could cancel.
 */
static void contrast(const group_tile *groups, size_t n_groups, size_t n_tested, size_t row,
                     float *out)
{
    const side none = {.r = {0}};
    side sides[MOST_GROUPS], after[MOST_GROUPS];
    float all = 0;
    for (size_t g = 0; g < n_groups; g++)
        all += group_weight(&groups[g]);
    for (size_t column = 0; column < GRN_TILE_COLUMNS; column += LANES) {
        side sum = none;
        for (size_t g = n_groups; g-- > 0;) {
            after[g] = sum;
            sides[g] = side_of(&groups[g], row, column);
            sum = joined(sum, sides[g], group_weight(&groups[g]));
        }
        sum = none;
        for (size_t g = 0; g < size_min(n_tested, n_groups); g++) {
            float own = group_weight(&groups[g]);
            side rest = joined(none, joined(sum, after[g], 1), 1 / (all - own));
            *(vfloat *)(out + g * GRN_TILE_COLUMNS + column) = statistic(sides[g], rest, own, all);
            sum = joined(sum, sides[g], own);
        }
    }
}

const difference_kernel KERNEL_NAME(grn_difference) = {add, contrast};
