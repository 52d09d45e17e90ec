#include "grapnel/sample.h"

#include "core/format.h"
#include "run/store.h"
#include "sample/guide.h"
#include "sample/needs.h"
#include "sample/posterior.h"
#include "sample/saving.h"

typedef struct {
    sample_settings settings;
    bayes_model model;
    score_table scores;
    ensemble chains;
    course_outcome outcome;
    saved_run saved;
    posterior found;
    grn_pool pool;
} sample_job;

static void announce(job *run, const sample_job *work)
{
    const sample_settings *settings = &work->settings;
    const bayes_model *model = &work->model;
    grn_note(&run->notes, "%s scores of %s families, with at most %zu %s each",
             model->data.is_discrete ? "BDeu" : "BGe",
             grn_describe_count((size_t)score_table_count(&model->space)).text,
             model->space.max_parents, model->space.max_parents == 1 ? "parent" : "parents");
    if (settings->sampler == SAMPLER_EXACT)
        return;
    size_t n_chains = settings->n_replicas * settings->n_rungs;
    grn_note(&run->notes, "%zu %s of %zu %s, for %s%s iterations", settings->n_replicas,
             settings->n_replicas == 1 ? "replica" : "replicas", settings->n_rungs,
             settings->n_rungs == 1 ? "chain" : "chains",
             settings->chooses_length ? "at most " : "",
             grn_describe_count(settings->iterations).text);
    if (n_chains < (size_t)run->team.size)
        grn_warn(&run->notes, "only %zu of the %d ranks get a chain", n_chains, run->team.size);
}

static grn_status score_families(job *run, sample_job *work, grn_error *err)
{
    job_phase(run, "score");
    const grn_table *table = &work->scores.table;
    if (work->model.data.n_missing > 0)
        return guide_build(run, &work->model, &work->settings, &work->scores, err);
    GRN_OR_RETURN(score_table_build(run, &work->model.space, &work->model.data, 1,
                                    &work->settings.screen, &work->scores, err));
    job_record_count(run, "families_scored", (int64_t)score_table_count(table->space));
    job_record_count(run, "families_kept", (int64_t)table->n_families);
    job_record_number(run, "pruning_bound", table->pruned);
    if (table->pruned > 0)
        grn_note(&run->notes, "kept %s families; pruning moves no probability by more than %.2g",
                 grn_describe_count(table->n_families).text, table->pruned);
    return GRN_OK;
}

static grn_status find_posterior(job *run, sample_job *work, grn_error *err)
{
    GRN_OR_RETURN(score_families(run, work, err));
    if (work->settings.sampler == SAMPLER_EXACT)
        return posterior_solve(run, &work->model, &work->scores.table, &work->found, &work->pool,
                               err);
    job_phase(run, "start");
    GRN_OR_RETURN(ensemble_start(run, &work->settings, &work->scores, &work->chains, err));
    GRN_OR_RETURN(course_run(&work->chains, work->saved, &work->outcome, err));
    return posterior_from_run(&work->model, &work->chains, &work->outcome, &work->found,
                              &work->pool, err);
}

static grn_status prepare(job *run, const grn_problem *problem, sample_job *work, grn_error *err)
{
    GRN_OR_RETURN(settings_parse(run, &work->settings, err));
    GRN_OR_RETURN(model_load(run, problem, &work->model, err));
    if (!run->options.dry_run) {
        GRN_OR_RETURN(checkpoint_begin(run, model_hash(&work->model), err));
        GRN_OR_RETURN(saving_read(run, &work->pool, &work->saved, &work->settings.n_replicas, err));
    }
    GRN_OR_RETURN(settings_resolve(run, &work->model.data, &work->settings, err));
    GRN_OR_RETURN(model_choose_space(run, &work->model, err));
    GRN_OR_RETURN(score_table_check_size(run, &work->model.space, err));
    announce(run, work);
    return GRN_OK;
}

static void release(void *state)
{
    sample_job *work = state;
    grn_pool_free(&work->pool);
    ensemble_free(&work->chains);
    score_table_free(&work->scores);
    model_free(&work->model);
}

static grn_status sample(job *run, const grn_problem *problem, grn_result *result, grn_error *err)
{
    sample_job *work = GRN_NEW(&result->pool, sample_job, 1);
    JOB_OR_RETURN(run, grn_pool_status(&result->pool, err));
    result->state = work;
    result->release = release;
    GRN_OR_RETURN(prepare(run, problem, work, err));
    if (run->options.dry_run) {
        result->needs = needs_of_sampling(run, &work->model, &work->settings);
        return GRN_OK;
    }
    GRN_OR_RETURN(find_posterior(run, work, err));
    job_record_count(run, "directed", 1);
    JOB_OR_RETURN(run, posterior_add_edges(run, &work->found, result, err));
    JOB_OR_RETURN(run, job_is_root(run) ? posterior_add_details(run, &work->found, result, err)
                                        : GRN_OK);
    return posterior_report(run, &work->found, err);
}

grn_status grn_sample(const grn_context *context, const grn_problem *problem,
                      const grn_settings *settings, grn_result **result, grn_error *err)
{
    return job_call(sample, SAMPLE, context, problem, settings, result, err);
}
