/* A library's size is a weighted total. The most abundant tenth of the genes is left out, so that
 * mitochondrial reads or a secreted protein cannot sway it, and each of the others counts by how
 * closely it follows depth: its mean over its variance. */
#include "expression/depth.h"

#include <math.h>
#include <string.h>

#include "core/pool.h"
#include "core/sort.h"
#include "expression/packed.h"
#include "expression/passes.h"

enum { TABLED_COUNTS = 256 };

typedef struct {
    double of[TABLED_COUNTS];
} log_table;

static log_table tabled_logarithms(void)
{
    log_table table;
    for (int count = 0; count < TABLED_COUNTS; count++)
        table.of[count] = count ? log(1 + count) : 0;
    return table;
}

/* Away from 0 the plain formulas are as exact as the library's, in a third of the time. */
static inline double logarithm_of(const log_table *table, double value, bool is_signed)
{
    double size = fabs(value);
    if (!is_signed && value >= 0 && value < TABLED_COUNTS && value == (int)value)
        return table->of[(int)value];
    if (size < 1 || size > 1e150)
        return is_signed ? asinh(value) : log1p(value);
    return is_signed ? copysign(log(size + sqrt(size * size + 1)), value) : log(1 + value);
}

typedef struct {
    double *values;
    bool is_signed;
    log_table table;
} logging;

static void log_stretch(void *state, span items, task own)
{
    (void)own;
    const logging *work = state;
    for (size_t i = items.begin; i < items.end; i++)
        work->values[i] = logarithm_of(&work->table, work->values[i], work->is_signed);
}

void grn_take_logarithms(const grn_expression *data, bool is_signed)
{
    grn_each_stretch(data, grn_expression_held(data), log_stretch,
                     &(logging){data->values, is_signed, tabled_logarithms()});
}

typedef struct {
    const grn_expression *data;
    bool is_logged;
    double *mean, *log_mean, *weight, *noise; /* By gene. */
    double *size, *unseen;                    /* By sample. */
    double expected;                          /* The weighted total of an average sample. */
    double all_sizes;
    log_table table;
} sizing;

static void average_gene(void *state, const grn_expression *data, size_t gene, task own)
{
    (void)own;
    const sizing *work = state;
    grn_gene_cells cells = grn_expression_cells(data, gene);
    double sum = 0, logs = 0, n_observed = (double)data->n_samples;
    for (size_t i = 0; i < cells.count; i++) {
        if (isnan(cells.values[i])) {
            n_observed--;
            continue;
        }
        sum += cells.values[i];
        logs +=
            work->is_logged ? cells.values[i] : logarithm_of(&work->table, cells.values[i], false);
    }
    work->mean[gene] = sum / fmax(1, n_observed);
    work->log_mean[gene] = logs / fmax(1, n_observed);
}

/* A mean logarithm that only the top tenth of the detected genes reach. */
static double abundant_level(const sizing *work, grn_keyed *sorted)
{
    size_t n = grn_sort_values(work->log_mean, work->data->n_genes, sorted), n_detected = 0;
    for (size_t gene = 0; gene < n; gene++)
        n_detected += work->mean[gene] > 0;
    size_t n_top = n_detected / 10;
    if (n_top == 0)
        return INFINITY;
    double below = work->log_mean[sorted[n - n_top - 1].item];
    return (below + work->log_mean[sorted[n - n_top].item]) / 2 + 1e-9;
}

static void add_to_sizes(void *state, size_t gene, grn_gene_cells cells)
{
    const sizing *work = state;
    double weight = work->weight[gene], share = weight * work->mean[gene];
    for (size_t i = 0; weight > 0 && i < cells.count; i++) {
        if (isnan(cells.values[i]))
            work->unseen[cells.sample_of[i]] += share;
        else
            work->size[cells.sample_of[i]] += weight * cells.values[i];
    }
}

