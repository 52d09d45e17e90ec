#include "mi/resample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/random.h"
#include "mi/estimator.h"

#define LEFT_OUT UINT32_MAX

static grn_status start(grn_resample *plan, const grn_expression *data, size_t n_genes,
                        size_t n_samples, grn_error *err)
{
    *plan = (grn_resample){.original = data, .copy = {.n_genes = n_genes, .n_samples = n_samples}};
    plan->new_sample = GRN_NEW(&plan->pool, uint32_t, data->n_samples);
    plan->scratch = GRN_NEW(&plan->pool, grn_keyed, 2 * data->n_samples);
    plan->row = GRN_NEW(&plan->pool, double, 2 * data->n_samples);
    plan->is_blank = GRN_NEW(&plan->pool, bool, n_genes);
    if (data->row_start)
        plan->copy.row_start = GRN_NEW(&plan->pool, size_t, n_genes + 1);
    return grn_pool_status(&plan->pool, err);
}

size_t grn_resample_offset(const grn_resample *plan, size_t gene)
{
    return plan->copy.row_start ? plan->copy.row_start[gene] : gene * plan->copy.n_samples;
}

/* Returns how many of the gene's stored cells are kept. `sample_of` may be NULL. */
static size_t keep_cells(const grn_resample *plan, size_t gene, double *values, uint32_t *sample_of)
{
    grn_gene_cells cells = grn_expression_cells(plan->original, gene);
    size_t count = 0;
    for (size_t i = 0; i < cells.count; i++) {
        uint32_t sample = plan->new_sample[listed_sample(cells, i)];
        if (sample == LEFT_OUT)
            continue;
        if (sample_of)
            sample_of[count] = sample;
        values[count++] = cells.values[i];
    }
    return count;
}

grn_status grn_subset_init(grn_resample *plan, const grn_expression *data, const bool *keep,
                           grn_error *err)
{
    GRN_OR_RETURN(start(plan, data, data->n_genes, 0, err));
    size_t n_kept = 0;
    for (size_t sample = 0; sample < data->n_samples; sample++)
        plan->new_sample[sample] = keep[sample] ? (uint32_t)n_kept++ : LEFT_OUT;
    plan->copy.n_samples = n_kept;
    plan->copy.genes = data->genes;
    if (data->design)
        GRN_OR_RETURN(grn_design_subset(data->design, keep, &plan->copy.design, err));
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        grn_gene_cells kept = {keep_cells(plan, gene, plan->row, NULL), plan->row, NULL};
        plan->is_blank[gene] = !mim_cells_vary(kept, n_kept);
        if (data->row_start)
            plan->copy.row_start[gene + 1] =
                plan->copy.row_start[gene] + (plan->is_blank[gene] ? 1 : kept.count);
    }
    plan->n_values = grn_resample_offset(plan, data->n_genes);
    return GRN_OK;
}

