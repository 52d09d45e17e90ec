/* The null distribution of MI at each sample count, measured by running the estimator itself on
 * shuffled copies of the data's own genes: half of them whole, half with samples taken away. */
#include <math.h>
#include <stdlib.h>

#include "core/random.h"
#include "kernels/missing.h"
#include "mi/estimator.h"

enum { MOST_MODELS = 64, MOST_CELLS = 1 << 21 };
/* The ratio between the sample counts that are measured; those between are interpolated. */
#define COUNT_STEP 1.4

typedef struct {
    double mean, spread;
} moments;

typedef struct {
    const grn_mim *mim;
    size_t n_models, n_rounds, n_samples;
    uint32_t models[MOST_MODELS];
    grn_expression shuffled; /* The gappy copies, then the whole ones. */
    grn_keyed *sorted;
    double *row;
    uint32_t *order;
    float *values;
} experiment;

/* Models are the best-observed genes, taken by a hash of their names: the same ones in any order
 * of genes. */
static void choose_models(experiment *trial, grn_keyed *ranked)
{
    const grn_mim *mim = trial->mim;
    for (size_t gene = 0; gene < mim->n_genes; gene++) {
        const char *name =
            mim->data->genes.count ? grn_names_at(&mim->data->genes, mim->gene_ids[gene]) : "";
        uint64_t tenths_missing = 10 * (uint64_t)mim->genes[gene].n_missing / mim->n_samples;
        ranked[gene] = (grn_keyed){.key = tenths_missing << 32 | grn_name_hash(name, 0) >> 32,
                                   .item = (uint32_t)gene};
    }
    grn_sort_keyed(ranked, mim->n_genes, ranked + mim->n_genes);
    for (size_t i = 0; i < trial->n_models; i++)
        trial->models[i] = i < mim->n_genes ? ranked[i].item : trial->models[i - mim->n_genes];
}

/* Deals out each model's quantiles, so that the order of its samples cannot matter. The deal is
 * the same for every count, which keeps the curve smooth. */
static void shuffle_models(experiment *trial, size_t round)
{
    size_t m = trial->n_samples;
    for (size_t copy = 0; copy < 2 * trial->n_models; copy++) {
        mim_gene_row(trial->mim, &trial->mim->genes[trial->models[copy % trial->n_models]],
                     trial->row);
        size_t observed = grn_sort_values(trial->row, m, trial->sorted);
        grn_random random = grn_random_stream(0, "null", round * 2 * MOST_MODELS + copy);
        for (size_t i = 0; i < m; i++)
            trial->order[i] = (uint32_t)((2 * i + 1) * observed / (2 * m));
        grn_random_shuffle(&random, trial->order, m);
        for (size_t i = 0; i < m; i++)
            trial->shuffled.values[copy * m + i] = trial->row[trial->sorted[trial->order[i]].item];
    }
}

/* Adds up the MI, and its square, of every gappy copy with every whole one. */
static grn_status measure(experiment *trial, size_t kept, moments *sums, grn_error *err)
{
    size_t half = trial->n_models, m = trial->n_samples;
    for (size_t copy = 0; copy < half; copy++)
        for (size_t i = kept; i < m; i++)
            trial->shuffled.values[copy * m + i] = NAN;
    uint32_t genes[2 * MOST_MODELS];
    size_t n_varying = grn_varying_genes(&trial->shuffled, genes), n_gappy = 0;
    while (n_gappy < n_varying && genes[n_gappy] < half)
        n_gappy++;
    if (n_gappy == 0 || n_gappy == n_varying)
        return GRN_OK;
    grn_status status;
    grn_mim *mim = NULL;
    GRN_OR_CLEANUP(
        grn_mim_create(&trial->shuffled, genes, n_varying, &trial->mim->settings, &mim, err));
    GRN_OR_CLEANUP(mim_encode_all(mim, err));
    grn_mim_tile(mim, (grn_tile){0, n_gappy, n_gappy, n_varying - n_gappy}, trial->values);
    double weight = 1 / (double)(n_gappy * (n_varying - n_gappy) * trial->n_rounds);
    for (size_t r = 0; r < n_gappy; r++) {
        for (size_t c = 0; c < n_varying - n_gappy; c++) {
            double value = fabsf(trial->values[r * GRN_TILE_COLUMNS + c]);
            sums->mean += weight * value;
            sums->spread += weight * value * value;
        }
    }
cleanup:
    grn_mim_free(mim);
    return status;
}

