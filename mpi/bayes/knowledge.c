#include "bayes/knowledge.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "core/format.h"
#include "input/file.h"
#include "results/network.h"

/* GRN_NO_VARIABLE for a gene that is constant or not in the data. */
static uint32_t find_variable(const bayes_model *model, const char *name)
{
    size_t gene = grn_names_find_any_case(&model->in.data.genes, name);
    return gene == GRN_NOT_FOUND ? GRN_NO_VARIABLE : model->variable_of[gene];
}

static grn_status tell_unknown(job *run, const char *path, const grn_names *unknown, bool any_known,
                               grn_error *err)
{
    if (unknown->count == 0)
        return GRN_OK;
    grn_name_examples examples = grn_names_examples(unknown, NULL, unknown->count);
    if (!any_known)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: none of its genes (%s) is a varying gene of the data", path,
                        examples.text);
    grn_warn(&run->notes,
             "%s: passed over %s of its genes, which are constant or not in the data: %s", path,
             grn_describe_count(unknown->count).text, examples.text);
    return GRN_OK;
}

typedef struct {
    size_t sample, gene;
} intervention_columns;

/* Leaves the first intervention as the present record. */
static grn_status find_columns(grn_records *records, const bayes_model *model,
                               intervention_columns *at, grn_error *err)
{
    *at = (intervention_columns){GRN_NOT_FOUND, GRN_NOT_FOUND};
    GRN_OR_RETURN(grn_records_next(records, err));
    for (size_t i = 0; i < records->n_fields; i++) {
        at->sample = strcasecmp(records->fields[i].text, "sample") == 0 ? i : at->sample;
        at->gene = strcasecmp(records->fields[i].text, "gene") == 0 ? i : at->gene;
    }
    if (at->sample != GRN_NOT_FOUND && at->gene != GRN_NOT_FOUND)
        return grn_records_next(records, err);
    *at = (intervention_columns){0, 1};
    if (records->n_fields == 2 &&
        grn_names_find_any_case(&model->in.data.samples, records->fields[0].text) != GRN_NOT_FOUND)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "%s: interventions need the columns 'sample' and 'gene'",
                    records->name);
}

static grn_status take_intervention(const grn_records *records, intervention_columns at,
                                    bayes_model *model, grn_names *unknown, grn_error *err)
{
    grn_field gene = grn_field_at(records, at.gene), sample = grn_field_at(records, at.sample);
    size_t s = grn_names_find_any_case(&model->in.data.samples, sample.text);
    if (s == GRN_NOT_FOUND)
        return GRN_RECORD_FAIL(
            records, err, "there is no sample '%.80s'; the samples are %s", sample.text,
            grn_names_examples(&model->in.data.samples, NULL, model->data.m).text);
    double unused;
    bool is_new = grn_names_find(unknown, gene.text, gene.length) == GRN_NOT_FOUND;
    uint32_t v = is_new ? find_variable(model, gene.text) : GRN_NO_VARIABLE;
    if (v != GRN_NO_VARIABLE)
        model->data.forced[v * model->data.m + s] = true;
    else if (is_new && grn_cell_read(gene, 0, &unused) != GRN_CELL_MISSING)
        return grn_names_add(unknown, gene.text, gene.length, err);
    return GRN_OK;
}

static grn_status read_interventions(job *run, bayes_model *model, grn_error *err)
{
    grn_status status;
    grn_records records;
    grn_names unknown = {0};
    intervention_columns at;
    size_t n_forced = 0;
    GRN_OR_CLEANUP(input_open_text(run->options.interventions, GRN_TEXT_TABLE, &records, err));
    GRN_OR_CLEANUP(find_columns(&records, model, &at, err));
    while (records.n_fields > 0) {
        GRN_OR_CLEANUP(take_intervention(&records, at, model, &unknown, err));
        GRN_OR_CLEANUP(grn_records_next(&records, err));
    }
    for (size_t i = 0; i < model->data.n * model->data.m; i++)
        n_forced += model->data.forced[i];
    GRN_OR_CLEANUP(tell_unknown(run, run->options.interventions, &unknown, n_forced > 0, err));
    grn_note(&run->notes, "%s: %s values were forced", run->options.interventions,
             grn_describe_count(n_forced).text);
cleanup:
    grn_names_free(&unknown);
    grn_records_close(&records);
    return status;
}

