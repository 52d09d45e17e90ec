#include "bayes/data.h"

#include <math.h>
#include <string.h>

#include "core/random.h"
#include "expression/design.h"
#include "mi/discretize.h"

enum { BINNED_LEVELS = 3, FEW_LEVELS = 8 };

typedef struct {
    double *row;
    uint16_t *bins;
    grn_keyed *sorted;
} scratch;

static void bin_row(const scratch *work, size_t m)
{
    grn_binning binning = {.disc = GRN_DISC_EQUALFREQ, .bins = BINNED_LEVELS};
    uint16_t zero_bin;
    grn_error unused; /* Equal frequencies cannot fail. */
    grn_discretize(&binning, (grn_gene_cells){m, work->row, NULL}, m, work->bins, &zero_bin,
                   work->sorted, &unused);
    for (size_t s = 0; s < m; s++)
        work->row[s] = work->bins[s] == GRN_MISSING_BIN ? (double)NAN : work->bins[s];
}

static bool varies(const double *row, size_t m)
{
    double first = NAN;
    for (size_t s = 0; s < m; s++) {
        if (isnan(first))
            first = row[s];
        else if (!isnan(row[s]) && row[s] != first)
            return true;
    }
    return false;
}

static grn_status take_levels(grn_bayes_data *data, const scratch *work, const char *name,
                              grn_error *err)
{
    size_t v = data->n, observed = grn_sort_values(work->row, data->m, work->sorted), levels = 0;
    for (size_t at = 0; at < observed; at = grn_tie_end(work->sorted, observed, at))
        levels++;
    if (levels > GRN_MAX_LEVELS || (levels > FEW_LEVELS && 2 * levels > observed))
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "'%s' has %zu different values in %zu samples, so it looks like a column "
                        "of IDs and not like a variable (which may have %d levels); remove it, or "
                        "make it the first column and head it 'sample'",
                        name, levels, observed, GRN_MAX_LEVELS);
    uint8_t *level = data->level + v * data->m;
    for (size_t at = 0; at < observed; data->n_levels[v]++) {
        data->level_value[v * GRN_MAX_LEVELS + data->n_levels[v]] =
            work->row[work->sorted[at].item];
        for (size_t end = grn_tie_end(work->sorted, observed, at); at < end; at++)
            level[work->sorted[at].item] = data->n_levels[v];
    }
    grn_random random = grn_random_stream(0, "first filling", v);
    for (size_t s = 0; s < data->m; s++)
        if (isnan(work->row[s]))
            level[s] = level[work->sorted[grn_random_below(&random, observed)].item];
    return GRN_OK;
}

static void standardise(grn_bayes_data *data, const double *row)
{
    double observed = 0, mean = 0, largest = 0, squares = 0;
    for (size_t s = 0; s < data->m; s++)
        if (!isnan(row[s]))
            mean += (row[s] - mean) / ++observed;
    for (size_t s = 0; s < data->m; s++)
        largest = fmax(largest, fabs(row[s] - mean));
    double *value = data->value + data->n * data->m;
    for (size_t s = 0; s < data->m; s++) {
        value[s] = isnan(row[s]) ? 0 : (row[s] - mean) / largest; /* So that no square overflows. */
        squares += value[s] * value[s];
    }
    double sd = sqrt(squares / (observed - 1));
    for (size_t s = 0; s < data->m; s++)
        value[s] /= sd;
    data->centre[data->n] = mean;
    data->spread[data->n] = sd * largest;
}

static size_t count_missing(const grn_expression *expression)
{
    size_t count = 0;
    for (size_t g = 0; g < expression->n_genes; g++) {
        grn_gene_cells cells = grn_expression_cells(expression, g);
        for (size_t i = 0; i < cells.count; i++)
            count += isnan(cells.values[i]) != 0;
    }
    return count;
}

static void allocate(grn_bayes_data *data, const grn_expression *expression, grn_pool *pool)
{
    size_t n = expression->n_genes;
    data->gene = GRN_NEW(pool, uint32_t, n);
    data->missing = GRN_NEW(pool, grn_missing_cell, count_missing(expression));
    if (data->is_discrete) {
        data->level = GRN_NEW(pool, uint8_t, n * data->m);
        data->n_levels = GRN_NEW(pool, uint8_t, n);
        data->level_value = GRN_NEW(pool, double, n *GRN_MAX_LEVELS);
    } else {
        data->value = GRN_NEW(pool, double, n * data->m);
        data->centre = GRN_NEW(pool, double, n);
        data->spread = GRN_NEW(pool, double, n);
    }
}