/* Sizes are relative to what a sample's observed genes hold on average. */
static grn_status add_up_sizes(sizing *work, grn_error *err)
{
    size_t m = work->data->n_samples;
    memset(work->size, 0, m * sizeof *work->size);
    memset(work->unseen, 0, m * sizeof *work->unseen);
    work->expected = 0;
    for (size_t gene = 0; gene < work->data->n_genes; gene++) {
        double share = work->weight[gene] * work->mean[gene];
        work->expected += share;
    }
    GRN_OR_RETURN(grn_sweep_samples(work->data, add_to_sizes, work, err));
    /* Half a count, for a sample whose reads are all in the abundant genes. */
    double least = fmin(0.5, work->expected / 20);
    for (size_t sample = 0; sample < m; sample++)
        work->size[sample] =
            (work->size[sample] + least) / (fmax(0, work->expected - work->unseen[sample]) + least);
    return GRN_OK;
}

static void weigh_gene(void *state, const grn_expression *data, size_t gene, task own)
{
    (void)own;
    const sizing *work = state;
    if (work->weight[gene] == 0)
        return;
    grn_gene_cells cells = grn_expression_cells(data, gene);
    const double *per_size = work->unseen;
    double squares = 0, sizes = work->all_sizes, n_observed = (double)data->n_samples,
           mean = work->mean[gene];
    for (size_t i = 0; i < cells.count; i++) {
        size_t sample = grn_cell_sample(cells, i);
        if (isnan(cells.values[i])) {
            sizes -= work->size[sample];
            n_observed--;
        } else {
            squares += cells.values[i] * cells.values[i] * per_size[sample];
        }
    }
    double variance = squares / n_observed - mean * mean * n_observed / sizes;
    /* With few samples a variance can be near 0 by chance, and no gene may take over. */
    work->weight[gene] = mean / fmax(variance + mean * mean / n_observed, mean);
    work->noise[gene] = pow(work->weight[gene], 2) * fmax(0, variance);
}

/* Returns the variance that the genes' own noise gives the weighted total. */
static double weigh_by_dispersion(sizing *work)
{
    double noise = 0, *per_size = work->unseen;
    for (size_t sample = 0; sample < work->data->n_samples; sample++) {
        work->all_sizes += work->size[sample];
        per_size[sample] = 1 / work->size[sample];
    }
    grn_each_gene(work->data, weigh_gene, work);
    for (size_t gene = 0; gene < work->data->n_genes; gene++)
        noise += work->noise[gene];
    return noise;
}

grn_status grn_measure_depth(const grn_expression *data, bool is_logged, double *log_size,
                             grn_regressors *regressors, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = data->n_genes;
    sizing work = {.data = data,
                   .is_logged = is_logged,
                   .mean = GRN_NEW(&pool, double, n),
                   .log_mean = GRN_NEW(&pool, double, n),
                   .weight = GRN_NEW(&pool, double, n),
                   .noise = GRN_NEW(&pool, double, n),
                   .size = log_size,
                   .unseen = GRN_NEW(&pool, double, data->n_samples),
                   .table = tabled_logarithms()};
    grn_keyed *sorted = GRN_NEW(&pool, grn_keyed, 2 * n);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    grn_each_gene(data, average_gene, &work);
    regressors->abundant = abundant_level(&work, sorted);
    for (size_t gene = 0; gene < n; gene++)
        if (work.mean[gene] > 0 && work.log_mean[gene] < regressors->abundant)
            work.weight[gene] = 1 / (1 + work.mean[gene] / 2);
    GRN_OR_CLEANUP(add_up_sizes(&work, err));
    double noise = weigh_by_dispersion(&work);
    GRN_OR_CLEANUP(add_up_sizes(&work, err));
    if (!(work.expected > 0))
        GRN_OR_CLEANUP(
            GRN_FAIL(err, GRN_ERR_INPUT, "the values are all 0, or too large for counts"));
    /* Rounded to single precision, so that the order of the genes leaves no trace. */
    for (size_t sample = 0; sample < data->n_samples; sample++)
        log_size[sample] = (float)log(work.size[sample]);
    regressors->log_size = log_size;
    regressors->size_noise = (float)(noise / work.expected / work.expected);
cleanup:
    grn_pool_free(&pool);
    return status;
}
