#include <math.h>
#include <string.h>

#include "mi/estimator.h"
#include "mi/significance.h"

static double entropy_of_bins(grn_gene_cells cells, double zero, double n_zeros, double observed,
                              size_t n_bins)
{
    double counts[GRN_MAX_BINS], entropy = 0;
    memset(counts, 0, n_bins * sizeof *counts);
    grn_range range = grn_gene_range(cells, cells.count);
    if (n_zeros > 0)
        range = (grn_range){fmin(range.low, zero), fmax(range.high, zero)};
    double per_value = (double)n_bins / (range.high - range.low);
    for (size_t i = 0; i < cells.count + (n_zeros > 0); i++) {
        double value = i < cells.count ? cells.values[i] : zero;
        if (!isnan(value))
            counts[size_min(n_bins - 1, (size_t)((value - range.low) * per_value))] +=
                i < cells.count ? 1 : n_zeros;
    }
    for (size_t bin = 0; bin < n_bins; bin++)
        entropy -= counts[bin] > 0 ? counts[bin] / observed * log(counts[bin] / observed) : 0;
    return entropy;
}

/* How many samples carry the variance: all for an even split in two, one for a lone outlier. */
static double telling_samples(grn_gene_cells cells, double zero, double n_zeros, double observed)
{
    grn_range range = grn_gene_range(cells, cells.count);
    double unit = fmax(fabs(range.low), fabs(range.high)), mean = n_zeros * zero / observed;
    for (size_t i = 0; i < cells.count; i++)
        mean += isnan(cells.values[i]) ? 0 : cells.values[i] / observed;
    double squares = 0, fourths = 0;
    for (size_t i = 0; i <= cells.count; i++) {
        double deviation = ((i < cells.count ? cells.values[i] : zero) - mean) / unit;
        double square = isnan(deviation) ? 0 : deviation * deviation;
        squares += (i < cells.count ? 1 : n_zeros) * square;
        fourths += (i < cells.count ? 1 : n_zeros) * square * square;
    }
    return squares * squares / fourths;
}

grn_traits grn_mim_traits(grn_mim *mim, size_t gene)
{
    double observed = (double)(mim->n_samples - mim->genes[gene].n_missing);
    if (mim->has_one_null)
        return (grn_traits){{0, 0, (float)(2 * log2(observed))}};
    grn_gene_cells cells = mim_listed_cells(mim, gene);
    double n_zeros = (double)(mim->n_samples - cells.count);
    double zero = mim->sees_ranks ? mim_rank_cells(mim, cells, mim->cell_values) : 0;
    size_t n_bins = mim->settings.bins ? mim->settings.bins : 10;
    return (grn_traits){{(float)(1.5 * log2(telling_samples(cells, zero, n_zeros, observed))),
                         (float)(3 * entropy_of_bins(cells, zero, n_zeros, observed, n_bins)),
                         (float)(2 * log2(observed))}};
}
