#include "links/links.h"

#include <stdlib.h>
#include <string.h>

#include "core/pool.h"

grn_status grn_links_add(grn_links *links, grn_link link, grn_error *err)
{
    if (links->count == links->capacity)
        GRN_OR_RETURN(
            grn_reserve(&links->items, &links->capacity, links->count + 1, sizeof link, err));
    links->items[links->count++] = link;
    return GRN_OK;
}

void grn_links_free(grn_links *links)
{
    free(links->items);
    *links = (grn_links){0};
}

static grn_link reversed(grn_link link)
{
    uint32_t source = link.source;
    link.source = link.target;
    link.target = source;
    return link;
}

static bool is_mirrored(grn_link link, grn_pairing pairing)
{
    return pairing == GRN_SYMMETRISED ||
           ((pairing == GRN_ORDERED || pairing == GRN_WITH_LOOPS) && link.two_sided);
}

/* A counting sort into `grouped`. Unordered pairs are filed under their lower gene. */
static void group(const grn_links *links, grn_pairing pairing, size_t n_genes, size_t *start,
                  grn_link *grouped)
{
    memset(start, 0, (n_genes + 2) * sizeof *start);
    for (size_t i = 0; i < links->count; i++) {
        grn_link link = links->items[i];
        bool turned = pairing == GRN_UNORDERED && link.target < link.source;
        start[(turned ? link.target : link.source) + 2]++;
        start[link.target + 2] += is_mirrored(link, pairing);
    }
    for (size_t gene = 0; gene < n_genes; gene++)
        start[gene + 2] += start[gene + 1];
    for (size_t i = 0; i < links->count; i++) {
        grn_link link = links->items[i];
        bool turned = pairing == GRN_UNORDERED && link.target < link.source;
        grouped[start[(turned ? link.target : link.source) + 1]++] = link;
        if (is_mirrored(link, pairing))
            grouped[start[link.target + 1]++] = reversed(link);
    }
}

/* A database may list an edge for each paper, and only some know its sign. */
static bool is_better(grn_link link, grn_link kept)
{
    return link.score > kept.score || (link.score == kept.score && link.sign && !kept.sign);
}

/* `place` is zeroed, and comes to hold 1 + where each partner was last kept. */
static void drop_repeats(grn_graph *graph, bool keeps_loops, size_t *place)
{
    size_t kept = 0;
    for (size_t gene = 0, at = 0; gene < graph->n_genes; gene++) {
        size_t first = kept;
        for (; at < graph->start[gene + 1]; at++) {
            grn_link link = graph->links[at];
            uint32_t partner = link.source == gene ? link.target : link.source;
            if (partner == gene && !keeps_loops)
                continue;
            if (place[partner] <= first) {
                graph->links[kept++] = link;
                place[partner] = kept;
            } else if (is_better(link, graph->links[place[partner] - 1])) {
                graph->links[place[partner] - 1] = link;
            }
        }
        graph->start[gene] = first;
    }
    graph->start[graph->n_genes] = graph->count = kept;
}

/* Files each unordered pair under its own source again. */
static grn_status regroup(grn_graph *graph, grn_error *err)
{
    grn_links pairs = {.items = graph->links, .count = graph->count};
    grn_link *grouped = NULL;
    size_t capacity = 0;
    GRN_OR_RETURN(grn_reserve(&grouped, &capacity, pairs.count + 1, sizeof *grouped, err));
    group(&pairs, GRN_AS_LISTED, graph->n_genes, graph->start, grouped);
    graph->links = grouped;
    grn_links_free(&pairs);
    return GRN_OK;
}

grn_status grn_graph_init(grn_graph *graph, const grn_links *links, size_t n_genes,
                          grn_pairing pairing, grn_error *err)
{
    *graph = (grn_graph){.n_genes = n_genes};
    size_t most = links->count, n_links = 0, n_starts = 0;
    for (size_t i = 0; i < links->count; i++)
        most += is_mirrored(links->items[i], pairing);
    GRN_OR_RETURN(grn_reserve(&graph->links, &n_links, most + 1, sizeof(grn_link), err));
    GRN_OR_RETURN(grn_reserve(&graph->start, &n_starts, 2 * n_genes + 2, sizeof(size_t), err));
    size_t *place = memset(graph->start + n_genes + 2, 0, n_genes * sizeof *place);
    group(links, pairing, n_genes, graph->start, graph->links);
    drop_repeats(graph, pairing == GRN_WITH_LOOPS, place);
    return pairing == GRN_UNORDERED ? regroup(graph, err) : GRN_OK;
}

void grn_graph_free(grn_graph *graph)
{
    free(graph->links);
    free(graph->start);
    *graph = (grn_graph){0};
}

grn_status grn_graph_scan(const grn_graph *graph, grn_visitor visitor, grn_error *err)
{
    for (size_t gene = 0; gene < graph->n_genes; gene++)
        if (grn_graph_degree(graph, gene) > 0)
            GRN_OR_RETURN(visitor.visit(visitor.state, graph->links + graph->start[gene],
                                        grn_graph_degree(graph, gene), err));
    return GRN_OK;
}

static grn_status scan_graph(const void *graph, grn_visitor visitor, grn_error *err)
{
    return grn_graph_scan(graph, visitor, err);
}

grn_link_source grn_graph_source(const grn_graph *graph)
{
    return (grn_link_source){scan_graph, graph};
}
