#include "sample/model.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "evidence/perturbed.h"
#include "sample/hubs.h"
#include "sample/limit.h"
#include "sample/screening.h"

static grn_status take_data(job *run, bayes_model *model, grn_error *err)
{
    const options *given = &run->options;
    if (given->score == GRN_SCORE_BGE && model->problem.data->labels.count > 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: --score bge needs numbers, and this is a table of labels",
                        model->problem.name);
    grn_status status =
        grn_bayes_data_init(&model->data, model->problem.data, (grn_score)given->score, given->ess,
                            &run->notes, &model->pool, err);
    if (status != GRN_OK) {
        grn_error_prefix(err, "%s", model->problem.name);
        return status;
    }
    if (given->given.ess && !model->data.is_discrete)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--ess cannot act: continuous data is scored by BGe unless --score bde");
    if (given->hubs)
        GRN_OR_RETURN(hubs_take_data(run, model, err));
    job_record_text(run, "score", model->data.is_discrete ? "bde" : "bge");
    if (!model->data.is_discrete)
        job_record_drop(run, "ess");
    model->name = GRN_NEW(&model->pool, const char *, model->data.n);
    model->variable_of = GRN_NEW(&model->pool, uint32_t, model->problem.data->n_genes);
    GRN_OR_RETURN(grn_pool_status(&model->pool, err));
    memset(model->variable_of, 0xff, model->problem.data->n_genes * sizeof *model->variable_of);
    for (size_t v = 0; v < model->data.n; v++) {
        model->name[v] = grn_names_at(&model->problem.data->genes, model->data.gene[v]);
        model->variable_of[model->data.gene[v]] = (uint32_t)v;
    }
    return GRN_OK;
}

/* Adds the perturbations to the problem's forced cells. A gene that was not measured is forced in
 * every sample, since nothing regulates it. */
static grn_status mark_perturbed(const job *run, bayes_model *model, grn_error *err)
{
    grn_problem *problem = &model->problem;
    const grn_expression *data = problem->data;
    if (!has_perturbations(problem->interventions, &run->options))
        return GRN_OK;
    size_t m = data->n_samples;
    bool *is_forced = GRN_NEW(&model->pool, bool, data->n_genes *m);
    GRN_OR_RETURN(grn_pool_status(&model->pool, err));
    if (problem->is_forced)
        memcpy(is_forced, problem->is_forced, data->n_genes * m);
    problem->is_forced = is_forced;
    perturbations found = {0};
    grn_status status =
        perturbations_find(data, problem->interventions, &run->options, &found, err);
    for (size_t i = 0; i < found.count; i++)
        if (found.items[i].gene < data->n_genes)
            is_forced[found.items[i].gene * m + found.items[i].sample] = true;
    for (size_t gene = 0; gene < data->n_genes; gene++)
        if (is_stand_in(data, gene))
            memset(is_forced + gene * m, true, m);
    if (status == GRN_OK && job_is_root(run))
        status = warn_of_feedback(data, &found, &run->notes, err);
    perturbations_free(&found);
    return status;
}

static grn_status take_forced(bayes_model *model, grn_error *err)
{
    grn_bayes_data *data = &model->data;
    if (!model->problem.is_forced)
        return GRN_OK;
    data->forced = GRN_NEW(&model->pool, bool, data->n * data->m);
    GRN_OR_RETURN(grn_pool_status(&model->pool, err));
    for (size_t v = 0; v < data->n; v++)
        memcpy(data->forced + v * data->m, model->problem.is_forced + data->gene[v] * data->m,
               data->m);
    return GRN_OK;
}

static grn_status take_regulators(bayes_model *model, grn_error *err)
{
    const grn_problem *problem = &model->problem;
    bool *may_regulate = GRN_NEW(&model->pool, bool, model->data.n), any = false;
    model->is_regulator = GRN_NEW(&model->pool, bool, problem->data->n_genes);
    GRN_OR_RETURN(grn_pool_status(&model->pool, err));
    for (size_t gene = 0; gene < problem->data->n_genes; gene++)
        model->is_regulator[gene] = !problem->is_regulator || problem->is_regulator[gene];
    for (size_t v = 0; v < model->data.n; v++)
        any |= may_regulate[v] = model->is_regulator[model->data.gene[v]];
    model->plan.knowledge.may_regulate = may_regulate;
    return any ? GRN_OK
               : GRN_FAIL(err, GRN_ERR_INPUT, "%s: every regulator is constant", problem->name);
}

