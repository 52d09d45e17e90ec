/* Removes the dependence that sequencing depth puts between all genes.
 *
 * Dividing by the library size is enough for large counts. Small ones still show the depth, in
 * their zeros and in their noise, so they are resampled: deeper samples are thinned binomially, and
 * the few shallower ones get Poisson counts at the gene's overall rate. For a gene that follows
 * depth alone, both leave one distribution in every sample, and neither can link two genes. */
#include "expression/depth.h"

#include <math.h>
#include <xxhash.h>

#include "core/format.h"
#include "core/pool.h"
#include "core/random.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "expression/composition.h"
#include "expression/draws.h"

enum { TABLED_COUNTS = 256, MANY_SAMPLES = 100 };

typedef struct {
    double size, factor; /* The factor takes it to the common size. */
    uint64_t key;        /* From its counts and their genes' names, never from a position. */
} library;

typedef struct {
    uint64_t seed;
    library *libraries;
    double common_size, total_size;
    bool may_resample;
    size_t n_resampled;
    /* Samples below the common size, in order of key, and the running sum of what they lack. */
    size_t n_shallow;
    uint32_t *shallow;
    double *lack_through;
    double log_of[TABLED_COUNTS];
    /* Room for one gene. */
    grn_keyed *sorted;
    double *added, *values;
    uint32_t *sample_of;
} correction;

static uint64_t mix(uint64_t first, uint64_t second)
{
    uint64_t words[] = {first, second};
    return XXH3_64bits(words, sizeof words);
}

/* A million libraries do not fit in the cache, and a sparse gene skips among them. */
static inline void fetch_ahead(const library *libraries, grn_gene_cells cells, size_t index)
{
    enum { AHEAD = 24 };
    if (cells.sample_of && index + AHEAD < cells.count)
        __builtin_prefetch(&libraries[cells.sample_of[index + AHEAD]]);
}

static double observed_sum(grn_gene_cells cells, size_t *n_missing)
{
    double sum = 0;
    *n_missing = 0;
    for (size_t i = 0; i < cells.count; i++) {
        sum += isnan(cells.values[i]) ? 0 : cells.values[i];
        *n_missing += isnan(cells.values[i]) != 0;
    }
    return sum;
}

/* A library with missing cells is sized up by the share that those genes hold on average. Returns
 * the share of zeros among the genes that were detected at all. */
static double size_libraries(const grn_expression *data, library *libraries, double *unseen)
{
    double all_means = 0;
    size_t n_cells = 0, n_nonzero = 0, n_missing;
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        double sum = observed_sum(cells, &n_missing);
        if (sum == 0)
            continue;
        double mean = sum / (double)(data->n_samples - n_missing);
        uint64_t key = grn_gene_key(data, gene);
        all_means += mean;
        n_cells += data->n_samples;
        for (size_t i = 0; i < cells.count; i++) {
            size_t sample = grn_cell_sample(cells, i);
            fetch_ahead(libraries, cells, i);
            n_nonzero += cells.values[i] != 0;
            if (isnan(cells.values[i])) {
                unseen[sample] += mean;
            } else if (cells.values[i] > 0) {
                libraries[sample].size += cells.values[i];
                libraries[sample].key += mix(key, grn_sort_key(cells.values[i]));
            }
        }
    }
    for (size_t sample = 0; sample < data->n_samples; sample++)
        if (unseen[sample] > 0 && libraries[sample].size > 0)
            libraries[sample].size /= fmax(1e-9, 1 - unseen[sample] / all_means);
    return n_cells ? 1 - (double)n_nonzero / (double)n_cells : 0;
}

static grn_status drop_empty_samples(grn_expression *data, library *libraries, bool *keep,
                                     const grn_notes *notes, grn_error *err)
{
    size_t n_kept = 0, first_empty = SIZE_MAX;
    for (size_t sample = 0; sample < data->n_samples; sample++) {
        if ((keep[sample] = libraries[sample].size > 0))
            libraries[n_kept++] = libraries[sample];
        else if (first_empty == SIZE_MAX)
            first_empty = sample;
    }
    if (n_kept == data->n_samples)
        return GRN_OK;
    if (n_kept == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "every count is zero");
    grn_warn(notes, "left out %s of %s samples that have no counts at all, such as '%.60s'",
             grn_describe_count(data->n_samples - n_kept).text,
             grn_describe_count(data->n_samples).text, grn_names_at(&data->samples, first_empty));
    return grn_expression_keep_samples(data, keep, err);
}

