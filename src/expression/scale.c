/* What kind of values a matrix holds, and what follows from that. */
#include <math.h>

#include "expression/packed.h"
#include "expression/passes.h"
#include "expression/recount.h"
#include "expression/transform.h"

/* With fewer genes, what they share is as likely to be biology as depth. Counts always have a
 * depth; other abundances may have been normalised, or never had one. */
enum { FEWEST_COUNTED_GENES = 8, FEWEST_ABUNDANT_GENES = 30 };

typedef struct {
    const double *values;
    grn_survey all;
} surveying;

static void survey_stretch(void *state, span items, task own)
{
    surveying *work = state;
    size_t n_missing = 0, n_zeros = 0;
    double low = INFINITY, high = -INFINITY;
    bool is_whole = true;
    for (size_t i = items.begin; i < items.end; i++) {
        double value = work->values[i];
        n_missing += isnan(value) != 0;
        n_zeros += value == 0;
        low = value < low ? value : low;
        high = value > high ? value : high;
        if (is_whole && fabs(value) < 0x1p52)
            is_whole = value == (double)(int64_t)value;
    }
    task_await_turn(own);
    grn_survey *all = &work->all;
    *all = (grn_survey){all->n_missing + n_missing, all->n_zeros + n_zeros,
                        low < all->low ? low : all->low, high > all->high ? high : all->high,
                        all->is_whole && is_whole};
    task_pass_turn(own);
}

grn_survey grn_survey_of(const grn_expression *data)
{
    size_t stored = grn_expression_stored(data), n_zeros = data->n_genes * data->n_samples - stored;
    surveying work = {data->values,
                      {0, n_zeros, n_zeros ? 0 : INFINITY, n_zeros ? 0 : -INFINITY, true}};
    grn_each_stretch(data, stored ? grn_expression_held(data) : 0, survey_stretch, &work);
    return work.all;
}

static bool has_few_values(const grn_expression *data, const grn_survey *survey)
{
    double seen[GRN_MOST_LEVELS] = {0};
    size_t n_seen = survey->n_zeros > 0, held = grn_expression_held(data);
    for (size_t i = 0; i < held; i++) {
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

/* Of the values that are not 0. They are divided by the largest magnitude, so that their cubes
 * cannot overflow. */
static double skewness(const grn_expression *data, const grn_survey *survey)
{
    size_t stored = grn_expression_stored(data);
    double n = (double)(data->n_genes * data->n_samples - survey->n_missing - survey->n_zeros);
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
    double n_cells = (double)data->n_genes * (double)data->n_samples - (double)survey->n_missing;
    double zeros = survey->low == 0 ? (double)survey->n_zeros / n_cells : 0;
    bool is_shallow = zeros > 0.4 && survey->high > 3 && data->n_genes >= 50;
    if (data->labels.count > 0 || (survey->is_whole && !is_shallow && has_few_values(data, survey)))
        return GRN_SCALE_LEVELS;
    if (survey->low >= 0 && survey->is_whole)
        return GRN_SCALE_COUNTS;
    if (zeros > 0.1 && grn_can_recount(data))
        return GRN_SCALE_NORMALISED;
    /* No logarithm of a count reaches 30, or has the long tail of the counts themselves. */
    if (zeros > 0.1 && (survey->high > 30 || skewness(data, survey) > 2))
        return GRN_SCALE_COUNTS;
    if (survey->low >= 0 && survey->high > 100)
        return GRN_SCALE_ABUNDANCES;
    if (survey->high > 100 && skewness(data, survey) > 1)
        return GRN_SCALE_INTENSITIES;
    return zeros > 0.25 ? GRN_SCALE_LOG_COUNTS : GRN_SCALE_LOG;
}

const char *grn_scale_name(grn_scale scale)
{
    static const char *const names[] = {[GRN_SCALE_UNKNOWN] = "unknown",
                                        [GRN_SCALE_LEVELS] = "levels",
                                        [GRN_SCALE_COUNTS] = "counts",
                                        [GRN_SCALE_NORMALISED] = "normalised counts",
                                        [GRN_SCALE_LOG_COUNTS] = "logarithms with many zeros",
                                        [GRN_SCALE_ABUNDANCES] = "abundances",
                                        [GRN_SCALE_INTENSITIES] = "intensities",
                                        [GRN_SCALE_LOG] = "already on a log scale",
                                        [GRN_SCALE_PREPARED] = "already prepared",
                                        [GRN_SCALE_RESIDUALS] = "residuals of counts"};
    return names[scale];
}

grn_transform grn_transform_for(grn_scale scale, size_t n_genes)
{
    bool has_many = n_genes >= FEWEST_ABUNDANT_GENES;
    switch (scale) {
    case GRN_SCALE_COUNTS:
        return n_genes >= FEWEST_COUNTED_GENES ? GRN_TRANSFORM_DEPTH : GRN_TRANSFORM_LOG;
    case GRN_SCALE_NORMALISED:
        return n_genes >= FEWEST_COUNTED_GENES ? GRN_TRANSFORM_DEPTH : GRN_TRANSFORM_NONE;
    case GRN_SCALE_LOG_COUNTS:
        return has_many ? GRN_TRANSFORM_DEPTH : GRN_TRANSFORM_NONE;
    case GRN_SCALE_ABUNDANCES:
        return has_many ? GRN_TRANSFORM_DEPTH : GRN_TRANSFORM_LOG;
    case GRN_SCALE_INTENSITIES:
        return GRN_TRANSFORM_LOG;
    default:
        return GRN_TRANSFORM_NONE;
    }
}

grn_transform grn_transform_per_sample(grn_scale scale, const grn_survey *survey, size_t n_genes)
{
    grn_transform usual = grn_transform_for(scale, n_genes);
    if (!survey->is_whole && survey->high <= 30)
        return GRN_TRANSFORM_NONE;
    return usual == GRN_TRANSFORM_DEPTH ? GRN_TRANSFORM_SCALE : usual;
}

grn_transforming grn_transforming_for(grn_scale scale, grn_transform asked, size_t n_genes)
{
    bool is_raw =
        scale != GRN_SCALE_LEVELS && scale != GRN_SCALE_PREPARED && scale != GRN_SCALE_RESIDUALS;
    return (grn_transforming){
        .scale = scale,
        .transform = asked == GRN_TRANSFORM_AUTO ? grn_transform_for(scale, n_genes) : asked,
        .screens_samples = is_raw && asked != GRN_TRANSFORM_NONE};
}

const char *grn_transform_name(grn_transform transform)
{
    static const char *const names[] = {"auto", "none", "log", "depth", "rank", "scale"};
    return names[transform];
}
