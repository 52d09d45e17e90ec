#include "expression/design.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/sizes.h"

/* log(1 + count) bends with depth, so it gets a cubic. In few samples the bend cannot show, and
 * each power would cost more accuracy than it gains. */
enum { MOST_POWERS = 3, SAMPLES_A_POWER = 140 };

static size_t bytes_for(size_t n_samples, size_t n_groups, size_t n_columns)
{
    return sizeof(grn_design) + (n_groups + n_samples * n_columns) * sizeof(double) +
           n_samples * sizeof(uint32_t);
}

size_t grn_design_bytes(const grn_design *design)
{
    return design ? bytes_for(design->n_samples, design->n_groups, design->n_columns) : 0;
}

grn_status grn_design_allocate(size_t n_samples, size_t n_groups, size_t n_columns,
                               grn_design **design, grn_error *err)
{
    *design = NULL;
    if (n_groups + n_columns > GRN_MOST_REGRESSORS)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the covariates take %zu regressors; the limit is %d",
                        n_groups + n_columns, GRN_MOST_REGRESSORS);
    *design = calloc(1, bytes_for(n_samples, n_groups, n_columns));
    if (!*design)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory for the covariates");
    (*design)->n_samples = n_samples;
    (*design)->n_groups = n_groups;
    (*design)->n_columns = n_columns;
    return GRN_OK;
}

bool grn_design_settle(grn_design *design)
{
    double *weights = memset(grn_design_weights(design), 0, design->n_groups * sizeof(double));
    for (size_t sample = 0; sample < design->n_samples; sample++) {
        if (grn_design_groups(design)[sample] >= design->n_groups)
            return false;
        weights[grn_design_groups(design)[sample]]++;
    }
    for (size_t group = 0; group < design->n_groups; group++)
        weights[group] = weights[group] > 0 ? 1 / sqrt(weights[group]) : 0;
    for (size_t i = 0; i < design->n_samples * design->n_columns; i++)
        if (!(fabs(grn_design_columns(design, 0)[i]) < 2))
            return false;
    return design->kept == 0 ||
           (design->kept > 0 && design->kept <= 1 && design->size_column < design->n_columns);
}

/* A basis in the making, column by column. */
typedef struct {
    const bool *keep;
    size_t n_given, n_samples, n_groups, n_columns;
    uint32_t *group_of;
    double *group_sizes, *group_sums, *columns;
    grn_pool pool;
} basis;

static grn_status start_basis(basis *made, size_t n_groups, const uint32_t *group_of,
                              size_t most_columns, grn_error *err)
{
    size_t n = made->n_given;
    uint32_t *number = GRN_NEW(&made->pool, uint32_t, n_groups + 1);
    made->group_of = GRN_NEW(&made->pool, uint32_t, n);
    made->group_sizes = GRN_NEW(&made->pool, double, n_groups + 1);
    made->group_sums = GRN_NEW(&made->pool, double, n_groups + 1);
    made->columns = GRN_NEW(&made->pool, double, most_columns *n);
    GRN_OR_RETURN(grn_pool_status(&made->pool, err));
    for (size_t sample = 0; sample < n; sample++)
        number[group_of ? group_of[sample] : 0] |= !made->keep || made->keep[sample];
    for (size_t group = 0; group <= n_groups; group++)
        number[group] = number[group] ? (uint32_t)made->n_groups++ : 0;
    for (size_t sample = 0; sample < n; sample++) {
        if (made->keep && !made->keep[sample])
            continue;
        uint32_t group = made->group_of[made->n_samples++] =
            number[group_of ? group_of[sample] : 0];
        made->group_sizes[group]++;
    }
    return GRN_OK;
}

static void remove_span(const basis *made, double *column)
{
    size_t m = made->n_samples;
    memset(made->group_sums, 0, made->n_groups * sizeof(double));
    for (size_t i = 0; i < m; i++)
        made->group_sums[made->group_of[i]] += column[i];
    for (size_t i = 0; i < m; i++)
        column[i] -= made->group_sums[made->group_of[i]] / made->group_sizes[made->group_of[i]];
    for (const double *other = made->columns; other < column; other += m) {
        double along = grn_plain_dot(column, other, m);
        for (size_t i = 0; i < m; i++)
            column[i] -= along * other[i];
    }
}

