#include "results/judging.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/format.h"
#include "input/input.h"

/* The network's genes, then those that only the truth has. */
typedef struct {
    const truth *known;
    const network *net;
    grn_names genes;
    uint32_t *place; /* Of each of the truth's genes. */
    uint8_t *roles;
    grn_links edges;
    grn_pool pool;
} lineup;

static grn_status add_folded(grn_names *folded, const char *name, grn_error *err)
{
    char lower[256];
    size_t length = 0;
    for (; name[length] && length < sizeof lower; length++)
        lower[length] = (char)tolower((unsigned char)name[length]);
    return grn_names_add(folded, lower, length, err);
}

static void warn_of_twins(const network *net, const char *first, const char *second,
                          const char *verdict, const grn_notes *notes)
{
    if (first)
        grn_warn(
            notes,
            "%s: names that differ only in letter case, such as %.60s and %.60s, are taken as %s",
            net->path, first, second, verdict);
}

/* Marks the first of the network's genes that fold to one name. */
static grn_status fold_own_names(const network *net, const grn_notes *notes, grn_names *folded,
                                 bool *is_shared, grn_error *err)
{
    const char *twins[2] = {NULL, NULL};
    for (size_t gene = 0; gene < net->genes.count; gene++) {
        GRN_OR_RETURN(add_folded(folded, grn_names_at(&net->genes, gene), err));
        size_t first = grn_names_find(folded, grn_names_at(folded, gene), SIZE_MAX);
        is_shared[first] = first != gene;
        if (first != gene && !net->is_matrix) {
            twins[0] = grn_names_at(&net->genes, first);
            twins[1] = grn_names_at(&net->genes, gene);
        }
    }
    warn_of_twins(net, twins[0], twins[1], "different genes", notes);
    return GRN_OK;
}

/* Matches a name that differs only in letter case, unless that could mean two genes. */
static grn_status match_any_case(lineup *both, const grn_notes *notes, grn_error *err)
{
    grn_status status;
    grn_names folded = {0};
    const grn_names *own = &both->net->genes, *true_genes = &both->known->net.genes;
    const char *twins[2] = {NULL, NULL};
    bool *is_shared = GRN_NEW(&both->pool, bool, own->count);
    GRN_OR_CLEANUP(grn_pool_status(&both->pool, err));
    GRN_OR_CLEANUP(fold_own_names(both->net, notes, &folded, is_shared, err));
    for (size_t gene = 0; gene < true_genes->count; gene++) {
        if (both->place[gene] != UINT32_MAX)
            continue;
        GRN_OR_CLEANUP(add_folded(&folded, grn_names_at(true_genes, gene), err));
        size_t found = grn_names_find(&folded, grn_names_at(&folded, folded.count - 1), SIZE_MAX);
        if (found < own->count && !is_shared[found]) {
            both->place[gene] = (uint32_t)found;
            twins[0] = grn_names_at(own, found);
            twins[1] = grn_names_at(true_genes, gene);
        }
    }
    warn_of_twins(both->net, twins[0], twins[1], "one gene", notes);
cleanup:
    grn_names_free(&folded);
    return status;
}

static grn_status match_names(lineup *both, const grn_notes *notes, grn_error *err)
{
    const grn_names *own = &both->net->genes, *true_genes = &both->known->net.genes;
    both->place = GRN_NEW(&both->pool, uint32_t, true_genes->count);
    GRN_OR_RETURN(grn_pool_status(&both->pool, err));
    for (size_t gene = 0; gene < own->count; gene++)
        GRN_OR_RETURN(grn_names_add(&both->genes, grn_names_at(own, gene), SIZE_MAX, err));
    for (size_t gene = 0; gene < true_genes->count; gene++)
        both->place[gene] = (uint32_t)grn_names_find(own, grn_names_at(true_genes, gene), SIZE_MAX);
    GRN_OR_RETURN(match_any_case(both, notes, err));
    for (size_t gene = 0; gene < true_genes->count; gene++) {
        if (both->place[gene] != UINT32_MAX)
            continue;
        both->place[gene] = (uint32_t)both->genes.count;
        GRN_OR_RETURN(grn_names_add(&both->genes, grn_names_at(true_genes, gene), SIZE_MAX, err));
    }
    if (both->genes.count < own->count + true_genes->count)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "no gene names match: it has %s, and %s has %s",
                    grn_names_examples(own, NULL, own->count).text, both->known->net.path,
                    grn_names_examples(true_genes, NULL, true_genes->count).text);
}

