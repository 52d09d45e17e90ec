#include "mi/resample.h"

#include <math.h>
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
    plan->row = GRN_NEW(&plan->pool, double, data->n_samples);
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

grn_status grn_subsample_init(grn_resample *plan, const grn_expression *data, size_t n_kept,
                              uint64_t seed, uint64_t round, grn_error *err)
{
    GRN_OR_RETURN(start(plan, data, data->n_genes, n_kept, err));
    plan->copy.genes = data->genes;
    grn_random random = grn_random_stream(seed, "subsample", round);
    for (size_t sample = 0, taken = 0; sample < data->n_samples; sample++)
        plan->new_sample[sample] =
            grn_random_below(&random, data->n_samples - sample) < n_kept - taken ? (uint32_t)taken++
                                                                                 : LEFT_OUT;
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

grn_status grn_shuffle_init(grn_resample *plan, const grn_expression *data, const uint32_t *genes,
                            size_t n_genes, uint64_t seed, grn_error *err)
{
    GRN_OR_RETURN(start(plan, data, n_genes, data->n_samples, err));
    plan->genes = genes;
    plan->seed = seed;
    for (size_t i = 0; data->row_start && i < n_genes; i++)
        plan->copy.row_start[i + 1] =
            plan->copy.row_start[i] + grn_expression_cells(data, genes[i]).count;
    plan->n_values = grn_resample_offset(plan, n_genes);
    return GRN_OK;
}

/* Deals the stored cells, by rising value with the missing ones last, to samples drawn at random.
 */
static void fill_shuffled(grn_resample *plan, size_t gene, double *values, uint32_t *sample_of)
{
    grn_gene_cells cells = grn_expression_cells(plan->original, plan->genes[gene]);
    grn_keyed *sorted = plan->scratch;
    size_t m = plan->copy.n_samples, observed = grn_sort_values(cells.values, cells.count, sorted);
    double *row = sample_of ? memset(plan->row, 0, m * sizeof *row) : values;
    uint32_t *free_samples = plan->new_sample;
    for (uint32_t sample = 0; sample < m; sample++)
        free_samples[sample] = sample;
    grn_random random = grn_random_stream(plan->seed, "shuffle", gene);
    for (size_t i = 0; i < cells.count; i++) {
        uint32_t *drawn = &free_samples[i + grn_random_below(&random, m - i)];
        row[*drawn] = i < observed ? cells.values[sorted[i].item] : NAN;
        *drawn = free_samples[i];
    }
    for (uint32_t sample = 0, count = 0; sample_of && sample < m; sample++) {
        if (row[sample] != 0) {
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
    grn_pool_free(&plan->pool);
    *plan = (grn_resample){0};
}
