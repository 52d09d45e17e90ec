/* The jobs that take networks beside the data, or in its place. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "expression/match.h"
#include "front/request.h"
#include "grapnel/activity.h"
#include "grapnel/query.h"
#include "grapnel/sample.h"
#include "prepare/prepare.h"
#include "sample/rules.h"
#include "validate/lineup.h"

grn_status input_rules(request *asked, const char *name, grn_rule_kind kind, rule_list *rules,
                       grn_error *err)
{
    if (!input_column(asked, name, NULL))
        return GRN_OK;
    grn_named net;
    grn_status status = input_network(asked, name, &net, err);
    if (status == GRN_OK)
        status = rules_add(&asked->run.notes, &asked->data, &net, (grn_link_source){0}, kind, rules,
                           err);
    network_release(&net);
    return status;
}

grn_status run_sample(request *asked, grn_error *err)
{
    grn_status status;
    rule_list rules = {0};
    GRN_OR_CLEANUP(input_rules(asked, "require", GRN_RULE_REQUIRE, &rules, err));
    GRN_OR_CLEANUP(input_rules(asked, "forbid", GRN_RULE_FORBID, &rules, err));
    GRN_OR_CLEANUP(input_rules(asked, "edge-prior", GRN_RULE_WEIGH, &rules, err));
    asked->problem.rules = rules.items;
    asked->problem.n_rules = rules.count;
    status = grn_sample(&asked->context, &asked->problem, &asked->run.options, &asked->result, err);
cleanup:
    free(rules.items);
    return status;
}

/* An inferred network has the column `directed`, and its signs apart from its scores. */
static grn_status take_regulons(request *asked, grn_regulons *regulons, grn_error *err)
{
    const options *values = &asked->run.options;
    edge_table edges;
    GRN_OR_RETURN(input_edges(asked, "network", &edges, err));
    const double *directed = edge_column(asked, &edges, "directed"),
                 *signs = edge_column(asked, &edges, "sign");
    const double *q = edge_column(asked, &edges, "q_value"),
                 *support = edge_column(asked, &edges, "support");
    const double *regulates = edge_column(asked, &edges, "target_is_regulator");
    const char **names = GRN_NEW(&asked->pool, const char *, 4 * edges.count),
               **targets = names + 2 * edges.count;
    double *weights = GRN_NEW(&asked->pool, double, 2 * edges.count);
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    if ((values->given.max_q && !q) || (values->given.min_support && !support))
        return GRN_FAIL(err, GRN_ERR_INPUT, "the network has no column %s",
                        values->given.max_q && !q ? "q_value" : "support");
    *regulons = (grn_regulons){"network", 0, names, targets, weights, directed != NULL};
    for (size_t i = 0; i < edges.count; i++) {
        if ((q && values->given.max_q && !(q[i] <= (float)values->max_q)) ||
            (support && values->given.min_support && !(support[i] >= (float)values->min_support)))
            continue;
        double weight = 1;
        if (edges.scores)
            array_numbers(edges.scores, i, 1, &weight);
        bool runs_both_ways = directed && directed[i] == 0 && (!regulates || regulates[i] == 1);
        for (int back = 0; back <= runs_both_ways; back++) {
            names[regulons->count] = (back ? edges.targets : edges.sources)[i];
            targets[regulons->count] = (back ? edges.sources : edges.targets)[i];
            weights[regulons->count++] = signs && signs[i] < 0 ? -fabs(weight) : weight;
        }
    }
    return GRN_OK;
}

grn_status run_activity(request *asked, grn_error *err)
{
    grn_regulons regulons;
    GRN_OR_RETURN(take_regulons(asked, &regulons, err));
    return grn_activity(&asked->context, &asked->problem, &regulons, &asked->run.options,
                        &asked->result, err);
}

/* An input in the type that is wanted, or NULL. Check the request's pool afterwards. */
static const void *input_as(request *asked, const char *name, grn_type type, size_t *count)
{
    const grn_array *array = input_named(asked, name);
    *count = array && array->type != GRN_TEXT ? array_count(array) : 0;
    void *items = *count ? grn_pool_alloc(&asked->pool, *count, type_bytes(type)) : NULL;
    for (size_t i = 0; items && i < *count; i++) {
        double number;
        array_numbers(array, i, 1, &number);
        int32_t whole = fabs(number) < INT32_MAX ? (int32_t)number : -1;
        if (type == GRN_FLOAT64)
            ((double *)items)[i] = number;
        else if (type == GRN_FLOAT32)
            ((float *)items)[i] = (float)number;
        else if (type == GRN_INT64)
            ((int64_t *)items)[i] = whole;
        else if (type == GRN_INT32)
            ((int32_t *)items)[i] = whole;
        else
            ((int8_t *)items)[i] = (int8_t)(whole != 0);
    }
    return items;
}

