#include "mi/discretize.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

static size_t default_bins(size_t n_samples)
{
    size_t root = 2;
    while (root < GRN_MAX_BINS && (root + 1) * (root + 1) * (root + 1) <= n_samples)
        root++;
    return root;
}

grn_range grn_gene_range(grn_gene_cells cells, size_t n_samples)
{
    grn_range range =
        cells.count < n_samples ? (grn_range){0, 0} : (grn_range){INFINITY, -INFINITY};
    /* Comparisons with NaN are false, so missing cells are passed over. */
    for (size_t i = 0; i < cells.count; i++) {
        range.low = cells.values[i] < range.low ? cells.values[i] : range.low;
        range.high = cells.values[i] > range.high ? cells.values[i] : range.high;
    }
    return range;
}

grn_binning grn_binning_for(const grn_expression *data, grn_disc disc, size_t bins)
{
    grn_range all = {INFINITY, -INFINITY};
    for (size_t gene = 0; disc == GRN_DISC_GLOBALEQUALWIDTH && gene < data->n_genes; gene++) {
        grn_range own = grn_gene_range(grn_expression_cells(data, gene), data->n_samples);
        if (own.low < own.high) /* A constant gene must not move the others' bins. */
            all = (grn_range){fmin(all.low, own.low), fmax(all.high, own.high)};
    }
    return (grn_binning){disc, bins ? bins : default_bins(data->n_samples), all};
}

static uint16_t bin_by_width(const grn_binning *binning, double value)
{
    if (isnan(value))
        return GRN_MISSING_BIN;
    double bins = (double)binning->bins, low = binning->range.low, high = binning->range.high;
    /* A decimal value on an edge belongs to the upper bin, however it was rounded to binary. */
    double slack = 4 * DBL_EPSILON * (fabs(low) + fabs(high));
    double position = (value - low + slack) / (high - low) * bins;
    return (uint16_t)(position >= bins ? bins - 1 : position > 0 ? position : 0);
}

/* Sorts the observed cells; `extra` is how many samples an entry stands for. The zeros that are
 * not stored share one entry, whose item is cells.count. */
static size_t sort_cells(grn_gene_cells cells, size_t n_samples, grn_keyed *sorted)
{
    size_t count = 0;
    for (size_t i = 0; i < cells.count; i++)
        if (!isnan(cells.values[i]))
            sorted[count++] = (grn_keyed){grn_sort_key(cells.values[i]), (uint32_t)i, 1};
    if (cells.count < n_samples)
        sorted[count++] = (grn_keyed){grn_sort_key(0), (uint32_t)cells.count,
                                      (uint32_t)(n_samples - cells.count)};
    grn_sort_numbers(sorted, count, sorted + count);
    return count;
}

static grn_status bin_by_rank(const grn_binning *binning, grn_gene_cells cells, size_t n_samples,
                              uint16_t *bins, uint16_t *zero_bin, grn_keyed *sorted, grn_error *err)
{
    size_t count = sort_cells(cells, n_samples, sorted), distinct = 0, observed = 0;
    for (size_t i = 0; i < count; i++) {
        distinct += i == 0 || sorted[i].key != sorted[i - 1].key;
        observed += sorted[i].extra;
    }
    bool keep_values = binning->disc == GRN_DISC_NONE || distinct <= binning->bins;
    if (keep_values && distinct > GRN_MAX_BINS)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%zu distinct values are too many to serve as bins (the limit is %d); "
                        "use another --disc",
                        distinct, GRN_MAX_BINS);

    for (size_t i = 0; i < cells.count; i++)
        bins[i] = GRN_MISSING_BIN;
    size_t below = 0, level = 0;
    for (size_t start = 0, end; start < count; start = end, level++) {
        end = grn_tie_end(sorted, count, start);
        size_t tied = 0;
        for (size_t i = start; i < end; i++)
            tied += sorted[i].extra;
        /* bins * (mid-rank - 1) / observed, in whole numbers. */
        size_t bin = keep_values ? level : binning->bins * (2 * below + tied - 1) / (2 * observed);
        for (size_t i = start; i < end; i++)
            *(sorted[i].item < cells.count ? &bins[sorted[i].item] : zero_bin) = (uint16_t)bin;
        below += tied;
    }
    return GRN_OK;
}

grn_status grn_discretize(const grn_binning *binning, grn_gene_cells cells, size_t n_samples,
                          uint16_t *bins, uint16_t *zero_bin, grn_keyed *scratch, grn_error *err)
{
    *zero_bin = 0;
    if (binning->disc == GRN_DISC_EQUALFREQ || binning->disc == GRN_DISC_NONE)
        return bin_by_rank(binning, cells, n_samples, bins, zero_bin, scratch, err);
    grn_binning steps = *binning;
    if (binning->disc == GRN_DISC_EQUALWIDTH)
        steps.range = grn_gene_range(cells, n_samples);
    for (size_t i = 0; i < cells.count; i++)
        bins[i] = bin_by_width(&steps, cells.values[i]);
    *zero_bin = bin_by_width(&steps, 0);
    return GRN_OK;
}
