#include "expression/scaling.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "core/pool.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "expression/filter.h"
#include "expression/passes.h"

enum { FEWEST_REFERENCES = 100, MOST_REFERENCES = 500 };
/* The correlation between unrelated genes above which totals are not trusted. */
static const double TOLERATED_CORRELATION = 0.1;

static uint64_t gene_key(const grn_expression *data, size_t gene)
{
    const char *name = grn_names_at(&data->genes, gene);
    return XXH3_64bits(name, strlen(name));
}

/* Genes that are detected in every sample, and their mean log share of the library. */
typedef struct {
    size_t count;
    const double *rows[MOST_REFERENCES];
    double level[MOST_REFERENCES];
} references;

static void choose_references(const grn_expression *data, const double *sizes, grn_keyed *sorted,
                              references *chosen)
{
    size_t n_complete = 0;
    for (size_t gene = 0; gene < data->n_genes; gene++)
        if (grn_expression_cells(data, gene).count == data->n_samples &&
            grn_detected_in(data, gene) == data->n_samples)
            sorted[n_complete++] = (grn_keyed){gene_key(data, gene), (uint32_t)gene, 0};
    grn_sort_keyed(sorted, n_complete, sorted + n_complete);
    chosen->count = n_complete < FEWEST_REFERENCES ? 0
                    : n_complete < MOST_REFERENCES ? n_complete
                                                   : MOST_REFERENCES;
    for (size_t i = 0; i < chosen->count; i++) {
        const double *row = chosen->rows[i] = grn_expression_cells(data, sorted[i].item).values;
        double sum = 0;
        for (size_t sample = 0; sample < data->n_samples; sample++)
            sum += log(row[sample] / sizes[sample]);
        chosen->level[i] = sum / (double)data->n_samples;
    }
}

/* How far the median gene lies from its level in this sample, and the variance about that. */
static double median_shift(const references *genes, size_t sample, double size, double *variance)
{
    const double quartiles_of_normal = 1.349;
    double shifts[MOST_REFERENCES];
    grn_keyed sorted[2 * MOST_REFERENCES];
    for (size_t i = 0; i < genes->count; i++)
        shifts[i] = log(genes->rows[i][sample] / size) - genes->level[i];
    size_t n = grn_sort_values(shifts, genes->count, sorted);
    if (n == 0)
        return *variance = NAN;
    double spread =
        (shifts[sorted[3 * n / 4].item] - shifts[sorted[n / 4].item]) / quartiles_of_normal;
    *variance = spread * spread;
    return shifts[sorted[n / 2].item];
}

static void follow_median_gene(const references *genes, double *sizes, double *shifts,
                               size_t n_samples, const grn_notes *notes)
{
    double mean = 0, shared = 0, own = 0, variance;
    for (size_t sample = 0; sample < n_samples; sample++) {
        shifts[sample] = median_shift(genes, sample, sizes[sample], &variance);
        mean += shifts[sample] / (double)n_samples;
        own += variance;
    }
    for (size_t sample = 0; sample < n_samples; sample++)
        shared += (shifts[sample] - mean) * (shifts[sample] - mean);
    double correlation = shared / (shared + own + 1e-9);
    if (!(correlation > TOLERATED_CORRELATION))
        return;
    for (size_t sample = 0; sample < n_samples; sample++)
        sizes[sample] *= exp(shifts[sample] - mean);
    grn_note(notes,
             "library sizes follow the median gene: a few genes sway the totals, which would "
             "correlate the others at about %.2f",
             correlation);
}

/* Most of a cell's counts are 1 to 4, so their logarithms are taken once. */
enum { TABLED_COUNTS = 4 };

typedef struct {
    double *means;                   /* By gene. */
    double *sizes, *unseen, *tabled; /* By sample. The sizes end as factors. */
} scaling;

static void average_gene(void *state, const grn_expression *data, size_t gene, task own)
{
    (void)own;
    grn_gene_cells cells = grn_expression_cells(data, gene);
    double sum = 0, n_observed = (double)data->n_samples;
    for (size_t i = 0; i < cells.count; i++) {
        sum += isnan(cells.values[i]) ? 0 : cells.values[i];
        n_observed -= isnan(cells.values[i]) != 0;
    }
    ((const scaling *)state)->means[gene] = sum / fmax(1, n_observed);
}

static void add_to_libraries(void *state, size_t gene, grn_gene_cells cells)
{
    const scaling *work = state;
    for (size_t i = 0; i < cells.count; i++) {
        if (isnan(cells.values[i]))
            work->unseen[cells.sample_of[i]] += work->means[gene];
        else
            work->sizes[cells.sample_of[i]] += cells.values[i];
    }
}

/* A library with missing cells is sized up by the share that those genes hold on average. */
static grn_status add_up_libraries(const grn_expression *data, scaling *work, grn_error *err)
{
    grn_each_gene(data, average_gene, work);
    GRN_OR_RETURN(grn_sweep_samples(data, add_to_libraries, work, err));
    double all_means = 0;
    for (size_t gene = 0; gene < data->n_genes; gene++)
        all_means += work->means[gene];
    for (size_t sample = 0; sample < data->n_samples; sample++)
        if (work->unseen[sample] > 0)
            work->sizes[sample] /= fmax(1e-9, 1 - work->unseen[sample] / all_means);
    return GRN_OK;
}

static void scale_and_log(void *state, size_t gene, grn_gene_cells cells)
{
    (void)gene;
    const scaling *work = state;
    for (size_t i = 0; i < cells.count; i++) {
        size_t sample = cells.sample_of[i];
        double value = cells.values[i];
        bool is_tabled = value >= 1 && value <= TABLED_COUNTS && value == (int)value;
        ((double *)cells.values)[i] = is_tabled
                                          ? work->tabled[sample * TABLED_COUNTS + (size_t)value - 1]
                                          : log1p(value * work->sizes[sample]);
    }
}

grn_status grn_scale_libraries(const grn_expression *data, const grn_notes *notes, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t m = data->n_samples;
    references genes;
    grn_keyed *sorted = GRN_NEW(&pool, grn_keyed, 2 * size_max(data->n_genes, m));
    double *sizes = GRN_NEW(&pool, double, m), *spare = GRN_NEW(&pool, double, m);
    scaling work = {GRN_NEW(&pool, double, data->n_genes), sizes, spare,
                    GRN_NEW(&pool, double, TABLED_COUNTS *m)};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(add_up_libraries(data, &work, err));
    choose_references(data, sizes, sorted, &genes);
    if (genes.count > 0)
        follow_median_gene(&genes, sizes, spare, m, notes);
    for (size_t sample = 0; sample < m; sample++)
        sizes[sample] = sizes[sample] > 0 ? sizes[sample] : NAN;
    size_t n_sized = grn_sort_values(sizes, m, sorted);
    double median = n_sized > 0 ? sizes[sorted[n_sized / 2].item] : NAN;
    if (!isfinite(median))
        GRN_OR_CLEANUP(
            GRN_FAIL(err, GRN_ERR_INPUT, "the values are all 0, or too large for counts"));
    for (size_t sample = 0; sample < m; sample++) {
        sizes[sample] = isnan(sizes[sample]) ? 1 : median / sizes[sample];
        for (size_t i = 0; i < TABLED_COUNTS; i++)
            work.tabled[sample * TABLED_COUNTS + i] = log1p((double)(i + 1) * sizes[sample]);
    }
    status = grn_sweep_samples(data, scale_and_log, &work, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}