grn_status grn_subsample_init(grn_resample *plan, const grn_expression *data, size_t n_kept,
                              uint64_t seed, uint64_t round, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    *plan = (grn_resample){0};
    bool *keep = GRN_NEW(&pool, bool, data->n_samples);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    grn_random random = grn_random_stream(seed, "subsample", round);
    for (size_t sample = 0, taken = 0; sample < data->n_samples; taken += keep[sample++])
        keep[sample] = grn_random_below(&random, data->n_samples - sample) < n_kept - taken;
    status = grn_subset_init(plan, data, keep, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}

/* Orders the samples by group, and within it by depth, or else by a covariate. */
static void order_samples(const grn_design *design, size_t m, grn_keyed *order)
{
    for (uint32_t sample = 0; sample < m; sample++) {
        uint64_t group = design ? grn_design_group(design, sample) : 0, depth = 0;
        if (design && design->n_columns > 0)
            depth = grn_sort_key(grn_design_columns(
                design, sample)[size_min(design->size_column, design->n_columns - 1)]);
        order[sample] = (grn_keyed){group << 32 | depth >> 32, sample, 0};
    }
    grn_sort_keyed(order, m, order + m);
}

/* Residuals may go to any sample. Zeros and small counts show the design even in their residuals,
 * and so are shuffled as they are, among like samples. */
static bool shuffles_residuals(const grn_expression *data, size_t gene)
{
    const double large_logarithm = 4;
    grn_gene_cells cells = grn_expression_cells(data, gene);
    if (!data->design || grn_has_many_zeros(cells, data->n_samples))
        return false;
    size_t n_large = 0;
    for (size_t i = 0; i < cells.count; i++)
        n_large += !(cells.values[i] < large_logarithm);
    return !data->design->has_depth || 2 * n_large > data->n_samples;
}

grn_status grn_shuffle_init(grn_resample *plan, const grn_expression *data, const uint32_t *genes,
                            size_t n_genes, uint64_t seed, grn_error *err)
{
    size_t m = data->n_samples;
    GRN_OR_RETURN(start(plan, data, n_genes, m, err));
    plan->like_samples = GRN_NEW(&plan->pool, grn_keyed, 2 * m);
    GRN_OR_RETURN(grn_pool_status(&plan->pool, err));
    order_samples(data->design, m, plan->like_samples);
    plan->copy.design = data->design;
    plan->genes = genes;
    plan->seed = seed;
    for (size_t i = 0; data->row_start && i < n_genes; i++)
        plan->copy.row_start[i + 1] =
            plan->copy.row_start[i] +
            (shuffles_residuals(data, genes[i]) ? m : grn_expression_cells(data, genes[i]).count);
    plan->n_values = grn_resample_offset(plan, n_genes);
    return GRN_OK;
}

/* Deals the observed values, in rising order, to the observed samples drawn at random. */
static void shuffle_freely(grn_resample *plan, bool skips_zeros, grn_random *random, double *row)
{
    uint32_t *free_samples = plan->new_sample;
    double *values = plan->row + plan->copy.n_samples;
    size_t n_free = 0, count = 0;
    for (uint32_t sample = 0; sample < plan->copy.n_samples; sample++) {
        if (isnan(row[sample]))
            continue;
        free_samples[n_free++] = sample;
        values[count] = row[sample];
        count += !skips_zeros || row[sample] != 0;
        row[sample] = 0;
    }
    grn_keyed *sorted = plan->scratch;
    grn_sort_values(values, count, sorted);
    for (size_t i = 0; i < count; i++) {
        uint32_t *drawn = &free_samples[i + grn_random_below(random, n_free - i)];
        row[*drawn] = values[sorted[i].item];
        *drawn = free_samples[i];
    }
}

/* Shuffles each group through a sliding window, which keeps a smooth trend with depth. Fixed strata
 * would give all genes the same steps, and a narrower window would keep real dependence. */
static void shuffle_among_like(grn_resample *plan, grn_random *random, double *row)
{
    const grn_keyed *order = plan->like_samples;
    size_t m = plan->copy.n_samples;
    size_t window = plan->copy.design->n_columns > 0 ? (size_t)sqrt((double)m) : m;
    uint32_t *samples = plan->new_sample;
    for (size_t begin = 0, end = 0; begin < m; begin = end) {
        size_t count = 0;
        for (; end < m && order[end].key >> 32 == order[begin].key >> 32; end++)
            if (!isnan(row[order[end].item]))
                samples[count++] = order[end].item;
        for (size_t i = 0; i < count; i++) {
            double *drawn =
                &row[samples[i + grn_random_below(random, size_min(window, count - i))]];
            double value = *drawn;
            *drawn = row[samples[i]];
            row[samples[i]] = value;
        }
    }
}

static void fill_shuffled(grn_resample *plan, size_t gene, double *values, uint32_t *sample_of)
{
    size_t m = plan->copy.n_samples;
    bool is_whole = shuffles_residuals(plan->original, plan->genes[gene]);
    double *row = sample_of ? plan->row : values;
    (is_whole ? grn_adjusted_row : grn_expression_row)(plan->original, plan->genes[gene], row);
    grn_random random = grn_random_stream(plan->seed, "shuffle", gene);
    if (plan->copy.design && !is_whole)
        shuffle_among_like(plan, &random, row);
    else
        shuffle_freely(plan, sample_of && !is_whole, &random, row);
    for (uint32_t sample = 0, count = 0; sample_of && sample < m; sample++) {
        if (row[sample] != 0 || is_whole) {
            sample_of[count] = sample;
            values[count++] = row[sample];
        }
    }
}

void grn_resample_fill(grn_resample *plan, size_t begin, size_t end)
{
    for (size_t gene = begin; gene < end; gene++) {
        size_t offset = grn_resample_offset(plan, gene);
        double *values = plan->copy.values + offset;
        uint32_t *sample_of = plan->copy.row_start ? plan->copy.sample_of + offset : NULL;
        if (plan->genes) {
            fill_shuffled(plan, gene, values, sample_of);
        } else if (!plan->is_blank[gene]) {
            keep_cells(plan, gene, values, sample_of);
        } else {
            memset(values, 0, (grn_resample_offset(plan, gene + 1) - offset) * sizeof *values);
            values[0] = 1;
            if (sample_of)
                sample_of[0] = 0;
        }
    }
}

void grn_resample_free(grn_resample *plan)
{
    if (!plan->like_samples)
        free(plan->copy.design);
    grn_pool_free(&plan->pool);
    *plan = (grn_resample){0};
}
