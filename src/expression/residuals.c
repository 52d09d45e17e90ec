/* One gene against a design. */
#include <math.h>
#include <string.h>

#include "expression/design.h"
#include "expression/filter.h"

static inline void add_sample(const grn_design *design, size_t sample, double value,
                              double *restrict sums)
{
    const double *columns = grn_design_columns(design, sample);
    sums[grn_design_group(design, sample)] += value;
    for (size_t i = 0; i < design->n_columns; i++)
        sums[design->n_groups + i] += value * columns[i];
}

static void weigh_groups(const grn_design *design, double *sums)
{
    for (size_t group = 0; group < design->n_groups; group++)
        sums[group] *= grn_design_weights(design)[group];
}

static void project_about(const grn_design *design, grn_gene_cells cells, double origin,
                          double *products)
{
    /* A million samples do not fit in the cache, and a sparse gene skips among them. */
    enum { AHEAD = 16 };
    memset(products, 0, grn_design_rank(design) * sizeof *products);
    for (size_t i = 0; i < cells.count; i++) {
        if (cells.sample_of && i + AHEAD < cells.count)
            __builtin_prefetch(grn_design_columns(design, cells.sample_of[i + AHEAD]));
        if (!isnan(cells.values[i]))
            add_sample(design, grn_cell_sample(cells, i), cells.values[i] - origin, products);
    }
    weigh_groups(design, products);
}

void grn_design_project(const grn_design *design, grn_gene_cells cells, double *products)
{
    project_about(design, cells, 0, products);
}

/* Over the observed samples the basis is no longer orthonormal: its products with itself are the
 * identity less those over the missing ones. */
static void times_observed(const grn_design *design, grn_gene_cells cells, const double *vector,
                           double *out)
{
    size_t rank = grn_design_rank(design);
    memset(out, 0, rank * sizeof *out);
    for (size_t i = 0; i < cells.count; i++) {
        size_t sample = grn_cell_sample(cells, i);
        if (isnan(cells.values[i]))
            add_sample(design, sample, grn_design_value(design, vector, sample), out);
    }
    weigh_groups(design, out);
    for (size_t i = 0; i < rank; i++)
        out[i] = vector[i] - out[i];
}

/* Conjugate gradients, which also cope with a group that the gene was never observed in. */
static void solve_observed(const grn_design *design, grn_gene_cells cells, const double *products,
                           double *coefficients)
{
    size_t rank = grn_design_rank(design);
    double left[GRN_MOST_REGRESSORS], direction[GRN_MOST_REGRESSORS], image[GRN_MOST_REGRESSORS];
    memcpy(left, products, rank * sizeof *left);
    memcpy(direction, products, rank * sizeof *left);
    memset(coefficients, 0, rank * sizeof *coefficients);
    double squares = grn_plain_dot(left, left, rank), enough = 1e-22 * squares;
    for (size_t step = 0; step < 2 * rank + 4 && squares > enough; step++) {
        times_observed(design, cells, direction, image);
        double curvature = grn_plain_dot(direction, image, rank), before = squares;
        if (!(curvature > 1e-13 * grn_plain_dot(direction, direction, rank)))
            break;
        for (size_t i = 0; i < rank; i++) {
            coefficients[i] += before / curvature * direction[i];
            left[i] -= before / curvature * image[i];
        }
        squares = grn_plain_dot(left, left, rank);
        for (size_t i = 0; i < rank; i++)
            direction[i] = left[i] + squares / before * direction[i];
    }
}

grn_fit grn_design_fit(const grn_design *design, grn_gene_cells cells, double *coefficients)
{
    size_t m = design->n_samples, rank = grn_design_rank(design), n_missing = 0;
    double sum = 0, squares = 0, products[GRN_MOST_REGRESSORS];
    for (size_t i = 0; i < cells.count; i++) {
        n_missing += isnan(cells.values[i]) != 0;
        sum += isnan(cells.values[i]) ? 0 : cells.values[i];
    }
    grn_fit fit = {.n_observed = (double)(m - n_missing)};
    fit.mean = sum / fmax(1, fit.n_observed);
    /* A gene far from 0 would lose its digits; one with zeros is not far. */
    double origin = cells.count == m ? fit.mean : 0;
    for (size_t i = 0; i < cells.count; i++)
        squares += isnan(cells.values[i]) ? 0 : pow(cells.values[i] - origin, 2);
    project_about(design, cells, origin, products);
    if (n_missing > 0)
        solve_observed(design, cells, products, coefficients);
    else
        memcpy(coefficients, products, rank * sizeof *products);
    fit.squares = squares - grn_plain_dot(coefficients, products, rank);
    for (size_t group = 0; group < design->n_groups; group++)
        if (grn_design_weights(design)[group] > 0)
            coefficients[group] += origin / grn_design_weights(design)[group];
    if (!(fit.squares > 1e-11 * squares)) {
        fit.squares = 0;
    } else if (design->kept > 0 && fit.mean < design->abundant) {
        double *slope = &coefficients[design->n_groups + design->size_column];
        fit.kept = design->kept * *slope;
        fit.squares += fit.kept * fit.kept * fit.n_observed / (double)m;
        *slope -= fit.kept;
    }
    return fit;
}

bool grn_has_many_zeros(grn_gene_cells cells, size_t n_samples)
{
    if (4 * cells.count <= 3 * n_samples)
        return true;
    size_t not_zero = 0;
    for (size_t i = 0; i < cells.count; i++)
        not_zero += cells.values[i] != 0;
    return 4 * not_zero <= 3 * n_samples;
}

bool grn_zeros_show_design(const grn_expression *data)
{
    for (size_t gene = 0; data->design && gene < data->n_genes; gene++)
        if (grn_has_many_zeros(grn_expression_cells(data, gene), data->n_samples) &&
            grn_detected_in(data, gene) > 0)
            return true;
    return false;
}

void grn_adjusted_row(const grn_expression *data, size_t gene, double *row)
{
    grn_expression_row(data, gene, row);
    if (!data->design || grn_design_rank(data->design) == 1)
        return;
    double coefficients[GRN_MOST_REGRESSORS];
    grn_fit fit = grn_design_fit(data->design, grn_expression_cells(data, gene), coefficients);
    for (size_t sample = 0; sample < data->n_samples; sample++) {
        double residual = row[sample] - grn_design_value(data->design, coefficients, sample);
        row[sample] = fit.mean + (fit.squares > 0 || isnan(residual) ? residual : 0);
    }
}