/* Thinning to the smallest library would let one failed sample waste all the others. */
static grn_status choose_common_size(correction *plan, const grn_expression *data,
                                     const grn_notes *notes, grn_error *err)
{
    size_t n_samples = data->n_samples;
    for (size_t sample = 0; sample < n_samples; sample++)
        plan->values[sample] = plan->libraries[sample].size;
    GRN_OR_RETURN(grn_discount_composition(data, plan->values, notes, err));
    for (size_t sample = 0; sample < n_samples; sample++)
        plan->total_size += plan->libraries[sample].size = plan->values[sample];
    if (!isfinite(plan->total_size))
        return GRN_FAIL(err, GRN_ERR_INPUT, "the values are too large to be counts");
    grn_sort_values(plan->values, n_samples, plan->sorted);
    double median = plan->values[plan->sorted[n_samples / 2].item];
    double low = plan->values[plan->sorted[n_samples / 10].item];
    plan->common_size = plan->may_resample ? fmax(low, ceil(median / 4)) : median;
    if (plan->total_size > 10 * median * (double)n_samples)
        grn_warn(notes,
                 "most samples are nearly empty (median library size %.6g); remove empty "
                 "droplets first, or the correction for depth leaves little",
                 median);
    return GRN_OK;
}

static void order_libraries(correction *plan, size_t n_samples)
{
    for (size_t sample = 0; sample < n_samples; sample++)
        plan->sorted[sample] = (grn_keyed){plan->libraries[sample].key, (uint32_t)sample, 0};
    grn_sort_keyed(plan->sorted, n_samples, plan->sorted + n_samples);
    double lack = 0;
    for (size_t place = 0; place < n_samples; place++) {
        library *one = &plan->libraries[plan->sorted[place].item];
        one->key = place; /* Samples with equal counts must still draw apart. */
        one->factor = plan->common_size / one->size;
        if (one->size < plan->common_size) {
            plan->shallow[plan->n_shallow] = plan->sorted[place].item;
            plan->lack_through[plan->n_shallow++] = lack += plan->common_size - one->size;
        }
    }
}

/* Runs a Poisson process along what the shallow samples lack, so that the work follows the counts
 * added. Lists the samples that gain in plan->sorted, ascending, and returns how many. */
static size_t top_up(correction *plan, uint64_t key, double rate)
{
    grn_random random = grn_random_stream(plan->seed, "top up", key);
    size_t count = 0;
    double at = 0;
    for (size_t low = 0; low < plan->n_shallow; at = plan->lack_through[low++]) {
        at -= log(grn_random_uniform(&random)) / rate;
        for (size_t high = plan->n_shallow; low < high;) {
            size_t middle = (low + high) / 2;
            if (plan->lack_through[middle] < at)
                low = middle + 1;
            else
                high = middle;
        }
        if (low == plan->n_shallow)
            break;
        double rest = rate * (plan->lack_through[low] - at);
        plan->added[count] = 1 + grn_draw_poisson(grn_random_bits(&random), rest);
        plan->sorted[count] = (grn_keyed){plan->shallow[low], (uint32_t)count, 0};
        count++;
    }
    grn_sort_keyed(plan->sorted, count, plan->sorted + count);
    return count;
}

static grn_gene_cells resample(correction *plan, grn_gene_cells cells, uint64_t key, double rate)
{
    const grn_keyed *gain = plan->sorted, *gains_end = gain + top_up(plan, key, rate);
    size_t count = 0;
    key = mix(key, plan->seed);
    for (size_t i = 0; i < cells.count || gain < gains_end;) {
        size_t sample = i < cells.count ? grn_cell_sample(cells, i) : SIZE_MAX;
        double value = 0;
        fetch_ahead(plan->libraries, cells, i);
        if (gain < gains_end && gain->key < sample)
            sample = gain->key;
        else
            value = cells.values[i++];
        const library *one = &plan->libraries[sample];
        if (gain < gains_end && gain->key == sample)
            value += plan->added[gain++->item];
        else if (value > 0 && one->factor < 1)
            value = grn_draw_binomial(mix(key, one->key), value, one->factor);
        plan->sample_of[count] = (uint32_t)sample;
        plan->values[count++] = value < TABLED_COUNTS ? plan->log_of[(int)value] : log1p(value);
    }
    plan->n_resampled++;
    return (grn_gene_cells){count, plan->values, plan->sample_of};
}

