#include "sample/rules.h"

#include <math.h>

#include "expression/match.h"

/* One network on its way into the rules. */
typedef struct {
    rule_list *rules;
    const grn_matcher *genes;
    grn_rule_kind kind;
    const grn_named *net;
    size_t *gene; /* By the file's own gene numbers. */
    size_t n_favoured;
} rule_source;

static grn_status add_rule(rule_source *source, grn_link link, grn_error *err)
{
    size_t parent = source->gene[link.source], child = source->gene[link.target];
    if (parent == GRN_NOT_FOUND || child == GRN_NOT_FOUND) {
        const char *from = grn_names_at(&source->net->genes, link.source);
        const char *to = grn_names_at(&source->net->genes, link.target);
        return source->kind != GRN_RULE_REQUIRE
                   ? GRN_OK
                   : GRN_FAIL(err, GRN_ERR_INPUT,
                              "%s: the edge %s -> %s is required, but %s is not in the data",
                              source->net->path, from, to, parent == GRN_NOT_FOUND ? from : to);
    }
    rule_list *rules = source->rules;
    source->n_favoured += link.score > 1;
    GRN_OR_RETURN(
        grn_reserve(&rules->items, &rules->capacity, rules->count + 1, sizeof(grn_rule), err));
    rules->items[rules->count++] = (grn_rule){
        (uint32_t)parent, (uint32_t)child, source->kind,
        source->kind == GRN_RULE_KNOWN && link.sign < 0 ? -fabs(link.score) : link.score};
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

static grn_status match_genes(const grn_notes *notes, rule_source *source, grn_pool *pool,
                              grn_error *err)
{
    grn_status status;
    grn_names unknown = {0};
    const grn_names *genes = &source->net->genes;
    source->gene = GRN_NEW(pool, size_t, genes->count);
    GRN_OR_CLEANUP(grn_pool_status(pool, err));
    for (size_t i = 0; i < genes->count; i++)
        if ((source->gene[i] = grn_matcher_find(source->genes, grn_names_at(genes, i))) ==
            GRN_NOT_FOUND)
            GRN_OR_CLEANUP(grn_names_add(&unknown, grn_names_at(genes, i), SIZE_MAX, err));
    if (source->kind != GRN_RULE_REQUIRE)
        GRN_OR_CLEANUP(grn_tell_unknown_genes(notes, source->net->path, &unknown,
                                              unknown.count < genes->count, err));
cleanup:
    grn_names_free(&unknown);
    return status;
}

grn_status rules_add(const grn_notes *notes, const grn_expression *data, const grn_named *net,
                     grn_link_source cells, grn_rule_kind kind, rule_list *rules, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_matcher genes = {0};
    rule_source source = {.rules = rules, .genes = &genes, .kind = kind, .net = net};
    GRN_OR_CLEANUP(grn_matcher_init(&genes, &data->genes, &data->genes_read, err));
    GRN_OR_CLEANUP(match_genes(notes, &source, &pool, err));
    GRN_OR_CLEANUP(net->is_matrix
                       ? cells.scan(cells.state, (grn_visitor){add_rules, .state = &source}, err)
                       : add_rules(&source, net->links.items, net->links.count, err));
    if (kind == GRN_RULE_WEIGH && source.n_favoured == 0)
        grn_warn(notes,
                 "%s: no weight is above 1, so no edge is favoured; a weight multiplies the prior, "
                 "and unlisted edges have 1",
                 net->path);
    if (kind == GRN_RULE_KNOWN && rules->count == 0)
        status = GRN_FAIL(err, GRN_ERR_INPUT, "%s: none of its edges joins two genes of the data",
                          net->path);
cleanup:
    grn_matcher_free(&genes);
    grn_pool_free(&pool);
    return status;
}
