#include "links/direction.h"

#include "core/pool.h"

/* Sets twin[i] to the opposite direction of the graph's link i, or leaves it NULL. */
static grn_status find_twins(const grn_graph *graph, const grn_link **twin, grn_pool *pool,
                             grn_error *err)
{
    size_t n = graph->n_genes;
    /* Chains of the links that end at each gene, by 1 + their index. */
    size_t *last = GRN_NEW(pool, size_t, n), *earlier = GRN_NEW(pool, size_t, graph->count);
    const grn_link **towards = GRN_NEW(pool, const grn_link *, n);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = 0; i < graph->count; i++) {
        earlier[i] = last[graph->links[i].target];
        last[graph->links[i].target] = i + 1;
    }
    for (size_t gene = 0; gene < n; gene++) {
        for (size_t i = graph->start[gene]; i < graph->start[gene + 1]; i++)
            towards[graph->links[i].target] = &graph->links[i];
        for (size_t at = last[gene]; at > 0; at = earlier[at - 1]) {
            const grn_link *back = towards[graph->links[at - 1].source];
            twin[at - 1] = back && back->source == gene ? back : NULL;
        }
    }
    return GRN_OK;
}

/* Scores that all tie cannot have been cut by score. */
static double where_cut(const grn_graph *graph, const grn_link *const *twin)
{
    bool scores_both_ways = false;
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < graph->count; i++) {
        double score = graph->links[i].score;
        scores_both_ways |= twin[i] && !graph->links[i].two_sided;
        lowest = score < lowest ? score : lowest;
        highest = score > highest ? score : highest;
    }
    return scores_both_ways && lowest < highest ? lowest : 0;
}

grn_status grn_graph_init_joined(grn_graph *graph, const grn_links *links, size_t n_genes,
                                 grn_join_rule rule, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_graph ordered = {0};
    grn_links pairs = {0};
    *graph = (grn_graph){0};
    GRN_OR_CLEANUP(grn_graph_init(&ordered, links, n_genes, GRN_ORDERED, err));
    const grn_link **twin = GRN_NEW(&pool, const grn_link *, ordered.count);
    GRN_OR_CLEANUP(find_twins(&ordered, twin, &pool, err));
    rule.unlisted = where_cut(&ordered, twin);
    for (size_t i = 0; i < ordered.count; i++) {
        grn_link link = ordered.links[i];
        grn_link absent = {.source = link.target, .target = link.source, .score = NAN};
        grn_link joined = grn_link_join(link, twin[i] ? *twin[i] : absent, &rule);
        if (joined.source == link.source)
            GRN_OR_CLEANUP(grn_links_add(&pairs, joined, err));
    }
    status = grn_graph_init(graph, &pairs, n_genes, GRN_AS_LISTED, err);
cleanup:
    grn_links_free(&pairs);
    grn_graph_free(&ordered);
    grn_pool_free(&pool);
    return status;
}

static grn_status lower(void *state, const grn_link *links, size_t count, grn_error *err)
{
    (void)err;
    double *lowest = state;
    for (size_t i = 0; i < count; i++)
        *lowest = links[i].score < *lowest ? links[i].score : *lowest;
    return GRN_OK;
}

grn_status grn_lowest_score(grn_link_source network, double *lowest, grn_error *err)
{
    *lowest = INFINITY;
    return network.scan(network.state, (grn_visitor){lower, .state = lowest}, err);
}
