#include "results/rules.h"

#include <stdlib.h>

#include "results/network.h"

static grn_status read_file(job *run, const grn_expression *data, const char *path,
                            grn_rule_kind kind, rule_list *rules, grn_error *err)
{
    if (!path)
        return GRN_OK;
    grn_status status;
    network net = {0};
    network_view view = {0};
    grn_link_source cells = {0};
    network_reading known = network_reading_of(run, AS_WEIGHTS);
    GRN_OR_CLEANUP(kind == GRN_RULE_KNOWN
                       ? network_open_as(path, &known, &net, err)
                       : network_open(path, kind == GRN_RULE_WEIGH ? AS_PREDICTION : AS_TRUTH,
                                      &run->notes, &net, err));
    if (net.is_matrix)
        GRN_OR_CLEANUP(network_view_init(&view, &net, GRN_ORDERED,
                                         kind == GRN_RULE_KNOWN && net.has_signs, &cells, err));
    grn_named named = network_named(&net);
    status = rules_add(&run->notes, data, &named, cells, kind, rules, err);
cleanup:
    network_view_free(&view);
    network_close(&net);
    return status;
}

static grn_status read_files(job *run, const grn_expression *data, rule_list *rules, grn_error *err)
{
    const options *given = &run->options;
    GRN_OR_RETURN(read_file(run, data, given->require, GRN_RULE_REQUIRE, rules, err));
    GRN_OR_RETURN(read_file(run, data, given->forbid, GRN_RULE_FORBID, rules, err));
    GRN_OR_RETURN(read_file(run, data, given->known_edges, GRN_RULE_KNOWN, rules, err));
    return read_file(run, data, given->edge_prior, GRN_RULE_WEIGH, rules, err);
}

grn_status rules_read(job *run, rule_list *rules, grn_problem *problem, grn_error *err)
{
    JOB_OR_RETURN(run, job_is_root(run) ? read_files(run, problem->data, rules, err) : GRN_OK);
    team_broadcast(&run->team, &rules->count, sizeof rules->count, 0);
    JOB_OR_RETURN(
        run, grn_reserve(&rules->items, &rules->capacity, rules->count, sizeof(grn_rule), err));
    team_broadcast(&run->team, rules->items, rules->count * sizeof(grn_rule), 0);
    problem->rules = rules->items;
    problem->n_rules = rules->count;
    return GRN_OK;
}

void rules_free(rule_list *rules)
{
    free(rules->items);
}