static grn_status load_interventions(job *run, bayes_model *model, grn_error *err)
{
    size_t cells = model->data.n * model->data.m;
    model->data.forced = GRN_NEW(&model->pool, bool, cells);
    JOB_OR_RETURN(run, grn_pool_status(&model->pool, err));
    JOB_OR_RETURN(run, job_is_root(run) ? read_interventions(run, model, err) : GRN_OK);
    team_broadcast(&run->team, model->data.forced, cells, 0);
    return GRN_OK;
}

/* One file of edges on its way into the rules. */
typedef struct {
    bayes_model *model;
    grn_rule_kind kind;
    const network *net;
    uint32_t *variable; /* By the file's own gene numbers. */
    size_t n_favoured;
} rule_source;

static grn_status add_rule(rule_source *source, grn_link link, grn_error *err)
{
    const char *from = grn_names_at(&source->net->genes, link.source);
    const char *to = grn_names_at(&source->net->genes, link.target);
    grn_rule rule = {source->variable[link.source], source->variable[link.target], source->kind,
                     link.score};
    bool is_known = rule.parent != GRN_NO_VARIABLE && rule.child != GRN_NO_VARIABLE;
    if (rule.kind == GRN_RULE_REQUIRE && !is_known)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: the edge %s -> %s is required, but %s is constant or not in the data",
                        source->net->path, from, to, rule.parent == GRN_NO_VARIABLE ? from : to);
    if (rule.kind == GRN_RULE_WEIGH && !(link.score >= 0 && isfinite(link.score)))
        return GRN_FAIL(
            err, GRN_ERR_INPUT,
            "%s: the edge %s -> %s has the weight %g, but a weight multiplies the prior "
            "and must be finite and at least 0",
            source->net->path, from, to, link.score);
    if (!is_known)
        return GRN_OK;
    source->n_favoured += rule.weight > 1;
    rule.kind = rule.weight == 0 ? GRN_RULE_FORBID : rule.kind;
    grn_knowledge *knowledge = &source->model->plan.knowledge;
    GRN_OR_RETURN(grn_reserve(&knowledge->rules, &source->model->rule_capacity,
                              knowledge->n_rules + 1, sizeof rule, err));
    knowledge->rules[knowledge->n_rules++] = rule;
    return GRN_OK;
}

static grn_status add_rules(void *state, const grn_link *links, size_t count, grn_error *err)
{
    rule_source *source = state;
    for (const grn_link *link = links; link < links + count; link++) {
        if (link->score == 0 && (source->kind != GRN_RULE_WEIGH || source->net->is_matrix))
            continue; /* Listed as no edge. */
        GRN_OR_RETURN(add_rule(source, *link, err));
        if (link->two_sided)
            GRN_OR_RETURN(add_rule(
                source,
                (grn_link){.source = link->target, .target = link->source, .score = link->score},
                err));
    }
    return GRN_OK;
}

static grn_status match_genes(job *run, rule_source *source, grn_pool *pool, grn_error *err)
{
    grn_status status;
    grn_names unknown = {0};
    const grn_names *genes = &source->net->genes;
    source->variable = GRN_NEW(pool, uint32_t, genes->count);
    GRN_OR_CLEANUP(grn_pool_status(pool, err));
    for (size_t i = 0; i < genes->count; i++)
        if ((source->variable[i] = find_variable(source->model, grn_names_at(genes, i))) ==
            GRN_NO_VARIABLE)
            GRN_OR_CLEANUP(grn_names_add(&unknown, grn_names_at(genes, i), SIZE_MAX, err));
    if (source->kind != GRN_RULE_REQUIRE)
        GRN_OR_CLEANUP(
            tell_unknown(run, source->net->path, &unknown, unknown.count < genes->count, err));
cleanup:
    grn_names_free(&unknown);
    return status;
}

