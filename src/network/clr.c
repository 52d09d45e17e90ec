#include <math.h>

#include "core/pool.h"
#include "core/sort.h"
#include "kernels/network.h"
#include "network/network.h"

/* Limbs of 40 bits, from 2^-80 up, leave room for 2^23 additions. */
enum { LIMBS = GRN_MOMENT_LIMBS / 2 };
#define LIMB 0x1p40

static void add_exactly(int64_t *limbs, double value)
{
    for (int i = 0; i < LIMBS; i++) {
        int64_t whole = (int64_t)value;
        limbs[i] += whole;
        value = (value - (double)whole) * LIMB;
    }
}

static double value_of(const int64_t *limbs)
{
    return (double)limbs[0] + ((double)limbs[1] + (double)limbs[2] / LIMB) / LIMB;
}

static void add_sums(grn_row_moments *moments, row_sums sums)
{
    add_exactly(moments->limbs, sums.sum);
    add_exactly(moments->limbs + LIMBS, sums.squares);
}

void grn_clr_add_tile(grn_isa isa, grn_tile tile, const float *values, size_t stride,
                      grn_row_moments *moments)
{
    const network_kernel *kernel = KERNEL_PICK(grn_network, isa);
    double sums[GRN_TILE_COLUMNS] = {0}, squares[GRN_TILE_COLUMNS] = {0};
    for (size_t r = 0; r < tile.n_rows; r++) {
        size_t skipped = grn_tile_skipped(tile, r);
        add_sums(&moments[tile.row + r],
                 kernel->add_moments(values + r * stride + skipped, tile.n_columns - skipped,
                                     sums + skipped, squares + skipped));
    }
    for (size_t c = 0; c < tile.n_columns; c++)
        add_sums(&moments[tile.column + c], (row_sums){sums[c], squares[c]});
}

/* Of the values above 0, or 0 if there are none. */
static void find_quantiles(const double *values, size_t count, grn_keyed *sorted, double *median,
                           double *high)
{
    size_t n = grn_sort_values(values, count, sorted), first = 0;
    while (first < n && values[sorted[first].item] <= 0)
        first++;
    *median = first < n ? values[sorted[first + (n - first) / 2].item] : 0;
    *high = first < n ? values[sorted[first + (n - first) * 95 / 100].item] : 0;
}

grn_status grn_clr_background(const grn_row_moments *moments, size_t size, grn_yardstick yardstick,
                              grn_background background, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    double *units = GRN_NEW(&pool, double, size), others = (double)size - 1, least, most;
    grn_keyed *sorted = GRN_NEW(&pool, grn_keyed, 2 * size);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    bool by_means = yardstick == GRN_BY_MEANS;
    for (size_t gene = 0; gene < size; gene++) {
        double mean = value_of(moments[gene].limbs) / others;
        double variance =
            (value_of(moments[gene].limbs + LIMBS) - others * mean * mean) / (others - 1);
        /* A row that is level to within rounding has nothing that stands out. */
        bool is_level = size < 3 || variance <= 1e-12 * mean * mean;
        background.mean[gene] = by_means ? 0 : (float)mean;
        units[gene] = by_means ? M_SQRT2 * mean : is_level ? 0 : sqrt(variance);
    }
    find_quantiles(units, size, sorted, &least, &most);
    for (size_t gene = 0; gene < size; gene++) {
        double unit = fmin(fmax(units[gene], yardstick == GRN_BY_DEVIATIONS ? 0 : least),
                           by_means ? most : INFINITY);
        background.per_deviation[gene] = units[gene] > 0 ? (float)(1 / unit) : 0;
    }
cleanup:
    grn_pool_free(&pool);
    return status;
}

void grn_clr_scores(grn_isa isa, grn_background background, size_t gene, size_t first, size_t count,
                    const float *values, float *scores)
{
    KERNEL_PICK(grn_network, isa)
        ->clr(values, count, background.mean[gene], background.per_deviation[gene],
              background.mean + first, background.per_deviation + first, scores);
}

size_t grn_find_scores(grn_isa isa, const float *scores, size_t count, float floor,
                       uint32_t *places, size_t *n_nonzero)
{
    return KERNEL_PICK(grn_network, isa)->find_at_least(scores, count, floor, places, n_nonzero);
}
