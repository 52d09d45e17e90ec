#include "expression/screen.h"

#include <math.h>
#include <string.h>

#include "core/format.h"
#include "core/pool.h"
#include "core/random.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "expression/design.h"
#include "expression/filter.h"
#include "expression/passes.h"

enum { SKETCH = 8, NEIGHBOURS = 64, FEWEST_GENES = 20, MOST_WITNESSES = 256, MOST_SORTED = 2000 };

typedef struct {
    const grn_expression *data;
    bool *keep;
    const grn_notes *notes;
    uint32_t *found;
    size_t n_found;
    grn_keyed *sorted;
    grn_pool pool;
} screening;

static screening start(const grn_expression *data, bool *keep, const grn_notes *notes)
{
    screening work = {.data = data, .keep = keep, .notes = notes};
    work.found = GRN_NEW(&work.pool, uint32_t, data->n_samples);
    work.sorted = GRN_NEW(&work.pool, grn_keyed, 2 * size_max(data->n_samples, data->n_genes));
    return work;
}

static void leave_out(screening *work, const char *kind, const char *cause)
{
    for (size_t i = 0; i < work->n_found; i++)
        work->keep[work->found[i]] = false;
    if (work->n_found > 0)
        grn_warn(work->notes, "left out %s %s sample%s (%s): %s; --keep-samples keeps %s",
                 grn_describe_count(work->n_found).text, kind, work->n_found == 1 ? "" : "s", cause,
                 grn_names_examples(&work->data->samples, work->found, work->n_found).text,
                 work->n_found == 1 ? "it" : "them");
    work->n_found = 0;
}

typedef struct {
    double median, deviation;
} spread;

/* The deviation is that of a normal curve with the same quartiles. */
static spread spread_of_sorted(const double *values, const grn_keyed *sorted, size_t n)
{
    if (n == 0)
        return (spread){0, 0};
    return (spread){(values[sorted[(n - 1) / 2].item] + values[sorted[n / 2].item]) / 2,
                    (values[sorted[n - 1 - n / 4].item] - values[sorted[n / 4].item]) / 1.349};
}

/* Of evenly spaced values. */
static spread robust_spread(const double *values, size_t count, grn_keyed *sorted)
{
    double taken[MOST_SORTED];
    size_t n = 0;
    for (size_t i = 0; i < count; i += divide_up(count, MOST_SORTED))
        taken[n++] = values[i];
    return spread_of_sorted(taken, sorted, grn_sort_values(taken, n, sorted));
}

static uint64_t gene_key(const grn_expression *data, size_t gene)
{
    return gene < data->genes.count ? grn_name_hash(grn_names_at(&data->genes, gene), 0) : gene;
}

/* A sample in brief. */
typedef struct {
    double sketch[SKETCH]; /* Sums of its values under random weights. */
    double first;          /* The first value that is stored for it. */
    uint32_t n_equal, n_missing, n_stored;
    float bits; /* A low estimate of what it would take to match its values by chance. */
} summary;

static inline void summarize_cell(summary *sample, double value, const double *weights)
{
    sample->n_stored++;
    if (isnan(value)) {
        sample->n_missing++;
        return;
    }
    sample->first = sample->n_equal == 0 ? value : sample->first;
    sample->n_equal += value == sample->first;
    bool is_small_count = fabs(value) < 32 && value == (int)value;
    sample->bits += value == 0 ? 0.0F : is_small_count ? 1.5F : 4.0F;
    for (size_t k = 0; k < SKETCH; k++)
        sample->sketch[k] += weights[k] * value;
}

static double range_of(grn_gene_cells cells)
{
    double low = cells.sample_of ? 0 : INFINITY, high = cells.sample_of ? 0 : -INFINITY;
    for (size_t i = 0; i < cells.count; i++) {
        low = cells.values[i] < low ? cells.values[i] : low;
        high = cells.values[i] > high ? cells.values[i] : high;
    }
    return high > low ? high - low : 1;
}

typedef struct {
    summary *samples;
    double *ranges, *weights; /* By gene; SKETCH weights each. */
} sketching;

static void weigh_gene(void *state, const grn_expression *data, size_t gene, task own)
{
    (void)own;
    const sketching *work = state;
    grn_random random = grn_random_stream(0, "sketch", gene_key(data, gene));
    work->ranges[gene] = range_of(grn_expression_cells(data, gene));
    for (size_t k = 0; k < SKETCH; k++)
        work->weights[gene * SKETCH + k] = (grn_random_uniform(&random) - 0.5) / work->ranges[gene];
}

static void summarize(void *state, size_t gene, grn_gene_cells cells)
{
    const sketching *work = state;
    summary *samples = work->samples;
    double weights[SKETCH];
    memcpy(weights, work->weights + gene * SKETCH, sizeof weights);
    for (size_t i = 0; i < cells.count; i++)
        summarize_cell(&samples[cells.sample_of[i]], cells.values[i], weights);
}

