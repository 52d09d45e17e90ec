#include "grapnel/sample.h"

#include "core/format.h"
#include "core/sizes.h"
#include "run/store.h"
#include "sample/dynamic.h"
#include "sample/guide.h"
#include "sample/hot_end.h"
#include "sample/hot_orders.h"
#include "sample/hubs.h"
#include "sample/needs.h"
#include "sample/posterior.h"
#include "sample/saving.h"

typedef struct {
    sample_settings settings;
    bayes_model model;
    grn_space in_table; /* The model's, perhaps with fewer parents. */
    hot_orders orders;
    score_table scores;
    ensemble chains;
    course_outcome outcome;
    saved_run saved;
    posterior found;
    grn_pool pool;
} sample_job;

static void announce(job *run, const sample_job *work)
{
    const bayes_model *model = &work->model;
    grn_note(&run->notes, "%s scores, with at most %zu %s each; %s families go in the table",
             model->data.is_discrete ? "BDeu" : "BGe", model->space.max_parents,
             model->space.max_parents == 1 ? "parent" : "parents",
             grn_describe_count((size_t)score_table_count(&work->in_table)).text);
}

static void choose_chains(job *run, sample_settings *settings)
{
    settings_resolve(run, settings);
    size_t n_chains = settings->n_replicas * settings->n_rungs;
    const grn_order_guide *orders = settings->plan.orders;
    size_t n_rungs = orders ? 1 + orders->n_rungs : settings->n_rungs;
    grn_note(&run->notes, "%zu %s of %zu %s%s, for %s%s iterations", settings->n_replicas,
             settings->n_replicas == 1 ? "replica" : "replicas", n_rungs,
             n_rungs == 1 ? "chain" : "chains", orders ? " (all but the first over orders)" : "",
             settings->chooses_length ? "at most " : "",
             grn_describe_count(settings->iterations).text);
    if (n_chains < (size_t)run->team.size)
        grn_warn(&run->notes, "only %zu of the %d ranks get a chain", n_chains, run->team.size);
}

static grn_status score_families(job *run, sample_job *work, grn_error *err)
{
    job_phase(run, "score");
    const grn_table *table = &work->scores.table;
    if (run->options.hubs)
        GRN_OR_RETURN(hubs_learn(run, &work->model, &work->settings, err));
    GRN_OR_RETURN(score_table_build(run, &work->in_table, work->model.fillings,
                                    work->model.n_fillings, &work->settings.screen, &work->scores,
                                    err));
    if (work->model.data.n_missing > 0)
        return GRN_OK;
    job_record_count(run, "families_scored", (int64_t)score_table_count(table->space));
    job_record_count(run, "families_kept", (int64_t)table->n_families);
    double bound = work->settings.plan.space ? 0 : table->pruned;
    job_record_number(run, "pruning_bound", bound);
    if (bound > 0)
        grn_note(&run->notes, "kept %s families; pruning moves no probability by more than %.2g",
                 grn_describe_count(table->n_families).text, bound);
    return GRN_OK;
}

/* A ladder of networks that turns out long gives way to one of orders, where it can. */
static grn_status grow_ladder(job *run, sample_job *work, grn_error *err)
{
    enum { SHORT_LADDER = 4 };
    sample_settings *settings = &work->settings;
    GRN_OR_RETURN(hot_end_find(run, &work->scores.table, settings, err));
    if (settings->n_rungs <= SHORT_LADDER || hot_orders_come_first(&work->model))
        return GRN_OK;
    GRN_OR_RETURN(hot_orders_make(run, &work->model, settings, &work->orders, err));
    return settings_choose_moves(run, settings, err);
}

static grn_status find_posterior(job *run, sample_job *work, grn_error *err)
{
    GRN_OR_RETURN(score_families(run, work, err));
    if (work->settings.sampler == SAMPLER_EXACT)
        return posterior_solve(run, &work->model, &work->scores.table, &work->found, &work->pool,
                               err);
    job_phase(run, "start");
    if (settings_grow_ladder(&work->settings))
        GRN_OR_RETURN(grow_ladder(run, work, err));
    choose_chains(run, &work->settings);
    GRN_OR_RETURN(ensemble_start(run, &work->settings, &work->scores, &work->chains, err));
    GRN_OR_RETURN(course_run(&work->chains, work->saved, &work->outcome, err));
    return posterior_from_run(&work->model, &work->chains, &work->outcome, &work->found,
                              &work->pool, err);
}

static grn_status choose_guides(job *run, sample_job *work, grn_error *err)
{
    bayes_model *model = &work->model;
    grn_sampler_plan *plan = &work->settings.plan;
    work->in_table = model->space;
    work->in_table.max_parents = size_min(model->space.max_parents, model->table_parents);
    GRN_OR_RETURN(score_table_check_size(run, &work->in_table, err));
    grn_space least = work->in_table;
    if (model->may_outgrow_table)
        least.max_parents = size_min(least.max_parents, model->least_table_parents);
    if (model->data.n_missing > 0 && !run->options.dry_run) {
        job_phase(run, "score");
        GRN_OR_RETURN(guide_fill(run, model, &least, &work->settings, err));
    }
    if (hot_orders_come_first(model))
        GRN_OR_RETURN(hot_orders_make(run, model, &work->settings, &work->orders, err));
    if (plan->orders)
        work->in_table = least;
    else if (work->in_table.max_parents < model->space.max_parents)
        plan->space = &model->space;
    return GRN_OK;
}

static grn_status prepare(job *run, const grn_problem *problem, sample_job *work, grn_error *err)
{
    GRN_OR_RETURN(settings_parse(run, &work->settings, err));
    settings_choose_release(run, &work->settings);
    work->model.is_from_0_1 = work->settings.is_from_0_1;
    GRN_OR_RETURN(model_load(run, problem, &work->model, err));
    if (!run->options.dry_run) {
        GRN_OR_RETURN(checkpoint_begin(run, model_hash(&work->model), err));
        GRN_OR_RETURN(saving_read(run, &work->pool, &work->saved, &work->settings.n_replicas, err));
    }
    GRN_OR_RETURN(settings_take_data(run, &work->model.data, &work->settings, err));
    GRN_OR_RETURN(model_choose_space(run, &work->model, err));
    GRN_OR_RETURN(choose_guides(run, work, err));
    GRN_OR_RETURN(settings_choose_moves(run, &work->settings, err));
    announce(run, work);
    return GRN_OK;
}

static void release(void *state)
{
    sample_job *work = state;
    grn_pool_free(&work->pool);
    ensemble_free(&work->chains);
    hot_orders_free(&work->orders);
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
        if (settings_grow_ladder(&work->settings))
            work->settings.n_rungs = MOST_GROWN_RUNGS / 2;
        if (work->settings.sampler != SAMPLER_EXACT)
            choose_chains(run, &work->settings);
        result->needs = needs_of_sampling(run, &work->model, &work->in_table, &work->settings);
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
    return job_call(settings && settings->time ? sample_dynamic : sample, SAMPLE, context, problem,
                    settings, result, err);
}