static grn_status take_variable(grn_bayes_data *data, const scratch *work, size_t gene,
                                const char *name, grn_error *err)
{
    if (data->is_discrete)
        GRN_OR_RETURN(take_levels(data, work, name, err));
    else
        standardise(data, work->row);
    for (size_t s = 0; s < data->m; s++)
        if (isnan(work->row[s]))
            data->missing[data->n_missing++] = (grn_missing_cell){(uint32_t)data->n, (uint32_t)s};
    data->gene[data->n++] = (uint32_t)gene;
    return GRN_OK;
}

grn_status grn_bayes_data_init(grn_bayes_data *data, const grn_expression *expression,
                               grn_score score, double ess, const grn_notes *notes, grn_pool *pool,
                               grn_error *err)
{
    grn_status status;
    grn_pool temporary = {0};
    size_t m = expression->n_samples, n_constant = 0;
    *data = (grn_bayes_data){.m = m, .power = 1, .ess = ess};
    data->is_discrete = score == GRN_SCORE_AUTO ? expression->is_levels : score == GRN_SCORE_BDE;
    if (data->is_discrete && grn_zeros_show_design(expression))
        return GRN_FAIL(
            err, GRN_ERR_USAGE,
            "--score bde cannot take depth or covariates out of genes with many zeros, "
            "whose levels would link them all; use --score bge, or --min-detected 0.76");
    allocate(data, expression, pool);
    scratch work = {GRN_NEW(&temporary, double, m), GRN_NEW(&temporary, uint16_t, m),
                    GRN_NEW(&temporary, grn_keyed, 2 * m + 2)};
    uint32_t *constant = GRN_NEW(&temporary, uint32_t, expression->n_genes);
    GRN_OR_CLEANUP(grn_pool_status(pool, err));
    GRN_OR_CLEANUP(grn_pool_status(&temporary, err));

    for (size_t g = 0; g < expression->n_genes; g++) {
        grn_adjusted_row(expression, g, work.row);
        if (data->is_discrete && !expression->is_levels)
            bin_row(&work, m);
        if (varies(work.row, m))
            GRN_OR_CLEANUP(take_variable(data, &work, g, grn_names_at(&expression->genes, g), err));
        else
            constant[n_constant++] = (uint32_t)g;
    }
    if (n_constant > 0)
        grn_warn(notes, "%zu constant %s no edges: %s", n_constant,
                 n_constant == 1 ? "gene gets" : "genes get",
                 grn_names_examples(&expression->genes, constant, n_constant).text);
    if (data->n < 2)
        status =
            GRN_FAIL(err, GRN_ERR_INPUT, "a network needs at least 2 genes that vary, and there %s",
                     data->n == 1 ? "is only 1" : "are none");
cleanup:
    grn_pool_free(&temporary);
    return status;
}

grn_status grn_bayes_data_rank(grn_bayes_data *data, grn_error *err)
{
    grn_pool pool = {0};
    size_t n = data->n, m = data->m;
    double *row = GRN_NEW(&pool, double, m);
    grn_keyed *sorted = GRN_NEW(&pool, grn_keyed, 2 * m);
    grn_status status = grn_pool_status(&pool, err);
    if (status == GRN_OK) {
        for (size_t i = 0; i < data->n_missing; i++)
            data->value[data->missing[i].variable * m + data->missing[i].sample] = NAN;
        data->n_missing = 0;
        for (data->n = 0; data->n < n; data->n++) {
            grn_midranks(memcpy(row, data->value + data->n * m, m * sizeof *row), m, sorted);
            standardise(data, row);
        }
    }
    grn_pool_free(&pool);
    return status;
}

size_t grn_bayes_data_most_levels(const grn_bayes_data *data)
{
    size_t most = 0;
    for (size_t v = 0; v < data->n; v++)
        most = data->n_levels[v] > most ? data->n_levels[v] : most;
    return most;
}

static void *copy_of(const void *items, size_t bytes, grn_pool *pool)
{
    void *copy = grn_pool_alloc(pool, bytes, 1);
    return copy ? memcpy(copy, items, bytes) : NULL;
}

grn_bayes_data grn_bayes_data_copy(const grn_bayes_data *data, grn_pool *pool)
{
    grn_bayes_data copy = *data;
    if (data->is_discrete)
        copy.level = copy_of(data->level, data->n * data->m, pool);
    else
        copy.value = copy_of(data->value, data->n * data->m * sizeof(double), pool);
    return copy;
}

void grn_bayes_data_refill(grn_bayes_data *data, const grn_bayes_data *from)
{
    for (size_t i = 0; i < data->n_missing; i++) {
        size_t at = data->missing[i].variable * data->m + data->missing[i].sample;
        if (data->is_discrete)
            data->level[at] = from->level[at];
        else
            data->value[at] = from->value[at];
    }
}
