#include "compare/difference.h"

#include <math.h>
#include <string.h>

#include "core/tails.h"
#include "expression/design.h"
#include "expression/filter.h"
#include "mi/robust.h"

enum { TILE_CELLS = GRN_TILE_ROWS * GRN_TILE_COLUMNS, EXACT_COUNTS = 16 };

/* For a Poisson count x, an unbiased estimate of the variance of log(1 + x): the alternating sum
 * over k of (x choose k) times the square of the k-th backward difference. */
static void tabulate_noise(double noise[EXACT_COUNTS])
{
    for (int count = 0; count < EXACT_COUNTS; count++) {
        double differences[EXACT_COUNTS], ways = -1;
        for (int i = 0; i <= count; i++)
            differences[i] = log1p(count - i);
        noise[count] = 0;
        for (int k = 1; k <= count; k++) {
            for (int i = 0; i + k <= count; i++)
                differences[i] -= differences[i + 1];
            ways *= -(double)(count - k + 1) / k;
            noise[count] += ways * differences[0] * differences[0];
        }
    }
}

static double counting_noise(const double noise[EXACT_COUNTS], grn_gene_cells cells)
{
    double sum = 0;
    for (size_t i = 0; i < cells.count; i++) {
        if (!(cells.values[i] > 0))
            continue;
        double count = expm1(cells.values[i]);
        sum += count < EXACT_COUNTS - 0.5 ? noise[(int)(count + 0.5)] : 1 / (count + 1.5);
    }
    return sum;
}

/* Counting noise weakens a correlation by the square root of the share of each gene's variance that
 * is not noise. So deeper or higher counts alone would strengthen it. */
static void bound_reliability(const team *ranks, const gene_set *genes, replicate *one)
{
    const grn_expression *data = &one->copy.plan.copy;
    double noise[EXACT_COUNTS], coefficients[GRN_MOST_REGRESSORS];
    tabulate_noise(noise);
    span mine = span_part(genes->size, ranks->rank, ranks->size);
    for (size_t at = mine.begin; at < mine.end; at++) {
        if (one->copy.plan.is_blank[genes->gene_at[at]])
            continue;
        one->low[at] = one->high[at] = 1;
        if (!grn_is_from_counts(data) || data->design->n_columns == 0)
            continue;
        grn_gene_cells cells = grn_expression_cells(data, genes->gene_at[at]);
        grn_fit fit = grn_design_fit(data->design, cells, coefficients);
        double spare = fmax(1, fit.n_observed - (double)grn_design_rank(data->design));
        double share =
            counting_noise(noise, cells) * spare / fit.n_observed / (fit.squares + 1e-30);
        double error = 3 * fmin(1, share) / sqrt(spare);
        /* About the most that a gene seen in so few samples can correlate with a normal one. */
        double ceiling =
            1.45 * pow((double)grn_detected_in(data, genes->gene_at[at]) / fit.n_observed, 0.36);
        one->low[at] = (float)fmin(ceiling, sqrt(fmax(0, 1 - share - error)));
        one->high[at] = (float)fmin(1.5 * ceiling, sqrt(fmin(1, fmax(0, 1 - share) + error)));
    }
    team_reduce(ranks, one->low, genes->size * sizeof(float), TEAM_OR);
    team_reduce(ranks, one->high, genes->size * sizeof(float), TEAM_OR);
}

static grn_status start_replicate(job *run, const grn_expression *data, const gene_set *genes,
                                  difference *test, size_t index, bool *keep, grn_error *err)
{
    replicate *one = &test->replicates[index];
    for (size_t sample = 0; sample < data->n_samples; sample++)
        keep[sample] = test->groups->replicate_of[sample] == index;
    one->low = GRN_NEW(&test->pool, float, genes->size + GRN_TILE_COLUMNS);
    one->high = GRN_NEW(&test->pool, float, genes->size + GRN_TILE_COLUMNS);
    JOB_OR_RETURN(run, grn_pool_status(&test->pool, err));
    JOB_OR_RETURN(run, grn_subset_init(&one->copy.plan, data, keep, err));
    grn_mim_settings robust = {GRN_ESTIMATOR_ROBUST, .isa = run->isa};
    GRN_OR_RETURN(resampled_encode(run, &one->copy, &robust, genes->gene_at, genes->size, err));
    grn_robust_share_workspace(one->copy.mi.mim, test->replicates[0].copy.mi.mim);
    bound_reliability(&run->team, genes, one);
    return checkpoint_pause(run, GRN_OK, err);
}