static bool is_flat(const summary *sample, size_t n_genes)
{
    bool has_zeros = sample->n_stored < n_genes;
    return sample->n_equal == sample->n_stored - sample->n_missing &&
           (!has_zeros || sample->first == 0);
}

static bool are_alike(const summary *a, const summary *b, double tolerance)
{
    for (size_t k = 0; k < SKETCH; k++)
        if (!(fabs(a->sketch[k] - b->sketch[k]) <= tolerance))
            return false;
    return true;
}

static bool differ_by_rounding(const grn_expression *data, const double *ranges, size_t a, size_t b)
{
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        const double *row = grn_expression_cells(data, gene).values;
        if (fabs(row[a] - row[b]) > ranges[gene] / 100)
            return false;
    }
    return true;
}

/* Copies are neighbours in the order of the first sum. Without `ranges` they must be exact. */
static void find_copies(screening *work, const summary *samples, const double *ranges, double *sums)
{
    size_t m = work->data->n_samples;
    for (size_t sample = 0; sample < m; sample++)
        sums[sample] = work->keep[sample] ? samples[sample].sketch[0] : NAN;
    double tolerance = ranges ? robust_spread(sums, m, work->sorted).deviation / 25 : 0;
    double enough_bits = 2 * log2((double)m) + 12;
    size_t n = grn_sort_values(sums, m, work->sorted);
    for (size_t i = 0; i < n; i++) {
        size_t a = work->sorted[i].item;
        for (size_t j = i + 1; j < size_min(n, i + NEIGHBOURS); j++) {
            size_t b = work->sorted[j].item;
            if (sums[b] - sums[a] > tolerance)
                break;
            if (samples[a].bits > enough_bits && are_alike(&samples[a], &samples[b], tolerance) &&
                (!ranges || differ_by_rounding(work->data, ranges, a, b)))
                work->sorted[a > b ? i : j].extra = UINT32_MAX;
        }
    }
    for (size_t i = 0; i < n; i++)
        sums[work->sorted[i].item] = work->sorted[i].extra == UINT32_MAX ? INFINITY : 0;
    for (uint32_t sample = 0; sample < m; sample++)
        if (isinf(sums[sample]))
            work->found[work->n_found++] = sample;
}

grn_status grn_screen_values(const grn_expression *data, bool are_counts, bool finds_copies,
                             bool *keep, const grn_notes *notes, grn_error *err)
{
    grn_status status;
    screening work = start(data, keep, notes);
    summary *samples = GRN_NEW(&work.pool, summary, data->n_samples);
    double *sums = GRN_NEW(&work.pool, double, data->n_samples);
    double *ranges = GRN_NEW(&work.pool, double, data->n_genes);
    sketching sketches = {samples, ranges, GRN_NEW(&work.pool, double, data->n_genes *SKETCH)};
    GRN_OR_CLEANUP(grn_pool_status(&work.pool, err));
    grn_each_gene(data, weigh_gene, &sketches);
    GRN_OR_CLEANUP(grn_sweep_samples(data, summarize, &sketches, err));
    bool has_many_genes = data->n_genes >= FEWEST_GENES;
    for (uint32_t sample = 0; has_many_genes && sample < data->n_samples; sample++)
        if (is_flat(&samples[sample], data->n_genes) &&
            (samples[sample].n_equal >= FEWEST_GENES || samples[sample].first == 0))
            work.found[work.n_found++] = sample;
    /* If nothing else is there, the genes are constant, which is a fault of its own. */
    work.n_found = work.n_found < data->n_samples ? work.n_found : 0;
    leave_out(&work, "failed", are_counts ? "no counts at all" : "one value in every gene");
    if (finds_copies)
        find_copies(&work, samples,
                    are_counts || data->row_start || !has_many_genes ? NULL : ranges, sums);
    leave_out(&work, "repeated", "the values of an earlier one");
cleanup:
    grn_pool_free(&work.pool);
    return status;
}

grn_status grn_screen_sizes(const grn_expression *data, const double *log_size, bool *keep,
                            const grn_notes *notes, grn_error *err)
{
    grn_status status;
    screening work = start(data, keep, notes);
    GRN_OR_CLEANUP(grn_pool_status(&work.pool, err));
    spread sizes = robust_spread(log_size, data->n_samples, work.sorted);
    for (uint32_t sample = 0; sample < data->n_samples; sample++)
        if (log_size[sample] < sizes.median - fmax(log(20), 5 * sizes.deviation))
            work.found[work.n_found++] = sample;
    leave_out(&work, "failed",
              "a library under a twentieth of the usual size, but for the most abundant genes");
    if (sizes.median < -log(10))
        grn_warn(notes, "most samples are nearly empty; remove empty droplets first");
cleanup:
    grn_pool_free(&work.pool);
    return status;
}

