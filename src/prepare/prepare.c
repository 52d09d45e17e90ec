#include "prepare/prepare.h"

#include <math.h>
#include <string.h>

#include "core/format.h"
#include "core/pool.h"
#include "evidence/perturbed.h"
#include "expression/builder.h"
#include "expression/columns.h"
#include "expression/filter.h"
#include "expression/screen.h"
#include "infer/method.h"
#include "run/job.h"

static grn_status refuse_infinity(const grn_expression *data, grn_error *err)
{
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        for (size_t i = 0; i < cells.count; i++)
            if (isinf(cells.values[i]))
                return GRN_FAIL(err, GRN_ERR_INPUT,
                                "gene '%.60s' is infinite in sample '%.60s'; replace the value "
                                "with a number, or with NaN",
                                grn_names_at(&data->genes, gene),
                                grn_names_at(&data->samples, grn_cell_sample(cells, i)));
    }
    return GRN_OK;
}

grn_status grn_appraise(const grn_expression *data, grn_scale said, grn_appraisal *found,
                        grn_error *err)
{
    *found = (grn_appraisal){grn_survey_of(data), said};
    const grn_survey *survey = &found->survey;
    if (isinf(survey->low) || isinf(survey->high))
        GRN_OR_RETURN(refuse_infinity(data, err));
    /* Tools also export values that they have already normalised in the formats meant for counts.
     */
    bool may_be_counts = survey->low >= 0 && (survey->is_whole || survey->high > 100);
    if (said == GRN_SCALE_UNKNOWN || (said == GRN_SCALE_COUNTS && !may_be_counts))
        found->scale = grn_scale_of(data, survey);
    return GRN_OK;
}

static grn_status check_shape(const job *run, const grn_expression *data, grn_error *err)
{
    if (run->options.command & (PREPARE | ACTIVITY))
        return GRN_OK;
    if (data->n_samples < FEWEST_SAMPLES)
        return GRN_FAIL(err, GRN_ERR_INPUT, "too few samples: %zu, and a network needs at least %d",
                        data->n_samples, FEWEST_SAMPLES);
    if (data->n_genes < FEWEST_GENES)
        return GRN_FAIL(err, GRN_ERR_INPUT, "too few genes: %zu, and a network needs at least %d",
                        data->n_genes, FEWEST_GENES);
    return GRN_OK;
}

static grn_status mark_detected(const job *run, const grn_expression *data, bool *keep,
                                grn_error *err)
{
    double least = run->options.min_detected;

    least = ceil(least < 1 ? least * (double)data->n_samples - 1e-9 : least);
    size_t n_kept = 0;
    for (size_t gene = 0; gene < data->n_genes; n_kept += keep[gene++])
        keep[gene] = keep[gene] && (least <= 0 || (double)grn_detected_in(data, gene) >= least);
    if (n_kept == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "--min-detected: no gene is detected in %.15g samples",
                        least);
    return GRN_OK;
}

static grn_transform choose_transform(job *run, grn_expression *data, const grn_appraisal *found)
{
    grn_transform transform = (grn_transform)run->options.transform;
    grn_scale scale = found->scale;
    bool is_automatic = transform == GRN_TRANSFORM_AUTO;
    bool is_per_sample = run->options.command == ACTIVITY;
    if (is_automatic)
        transform = is_per_sample ? grn_transform_per_sample(scale, &found->survey, data->n_genes)
                                  : grn_transform_for(scale, data->n_genes);
    grn_note(&run->notes, "transform: %s%s%s%s", grn_transform_name(transform),
             transform == GRN_TRANSFORM_LOG && found->survey.low < 0 ? " (asinh)" : "",
             is_automatic ? ", taking the values as " : "",
             is_automatic ? grn_scale_name(scale) : "");
    if (is_automatic && !is_per_sample && transform != GRN_TRANSFORM_DEPTH &&
        scale == GRN_SCALE_COUNTS)
        grn_warn(&run->notes,
                 "depth cannot be told from biology in %zu genes, and was not corrected; give all "
                 "genes and choose these with --genes",
                 data->n_genes);
    data->is_levels = scale == GRN_SCALE_LEVELS && transform == GRN_TRANSFORM_NONE;
    return transform;
}

static grn_status check_options(const options *asked, const grn_expression *data, grn_error *err)
{
    const char *needs_numbers = asked->given.top_variable                  ? "top-variable"
                                : asked->given.min_detected                ? "min-detected"
                                : asked->duplicates != GRN_DUPLICATES_STOP ? "duplicates"
                                                                           : NULL;
    if (needs_numbers && data->labels.count > 0)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--%s cannot act on category labels", needs_numbers);
    return GRN_OK;
}