grn_status run_query(request *asked, grn_error *err)
{
    const grn_array *question = input_named(asked, "question");
    const grn_names *genes = &asked->data.genes;
    GRN_OR_RETURN(input_names(asked, "gene_names", &asked->data.genes, err));
    size_t n_sources, n_targets, n_starts, n_values, n_forced;
    grn_posterior posterior = {.genes = genes};
    posterior.source = input_as(asked, "edges/source", GRN_INT32, &n_sources);
    posterior.target = input_as(asked, "edges/target", GRN_INT32, &n_targets);
    posterior.probability = input_as(
        asked, input_named(asked, "edges/probability") ? "edges/probability" : "edges/score",
        GRN_FLOAT64, &posterior.n_edges);
    posterior.start = input_as(asked, "samples/start", GRN_INT64, &n_starts);
    posterior.arcs = input_as(asked, "samples/edges", GRN_INT32, &posterior.n_arcs);
    posterior.values = input_as(asked, "data/values", GRN_FLOAT32, &n_values);
    posterior.forced = input_as(asked, "data/forced", GRN_INT8, &n_forced);
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    if (!question || question->type != GRN_TEXT || array_count(question) != 1 ||
        !*(const char *const *)question->data)
        return GRN_FAIL(err, GRN_ERR_USAGE, "a query needs one question");
    if (genes->count == 0 || n_starts == 0 || n_sources != posterior.n_edges ||
        n_targets != n_sources || n_values % genes->count != 0 ||
        (n_forced && n_forced != n_values))
        return GRN_FAIL(err, GRN_ERR_INPUT, "a query needs a whole result of sample");
    posterior.n_networks = n_starts - 1;
    posterior.n_arcs /= 2;
    posterior.n_samples = n_values / genes->count;
    return grn_query(&asked->context, &posterior, *(const char *const *)question->data,
                     &asked->run.options, &asked->result, err);
}

static grn_status mark_regulators(void *state, const grn_names *genes, bool *is_regulator,
                                  grn_error *err)
{
    request *asked = state;
    grn_names list = {0};
    grn_status status = input_names(asked, "regulators", &list, err);
    if (status == GRN_OK)
        status = grn_mark_listed(&asked->run.notes, "regulators", (grn_name_list){NULL, &list},
                                 genes, NULL, is_regulator, err);
    grn_names_free(&list);
    return status;
}

static void give_validation(const grn_validation *found, grn_result *result)
{
    const struct {
        const char *name;
        double value;
    } measures[] = {{"measures/directed", found->directed},
                    {"measures/pairs", (double)found->n_pairs},
                    {"measures/true_edges", (double)found->n_true},
                    {"measures/aupr", found->aupr},
                    {"measures/auroc", found->auroc},
                    {"measures/early_precision", found->early_precision},
                    {"measures/baseline", found->baseline},
                    {"measures/best_f", found->best_f},
                    {"measures/best_threshold", found->best_threshold}};
    for (size_t i = 0; i < sizeof measures / sizeof *measures; i++)
        result_add_copy(result, measures[i].name, GRN_FLOAT64, 1, &measures[i].value);
    static const char *const names[] = {
        "confusion/threshold", "confusion/tp",     "confusion/fp",  "confusion/fn", "confusion/tn",
        "confusion/precision", "confusion/recall", "confusion/fpr", "confusion/f"};
    for (size_t column = 0; found->n_table > 0 && column < sizeof names / sizeof *names; column++) {
        double *cells = result_add_column(result, names[column], GRN_FLOAT64, found->n_table);
        for (size_t row = 0; cells && row < found->n_table; row++) {
            grn_confusion at = grn_confusion_at(found, found->table[row]);
            cells[row] = (double[]){found->table[row].threshold,
                                    (double)at.tp,
                                    (double)at.fp,
                                    (double)at.fn,
                                    (double)at.tn,
                                    at.precision,
                                    at.recall,
                                    at.fpr,
                                    at.f}[column];
        }
    }
}

grn_status run_validate(request *asked, grn_error *err)
{
    grn_status status;
    grn_named net = {0};
    grn_truth known = {0};
    grn_graph graph = {0};
    grn_validation found = {0};
    grn_lineup all = {&asked->run, &known, &net, 1, mark_regulators, .state = asked};
    GRN_OR_CLEANUP(input_network(asked, "network", &net, err));
    GRN_OR_CLEANUP(input_network(asked, "truth", &known.net, err));
    GRN_OR_CLEANUP(grn_truth_settle(&known, &asked->run.notes, err));
    GRN_OR_CLEANUP(grn_lineup_make(&all, err));
    GRN_OR_CLEANUP(grn_graph_init(&graph, &net.links, net.genes.count,
                                  all.directed ? GRN_ORDERED : GRN_UNORDERED, err));
    GRN_OR_CLEANUP(grn_lineup_judge(&all, 0, grn_graph_source(&graph), &found, err));
    GRN_OR_CLEANUP(start_result(asked, err));
    give_validation(&found, asked->result);
cleanup:
    grn_validation_free(&found);
    grn_graph_free(&graph);
    grn_lineup_free(&all);
    network_release(&known.net);
    network_release(&net);
    return status;
}
