#include "expression/filter.h"

#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/format.h"
#include "core/pool.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "expression/columns.h"
#include "expression/design.h"
#include "expression/match.h"
#include "expression/passes.h"

/* Rounded to single precision, so that the order of the samples does not decide a tie. */
static double variance_of(const grn_expression *data, size_t gene)
{
    grn_gene_cells cells = grn_expression_cells(data, gene);
    if (data->design) {
        double coefficients[GRN_MOST_REGRESSORS];
        grn_fit fit = grn_design_fit(data->design, cells, coefficients);
        return (float)(fit.squares / fmax(1, fit.n_observed - 1));
    }
    double n = (double)data->n_samples, sum = 0;
    for (size_t i = 0; i < cells.count; i++) {
        sum += isnan(cells.values[i]) ? 0 : cells.values[i];
        n -= isnan(cells.values[i]) != 0;
    }
    if (n < 2)
        return 0;
    double mean = sum / n, squares = (double)(data->n_samples - cells.count) * mean * mean;
    for (size_t i = 0; i < cells.count; i++)
        squares += isnan(cells.values[i]) ? 0 : (cells.values[i] - mean) * (cells.values[i] - mean);
    int exponent;
    float fraction = (float)frexp(isfinite(squares) ? squares / (n - 1) : 1e308, &exponent);
    return ldexp(fraction, exponent);
}

/* The rows that share a name, chained from the first. 0 ends a chain. */
typedef struct {
    grn_duplicates rule;
    uint32_t *next;
    double *values, *n_observed;
} namesakes;

static grn_gene_cells most_variable_row(const namesakes *rows, const grn_expression *data,
                                        size_t gene)
{
    double largest = variance_of(data, gene);
    for (size_t other = rows->next[gene]; other; other = rows->next[other]) {
        double variance = variance_of(data, other);
        gene = variance > largest ? other : gene;
        largest = fmax(largest, variance);
    }
    return grn_expression_cells(data, gene);
}

static grn_gene_cells mean_row(const namesakes *rows, const grn_expression *data, size_t gene)
{
    size_t n = data->n_samples;
    double n_rows = 0;
    memset(rows->values, 0, n * sizeof(double));
    memset(rows->n_observed, 0, n * sizeof(double));
    do {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        for (size_t i = 0; i < cells.count; i++) {
            if (isnan(cells.values[i]))
                rows->n_observed[grn_cell_sample(cells, i)]--;
            else
                rows->values[grn_cell_sample(cells, i)] += cells.values[i];
        }
        n_rows++;
    } while ((gene = rows->next[gene]));
    for (size_t sample = 0; sample < n; sample++) {
        double n_observed = n_rows + rows->n_observed[sample];
        rows->values[sample] = n_observed > 0 ? rows->values[sample] / n_observed : NAN;
    }
    return (grn_gene_cells){n, rows->values, NULL};
}

static grn_gene_cells merged_row(void *state, const grn_expression *data, size_t gene)
{
    const namesakes *rows = state;
    if (!rows->next[gene])
        return grn_expression_cells(data, gene);
    return (rows->rule == GRN_DUPLICATES_MEAN ? mean_row : most_variable_row)(rows, data, gene);
}

static size_t first_use(const grn_names *names, size_t index)
{
    return grn_names_find(names, grn_names_at(names, index), SIZE_MAX);
}

