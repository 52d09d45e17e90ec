#include "results/judging.h"

#include <math.h>
#include <string.h>

#include "results/lineup.h"

typedef struct {
    job *run;
    truth known;
    network *nets;
    size_t count;
    lineup genes;
    bool directed;
} field;

/* A scan numbers genes as its network does, so the others are numbered after those. */
static grn_status renumber(const field *all, size_t index, grn_pool *pool, uint8_t **roles,
                           grn_links *edges, grn_error *err)
{
    const lineup *shared = &all->genes;
    uint32_t n_own = (uint32_t)all->nets[index].genes.count, next = n_own;
    uint32_t *number = GRN_NEW(pool, uint32_t, shared->genes.count);
    *roles = GRN_NEW(pool, uint8_t, shared->genes.count);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    memset(number, 0xFF, shared->genes.count * sizeof *number);
    for (uint32_t gene = 0; gene < n_own; gene++)
        number[shared->place[index][gene]] = gene;
    for (size_t gene = 0; gene < shared->genes.count; gene++) {
        number[gene] = number[gene] == UINT32_MAX ? next++ : number[gene];
        (*roles)[number[gene]] = shared->roles[gene];
    }
    const grn_links *listed = &all->known.net.links;
    for (size_t i = 0; i < listed->count; i++) {
        grn_link link = listed->items[i];
        link.source = number[shared->place[all->count][link.source]];
        link.target = number[shared->place[all->count][link.target]];
        GRN_OR_RETURN(grn_links_add(edges, link, err));
    }
    return GRN_OK;
}

/* Free the result, even after a failure. */
static grn_status judge_network(const field *all, size_t index, grn_validation *result,
                                grn_error *err)
{
    grn_status status;
    const options *values = &all->run->options;
    const network *net = &all->nets[index];
    grn_pool pool = {0};
    grn_links edges = {0};
    uint8_t *roles;
    network_view view = {0};
    GRN_OR_CLEANUP(renumber(all, index, &pool, &roles, &edges, err));
    grn_comparison comparison = {
        .n_genes = all->genes.genes.count,
        .roles = roles,
        .truth = &edges,
        .labelled = all->known.labelled,
        .directed = all->directed,
        .rest_score = net->is_matrix ? 0 : -INFINITY,
        .beta = values->beta,
        .n_thresholds = values->steps == OPTION_KEYWORD ? GRN_EVERY_SCORE : (size_t)values->steps};
    GRN_OR_CLEANUP(network_view_init(&view, net, comparison.directed ? GRN_ORDERED : GRN_UNORDERED,
                                     false, &comparison.network, err));
    status = grn_validate(&comparison, result, err);
cleanup:
    if (status != GRN_OK)
        grn_error_prefix(err, "%s%s", net->path,
                         all->count > 1 ? ", on the pairs that the networks share" : "");
    network_view_free(&view);
    grn_links_free(&edges);
    grn_pool_free(&pool);
    return status;
}

static bool counts_direction(const field *all)
{
    const options *values = &all->run->options;
    if (values->directed || values->undirected || !all->known.net.directed)
        return values->directed;
    size_t n_directed = 0, undirected = 0;
    for (size_t i = all->count; i-- > 0;) {
        n_directed += all->nets[i].directed;
        undirected = all->nets[i].directed ? undirected : i;
    }
    if (n_directed > 0 && n_directed < all->count)
        grn_note(&all->run->notes,
                 "%s has no direction, so it counts in no network; --directed changes that",
                 all->nets[undirected].path);
    return n_directed == all->count;
}

static grn_status judge_all(field *all, contest *scored, grn_error *err)
{
    GRN_OR_RETURN(lineup_make(all->run, &all->known, all->nets, all->count, &all->genes, err));
    all->directed = counts_direction(all);
    for (size_t i = 0; i < all->count; i++)
        GRN_OR_RETURN(judge_network(all, i, &scored->results[scored->count++], err));
    return GRN_OK;
}

grn_status contest_run(job *run, const network_visitor *also, contest *all, grn_error *err)
{
    grn_status status;
    const options *values = &run->options;
    field entered = {.run = run, .nets = GRN_NEW(&all->pool, network, values->n_operands)};
    network_reading reading = network_reading_of(run, AS_PREDICTION);
    network_reading truth_reading = {AS_TRUTH, values->truth_columns, "truth-columns", false,
                                     &run->notes};
    all->results = GRN_NEW(&all->pool, grn_validation, values->n_operands);
    GRN_OR_CLEANUP(grn_pool_status(&all->pool, err));
    GRN_OR_CLEANUP(network_labels(values->operands, values->n_operands, &all->labels, err));
    if (values->truth)
        GRN_OR_CLEANUP(truth_read(values->truth, &truth_reading, &entered.known, err));
    for (size_t i = 0; i < values->n_operands; i++)
        GRN_OR_CLEANUP(
            network_open_as(values->operands[i], &reading, &entered.nets[entered.count++], err));
    if (values->truth)
        GRN_OR_CLEANUP(judge_all(&entered, all, err));
    for (size_t i = 0; also && i < entered.count; i++)
        GRN_OR_CLEANUP(
            also->visit(also->state, grn_names_at(&all->labels, i), &entered.nets[i], err));
cleanup:
    for (size_t i = 0; i < entered.count; i++)
        network_close(&entered.nets[i]);
    network_close(&entered.known.net);
    lineup_free(&entered.genes);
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
