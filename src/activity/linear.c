/* The t-value of a sample's regression, over genes, on one regulon's weights (ulm) or on all of
 * them together (mlm), as in Badia-i-Mompel et al. 2022. Both follow from the sample's sum, its sum
 * of squares and its product with each regulon, none of which looks at a zero. */
#include <string.h>

#include "activity/statistic.h"
#include "core/format.h"
#include "core/sizes.h"
#include "kernels/regression.h"

enum { MOST_JOINT_REGULATORS = 4096, MEASURED_AT_ONCE = 1 << 15 };

typedef struct {
    double *mean, *length; /* Of each regulon's weights, and the length of the centred ones. */
    grn_gene_cells *cells; /* Each gene's, in the batch. */
    double *sum, *squares; /* By sample. Then they become the mean, and the centred squares. */
    double *products;      /* One row for ulm, and for mlm a row for each regulator. */
    double *inverse;       /* mlm: of the regulons' correlations, with rows to spare. */
    double *strip, *solved;
} linear;

/* total[sample] += weight * value */
static void add_cells(grn_gene_cells cells, double stand_in, double weight, size_t first,
                      double *restrict total)
{
    if (!isnan(stand_in)) {
        for (size_t i = 0; i < cells.count; i++)
            total[cells.sample_of ? cells.sample_of[i] - first : i] +=
                weight * (isnan(cells.values[i]) ? stand_in : cells.values[i]);
    } else if (cells.sample_of) {
        for (size_t i = 0; i < cells.count; i++)
            total[cells.sample_of[i] - first] += weight * cells.values[i];
    } else {
        for (size_t i = 0; i < cells.count; i++)
            total[i] += weight * cells.values[i];
    }
}

static void measure_samples(const scoring *task, const linear *work, span samples)
{
    size_t count = samples.end - samples.begin;
    memset(work->sum, 0, count * sizeof *work->sum);
    memset(work->squares, 0, count * sizeof *work->squares);
    for (size_t gene = 0; gene < task->data->n_genes; gene++)
        work->cells[gene] = cells_within(task->data, gene, samples);
    for (size_t gene = 0; gene < task->data->n_genes; gene++) {
        grn_gene_cells cells = work->cells[gene];
        if (gene + AHEAD < task->data->n_genes)
            cells_prefetch(work->cells[gene + AHEAD]);
        for (size_t i = 0; i < cells.count && task->counts[gene]; i++) {
            size_t s = cells.sample_of ? cells.sample_of[i] - samples.begin : i;
            double value = isnan(cells.values[i]) ? task->stand_in[gene] : cells.values[i];
            work->sum[s] += value;
            work->squares[s] += value * value;
        }
    }
    for (size_t s = 0; s < count; s++) {
        double centred = work->squares[s] - work->sum[s] * work->sum[s] / (double)task->n_counted;
        work->squares[s] = centred > 1e-11 * work->squares[s] ? centred : NAN;
    }
}

/* Each sample's product with the regulon's weights, once these are centred and of length 1. */
static void multiply(const scoring *task, const linear *work, size_t regulator, span samples,
                     double *products)
{
    const membership *own = &task->regulons->by_regulator;
    size_t count = samples.end - samples.begin;
    for (size_t s = 0; s < count; s++)
        products[s] = -work->mean[regulator] / work->length[regulator] * work->sum[s];
    for (size_t i = own->start[regulator]; i < own->start[regulator + 1]; i++) {
        member target = own->members[i];
        if (i + AHEAD < task->regulons->n_members)
            cells_prefetch(work->cells[own->members[i + AHEAD].gene]);
        add_cells(work->cells[target.gene], task->stand_in[target.gene],
                  target.weight / work->length[regulator], samples.begin, products);
    }
}

static grn_status measure_regulons(const scoring *task, linear *work, grn_error *err)
{
    const regulon_set *set = task->regulons;
    for (size_t r = 0; r < set->names.count; r++) {
        double sum = 0, squares = 0;
        for (size_t i = set->by_regulator.start[r]; i < set->by_regulator.start[r + 1]; i++) {
            sum += set->by_regulator.members[i].weight;
            squares += set->by_regulator.members[i].weight * set->by_regulator.members[i].weight;
        }
        work->mean[r] = sum / (double)task->n_counted;
        if (squares - sum * work->mean[r] <= 1e-11 * squares)
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "every gene is a target of %.60s, with one weight, so there is nothing "
                            "to set them against; give the data of all genes",
                            grn_names_at(&set->names, r));
        work->length[r] = sqrt(squares - sum * work->mean[r]);
    }
    return GRN_OK;
}

static grn_status begin(const scoring *task, size_t n_jointly, grn_pool *pool, void **state,
                        grn_error *err)
{
    size_t n = task->regulons->names.count;
    if (task->n_counted < n_jointly + 2)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s genes are too few for a regression on %s",
                        grn_describe_count(task->n_counted).text,
                        n_jointly > 1 ? "all the regulators; use --statistic ulm" : "a regulon");
    linear *work = *state = GRN_NEW(pool, linear, 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    *work = (linear){.mean = GRN_NEW(pool, double, n),
                     .length = GRN_NEW(pool, double, n),
                     .cells = GRN_NEW(pool, grn_gene_cells, task->data->n_genes),
                     .sum = GRN_NEW(pool, double, task->width),
                     .squares = GRN_NEW(pool, double, task->width),
                     .products = GRN_NEW(pool, double, n_jointly * task->width)};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    return measure_regulons(task, work, err);
}

