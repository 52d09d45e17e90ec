#include "expression/covariates.h"

#include <string.h>

#include "core/format.h"
#include "grapnel/samples.h"

/* The largest factor is free. Each further regressor takes 8 bytes a sample. */
enum { MOST_COVARIATES = 32, MOST_COLUMNS = 500, FEWEST_SPARE_SAMPLES = 4 };

typedef struct {
    const char *heading;
    bool is_numeric;
    grn_factor factor;
} covariate;

typedef struct {
    grn_names headings;
    size_t count;
    covariate items[MOST_COVARIATES];
    const covariate *largest; /* Factor, or NULL. */
} covariate_list;

static grn_status read_one(const grn_expression *data, const char *heading, covariate *one,
                           grn_error *err)
{
    *one = (covariate){heading, grn_sample_is_numeric(data, heading), .factor = {.sizes = NULL}};
    if (one->is_numeric)
        return GRN_OK;
    GRN_OR_RETURN(grn_sample_factor(data, heading, &one->factor, err));
    size_t n_alone = 0;
    for (size_t level = 0; level < one->factor.levels.count; level++)
        n_alone += one->factor.sizes[level] == 1;
    if (2 * n_alone > data->n_samples)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "'%.60s' has %s labels in %s samples, so it is a column of IDs and not a "
                        "factor; removing it would leave nothing",
                        heading, grn_describe_count(one->factor.levels.count).text,
                        grn_describe_count(data->n_samples).text);
    return GRN_OK;
}

static grn_status read_all(const grn_expression *data, const char *list, covariate_list *found,
                           grn_error *err)
{
    GRN_OR_RETURN(grn_names_split(&found->headings, list, err));
    if (found->headings.count > MOST_COVARIATES)
        return GRN_FAIL(err, GRN_ERR_USAGE, "more than the limit of %d columns", MOST_COVARIATES);
    for (size_t i = 0; i < found->headings.count; i++) {
        covariate *one = &found->items[found->count++];
        GRN_OR_RETURN(read_one(data, grn_names_at(&found->headings, i), one, err));
        if (one->factor.levels.count > (found->largest ? found->largest->factor.levels.count : 0))
            found->largest = one;
    }
    return GRN_OK;
}

static size_t columns_of(const covariate_list *found, const covariate *one)
{
    return one == found->largest ? 0 : one->is_numeric ? 1 : one->factor.levels.count - 1;
}

static grn_status fill_regressors(const grn_expression *data, const covariate_list *found,
                                  grn_pool *pool, grn_regressors *regressors, grn_error *err)
{
    size_t m = data->n_samples, n_columns = 0;
    for (size_t i = 0; i < found->count; i++)
        n_columns += columns_of(found, &found->items[i]);
    if (n_columns > MOST_COLUMNS)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "beside the largest factor there are %zu levels and numbers, and the limit "
                        "is %d",
                        n_columns, MOST_COLUMNS);
    double *column = GRN_NEW(pool, double, n_columns *m);
    uint32_t *group_of = GRN_NEW(pool, uint32_t, m);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    regressors->covariates = column;
    regressors->n_covariates = n_columns;
    regressors->group_of = group_of;
    if (found->largest) {
        regressors->n_groups = found->largest->factor.levels.count;
        memcpy(group_of, found->largest->factor.level_of, m * sizeof *group_of);
    }
    for (const covariate *one = found->items; one < found->items + found->count; one++) {
        if (one->is_numeric)
            GRN_OR_RETURN(grn_sample_numbers(data, one->heading, column, err));
        for (size_t sample = 0; !one->is_numeric && one != found->largest && sample < m; sample++)
            if (one->factor.level_of[sample] > 0)
                column[(one->factor.level_of[sample] - 1) * m + sample] = 1;
        column += columns_of(found, one) * m;
    }
    return GRN_OK;
}

static void describe(const covariate *one, const grn_notes *notes)
{
    size_t n_levels = one->factor.levels.count;
    if (one->is_numeric)
        grn_note(notes, "covariate %.60s: a number, with one slope", one->heading);
    else
        grn_note(notes, "covariate %.60s: a factor of %s level%s", one->heading,
                 grn_describe_count(n_levels).text, n_levels == 1 ? "" : "s");
}

grn_status grn_covariates_read(const grn_expression *data, const char *list, const grn_notes *notes,
                               grn_pool *pool, grn_regressors *regressors, grn_error *err)
{
    grn_status status;
    covariate_list found = {0};
    GRN_OR_CLEANUP(read_all(data, list, &found, err));
    GRN_OR_CLEANUP(fill_regressors(data, &found, pool, regressors, err));
    for (size_t i = 0; i < found.count; i++)
        describe(&found.items[i], notes);
cleanup:
    if (status != GRN_OK)
        grn_error_prefix(err, "--covariates");
    for (size_t i = 0; i < found.count; i++)
        grn_factor_free(&found.items[i].factor);
    grn_names_free(&found.headings);
    return status;
}

grn_status grn_covariates_check(const grn_design *design, grn_error *err)
{
    if (grn_design_rank(design) + FEWEST_SPARE_SAMPLES <= design->n_samples)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "--covariates: they take %zu regressors, which leaves too little of %zu "
                    "samples for a network",
                    grn_design_rank(design), design->n_samples);
}

static grn_status check_varies(const grn_expression *data, const char *heading,
                               const grn_factor *by, grn_pool *pool, grn_error *err)
{
    grn_status status;
    grn_factor own = {0};
    uint32_t *seen = GRN_NEW(pool, uint32_t, by->levels.count);
    GRN_OR_CLEANUP(grn_pool_status(pool, err));
    GRN_OR_CLEANUP(grn_sample_factor(data, heading, &own, err));
    bool varies = own.levels.count == 1;
    for (size_t i = 0; i < data->n_samples && !varies; i++) {
        uint32_t *last = &seen[by->level_of[i]];
        varies = *last && *last != own.level_of[i] + 1;
        *last = own.level_of[i] + 1;
    }
    if (!varies)
        status = GRN_FAIL(err, GRN_ERR_INPUT,
                          "the covariate '%.60s' is confounded with --by: it does not vary within "
                          "any level, so leave it out of --covariates",
                          heading);
cleanup:
    grn_factor_free(&own);
    return status;
}

grn_status grn_covariates_check_by(const grn_expression *data, const char *list,
                                   const grn_factor *by, grn_error *err)
{
    grn_pool pool = {0};
    grn_names headings = {0};
    grn_status status = grn_names_split(&headings, list, err);
    for (size_t i = 0; status == GRN_OK && i < headings.count; i++)
        status = check_varies(data, grn_names_at(&headings, i), by, &pool, err);
    grn_names_free(&headings);
    grn_pool_free(&pool);
    return status;
}