static grn_status read_rules(job *run, bayes_model *model, const char *path, grn_rule_kind kind,
                             grn_error *err)
{
    if (!path)
        return GRN_OK;
    grn_status status;
    network net = {0};
    network_view view = {0};
    grn_link_source links;
    rule_source source = {.model = model, .kind = kind, .net = &net};
    GRN_OR_CLEANUP(network_open(path, kind == GRN_RULE_WEIGH ? AS_PREDICTION : AS_TRUTH,
                                &run->notes, &net, err));
    GRN_OR_CLEANUP(match_genes(run, &source, &net.pool, err));
    if (net.is_matrix) {
        GRN_OR_CLEANUP(network_view_init(&view, &net, GRN_ORDERED, false, &links, err));
        GRN_OR_CLEANUP(links.scan(links.state, (grn_visitor){add_rules, &source}, err));
    } else {
        GRN_OR_CLEANUP(add_rules(&source, net.links.items, net.links.count, err));
    }
    if (kind == GRN_RULE_WEIGH && source.n_favoured == 0)
        grn_warn(&run->notes,
                 "%s: no weight is above 1, so no edge is favoured; a weight multiplies the prior, "
                 "and unlisted edges have 1",
                 path);
cleanup:
    network_view_free(&view);
    network_close(&net);
    return status;
}

static grn_status read_all_rules(job *run, bayes_model *model, grn_error *err)
{
    GRN_OR_RETURN(read_rules(run, model, run->options.require, GRN_RULE_REQUIRE, err));
    GRN_OR_RETURN(read_rules(run, model, run->options.forbid, GRN_RULE_FORBID, err));
    GRN_OR_RETURN(read_rules(run, model, run->options.edge_prior, GRN_RULE_WEIGH, err));
    return grn_knowledge_check(&model->plan.knowledge, model->data.n, model->plan.max_parents,
                               model->name, err);
}

static grn_status load_regulators(job *run, bayes_model *model, grn_error *err)
{
    bool *may_regulate = GRN_NEW(&model->pool, bool, model->data.n), any = false;
    model->is_regulator = GRN_NEW(&model->pool, bool, model->in.data.n_genes);
    JOB_OR_RETURN(run, grn_pool_status(&model->pool, err));
    GRN_OR_RETURN(input_regulators(run, &model->in.data.genes, model->is_regulator, err));
    for (size_t v = 0; v < model->data.n; v++)
        any |= may_regulate[v] = model->is_regulator[model->data.gene[v]];
    model->plan.knowledge.may_regulate = may_regulate;
    return any ? GRN_OK
               : GRN_FAIL(err, GRN_ERR_INPUT, "%s: every regulator is constant",
                          run->options.regulators);
}

grn_status knowledge_load(job *run, bayes_model *model, grn_error *err)
{
    grn_knowledge *knowledge = &model->plan.knowledge;
    if (run->options.interventions)
        GRN_OR_RETURN(load_interventions(run, model, err));
    GRN_OR_RETURN(load_regulators(run, model, err));
    JOB_OR_RETURN(run, job_is_root(run) ? read_all_rules(run, model, err) : GRN_OK);
    team_broadcast(&run->team, &knowledge->n_rules, sizeof knowledge->n_rules, 0);
    JOB_OR_RETURN(run, grn_reserve(&knowledge->rules, &model->rule_capacity, knowledge->n_rules,
                                   sizeof(grn_rule), err));
    team_broadcast(&run->team, knowledge->rules, knowledge->n_rules * sizeof(grn_rule), 0);
    return GRN_OK;
}