/* Rounding must not make a perfect fit's t-value infinite. */
static double error_variance(double squares, double explained, size_t freedom)
{
    double left = squares - explained, least = 1e-15 * squares;
    return (left < least ? least : left) / (double)freedom;
}

static grn_status begin_ulm(const scoring *task, grn_pool *pool, void **state, grn_error *err)
{
    return begin(task, 1, pool, state, err);
}

static void measure_ulm(const scoring *task, void *state, const team *ranks)
{
    linear *work = state, own = *work;
    size_t m = task->data->n_samples;
    span mine = span_part(m, ranks->rank, ranks->size);
    for (size_t first = mine.begin; first < mine.end; first += MEASURED_AT_ONCE) {
        own.sum = work->sum + first;
        own.squares = work->squares + first;
        measure_samples(task, &own, (span){first, size_min(first + MEASURED_AT_ONCE, mine.end)});
    }
    team_reduce(ranks, work->sum, m * sizeof *work->sum, TEAM_OR);
    team_reduce(ranks, work->squares, m * sizeof *work->squares, TEAM_OR);
    for (size_t gene = 0; gene < task->data->n_genes; gene++)
        work->cells[gene] = grn_expression_cells(task->data, gene);
}

static void score_ulm(const scoring *task, void *state, size_t regulator, float *scores)
{
    const linear *work = state;
    size_t m = task->data->n_samples;
    multiply(task, work, regulator, (span){0, m}, work->products);
    for (size_t s = 0; s < m; s++) {
        double slope = work->products[s];
        scores[s] = (float)(slope / sqrt(error_variance(work->squares[s], slope * slope,
                                                        task->n_counted - 2)));
    }
}

/* Fills the lower triangle. */
static void correlate_regulons(const scoring *task, const linear *work, double *matrix)
{
    const membership *of_gene = &task->regulons->by_gene;
    size_t n = task->regulons->names.count;
    for (size_t gene = 0; gene < task->data->n_genes; gene++) {
        const member *first = of_gene->members + of_gene->start[gene];
        for (const member *a = first; a < of_gene->members + of_gene->start[gene + 1]; a++)
            for (const member *b = first; b <= a; b++)
                matrix[a->regulator * n + b->regulator] += a->weight * b->weight;
    }
    for (size_t a = 0; a < n; a++)
        for (size_t b = 0; b <= a; b++)
            matrix[a * n + b] =
                (matrix[a * n + b] - (double)task->n_counted * work->mean[a] * work->mean[b]) /
                (work->length[a] * work->length[b]);
}

static grn_status begin_mlm(const scoring *task, grn_pool *pool, void **state, grn_error *err)
{
    size_t n = task->regulons->names.count, padded = divide_up(n, SOLVED_ROWS) * SOLVED_ROWS;
    if (n > MOST_JOINT_REGULATORS)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "mlm takes up to %s regulators, not %s; give --regulators, or use ulm",
                        grn_describe_count(MOST_JOINT_REGULATORS).text, grn_describe_count(n).text);
    GRN_OR_RETURN(begin(task, n, pool, state, err));
    linear *work = *state;
    work->inverse = GRN_NEW(pool, double, padded *n);
    work->strip = GRN_NEW(pool, double, n *SOLVED_SAMPLES);
    work->solved = GRN_NEW(pool, double, padded *SOLVED_SAMPLES);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    correlate_regulons(task, work, work->inverse);
    size_t stuck = KERNEL_PICK(grn_regression, task->isa)->invert(work->inverse, n, work->strip);
    if (stuck == n)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "the regulon of %.60s is a mixture of others', so mlm cannot tell them apart; "
                    "raise --min-targets, or use --statistic ulm",
                    grn_names_at(&task->regulons->names, stuck));
}

static void score_strip(const scoring *task, const linear *work, size_t first, size_t count,
                        float *scores)
{
    size_t n = task->regulons->names.count;
    double explained[SOLVED_SAMPLES] = {0}, scale[SOLVED_SAMPLES];
    for (size_t r = 0; r < n; r++)
        memcpy(work->strip + r * SOLVED_SAMPLES, work->products + r * task->width + first,
               count * sizeof(double));
    KERNEL_PICK(grn_regression, task->isa)->solve(work->inverse, n, work->strip, work->solved);
    for (size_t r = 0; r < n; r++)
        for (size_t s = 0; s < count; s++)
            explained[s] +=
                work->strip[r * SOLVED_SAMPLES + s] * work->solved[r * SOLVED_SAMPLES + s];
    for (size_t s = 0; s < count; s++)
        scale[s] = 1 / sqrt(error_variance(work->squares[first + s], explained[s],
                                           task->n_counted - n - 1));
    for (size_t r = 0; r < n; r++) {
        double own = 1 / sqrt(work->inverse[r * n + r]);
        for (size_t s = 0; s < count; s++)
            scores[r * task->width + first + s] =
                (float)(work->solved[r * SOLVED_SAMPLES + s] * own * scale[s]);
    }
}

static void score_mlm(const scoring *task, void *state, span samples, float *scores)
{
    const linear *work = state;
    size_t count = samples.end - samples.begin;
    measure_samples(task, work, samples);
    for (size_t r = 0; r < task->regulons->names.count; r++)
        multiply(task, work, r, samples, work->products + r * task->width);
    for (size_t first = 0; first < count; first += SOLVED_SAMPLES)
        score_strip(task, work, first, size_min(SOLVED_SAMPLES, count - first), scores);
}

const statistic activity_ulm = {0, begin_ulm, .measure = measure_ulm, .score_row = score_ulm},
                activity_mlm = {4080, begin_mlm, .score = score_mlm};