/* A constant gene has no edges, so only a rule that requires one matters. */
static grn_status take_rule(bayes_model *model, grn_rule rule, grn_error *err)
{
    const grn_names *genes = &model->problem.data->genes;
    if (rule.parent >= genes->count || rule.child >= genes->count || rule.kind > GRN_RULE_WEIGH)
        return GRN_FAIL(err, GRN_ERR_USAGE, "a rule is of no known kind, or names no gene");
    const char *from = grn_names_at(genes, rule.parent), *to = grn_names_at(genes, rule.child);
    if (rule.kind == GRN_RULE_WEIGH && !(rule.weight >= 0 && isfinite(rule.weight)))
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "the edge %s -> %s has the weight %g, but a weight multiplies the prior "
                        "and must be finite and at least 0",
                        from, to, rule.weight);
    rule.parent = model->variable_of[rule.parent];
    rule.child = model->variable_of[rule.child];
    if (rule.kind == GRN_RULE_WEIGH && rule.weight == 0)
        rule.kind = GRN_RULE_FORBID;
    grn_knowledge *knowledge = &model->plan.knowledge;
    if (rule.parent != GRN_NO_VARIABLE && rule.child != GRN_NO_VARIABLE)
        knowledge->rules[knowledge->n_rules++] = rule;
    else if (rule.kind == GRN_RULE_REQUIRE)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the edge %s -> %s is required, but %s is constant",
                        from, to, rule.parent == GRN_NO_VARIABLE ? from : to);
    return GRN_OK;
}

/* Nothing regulates a stand-in. Its edges would otherwise keep their prior probability. */
static grn_status take_rules(bayes_model *model, grn_error *err)
{
    const grn_problem *problem = &model->problem;
    const grn_bayes_data *data = &model->data;
    size_t most = problem->n_rules;
    for (size_t v = 0; v < data->n; v++)
        most += is_stand_in(problem->data, data->gene[v]) ? data->n : 0;
    grn_knowledge *knowledge = &model->plan.knowledge;
    knowledge->rules = GRN_NEW(&model->pool, grn_rule, most);
    GRN_OR_RETURN(grn_pool_status(&model->pool, err));
    for (size_t i = 0; i < problem->n_rules; i++)
        GRN_OR_RETURN(take_rule(model, problem->rules[i], err));
    for (uint32_t child = 0; child < data->n; child++) {
        bool has_no_parents = is_stand_in(problem->data, data->gene[child]);
        for (uint32_t parent = 0; has_no_parents && parent < data->n; parent++)
            if (parent != child)
                knowledge->rules[knowledge->n_rules++] =
                    (grn_rule){parent, child, GRN_RULE_FORBID, 0};
    }
    return GRN_OK;
}

static grn_status take_problem(job *run, bayes_model *model, grn_error *err)
{
    GRN_OR_RETURN(take_data(run, model, err));
    model->plan = (grn_space_plan){.n = model->data.n,
                                   .max_parents = run->options.max_parents == OPTION_KEYWORD
                                                      ? GRN_MAX_PARENTS
                                                      : (size_t)run->options.max_parents,
                                   .prior = (grn_prior)run->options.prior};
    GRN_OR_RETURN(mark_perturbed(run, model, err));
    GRN_OR_RETURN(take_forced(model, err));
    GRN_OR_RETURN(take_regulators(model, err));
    GRN_OR_RETURN(take_rules(model, err));
    GRN_OR_RETURN(grn_knowledge_check(&model->plan.knowledge, model->data.n,
                                      model->plan.max_parents, model->name, err));
    GRN_OR_RETURN(limit_choose(run, model, err));
    return candidates_plan(run, model, err);
}

grn_status model_load(job *run, const grn_problem *problem, bayes_model *model, grn_error *err)
{
    model->fillings = &model->data;
    model->n_fillings = 1;
    model->problem = *problem;
    model->problem.name = problem->name ? problem->name : "the data";
    return team_agree(&run->team, take_problem(run, model, err), err);
}

grn_status model_choose_space(job *run, bayes_model *model, grn_error *err)
{
    GRN_OR_RETURN(candidates_find(run, model, err));
    return team_agree(&run->team, grn_space_init(&model->space, &model->plan, &model->pool, err),
                      err);
}

void model_free(bayes_model *model)
{
    grn_pool_free(&model->pool);
}

uint64_t hash_of_bayes_data(const grn_bayes_data *data, uint64_t seed)
{
    size_t cells = data->n * data->m;
    uint64_t hash = XXH3_64bits_withSeed(&data->ess, sizeof data->ess, seed + data->m);
    hash = data->is_discrete ? XXH3_64bits_withSeed(data->level, cells, hash)
                             : XXH3_64bits_withSeed(data->value, cells * sizeof(double), hash);
    return data->forced ? XXH3_64bits_withSeed(data->forced, cells, hash) : hash;
}

uint64_t model_hash(const bayes_model *model)
{
    const grn_knowledge *knowledge = &model->plan.knowledge;
    uint64_t hash = XXH3_64bits_withSeed(knowledge->may_regulate, model->data.n,
                                         hash_of_bayes_data(&model->data, 0));
    for (size_t i = 0; i < knowledge->n_rules; i++) {
        grn_rule rule = knowledge->rules[i];
        double parts[] = {rule.parent, rule.child, rule.kind, rule.weight};
        hash = XXH3_64bits_withSeed(parts, sizeof parts, hash);
    }
    return hash;
}