/* The counts to measure, falling from all samples to the fewest that a pair can share. */
static size_t choose_counts(const grn_mim *mim, size_t *counts)
{
    size_t m = mim->n_samples, fewest = mim->fewest_shared, n_counts = 1;
    for (counts[0] = m; counts[n_counts - 1] > fewest; n_counts++)
        counts[n_counts] =
            size_max(GRN_LEAST_SHARED_SAMPLES, (size_t)((double)counts[n_counts - 1] / COUNT_STEP));
    return n_counts;
}

/* Both moments fall roughly as 1 / count, so they are interpolated in that. */
static void tabulate(size_t m, const size_t *counts, const moments *nulls, size_t n_counts,
                     null_moments *table)
{
    table[m].scale = 1;
    for (size_t k = 1; k < n_counts; k++) {
        for (size_t n = counts[k]; n < counts[k - 1]; n++) {
            double from = 1 / (double)counts[k - 1];
            double part = (1 / (double)n - from) / (1 / (double)counts[k] - from);
            double mean = nulls[k - 1].mean + part * (nulls[k].mean - nulls[k - 1].mean);
            double spread = nulls[k - 1].spread + part * (nulls[k].spread - nulls[k - 1].spread);
            /* Fewer samples are never better evidence, so a pair is never stretched. */
            double scale = spread > nulls[0].spread ? nulls[0].spread / spread : 1;
            /* Shrinkage can leave the full null with no spread, which must not erase all signal. */
            scale = fmax(scale, (double)n / (double)m / 4);
            /* A gamma curve with these moments passes this about once in a million. */
            double knee = spread * (5 + 11 * fmin(1.5, spread / fmax(mean, 1e-30)));
            table[n] = (null_moments){(float)mean, (float)fmin(mean, nulls[0].mean), (float)scale,
                                      (float)(1 / fmax(knee, 1e-9))};
        }
    }
}

grn_status grn_mim_measure_null(grn_mim *mim, grn_error *err)
{
    enum { MOST_COUNTS = 64 };
    if (!mim->has_missing || mim->nulls)
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    size_t m = mim->n_samples, counts[MOST_COUNTS], n_counts = choose_counts(mim, counts);
    experiment trial = {.mim = mim, .n_samples = m};
    trial.n_models = size_max(8, size_min(MOST_MODELS, MOST_CELLS / m));
    trial.n_rounds = trial.n_models < MOST_MODELS / 4 ? 4 : 1;
    trial.shuffled = (grn_expression){.n_genes = 2 * trial.n_models,
                                      .n_samples = m,
                                      .values = GRN_NEW(&pool, double, 2 * trial.n_models * m)};
    trial.sorted = GRN_NEW(&pool, grn_keyed, 2 * size_max(m, mim->n_genes));
    trial.row = GRN_NEW(&pool, double, m);
    trial.order = GRN_NEW(&pool, uint32_t, m);
    trial.values = GRN_NEW(&pool, float, MOST_MODELS *GRN_TILE_COLUMNS);
    null_moments *table = MIM_NEW(mim, null_moments, m + 1);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(grn_pool_status(&mim->pool, err));

    choose_models(&trial, trial.sorted);
    moments nulls[MOST_COUNTS] = {{0}};
    for (size_t round = 0; round < trial.n_rounds; round++) {
        shuffle_models(&trial, round);
        for (size_t k = 0; k < n_counts; k++)
            GRN_OR_CLEANUP(measure(&trial, counts[k], &nulls[k], err));
    }
    for (size_t k = 0; k < n_counts; k++)
        nulls[k].spread = sqrt(fmax(0, nulls[k].spread - nulls[k].mean * nulls[k].mean));
    tabulate(m, counts, nulls, n_counts, table);
    mim->nulls = table;
cleanup:
    grn_pool_free(&pool);
    return status;
}

void grn_mim_drop_knees(grn_mim *mim)
{
    for (size_t n = 0; mim->nulls && n <= mim->n_samples; n++)
        ((null_moments *)mim->nulls)[n].per_knee = 0;
}

void grn_mim_borrow_null(grn_mim *mim, const grn_mim *original)
{
    mim->nulls = original->nulls;
}

void grn_mim_even_out(grn_mim *mim, grn_tile tile, float *values, size_t stride)
{
    tile_task task = mim_task(mim, tile, NULL);
    for (size_t r = 0; task.shared && r < tile.n_rows; r++) {
        size_t first = grn_tile_skipped(tile, r);
        KERNEL_PICK(grn_missing, mim->settings.isa)
            ->rescale(values + r * stride + first, task.shared + r * GRN_TILE_COLUMNS + first,
                      tile.n_columns - first, mim->nulls);
    }
}
