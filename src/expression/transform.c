#include "expression/transform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "expression/covariates.h"
#include "expression/depth.h"
#include "expression/passes.h"
#include "expression/recount.h"
#include "expression/scaling.h"
#include "expression/screen.h"

/* Ranks the stored cells, then moves them to either side of the zeros that are left out. */
static void rank_gene(double *values, size_t count, size_t n_samples, bool is_sparse,
                      grn_keyed *scratch)
{
    size_t n_negative = 0;
    for (size_t i = 0; i < count; i++)
        n_negative += values[i] < 0;
    grn_midranks(values, count, scratch);
    double middle = (double)n_negative + 0.5, half_of_zeros = (double)(n_samples - count) / 2;
    for (size_t i = 0; is_sparse && i < count; i++)
        values[i] += copysign(half_of_zeros, values[i] - middle) - middle;
}

static void rank_row(void *scratch, const grn_expression *data, size_t gene, task own)
{
    grn_gene_cells cells = grn_expression_cells(data, gene);
    rank_gene((double *)cells.values, cells.count, data->n_samples, data->row_start,
              (grn_keyed *)scratch + (size_t)own.thread * 2 * data->n_samples);
}

static grn_status take_ranks(const grn_expression *data, grn_error *err)
{
    grn_pool pool = {0};
    grn_keyed *scratch = GRN_NEW(&pool, grn_keyed, grn_pass_threads(data) * 2 * data->n_samples);
    grn_status status = grn_pool_status(&pool, err);
    if (status == GRN_OK)
        grn_each_gene(data, rank_row, scratch);
    grn_pool_free(&pool);
    return status;
}

typedef struct {
    grn_expression *data;
    const grn_transforming *asked;
    const grn_notes *notes;
    grn_regressors depth;
    double *log_size;
    bool *keep; /* By sample. */
} preparation;

static grn_status drop_samples(const preparation *work, grn_error *err)
{
    size_t m = work->data->n_samples;
    if (!memchr(work->keep, false, m))
        return GRN_OK;
    for (size_t sample = 0, n_kept = 0; sample < m; n_kept += work->keep[sample++])
        work->log_size[n_kept] = work->log_size[sample];
    GRN_OR_RETURN(grn_expression_keep_samples(work->data, work->keep, err));
    memset(work->keep, true, m);
    return GRN_OK;
}

static grn_status take_depth(preparation *work, grn_error *err)
{
    grn_expression *data = work->data;
    bool is_logged = work->asked->scale == GRN_SCALE_LOG_COUNTS;
    GRN_OR_RETURN(grn_measure_depth(data, is_logged, work->log_size, &work->depth, err));
    if (work->asked->screens_samples)
        GRN_OR_RETURN(grn_screen_sizes(data, work->log_size, work->keep, work->notes, err));
    if (!is_logged)
        grn_take_logarithms(data, false);
    return drop_samples(work, err);
}

/* Prepared data brings its design, whose size column stands for the sizes. */
static grn_status take_over_design(preparation *work, grn_error *err)
{
    const grn_design *design = work->data->design;
    if (design->has_covariates)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "this data was prepared with covariates already; give all of them in one "
                        "run, on the original data");
    for (size_t sample = 0; design->n_columns > 0 && sample < design->n_samples; sample++)
        work->log_size[sample] = *grn_design_columns(design, sample);
    work->depth = (grn_regressors){.log_size = work->log_size,
                                   .size_noise = pow(design->kept, 2) / (double)design->n_samples,
                                   .abundant = design->abundant};
    return GRN_OK;
}