/* A matrix names every gene that it knows of, so a gene that it lacks cannot be judged. A list
 * names only those that have an edge. */
static grn_status assign_roles(lineup *both, const grn_notes *notes, grn_error *err)
{
    const network *net = both->net, *true_net = &both->known->net;
    size_t n_own = net->genes.count, n_all = both->genes.count, n_extra = 0;
    uint32_t *strangers = GRN_NEW(&both->pool, uint32_t, n_all);
    both->roles = GRN_NEW(&both->pool, uint8_t, n_all);
    GRN_OR_RETURN(grn_pool_status(&both->pool, err));
    for (size_t gene = 0; gene < true_net->genes.count; gene++)
        if (both->place[gene] < n_own || !net->is_matrix)
            both->roles[both->place[gene]] = GRN_AS_SOURCE | GRN_AS_TARGET;
    for (size_t gene = 0; gene < n_own; gene++) {
        if (both->roles[gene])
            continue;
        strangers[n_extra++] = (uint32_t)gene;
        both->roles[gene] = true_net->is_matrix ? 0 : GRN_AS_SOURCE | GRN_AS_TARGET;
    }
    if (n_extra > 0)
        grn_note(notes, "%s: %s of its %s genes are not in the truth (%s); their pairs %s",
                 net->path, grn_describe_count(n_extra).text, grn_describe_count(n_own).text,
                 grn_names_examples(&both->genes, strangers, n_extra).text,
                 true_net->is_matrix || both->known->labelled ? "are not judged"
                                                              : "count as false");
    for (size_t gene = n_own; gene < n_all; gene++)
        strangers[gene - n_own] = (uint32_t)gene;
    if (n_all > n_own)
        grn_warn(notes, "%s lacks %s of the truth's %s genes (%s); their edges %s", net->path,
                 grn_describe_count(n_all - n_own).text,
                 grn_describe_count(true_net->genes.count).text,
                 grn_names_examples(&both->genes, strangers, n_all - n_own).text,
                 net->is_matrix ? "are not judged" : "count as missed");
    return GRN_OK;
}

static grn_status keep_regulators(job *run, lineup *both, grn_error *err)
{
    bool *regulates = GRN_NEW(&both->pool, bool, both->genes.count);
    GRN_OR_RETURN(grn_pool_status(&both->pool, err));
    if (both->net->is_regulator && !run->options.regulators) {
        memcpy(regulates, both->net->is_regulator, both->net->genes.count * sizeof *regulates);
        grn_note(&run->notes, "%s: only pairs that hold one of its regulators are judged",
                 both->net->path);
    } else {
        GRN_OR_RETURN(input_regulators(run, &both->genes, regulates, err));
    }
    for (size_t gene = 0; gene < both->genes.count; gene++)
        if (!regulates[gene])
            both->roles[gene] &= GRN_AS_TARGET;
    return GRN_OK;
}

static grn_status line_up(job *run, lineup *both, grn_error *err)
{
    GRN_OR_RETURN(match_names(both, &run->notes, err));
    GRN_OR_RETURN(assign_roles(both, &run->notes, err));
    GRN_OR_RETURN(keep_regulators(run, both, err));
    const grn_links *listed = &both->known->net.links;
    for (size_t i = 0; i < listed->count; i++) {
        grn_link link = listed->items[i];
        link.source = both->place[link.source];
        link.target = both->place[link.target];
        GRN_OR_RETURN(grn_links_add(&both->edges, link, err));
    }
    return GRN_OK;
}

