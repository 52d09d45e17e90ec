#include "sample/screening.h"

#include <math.h>
#include <string.h>

#include "bayes/candidates.h"
#include "core/format.h"
#include "core/sizes.h"
#include "infer/estimate.h"
#include "run/progress.h"
#include "sample/hubs.h"
#include "sample/settings.h"

/* The most families that are all scored unasked. Pruning leaves few discrete ones. */
#define ALL_DISCRETE 1e8
#define ALL_CONTINUOUS 1e7
/* What candidates are chosen to stay under, in all and for one gene. */
#define PICKED_FAMILIES 4e6
#define PICKED_PER_GENE 6e3

enum { FEWEST_CANDIDATES = 12 };

static size_t usual_count(size_t n, size_t max_parents)
{
    size_t count = FEWEST_CANDIDATES;
    double room = fmin(PICKED_FAMILIES / (double)n, PICKED_PER_GENE);
    while (count < GRN_MAX_SLOTS && grn_count_families(count + 1, max_parents) <= room)
        count++;
    return count;
}

static grn_status check_room_for_required(const bayes_model *model, grn_error *err)
{
    for (size_t child = 0; child < model->plan.n; child++) {
        size_t n_rules, required = 0;
        const grn_rule *rules = grn_knowledge_of(&model->plan.knowledge, child, &n_rules);
        for (size_t i = 0; i < n_rules; i++)
            required += rules[i].kind == GRN_RULE_REQUIRE;
        if (required > model->plan.n_candidates)
            return GRN_FAIL(err, GRN_ERR_USAGE,
                            "%s has %zu required parents, but --candidates is %zu",
                            model->name[child], required, model->plan.n_candidates);
    }
    return GRN_OK;
}

grn_status candidates_plan(job *run, bayes_model *model, grn_error *err)
{
    grn_space_plan *plan = &model->plan;
    uint32_t *eligible = GRN_NEW(&model->pool, uint32_t, plan->n);
    GRN_OR_RETURN(grn_pool_status(&model->pool, err));
    size_t most = 1;
    double families = 0;
    for (size_t child = 0; child < plan->n; child++) {
        size_t count = grn_eligible_parents(plan, child, eligible);
        most = size_max(most, count);
        families += grn_count_families(count, model->table_parents);
    }
    bool all_fit = most <= GRN_MAX_SLOTS &&
                   families <= (model->data.is_discrete ? ALL_DISCRETE : ALL_CONTINUOUS);
    size_t usual = run->options.hubs ? HUB_CANDIDATES
                   : all_fit         ? most
                                     : usual_count(plan->n, plan->max_parents);
    size_t wanted = !run->options.given.candidates              ? usual
                    : run->options.candidates == OPTION_KEYWORD ? most
                                                                : (size_t)run->options.candidates;
    if (run->options.sampler == SAMPLER_EXACT && !run->options.given.candidates)
        wanted = most;
    plan->n_candidates = size_min(wanted, most);
    model->picks_candidates = plan->n_candidates < most;
    if (plan->n_candidates > GRN_MAX_SLOTS)
        return GRN_FAIL(
            err, GRN_ERR_MEMORY,
            "the score table is too large: %zu possible parents for each gene make %.3g "
            "families and need %s of memory or more; --candidates may be at most %d",
            plan->n_candidates,
            grn_count_families(plan->n_candidates, plan->max_parents) * (double)plan->n,
            grn_describe_bytes(families * sizeof(double)).text, GRN_MAX_SLOTS);
    if (!model->picks_candidates) {
        job_record_text(run, "candidates", "all");
        return GRN_OK;
    }
    job_record_count(run, "candidates", (int64_t)plan->n_candidates);
    grn_note(&run->notes,
             "each gene gets %zu candidate parents of %s, by %s (--candidates); no other edge can "
             "appear",
             plan->n_candidates, grn_describe_count(most).text,
             run->options.hubs ? "the consensus method"
                               : "mutual information and conditional score");
    return check_room_for_required(model, err);
}

