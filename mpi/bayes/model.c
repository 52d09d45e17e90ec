#include "bayes/model.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "bayes/knowledge.h"
#include "bayes/screening.h"

static grn_status take_data(job *run, bayes_model *model, grn_error *err)
{
    const options *given = &run->options;
    if (given->score == GRN_SCORE_BGE && model->in.data.labels.count > 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: --score bge needs numbers, and this is a table of labels",
                        given->operands[0]);
    grn_status status = grn_bayes_data_init(&model->data, &model->in.data, (grn_score)given->score,
                                            given->ess, &run->notes, &model->pool, err);
    if (status != GRN_OK) {
        grn_error_prefix(err, "%s", given->operands[0]);
        return status;
    }
    if (given->given.ess && !model->data.is_discrete)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--ess cannot act: continuous data is scored by BGe unless --score bde");
    job_record_text(run, "score", model->data.is_discrete ? "bde" : "bge");
    if (!model->data.is_discrete)
        job_record_drop(run, "ess");
    model->name = GRN_NEW(&model->pool, const char *, model->data.n);
    model->variable_of = GRN_NEW(&model->pool, uint32_t, model->in.data.n_genes);
    GRN_OR_RETURN(grn_pool_status(&model->pool, err));
    memset(model->variable_of, 0xff, model->in.data.n_genes * sizeof *model->variable_of);
    for (size_t v = 0; v < model->data.n; v++) {
        model->name[v] = grn_names_at(&model->in.data.genes, model->data.gene[v]);
        model->variable_of[model->data.gene[v]] = (uint32_t)v;
    }
    return GRN_OK;
}

grn_status model_load(job *run, bayes_model *model, grn_error *err)
{
    GRN_OR_RETURN(input_load(run, run->options.operands[0], &model->in, err));
    JOB_OR_RETURN(run, take_data(run, model, err));
    model->plan = (grn_space_plan){.n = model->data.n,
                                   .max_parents = (size_t)run->options.max_parents,
                                   .prior = (grn_prior)run->options.prior};
    GRN_OR_RETURN(knowledge_load(run, model, err));
    return team_agree(&run->team, candidates_plan(run, model, err), err);
}

grn_status model_choose_space(job *run, bayes_model *model, grn_error *err)
{
    GRN_OR_RETURN(candidates_find(run, model, err));
    return team_agree(&run->team, grn_space_init(&model->space, &model->plan, &model->pool, err),
                      err);
}

void model_free(bayes_model *model)
{
    free(model->plan.knowledge.rules);
    grn_pool_free(&model->pool);
    input_free(&model->in);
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
