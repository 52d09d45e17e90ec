#include "expression/transform.h"

#include <math.h>

#include "core/pool.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "expression/depth.h"

grn_survey grn_survey_of(const grn_expression *data)
{
    size_t stored = grn_expression_stored(data), n_missing = 0;
    size_t n_zeros = data->n_genes * data->n_samples - stored;
    double low = n_zeros ? 0 : INFINITY, high = n_zeros ? 0 : -INFINITY;
    bool is_whole = true;
    for (size_t i = 0; i < stored; i++) {
        double value = data->values[i];
        n_missing += isnan(value) != 0;
        n_zeros += value == 0;
        low = value < low ? value : low;
        high = value > high ? value : high;
        if (is_whole && fabs(value) < 0x1p52)
            is_whole = value == (double)(int64_t)value;
    }
    return (grn_survey){n_missing, n_zeros, low, high, is_whole};
}

static bool has_few_values(const grn_expression *data, const grn_survey *survey)
{
    double seen[GRN_MOST_LEVELS] = {0};
    size_t n_seen = survey->n_zeros > 0, stored = grn_expression_stored(data);
    for (size_t i = 0; i < stored; i++) {
        size_t at = 0;
        while (at < n_seen && seen[at] != data->values[i])
            at++;
        if (at < n_seen || isnan(data->values[i]))
            continue;
        if (n_seen == GRN_MOST_LEVELS)
            return false;
        seen[n_seen++] = data->values[i];
    }
    return true;
}

/* Values are divided by the largest magnitude, so that their cubes cannot overflow. */
static double skewness(const grn_expression *data, const grn_survey *survey)
{
    size_t stored = grn_expression_stored(data);
    double n = (double)(data->n_genes * data->n_samples - survey->n_missing);
    double unit = 1 / fmax(survey->high, -survey->low), sum = 0, squares = 0, cubes = 0;
    for (size_t i = 0; i < stored; i++) {
        double value = isnan(data->values[i]) ? 0 : data->values[i] * unit;
        sum += value;
        squares += value * value;
        cubes += value * value * value;
    }
    double mean = sum / n, variance = squares / n - mean * mean;
    return (cubes / n - 3 * mean * variance - mean * mean * mean) / pow(variance, 1.5);
}

grn_scale grn_scale_of(const grn_expression *data, const grn_survey *survey)
{
    if (data->labels.count > 0 || (survey->is_whole && has_few_values(data, survey)))
        return GRN_SCALE_LEVELS;
    if (survey->low >= 0 && (survey->is_whole || survey->high > 100))
        return GRN_SCALE_ABUNDANCES;
    if (survey->high > 100 && skewness(data, survey) > 1)
        return GRN_SCALE_INTENSITIES;
    return GRN_SCALE_LOG;
}

const char *grn_scale_name(grn_scale scale)
{
    static const char *const names[] = {[GRN_SCALE_UNKNOWN] = "unknown",
                                        [GRN_SCALE_LEVELS] = "levels",
                                        [GRN_SCALE_COUNTS] = "counts",
                                        [GRN_SCALE_ABUNDANCES] = "counts or abundances",
                                        [GRN_SCALE_INTENSITIES] = "intensities",
                                        [GRN_SCALE_LOG] = "already on a log scale",
                                        [GRN_SCALE_PREPARED] = "already prepared"};
    return names[scale];
}

grn_transform grn_transform_for(grn_scale scale, size_t n_genes)
{
    if (scale == GRN_SCALE_COUNTS ||
        (scale == GRN_SCALE_ABUNDANCES && n_genes >= GRN_FEWEST_GENES_FOR_DEPTH))
        return GRN_TRANSFORM_DEPTH;
    if (scale == GRN_SCALE_ABUNDANCES || scale == GRN_SCALE_INTENSITIES)
        return GRN_TRANSFORM_LOG;
    return GRN_TRANSFORM_NONE;
}

const char *grn_transform_name(grn_transform transform)
{
    static const char *const names[] = {"auto", "none", "log", "depth", "rank"};
    return names[transform];
}

/* Away from 0 the plain formulas are as exact as the library's, in a third of the time. */
static double logarithm_of(double value, bool is_signed)
{
    double size = fabs(value);
    if (size < 1 || size > 1e150)
        return is_signed ? asinh(value) : log1p(value);
    return is_signed ? copysign(log(size + sqrt(size * size + 1)), value) : log(1 + value);
}

static void take_logarithms(const grn_expression *data, bool is_signed)
{
    size_t stored = grn_expression_stored(data);
    for (size_t i = 0; i < stored; i++)
        data->values[i] = logarithm_of(data->values[i], is_signed);
}

/* Ranks the stored cells, then moves them to either side of the zeros that are left out. */
static void rank_gene(double *values, size_t count, size_t n_samples, bool is_sparse,
                      grn_keyed *scratch)
{
    size_t n_negative = 0;
    for (size_t i = 0; i < count; i++)
        n_negative += values[i] < 0;
    grn_midranks(values, count, scratch);
    double middle = (double)n_negative + 0.5, half_of_zeros = (double)(n_samples - count) / 2;
    for (size_t i = 0; is_sparse && i < count; i++)
        values[i] += copysign(half_of_zeros, values[i] - middle) - middle;
}

static grn_status take_ranks(const grn_expression *data, grn_error *err)
{
    grn_pool pool = {0};
    grn_keyed *scratch = GRN_NEW(&pool, grn_keyed, 2 * data->n_samples);
    grn_status status = grn_pool_status(&pool, err);
    for (size_t gene = 0; status == GRN_OK && gene < data->n_genes; gene++) {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        rank_gene((double *)cells.values, cells.count, data->n_samples, data->row_start, scratch);
    }
    grn_pool_free(&pool);
    return status;
}

grn_status grn_transform_apply(grn_expression *data, const grn_survey *survey,
                               grn_transform transform, const bool *keep, uint64_t seed,
                               const grn_notes *notes, grn_error *err)
{
    if (transform != GRN_TRANSFORM_NONE && data->labels.count > 0)
        return GRN_FAIL(err, GRN_ERR_USAGE, "category labels cannot be transformed");
    if (transform == GRN_TRANSFORM_DEPTH && survey->low < 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "the depth transform needs counts or abundances, but values go down to %g; "
                        "choose another --transform",
                        survey->low);
    if (transform == GRN_TRANSFORM_DEPTH)
        return grn_correct_depth(data, survey, keep, seed, notes, err);
    GRN_OR_RETURN(grn_expression_rewrite(data, keep, NULL, NULL, err));
    if (transform == GRN_TRANSFORM_LOG)
        take_logarithms(data, survey->low < 0);
    return transform == GRN_TRANSFORM_RANK ? take_ranks(data, err) : GRN_OK;
}