/* Free the result, even after a failure. */
static grn_status judge_network(job *run, const truth *known, const network *net,
                                grn_validation *result, grn_error *err)
{
    grn_status status;
    const options *values = &run->options;
    lineup both = {.known = known, .net = net};
    network_view view = {0};
    *result = (grn_validation){0};
    GRN_OR_CLEANUP(line_up(run, &both, err));
    grn_comparison comparison = {
        .n_genes = both.genes.count,
        .roles = both.roles,
        .truth = &both.edges,
        .labelled = known->labelled,
        .directed =
            values->directed || (!values->undirected && net->directed && known->net.directed),
        .rest_score = net->is_matrix ? 0 : -INFINITY,
        .beta = values->beta,
        .n_thresholds = values->steps == OPTION_KEYWORD ? GRN_EVERY_SCORE : (size_t)values->steps};
    GRN_OR_CLEANUP(network_view_init(&view, net, comparison.directed ? GRN_ORDERED : GRN_UNORDERED,
                                     false, &comparison.network, err));
    status = grn_validate(&comparison, result, err);
cleanup:
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", net->path);
    network_view_free(&view);
    grn_links_free(&both.edges);
    grn_names_free(&both.genes);
    grn_pool_free(&both.pool);
    return status;
}

static void warn_if_unequal(const job *run, const contest *all)
{
    for (size_t i = 1; i < all->count; i++) {
        if (all->results[i].n_pairs == all->results[0].n_pairs &&
            all->results[i].directed == all->results[0].directed)
            continue;
        grn_warn(&run->notes, "%s and %s are not judged on the same pairs%s",
                 grn_names_at(&all->labels, 0), grn_names_at(&all->labels, i),
                 all->results[i].directed == all->results[0].directed
                     ? ", as their genes or regulators differ"
                     : "; --undirected judges all alike");
        return;
    }
}

grn_status contest_run(job *run, const network_visitor *also, contest *all, grn_error *err)
{
    grn_status status;
    const options *values = &run->options;
    truth known = {0};
    network net = {0};
    all->results = GRN_NEW(&all->pool, grn_validation, values->n_operands);
    GRN_OR_CLEANUP(grn_pool_status(&all->pool, err));
    GRN_OR_CLEANUP(network_labels(values->operands, values->n_operands, &all->labels, err));
    if (values->truth)
        GRN_OR_CLEANUP(truth_read(values->truth, &run->notes, &known, err));
    for (size_t i = 0; i < values->n_operands; i++) {
        GRN_OR_CLEANUP(network_open(values->operands[i], AS_PREDICTION, &run->notes, &net, err));
        if (values->truth)
            GRN_OR_CLEANUP(judge_network(run, &known, &net, &all->results[all->count++], err));
        if (also)
            GRN_OR_CLEANUP(also->visit(also->state, grn_names_at(&all->labels, i), &net, err));
        network_close(&net);
    }
    warn_if_unequal(run, all);
cleanup:
    network_close(&net);
    network_close(&known.net);
    return status;
}

void contest_free(contest *all)
{
    for (size_t i = 0; i < all->count; i++)
        grn_validation_free(&all->results[i]);
    grn_names_free(&all->labels);
    grn_pool_free(&all->pool);
}

cJSON *validation_summary(const char *label, const grn_validation *result)
{
    cJSON *summary = cJSON_CreateObject();
    cJSON_AddStringToObject(summary, "network", label);
    cJSON_AddStringToObject(summary, "mode", result->directed ? "directed" : "undirected");
    cJSON_AddNumberToObject(summary, "pairs", (double)result->n_pairs);
    cJSON_AddNumberToObject(summary, "true_edges", (double)result->n_true);
    cJSON_AddNumberToObject(summary, "aupr", result->aupr);
    cJSON_AddNumberToObject(summary, "auroc", result->auroc);
    cJSON_AddNumberToObject(summary, "early_precision", result->early_precision);
    cJSON_AddNumberToObject(summary, "baseline", result->baseline);
    cJSON_AddNumberToObject(summary, "best_f", result->best_f);
    cJSON_AddNumberToObject(summary, "best_threshold", result->best_threshold);
    return summary;
}