/* Even in a table of counts, the mean of duplicate genes is not one. */
static bool holds_counts(grn_gene_cells cells)
{
    bool is_whole = true;
    for (size_t i = 0; i < cells.count; i++)
        is_whole &=
            !(cells.values[i] < 0x1p52) || cells.values[i] == (double)(int64_t)cells.values[i];
    return is_whole;
}

/* Scaling leaves the depth in a gene's sampling noise. That matters when the noise is most of its
 * variance, or when the counts are small for the number of samples. */
static bool shows_depth(const correction *plan, grn_gene_cells cells, double sum, double rate,
                        size_t n_observed)
{
    if (rate * plan->common_size < (double)n_observed)
        return true;
    double chi_squared = -sum;
    for (size_t i = 0; i < cells.count; i++)
        if (cells.values[i] > 0)
            chi_squared += cells.values[i] * cells.values[i] /
                           (rate * plan->libraries[grn_cell_sample(cells, i)].size);
    return chi_squared < 2 * (double)n_observed;
}

static grn_gene_cells correct_gene(void *state, const grn_expression *data, size_t gene)
{
    correction *plan = state;
    grn_gene_cells cells = grn_expression_cells(data, gene);
    if (plan->may_resample && holds_counts(cells)) {
        size_t n_missing;
        double sum = observed_sum(cells, &n_missing), size = plan->total_size;
        for (size_t i = 0; n_missing && i < cells.count; i++)
            size -= isnan(cells.values[i]) ? plan->libraries[grn_cell_sample(cells, i)].size : 0;
        if (sum > 0 && size > 0 &&
            shows_depth(plan, cells, sum, sum / size, data->n_samples - n_missing))
            return resample(plan, cells, grn_gene_key(data, gene), sum / size);
    }
    for (size_t i = 0; i < cells.count; i++)
        plan->values[i] =
            log1p(cells.values[i] * plan->libraries[grn_cell_sample(cells, i)].factor);
    return (grn_gene_cells){cells.count, plan->values, cells.sample_of};
}

static void report(const correction *plan, bool is_sparse, const grn_notes *notes)
{
    if (plan->n_resampled > 0)
        grn_note(
            notes,
            "common library size %.0f; %s genes with small or noisy counts were resampled to it "
            "(see --seed), the others scaled",
            plan->common_size, grn_describe_count(plan->n_resampled).text);
    else if (is_sparse && !plan->may_resample)
        grn_warn(notes, "most values are zero, and zeros follow depth, which only whole counts can "
                        "be corrected for; give the raw counts if you have them");
}

grn_status grn_correct_depth(grn_expression *data, const grn_survey *survey, const bool *keep,
                             uint64_t seed, const grn_notes *notes, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = data->n_samples;
    correction plan = {.seed = seed,
                       .libraries = GRN_NEW(&pool, library, n),
                       .shallow = GRN_NEW(&pool, uint32_t, n),
                       .lack_through = GRN_NEW(&pool, double, n),
                       .sorted = GRN_NEW(&pool, grn_keyed, 2 * n),
                       .added = GRN_NEW(&pool, double, n),
                       .values = GRN_NEW(&pool, double, n),
                       .sample_of = GRN_NEW(&pool, uint32_t, n)};
    bool *has_counts = GRN_NEW(&pool, bool, n);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (int count = 0; count < TABLED_COUNTS; count++)
        plan.log_of[count] = log1p(count);
    double zeros = size_libraries(data, plan.libraries, plan.added);
    plan.may_resample = survey->is_whole && (zeros >= 0.05 || n >= MANY_SAMPLES);
    GRN_OR_CLEANUP(drop_empty_samples(data, plan.libraries, has_counts, notes, err));
    GRN_OR_CLEANUP(choose_common_size(&plan, data, notes, err));
    order_libraries(&plan, data->n_samples);
    GRN_OR_CLEANUP(grn_expression_rewrite(data, keep, correct_gene, &plan, err));
    report(&plan, zeros > 0.5, notes);
cleanup:
    grn_pool_free(&pool);
    return status;
}