/* What comes before the list of genes is matched. */
static grn_status start(job *run, grn_expression *data, const grn_preparing *given,
                        grn_appraisal *found, grn_transform *transform, grn_error *err)
{
    const options *asked = &run->options;
    if (data->genes.count != data->n_genes || data->samples.count != data->n_samples)
        return GRN_FAIL(err, GRN_ERR_USAGE, "every gene and every sample needs a name");
    if (given->appraisal)
        *found = *given->appraisal;
    else
        GRN_OR_RETURN(grn_appraise(data, GRN_SCALE_UNKNOWN, found, err));
    GRN_OR_RETURN(check_shape(run, data, err));
    if (found->survey.low > found->survey.high)
        return GRN_FAIL(err, GRN_ERR_INPUT, "every value is missing");
    GRN_OR_RETURN(check_options(asked, data, err));
    GRN_OR_RETURN(check_intervened_samples(data, given->interventions, asked, err));
    *transform = choose_transform(run, data, found);
    job_record_text(run, "transform", grn_transform_name(*transform));
    return grn_merge_duplicates(data, (grn_duplicates)asked->duplicates, &run->notes, err);
}

/* The other methods are defined on the values as they are. */
static bool is_for_consensus(const options *asked)
{
    const method *named = asked->given.method ? method_of(asked) : NULL;
    return asked->command == INFER && (!named || named == &method_consensus);
}

static grn_status filter_and_transform(job *run, grn_expression *data,
                                       const grn_frame *interventions, const grn_appraisal *found,
                                       grn_transform transform, size_t n_read, bool *keep,
                                       grn_error *err)
{
    const options *asked = &run->options;
    if (asked->exclude)
        GRN_OR_RETURN(grn_exclude_genes(data, asked->exclude, keep, &run->notes, err));
    if (asked->command != ACTIVITY) /* Its network may know the genes by their other names. */
        grn_frame_free(&data->gene_table);
    GRN_OR_RETURN(grn_names_copy(&data->genes, NULL, &data->genes_read, err));
    GRN_OR_RETURN(mark_detected(run, data, keep, err));
    grn_transforming how =
        grn_transforming_for(found->scale, (grn_transform)asked->transform, n_read);
    how.transform = transform;
    how.screens_samples &= !asked->keep_samples && asked->command != ACTIVITY;
    how.is_experiment = asked->time || has_perturbations(interventions, asked);
    how.covariates = asked->covariates;
    /* The others rewrite each cell in its own way. */
    if (transform != GRN_TRANSFORM_NONE && transform != GRN_TRANSFORM_LOG &&
        transform != GRN_TRANSFORM_DEPTH)
        GRN_OR_RETURN(grn_expression_unpack(data, err));
    GRN_OR_RETURN(grn_transform_apply(data, &found->survey, &how, keep, &run->notes, err));
    if (asked->given.top_variable)
        GRN_OR_RETURN(grn_keep_most_variable(data, (size_t)asked->top_variable, err));
    GRN_OR_RETURN(grn_expression_unpack(data, err));
    if (how.screens_samples && !how.is_experiment && is_for_consensus(asked))
        GRN_OR_RETURN(grn_clip_spikes(data, &run->notes, err));
    if (data->n_genes < n_read)
        grn_note(&run->notes, "kept %s of %s genes", grn_describe_count(data->n_genes).text,
                 grn_describe_count(n_read).text);
    GRN_OR_RETURN(check_shape(run, data, err));
    if (found->survey.n_missing > 0)
        job_record_count(run, "missing_cells", (int64_t)found->survey.n_missing);
    GRN_OR_RETURN(add_stand_ins(run, data, interventions, err));
    job_record_count(run, "n_genes", (int64_t)data->n_genes);
    job_record_count(run, "n_samples", (int64_t)data->n_samples);
    return GRN_OK;
}

grn_status grn_prepare(const grn_context *context, grn_expression *data, const grn_preparing *given,
                       const grn_settings *settings, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    job run = {team_of_one(), .options = *settings};
    if (context) {
        run.notes = context->notes;
        run.monitor = context->monitor;
    }
    grn_appraisal found;
    grn_transform transform;
    const char *name = given->name;
    size_t n_read = data->n_genes;
    bool *keep = GRN_NEW(&pool, bool, n_read);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(start(&run, data, given, &found, &transform, err));
    memset(keep, true, n_read);
    name = NULL; /* A message about the list names that instead. */
    if (given->keep.genes)
        GRN_OR_CLEANUP(
            grn_mark_listed(&run.notes, "genes", given->keep, &data->genes, NULL, keep, err));
    name = given->name;
    status = filter_and_transform(&run, data, given->interventions, &found, transform, n_read, keep,
                                  err);
cleanup:
    if (status != GRN_OK && name)
        grn_error_prefix(err, "%s", name);
    data->n_threads = 0; /* From now on each rank has its own work. */
    grn_pool_free(&pool);
    return status;
}