grn_status difference_start(job *run, const grn_expression *data, const gene_set *genes,
                            const grouping *groups, difference *test, grn_error *err)
{
    size_t count = groups->first[groups->n_groups];
    *test = (difference){groups, .kernel = KERNEL_PICK(grn_difference, run->isa)};
    test->replicates = GRN_NEW(&test->pool, replicate, count);
    test->correlations = GRN_NEW(&test->pool, float, TILE_CELLS);
    test->variances = GRN_NEW(&test->pool, float, TILE_CELLS);
    test->statistics = GRN_NEW(&test->pool, float, groups->n_tested *GRN_TILE_COLUMNS);
    for (size_t group = 0; group < groups->n_groups; group++)
        test->tiles[group].cells = GRN_NEW(&test->pool, float, GROUP_PARTS *TILE_CELLS);
    bool *keep = GRN_NEW(&test->pool, bool, data->n_samples);
    JOB_OR_RETURN(run, grn_pool_status(&test->pool, err));
    while (test->n_replicates < count)
        GRN_OR_RETURN(start_replicate(run, data, genes, test, test->n_replicates++, keep, err));
    return GRN_OK;
}

void difference_measure(difference *test, grn_tile tile)
{
    const grouping *groups = test->groups;
    for (size_t group = 0; group < groups->n_groups; group++) {
        group_tile *sums = &test->tiles[group];
        sums->n_replicates = sums->n_samples = 0;
        for (size_t i = groups->first[group]; i < groups->first[group + 1]; i++) {
            const replicate *one = &test->replicates[i];
            const grn_expression *data = &one->copy.plan.copy;
            float m = (float)data->n_samples;
            float lost = data->design ? (float)grn_design_rank(data->design) : 1;
            grn_robust_moments(one->copy.mi.mim, tile, test->correlations, test->variances);
            test->kernel->add(&(replicate_tile){tile, test->correlations, test->variances,
                                                m / fmaxf(0.01F, m - lost), one->low, one->high},
                              sums);
            sums->n_replicates++;
            sums->n_samples += m;
        }
    }
}

const float *difference_row(const difference *test, size_t row)
{
    test->kernel->contrast(test->tiles, test->groups->n_groups, test->groups->n_tested, row,
                           test->statistics);
    return test->statistics;
}

static void compute_tile(void *state, grn_tile tile, float *out)
{
    difference *test = state;
    difference_measure(test, tile);
    for (size_t row = 0; row < tile.n_rows; row++, out += GRN_TILE_COLUMNS) {
        const float *other = difference_row(test, row);
        memcpy(out, other, GRN_TILE_COLUMNS * sizeof *out);
        for (size_t group = 1; group < test->groups->n_tested; group++) {
            other += GRN_TILE_COLUMNS;
            for (size_t c = 0; c < GRN_TILE_COLUMNS; c++)
                out[c] = other[c] > out[c] ? other[c] : out[c];
        }
    }
}

tile_source difference_source(difference *test)
{
    return (tile_source){compute_tile, .state = test, .task = "comparing groups"};
}

double difference_chance(const difference *test, double statistic)
{
    const grouping *groups = test->groups;
    double chance =
        groups->has_donors
            ? grn_student_tail(statistic, (double)(test->n_replicates - groups->n_groups))
            : erfc(statistic / M_SQRT2);
    return fmin(1, chance * (double)groups->n_tested);
}

void difference_free(difference *test)
{
    while (test->n_replicates > 0)
        resampled_free(&test->replicates[--test->n_replicates].copy);
    grn_pool_free(&test->pool);
}