/* Returns the length of what was new in the values, which is 0 if they were left out. */
static double add_column(basis *made, const double *values, size_t stride)
{
    size_t m = made->n_samples;
    double *column = made->columns + made->n_columns * m, largest = 0;
    for (size_t sample = 0, i = 0; sample < made->n_given; sample++)
        if (!made->keep || made->keep[sample])
            largest = fmax(largest, fabs(column[i++] = values[sample * stride]));
    for (size_t i = 0; largest > 0 && i < m; i++)
        column[i] /= largest;
    remove_span(made, column);
    remove_span(made, column); /* Once more, for what rounding left. */
    double length = sqrt(grn_plain_dot(column, column, m));
    if (!(length > 1e-10 * sqrt((double)m)))
        return 0;
    for (size_t i = 0; i < m; i++)
        column[i] /= length;
    made->n_columns++;
    return length * largest;
}

static grn_status finish_basis(const basis *made, grn_design **design, grn_error *err)
{
    size_t m = made->n_samples;
    GRN_OR_RETURN(grn_design_allocate(m, made->n_groups, made->n_columns, design, err));
    memcpy(grn_design_groups(*design), made->group_of, m * sizeof *made->group_of);
    for (size_t sample = 0; sample < m; sample++)
        for (size_t i = 0; i < made->n_columns; i++)
            grn_design_columns(*design, sample)[i] = made->columns[i * m + sample];
    grn_design_settle(*design);
    return GRN_OK;
}

/* Returns the share of the slope that genes keep. */
static double add_depth(basis *made, const grn_regressors *given, double *power)
{
    size_t spare = made->n_samples - size_min(made->n_samples, made->n_groups + made->n_columns);
    double length = add_column(made, given->log_size, 1);
    if (length == 0)
        return 0;
    memcpy(power, given->log_size, given->n_samples * sizeof *power);
    for (size_t degree = 2; degree <= size_min(MOST_POWERS, 1 + spare / SAMPLES_A_POWER);
         degree++) {
        for (size_t sample = 0; sample < given->n_samples; sample++)
            power[sample] *= given->log_size[sample];
        add_column(made, power, 1);
    }
    return fmin(1, sqrt(given->size_noise * (double)spare) / length);
}

grn_status grn_design_make(const grn_regressors *given, const bool *keep, grn_design **design,
                           grn_error *err)
{
    grn_status status;
    size_t n = given->n_samples;
    basis made = {.keep = keep, .n_given = n};
    double *power = GRN_NEW(&made.pool, double, n);
    GRN_OR_CLEANUP(start_basis(&made, given->n_groups, given->group_of,
                               given->n_covariates + MOST_POWERS, err));
    for (size_t i = 0; i < given->n_covariates; i++)
        add_column(&made, given->covariates + i * n, 1);
    size_t size_column = made.n_columns;
    double kept = given->log_size ? add_depth(&made, given, power) : 0;
    GRN_OR_CLEANUP(finish_basis(&made, design, err));
    (*design)->has_depth = given->log_size;
    (*design)->has_covariates = made.n_groups > 1 || size_column > 0;
    (*design)->size_column = size_column;
    (*design)->kept = kept;
    (*design)->abundant = given->abundant;
cleanup:
    grn_pool_free(&made.pool);
    return status;
}

grn_status grn_design_subset(const grn_design *whole, const bool *keep, grn_design **design,
                             grn_error *err)
{
    grn_status status;
    basis made = {.keep = keep, .n_given = whole->n_samples};
    size_t size_column = 0;
    double kept = 0;
    GRN_OR_CLEANUP(
        start_basis(&made, whole->n_groups, grn_design_groups(whole), whole->n_columns, err));
    for (size_t i = 0; i < whole->n_columns; i++) {
        size_column = i == whole->size_column ? made.n_columns : size_column;
        double length = add_column(&made, grn_design_columns(whole, 0) + i, whole->n_columns);
        kept = i == whole->size_column && length > 0 ? whole->kept : kept;
    }
    GRN_OR_CLEANUP(finish_basis(&made, design, err));
    (*design)->has_depth = whole->has_depth;
    (*design)->has_covariates = whole->has_covariates;
    (*design)->size_column = size_column;
    (*design)->kept = kept;
    (*design)->abundant = whole->abundant;
cleanup:
    grn_pool_free(&made.pool);
    return status;
}