grn_status grn_merge_duplicates(grn_expression *data, grn_duplicates rule, const grn_notes *notes,
                                grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = data->n_genes, n_repeated = 0;
    namesakes rows = {rule, GRN_NEW(&pool, uint32_t, n), GRN_NEW(&pool, double, data->n_samples),
                      GRN_NEW(&pool, double, data->n_samples)};
    uint32_t *last = GRN_NEW(&pool, uint32_t, n), *repeated = GRN_NEW(&pool, uint32_t, n);
    bool *is_first = GRN_NEW(&pool, bool, n);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (uint32_t gene = 0; gene < n; gene++) {
        size_t first = first_use(&data->genes, gene);
        is_first[gene] = first == gene;
        if (first != gene && last[first] == first)
            repeated[n_repeated++] = gene;
        if (first != gene)
            rows.next[last[first]] = gene;
        last[first] = gene;
    }
    if (n_repeated == 0)
        goto cleanup;
    grn_name_examples examples = grn_names_examples(&data->genes, repeated, n_repeated);
    if (rule == GRN_DUPLICATES_STOP)
        GRN_OR_CLEANUP(
            GRN_FAIL(err, GRN_ERR_INPUT,
                     "duplicate gene names (%s in all): %s; make them unique, or merge them "
                     "with --duplicates mean or --duplicates most-variable",
                     grn_describe_count(n_repeated).text, examples.text));
    grn_note(notes, "took the %s for each duplicate gene name (%s in all): %s",
             rule == GRN_DUPLICATES_MEAN ? "mean" : "most variable row",
             grn_describe_count(n_repeated).text, examples.text);
    GRN_OR_CLEANUP(grn_expression_rewrite(data, is_first, merged_row, &rows, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status grn_make_unique(grn_names *names, const grn_notes *notes, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_names unique = {0};
    size_t n_renamed = 0, room = names->text_size + 16;
    uint32_t *suffix = GRN_NEW(&pool, uint32_t, names->count);
    uint32_t *renamed = GRN_NEW(&pool, uint32_t, names->count);
    char *numbered = GRN_NEW(&pool, char, room);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (uint32_t i = 0; i < names->count; i++) {
        size_t first = first_use(names, i);
        const char *name = grn_names_at(names, i);
        if (first != i) {
            do
                snprintf(numbered, room, "%s-%u", name, ++suffix[first]);
            while (grn_names_find(names, numbered, room) != GRN_NOT_FOUND);
            renamed[n_renamed++] = i;
        }
        GRN_OR_CLEANUP(grn_names_add(&unique, first == i ? name : numbered, SIZE_MAX, err));
    }
    if (n_renamed > 0)
        grn_note(notes, "made repeated gene symbols unique (%s in all): %s",
                 grn_describe_count(n_renamed).text,
                 grn_names_examples(&unique, renamed, n_renamed).text);
    grn_names old = *names;
    *names = unique;
    unique = old;
cleanup:
    grn_names_free(&unique);
    grn_pool_free(&pool);
    return status;
}

/* NULL stands for the genes' own names. */
static size_t exclude_by(const grn_expression *data, const grn_column *column, const char *pattern,
                         int flags, bool *keep)
{
    size_t n_found = 0;
    grn_phrase room;
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        const char *name =
            column ? grn_column_text(column, gene, &room) : grn_names_at(&data->genes, gene);
        bool fits = strcmp(pattern, name) == 0 || fnmatch(pattern, name, flags) == 0;
        keep[gene] &= !fits;
        n_found += fits;
    }
    return n_found;
}

static bool exclude_one(const grn_expression *data, const grn_matcher *matcher, const char *pattern,
                        bool *keep)
{
    size_t named = grn_matcher_find(matcher, pattern);
    if (named != GRN_NOT_FOUND)
        keep[named] = false;
    if (named != GRN_NOT_FOUND || exclude_by(data, NULL, pattern, 0, keep) ||
        exclude_by(data, NULL, pattern, FNM_CASEFOLD, keep))
        return true;
    for (size_t i = 0; i < data->gene_table.headings.count; i++) {
        const grn_column *column = &data->gene_table.columns[i];
        bool has_names = 2 * column->levels.count > data->n_genes;
        if (has_names && exclude_by(data, column, pattern, FNM_CASEFOLD, keep))
            return true;
    }
    return false;
}

grn_status grn_exclude_genes(const grn_expression *data, const char *patterns, bool *keep,
                             const grn_notes *notes, grn_error *err)
{
    grn_status status;
    grn_names each = {0};
    grn_matcher matcher;
    GRN_OR_CLEANUP(grn_matcher_init(&matcher, &data->genes, NULL, err));
    GRN_OR_CLEANUP(grn_names_split(&each, patterns, err));
    for (size_t i = 0; i < each.count; i++)
        if (!exclude_one(data, &matcher, grn_names_at(&each, i), keep))
            grn_warn(notes, "--exclude: '%.60s' matches no gene", grn_names_at(&each, i));
    if (!memchr(keep, true, data->n_genes))
        status = GRN_FAIL(err, GRN_ERR_INPUT, "--exclude leaves no gene");
cleanup:
    grn_matcher_free(&matcher);
    grn_names_free(&each);
    return status;
}

size_t grn_detected_in(const grn_expression *data, size_t gene)
{
    grn_gene_cells cells = grn_expression_cells(data, gene);
    size_t count = 0;
    for (size_t i = 0; i < cells.count; i++)
        count += fabs(cells.values[i]) > 0;
    return count;
}

static void find_variance(void *variances, const grn_expression *data, size_t gene, task own)
{
    (void)own;
    ((double *)variances)[gene] = variance_of(data, gene);
}

grn_status grn_keep_most_variable(grn_expression *data, size_t count, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = data->n_genes;
    uint32_t *by_name = GRN_NEW(&pool, uint32_t, n);
    grn_keyed *ranked = GRN_NEW(&pool, grn_keyed, 2 * n);
    bool *keep = GRN_NEW(&pool, bool, n);
    double *variances = GRN_NEW(&pool, double, n);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    grn_each_gene(data, find_variance, variances);
    grn_names_sort(&data->genes, by_name);
    for (size_t i = 0; i < n; i++)
        ranked[i] = (grn_keyed){grn_sort_key(-variances[by_name[i]]), by_name[i], 0};
    grn_sort_keyed(ranked, n, ranked + n);
    for (size_t i = 0; i < count && i < n; i++)
        keep[ranked[i].item] = true;
    GRN_OR_CLEANUP(grn_expression_rewrite(data, keep, NULL, NULL, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}