static grn_status make_design(const preparation *work, const grn_notes *notes, grn_error *err)
{
    grn_expression *data = work->data;
    const char *covariates = work->asked->covariates;
    /* Residuals have no depth left to remove, but are still those of counts. */
    bool are_residuals = work->asked->scale == GRN_SCALE_RESIDUALS;
    if (!covariates && !work->depth.log_size && !are_residuals)
        return GRN_OK;
    grn_status status;
    grn_pool pool = {0};
    grn_regressors regressors = work->depth;
    regressors.n_samples = data->n_samples;
    free(data->design);
    data->design = NULL;
    if (covariates)
        GRN_OR_CLEANUP(grn_covariates_read(data, covariates, notes, &pool, &regressors, err));
    GRN_OR_CLEANUP(grn_design_make(&regressors, NULL, &data->design, err));
    data->design->has_depth |= are_residuals;
    if (covariates)
        GRN_OR_CLEANUP(grn_covariates_check(data->design, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}

/* Everything that looks at all genes, so that a filter changes nothing about the others. */
static grn_status adjust(preparation *work, const grn_survey *survey, grn_error *err)
{
    grn_expression *data = work->data;
    const grn_transforming *asked = work->asked;
    bool has_depth = asked->transform == GRN_TRANSFORM_DEPTH;
    if (has_depth && asked->scale == GRN_SCALE_NORMALISED)
        GRN_OR_RETURN(grn_recount(data, err));
    if (asked->screens_samples)
        GRN_OR_RETURN(grn_screen_values(data, has_depth, !asked->is_experiment, work->keep,
                                        work->notes, err));
    GRN_OR_RETURN(drop_samples(work, err));
    if (has_depth)
        GRN_OR_RETURN(take_depth(work, err));
    else if (data->design && asked->covariates)
        GRN_OR_RETURN(take_over_design(work, err));
    if (asked->transform == GRN_TRANSFORM_LOG)
        grn_take_logarithms(data, survey->low < 0);
    if (asked->transform == GRN_TRANSFORM_SCALE)
        GRN_OR_RETURN(grn_scale_libraries(data, work->notes, err));
    GRN_OR_RETURN(make_design(work, work->notes, err));
    if (asked->screens_samples && !asked->is_experiment)
        GRN_OR_RETURN(grn_screen_wild(data, work->keep, work->notes, err));
    if (!memchr(work->keep, false, data->n_samples))
        return GRN_OK;
    GRN_OR_RETURN(drop_samples(work, err));
    return make_design(work, NULL, err);
}

static grn_status check_values(const grn_expression *data, const grn_survey *survey,
                               const grn_transforming *asked, grn_error *err)
{
    if (asked->transform != GRN_TRANSFORM_NONE && data->labels.count > 0)
        return GRN_FAIL(err, GRN_ERR_USAGE, "category labels cannot be transformed");
    if (asked->covariates && data->is_levels)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--covariates needs measurements, and these values are levels");
    if (data->design && asked->transform != GRN_TRANSFORM_NONE &&
        asked->transform != GRN_TRANSFORM_RANK)
        return GRN_FAIL(err, GRN_ERR_USAGE, "this data is prepared already; leave out --transform");
    bool needs_counts =
        asked->transform == GRN_TRANSFORM_DEPTH || asked->transform == GRN_TRANSFORM_SCALE;
    if (needs_counts && survey->low < 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "the %s transform needs counts or abundances, but values go down to %g; "
                        "choose another --transform",
                        grn_transform_name(asked->transform), survey->low);
    return GRN_OK;
}

grn_status grn_transform_apply(grn_expression *data, const grn_survey *survey,
                               const grn_transforming *asked, const bool *keep,
                               const grn_notes *notes, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    preparation work = {data, asked, notes, .log_size = GRN_NEW(&pool, double, data->n_samples),
                        .keep = GRN_NEW(&pool, bool, data->n_samples)};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(check_values(data, survey, asked, err));
    memset(work.keep, true, data->n_samples);
    GRN_OR_CLEANUP(adjust(&work, survey, err));
    GRN_OR_CLEANUP(grn_expression_rewrite(data, keep, NULL, NULL, err));
    if (asked->transform == GRN_TRANSFORM_RANK)
        GRN_OR_CLEANUP(take_ranks(data, err));
cleanup:
    grn_pool_free(&pool);
    return status;
}