static grn_status compute_mi(job *run, const bayes_model *model, estimate *mi, pair_matrix *matrix,
                             grn_error *err)
{
    const grn_bayes_data *data = &model->data;
    gene_set genes = {.names = &model->problem.data->genes,
                      .size = data->n,
                      .n_regulators = data->n,
                      .gene_at = data->gene,
                      .position_of = model->variable_of,
                      .is_regulator = model->is_regulator};
    /* The estimator sees what the score sees: linear dependence, or that between levels. */
    grn_mim_settings settings = {
        .estimator = data->is_discrete ? GRN_ESTIMATOR_MM : GRN_ESTIMATOR_PEARSON,
        .disc = model->problem.data->is_levels ? GRN_DISC_NONE : GRN_DISC_EQUALFREQ,
        .bins = data->is_discrete ? grn_bayes_data_most_levels(data) : 0,
        .isa = run->isa};
    GRN_OR_RETURN(estimate_plan(run, model->problem.data, &genes, &settings, mi, err));
    GRN_OR_RETURN(estimate_encode(run, mi, err));
    GRN_OR_RETURN(estimate_even_out(run, mi, err));
    if (model->is_from_0_1)
        grn_mim_drop_knees(mi->mim);
    tile_source source = estimate_source(mi);
    source.key = 0;
    GRN_OR_RETURN(pair_matrix_create(run, grn_tiling_of(data->n, data->n), HELD_BY_NODE, source,
                                     matrix, err));
    return pair_matrix_fill(run, matrix, source, err);
}

static grn_status pick(job *run, bayes_model *model, uint32_t *candidates, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    estimate mi = {0};
    pair_matrix matrix = {0};
    grn_nominator *nominator;
    const grn_space_plan *plan = &model->plan;
    span mine = span_part(plan->n, run->team.rank, run->team.size);
    uint32_t *ranked = GRN_NEW(&pool, uint32_t, plan->n * plan->n_candidates);
    JOB_OR_CLEANUP(run, grn_nominator_make(&nominator, &model->data, plan, run->isa, &pool, err));
    GRN_OR_CLEANUP(compute_mi(run, model, &mi, &matrix, err));
    size_t in_crowds = 0;
    progress meter = progress_start(run, "choosing candidate parents");
    for (size_t child = mine.begin; child < mine.end; child++) {
        grn_nominate(nominator, child, pair_matrix_row(&matrix, child),
                     ranked + child * plan->n_candidates);
        in_crowds += hubs_is_in_crowd(pair_matrix_row(&matrix, child), plan->n, child);
        progress_update(&meter, (double)(child + 1 - mine.begin) / (double)(mine.end - mine.begin));
    }
    progress_end(&meter);
    team_reduce(&run->team, ranked, plan->n * plan->n_candidates * sizeof(uint32_t), TEAM_OR);
    team_reduce(&run->team, &in_crowds, sizeof in_crowds, TEAM_SUM);
    hubs_suggest(run, model, in_crowds);
    grn_candidates_merge(plan, ranked, candidates);
cleanup:
    pair_matrix_free(&matrix);
    estimate_free(&mi);
    grn_pool_free(&pool);
    return status;
}

grn_status candidates_find(job *run, bayes_model *model, grn_error *err)
{
    grn_space_plan *plan = &model->plan;
    uint32_t *candidates = GRN_NEW(&model->pool, uint32_t, plan->n * plan->n_candidates);
    uint32_t *eligible = GRN_NEW(&model->pool, uint32_t, plan->n);
    JOB_OR_RETURN(run, grn_pool_status(&model->pool, err));
    plan->candidates = candidates;
    if (model->picks_candidates && !run->options.dry_run) {
        job_phase(run, "candidates");
        return (run->options.hubs ? hubs_pick : pick)(run, model, candidates, err);
    }
    memset(candidates, 0xff, plan->n * plan->n_candidates * sizeof *candidates);
    for (size_t child = 0; child < plan->n; child++) {
        size_t count = size_min(grn_eligible_parents(plan, child, eligible), plan->n_candidates);
        memcpy(candidates + child * plan->n_candidates, eligible, count * sizeof *eligible);
    }
    return GRN_OK;
}