/* Genes that are seldom zero, taken by a hash of their names. */
static size_t choose_witnesses(const screening *work, uint32_t *genes)
{
    const grn_expression *data = work->data;
    size_t n = 0;
    for (uint32_t gene = 0; gene < data->n_genes; gene++)
        if (2 * grn_detected_in(data, gene) > data->n_samples)
            work->sorted[n++] = (grn_keyed){gene_key(data, gene), gene, 0};
    grn_sort_keyed(work->sorted, n, work->sorted + n);
    n = size_min(n, MOST_WITNESSES);
    for (size_t i = 0; i < n; i++)
        genes[i] = work->sorted[i].item;
    return n;
}

grn_status grn_screen_wild(const grn_expression *data, bool *keep, const grn_notes *notes,
                           grn_error *err)
{
    /* The few genes that are seldom zero in single cells would take a rare cell type for wild. */
    if (data->row_start)
        return GRN_OK;
    grn_status status;
    size_t m = data->n_samples;
    screening work = start(data, keep, notes);
    double *row = GRN_NEW(&work.pool, double, m);
    int *votes = GRN_NEW(&work.pool, int, m);
    GRN_OR_CLEANUP(grn_pool_status(&work.pool, err));
    uint32_t genes[MOST_WITNESSES];
    size_t n = choose_witnesses(&work, genes);
    /* Few genes or samples can agree by chance, and among many samples one must be far out to
     * matter. */
    double far = fmax(2 + 8 / sqrt((double)n) + 10 / (double)m, sqrt(sqrt((double)m) / 5));
    for (size_t i = 0; i < n; i++) {
        grn_adjusted_row(data, genes[i], row);
        spread gene = robust_spread(row, m, work.sorted);
        for (size_t sample = 0; gene.deviation > 0 && sample < m; sample++)
            if (!isnan(row[sample]))
                votes[sample] += fabs(row[sample] - gene.median) > far * gene.deviation ? 1 : -1;
    }
    for (uint32_t sample = 0; sample < m; sample++)
        if (votes[sample] > 2)
            work.found[work.n_found++] = sample;
    if (work.n_found <= size_max(1, size_min(m / 10, size_max(5, m / 100))))
        leave_out(&work, "wild", "far from the others in most genes");
    else
        grn_warn(notes,
                 "%s samples are far from the others in most genes, which links all of those: %s. "
                 "If they are a batch, name it with --covariates",
                 grn_describe_count(work.n_found).text,
                 grn_names_examples(&data->samples, work.found, work.n_found).text);
cleanup:
    grn_pool_free(&work.pool);
    return status;
}

/* `sorted` holds the n observed samples. Returns how many values were pulled in. */
static size_t clip_end(const double *row, const grn_keyed *sorted, size_t n, bool is_top,
                       spread gene, double *values)
{
    enum { HANDFUL = 3 };
    for (size_t count = HANDFUL; count > 0; count--) {
        double spike = row[sorted[is_top ? n - count : count - 1].item];
        double next = row[sorted[is_top ? n - count - 1 : count].item];
        /* One sample weighs little unless it is extreme, and is often a real knock-out. */
        double far = count == 1 ? 12 : 6;
        if (fabs(spike - gene.median) <= fmax(far * gene.deviation, 1.5 * fabs(next - gene.median)))
            continue;
        for (size_t i = 0; i < count; i++) {
            size_t sample = sorted[is_top ? n - 1 - i : i].item;
            values[sample] += next - row[sample];
        }
        return count;
    }
    return 0;
}

enum { FEWEST_TO_CLIP = 30 };

typedef struct {
    double *rows;      /* [thread][sample] */
    grn_keyed *sorted; /* Twice as many. */
    _Atomic size_t n_clipped;
} clipping;

static void clip_gene(void *state, const grn_expression *data, size_t gene, task own)
{
    clipping *work = state;
    size_t m = data->n_samples;
    if (grn_has_many_zeros(grn_expression_cells(data, gene), m))
        return;
    double *row = work->rows + (size_t)own.thread * m;
    grn_keyed *sorted = work->sorted + (size_t)own.thread * 2 * m;
    grn_adjusted_row(data, gene, row);
    size_t n = grn_sort_values(row, m, sorted), n_clipped = 0;
    spread usual = spread_of_sorted(row, sorted, n);
    for (int end = 0; n >= FEWEST_TO_CLIP && usual.deviation > 0 && end < 2; end++)
        n_clipped += clip_end(row, sorted, n, end, usual, data->values + gene * m);
    if (n_clipped > 0)
        work->n_clipped += n_clipped;
}

grn_status grn_clip_spikes(const grn_expression *data, const grn_notes *notes, grn_error *err)
{
    if (data->row_start || data->n_samples < FEWEST_TO_CLIP)
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    size_t room = grn_pass_threads(data) * data->n_samples;
    clipping work = {GRN_NEW(&pool, double, room), GRN_NEW(&pool, grn_keyed, 2 * room), 0};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    grn_each_gene(data, clip_gene, &work);
    if (work.n_clipped > 0)
        grn_note(notes, "pulled in %s lone spike%s; --keep-samples leaves them",
                 grn_describe_count(work.n_clipped).text, work.n_clipped == 1 ? "" : "s");
cleanup:
    grn_pool_free(&pool);
    return status;
}
