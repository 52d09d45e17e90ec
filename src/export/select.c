#include "export/select.h"

#include <math.h>

#include "core/pool.h"

typedef struct {
    const grn_selection *wanted;
    const grn_subnetwork *net;
    grn_ranking *ranking;
    bool cut, either_end;
    /* With a limit per target: each gene's heap of its best edges, the worst on top. */
    grn_edge *heaps;
    size_t *sizes;
    float *floors;
} selector;

grn_selection grn_select_all(void)
{
    return (grn_selection){.top = SIZE_MAX, .min_score = -INFINITY, .around = GRN_NOT_FOUND};
}

static void offer_to_target(selector *pick, uint32_t gene, grn_edge edge)
{
    size_t room = pick->wanted->per_target, at = 0;
    grn_edge *heap = pick->heaps + gene * room;
    if (pick->sizes[gene] < room) {
        at = pick->sizes[gene]++;
        for (; at > 0 && grn_ranking_precedes(pick->ranking, heap[(at - 1) / 2], edge);
             at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
    } else if (grn_ranking_precedes(pick->ranking, edge, heap[0])) {
        for (size_t child; (child = 2 * at + 1) < room; at = child) {
            child += child + 1 < room &&
                     grn_ranking_precedes(pick->ranking, heap[child], heap[child + 1]);
            if (grn_ranking_precedes(pick->ranking, heap[child], edge))
                break;
            heap[at] = heap[child];
        }
    } else {
        return;
    }
    heap[at] = edge;
    if (pick->sizes[gene] == room)
        pick->floors[gene] = heap[0].score;
}

/* False if the regulator list rules the link out. */
static bool make_edge(const selector *pick, grn_link link, grn_edge *edge)
{
    const bool *regulates = pick->net->is_regulator;
    bool oriented = !link.undecided, turned = false;
    if (!pick->net->directed) {
        const uint32_t *rank = pick->ranking->name_rank;
        oriented = regulates && regulates[link.source] != regulates[link.target];
        turned = oriented ? regulates[link.target] : rank[link.target] < rank[link.source];
    }
    *edge =
        (grn_edge){.source = turned ? link.target : link.source,
                   .target = turned ? link.source : link.target,
                   .score = (float)link.score,
                   .tag = (link.sign > 0 ? GRN_ACTIVATES : 0U) |
                          (link.sign < 0 ? GRN_REPRESSES : 0U) | (oriented ? GRN_ORIENTED : 0U)};
    return !regulates || regulates[edge->source];
}

static bool is_in_scope(const grn_selection *wanted, grn_link link)
{
    if (wanted->among)
        return wanted->among[link.source] && wanted->among[link.target];
    return wanted->around == GRN_NOT_FOUND || wanted->around == link.source ||
           wanted->around == link.target;
}

static grn_status offer(selector *pick, grn_edge edge, grn_error *err)
{
    pick->cut |= pick->ranking->count >= pick->wanted->top;
    return grn_ranking_offer(pick->ranking, edge, err);
}

static grn_status take_links(void *state, const grn_link *links, size_t count, grn_error *err)
{
    selector *pick = state;
    for (const grn_link *link = links; link < links + count; link++) {
        float score = (float)link->score;
        grn_edge edge;
        if (score < pick->ranking->floor || score < pick->wanted->min_score ||
            (pick->heaps && score < pick->floors[link->source] &&
             score < pick->floors[link->target]) ||
            !is_in_scope(pick->wanted, *link) || !make_edge(pick, *link, &edge))
            continue;
        if (!pick->heaps) {
            GRN_OR_RETURN(offer(pick, edge, err));
            continue;
        }
        offer_to_target(pick, edge.target, edge);
        if (!(edge.tag & GRN_ORIENTED) || pick->either_end)
            offer_to_target(pick, edge.source, edge);
    }
    return GRN_OK;
}

/* An edge that both of its genes kept is offered by its target alone. */
static grn_status empty_heaps(selector *pick, grn_error *err)
{
    size_t room = pick->wanted->per_target;
    for (size_t gene = 0; gene < pick->net->genes->count; gene++) {
        for (size_t i = 0; i < pick->sizes[gene]; i++) {
            grn_edge edge = pick->heaps[gene * room + i];
            if (edge.target == gene ||
                grn_ranking_precedes(pick->ranking, pick->heaps[edge.target * room], edge))
                GRN_OR_RETURN(offer(pick, edge, err));
        }
    }
    return GRN_OK;
}

static grn_status begin(selector *pick, grn_pool *pool, grn_error *err)
{
    size_t n_genes = pick->net->genes->count, each = pick->wanted->per_target;
    if (each > 0 && each < n_genes) {
        pick->heaps = GRN_NEW(pool, grn_edge, n_genes * each);
        pick->sizes = GRN_NEW(pool, size_t, n_genes);
        pick->floors = GRN_NEW(pool, float, n_genes);
        GRN_OR_RETURN(grn_pool_status(pool, err));
        for (size_t gene = 0; gene < n_genes; gene++)
            pick->floors[gene] = -INFINITY;
    }
    return grn_ranking_init(pick->ranking, pick->net->genes, pick->wanted->top, err);
}

static grn_status finish(selector *pick, grn_error *err)
{
    if (pick->heaps)
        GRN_OR_RETURN(empty_heaps(pick, err));
    return grn_ranking_sort(pick->ranking, err);
}

static grn_status take_for_both(void *state, const grn_link *links, size_t count, grn_error *err)
{
    selector *picks = state;
    GRN_OR_RETURN(take_links(&picks[0], links, count, err));
    return take_links(&picks[1], links, count, err);
}

static grn_status add_spared(grn_ranking *ranking, const grn_ranking *spared, grn_error *err)
{
    GRN_OR_RETURN(grn_reserve(&ranking->edges, &ranking->capacity,
                              ranking->count + spared->count + 1, sizeof(grn_edge), err));
    for (const grn_edge *edge = spared->edges; edge < spared->edges + spared->count; edge++)
        if (ranking->count == 0 ||
            grn_ranking_precedes(ranking, ranking->edges[ranking->count - 1], *edge))
            ranking->edges[ranking->count++] = *edge;
    return GRN_OK;
}

grn_status grn_select(grn_link_source network, const grn_selection *selection, grn_subnetwork *net,
                      grn_ranking *ranking, bool *cut, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_ranking spared = {0};
    grn_selection of_each = *selection;
    of_each.top = SIZE_MAX;
    of_each.per_target = selection->spared;
    selector picks[] = {{.wanted = selection, .net = net, .ranking = ranking},
                        {.wanted = &of_each, .net = net, .ranking = &spared, .either_end = true}};
    size_t n_picks = selection->spared ? 2 : 1;
    for (size_t i = 0; i < n_picks; i++)
        GRN_OR_CLEANUP(begin(&picks[i], &pool, err));
    GRN_OR_CLEANUP(network.scan(
        network.state, (grn_visitor){selection->spared ? take_for_both : take_links, picks}, err));
    for (size_t i = 0; i < n_picks; i++)
        GRN_OR_CLEANUP(finish(&picks[i], err));
    if (spared.count > 0)
        GRN_OR_CLEANUP(add_spared(ranking, &spared, err));
    net->edges = ranking->edges;
    net->count = ranking->count;
    *cut = picks[0].cut;
cleanup:
    grn_ranking_free(&spared);
    grn_pool_free(&pool);
    return status;
}
