#include <math.h>

#include "bayes/exact.h"
#include "bayes/guide.h"
#include "bayes/posterior.h"
#include "bayes/saving.h"
#include "core/format.h"
#include "job/resources.h"
#include "run/store.h"

typedef struct {
    sample_settings settings;
    bayes_model model;
    score_table scores;
    ensemble chains;
    course_outcome outcome;
    saved_run saved;
    posterior found;
    output out, local_scores;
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

/* Upper estimates: as if nothing were pruned and the run went on to its cap. */
static void print_needs(const job *run, const sample_job *work)
{
    const sample_settings *settings = &work->settings;
    const grn_bayes_data *data = &work->model.data;
    const grn_space *space = &work->model.space;
    double families = score_table_count(space), cells = (double)(data->n * data->m);
    double lists = 1 + (double)space->max_parents,
           pairs = work->model.picks_candidates ? (double)(data->n * data->n) : 0;
    double bytes =
        families * (32 + lists * (24 + 10 * (double)(settings->n_rungs + (data->n_missing > 0)))) +
        4 * pairs + 8 * cells +
        run->team.node_size * (RANK_BASE_BYTES + grn_family_finder_bytes(space) + 8 * cells);
    double per_family = data->is_discrete ? 1e-7 + 2e-10 * (double)data->m : 2e-7;
    double seconds =
        (families * per_family * (data->n_missing ? 7 : 1) + pairs * (double)data->m * 3e-9) /
        run->team.size;
    if (settings->sampler == SAMPLER_EXACT) {
        bytes += grn_exact_bytes(data->n);
        seconds += 5e-9 * pow(3, (double)data->n);
    } else {
        double chains_per_rank =
            ceil((double)(settings->n_replicas * settings->n_rungs) / run->team.size);
        bytes += 4.0 * GRN_MAX_BATCHES *
                 (double)(settings->n_replicas * settings->n_cold_rungs * space->n * space->width);
        seconds += chains_per_rank * settings_iteration_seconds(settings) *
                   (double)(settings->iterations + settings->burn_in);
    }
    print_resources(run, bytes, seconds);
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
    if (!run->options.local_scores)
        return GRN_OK;
    return team_agree(&run->team,
                      job_is_root(run)
                          ? score_table_write(&work->model, table, &work->local_scores, err)
                          : GRN_OK,
                      err);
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

static grn_status sample(job *run, sample_job *work, grn_error *err)
{
    const options *given = &run->options;
    GRN_OR_RETURN(settings_parse(run, &work->settings, err));
    if (!given->dry_run)
        GRN_OR_RETURN(output_begin(run, given->output, &work->out, err));
    if (!given->dry_run && given->local_scores)
        GRN_OR_RETURN(output_begin(run, given->local_scores, &work->local_scores, err));
    GRN_OR_RETURN(model_load(run, &work->model, err));
    if (!given->dry_run) {
        GRN_OR_RETURN(checkpoint_begin(run, model_hash(&work->model), err));
        GRN_OR_RETURN(saving_read(run, &work->pool, &work->saved, &work->settings.n_replicas, err));
    }
    GRN_OR_RETURN(settings_resolve(run, &work->model.data, &work->settings, err));
    GRN_OR_RETURN(model_choose_space(run, &work->model, err));
    GRN_OR_RETURN(score_table_check_size(run, &work->model.space, err));
    announce(run, work);
    if (given->dry_run) {
        print_needs(run, work);
        return GRN_OK;
    }

    GRN_OR_RETURN(find_posterior(run, work, err));
    grn_error verdict;
    grn_status status = posterior_report(run, &work->found, &verdict);
    GRN_OR_RETURN(posterior_write(run, &work->found, &work->out, err));
    GRN_OR_RETURN(output_commit(run, &work->out, err));
    if (given->local_scores)
        GRN_OR_RETURN(output_commit(run, &work->local_scores, err));
    return status == GRN_OK ? GRN_OK : GRN_FAIL(err, status, "%s", verdict.message);
}

static grn_status run_sample(job *run, grn_error *err)
{
    sample_job work = {0};
    grn_status status = sample(run, &work, err);
    output_discard(&work.out);
    output_discard(&work.local_scores);
    grn_pool_free(&work.pool);
    ensemble_free(&work.chains);
    score_table_free(&work.scores);
    model_free(&work.model);
    return status;
}

const command command_sample = {
    .id = SAMPLE,
    .name = "sample",
    .summary = "find each edge's posterior probability by sampling Bayesian networks",
    .usage = "DATA -o OUT [options]",
    .about =
        "Runs tempered Markov chains over directed acyclic graphs until every edge's "
        "probability is settled, or exits with status 3 at its cap. OUT ending in .h5 also "
        "holds the sampled networks, traces and diagnostics; any other name gets a ranked edge "
        "list. DATA may be a table of category labels.",
    .examples = "mpirun -np 8 grapnel sample expression.tsv -o posterior.h5\n"
                "grapnel sample expression.tsv --top-variable 15 --sampler exact -o edges.tsv",
    .min_operands = 1,
    .max_operands = 1,
    .needs_output = true,
    .run = run_sample,
};
