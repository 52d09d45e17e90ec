#include "export/select.h"

#include <float.h>
#include <math.h>

#include "core/pool.h"

typedef struct {
    const grn_selection *wanted;
    const grn_subnetwork *net;
    grn_ranking *ranking;
    bool cut, either_end;
    /* With a limit per target, or else per regulator: each gene's heap of its best edges, the
     * worst on top. */
    size_t room;
    bool by_source;
    grn_edge *heaps;
    size_t *sizes;
    float *floors;
} selector;

grn_selection grn_select_all(void)
{
    return (grn_selection){.top = SIZE_MAX, .min_score = -INFINITY, .around = GRN_NOT_FOUND};
}

grn_selection selection_of(const options *values, size_t usual_top)
{
    grn_selection selection = grn_select_all();
    if (!values->given.top || values->top != OPTION_KEYWORD)
        selection.top = values->given.top ? (size_t)values->top : usual_top;
    if (values->given.min_score)
        selection.min_score = (float)fmax(-FLT_MAX, fmin(FLT_MAX, values->min_score));
    selection.per_target = values->per_target == OPTION_KEYWORD ? 0 : (size_t)values->per_target;
    selection.per_regulator = (size_t)values->per_regulator;
    return selection;
}

bool select_regulons(job *run, const char *name, grn_selection *selection)
{
    const options *values = &run->options;
    if (values->given.top || values->given.min_score || values->given.per_target ||
        values->given.per_regulator || values->given.max_q || values->given.min_support)
        return false;
    selection->per_target = GRN_USUAL_PER_TARGET;
    job_record_count(run, "per_target", GRN_USUAL_PER_TARGET);
    grn_note(&run->notes,
             "%s: keeping each target's best %d regulators; --per-target changes that, and takes "
             "'all'",
             name, GRN_USUAL_PER_TARGET);
    return true;
}

static void offer_to_gene(selector *pick, uint32_t gene, grn_edge edge)
{
    size_t room = pick->room, at = 0;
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
                   .marks = (link.sign > 0 ? GRN_ACTIVATES : 0U) |
                            (link.sign < 0 ? GRN_REPRESSES : 0U) | (oriented ? GRN_ORIENTED : 0U)};
    return !regulates || regulates[edge->source];
}

static bool is_in_scope(const grn_selection *wanted, grn_link link)
{
    if (wanted->touching && !wanted->touching[link.source] && !wanted->touching[link.target])
        return false;
    if (wanted->among)
        return wanted->among[link.source] && wanted->among[link.target];
    return wanted->around == GRN_NOT_FOUND || wanted->around == link.source ||
           wanted->around == link.target;
}

static grn_status offer(selector *pick, grn_edge edge, grn_error *err)
{
    pick->cut |= pick->ranking->count >= pick->ranking->limit;
    return grn_ranking_offer(pick->ranking, edge, err);
}

static grn_status take_links(selector *pick, const grn_link *links, size_t count, grn_error *err)
{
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
        offer_to_gene(pick, pick->by_source ? edge.source : edge.target, edge);
        if (!(edge.marks & GRN_ORIENTED) || pick->either_end)
            offer_to_gene(pick, pick->by_source ? edge.target : edge.source, edge);
    }
    return GRN_OK;
}

/* An edge that both of its genes kept is offered by one alone. */
static grn_status empty_heaps(selector *pick, grn_error *err)
{
    size_t room = pick->room;
    for (size_t gene = 0; gene < pick->net->genes->count; gene++) {
        for (size_t i = 0; i < pick->sizes[gene]; i++) {
            grn_edge edge = pick->heaps[gene * room + i];
            size_t owner = pick->by_source ? edge.source : edge.target;
            if (owner == gene ||
                grn_ranking_precedes(pick->ranking, pick->heaps[owner * room], edge))
                GRN_OR_RETURN(offer(pick, edge, err));
        }
    }
    return GRN_OK;
}

static bool is_mutual(grn_edge edge)
{
    return !(edge.marks & GRN_ORIENTED);
}

/* These two go through sorted edges. `counts` has a zero for each gene. */
static void keep_per_regulator(grn_ranking *ranking, size_t most, size_t *counts)
{
    size_t kept = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        grn_edge edge = ranking->edges[i];
        bool stays = counts[edge.source]++ < most;
        if (is_mutual(edge))
            stays |= counts[edge.target]++ < most;
        ranking->edges[kept] = edge;
        kept += stays;
    }
    ranking->count = kept;
}

static void keep_large_regulons(grn_ranking *ranking, size_t fewest, size_t *counts)
{
    size_t kept = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        counts[ranking->edges[i].source]++;
        counts[ranking->edges[i].target] += is_mutual(ranking->edges[i]);
    }
    for (size_t i = 0; i < ranking->count; i++) {
        grn_edge edge = ranking->edges[i];
        ranking->edges[kept] = edge;
        kept += counts[edge.source] >= fewest || (is_mutual(edge) && counts[edge.target] >= fewest);
    }
    ranking->count = kept;
}

static grn_status make_heaps(selector *pick, grn_pool *pool, grn_error *err)
{
    size_t n_genes = pick->net->genes->count;
    pick->by_source = pick->wanted->per_target == 0 || pick->wanted->per_target >= n_genes;
    pick->room = pick->by_source ? pick->wanted->per_regulator : pick->wanted->per_target;
    if (pick->room == 0 || pick->room >= n_genes)
        return GRN_OK;
    pick->heaps = GRN_NEW(pool, grn_edge, n_genes * pick->room);
    pick->sizes = GRN_NEW(pool, size_t, n_genes);
    pick->floors = GRN_NEW(pool, float, n_genes);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t gene = 0; gene < n_genes; gene++)
        pick->floors[gene] = -INFINITY;
    return GRN_OK;
}

static bool limits_both(const selector *pick)
{
    return !pick->by_source && pick->wanted->per_regulator > 0;
}

static grn_status begin(selector *pick, grn_pool *pool, grn_error *err)
{
    GRN_OR_RETURN(make_heaps(pick, pool, err));
    return grn_ranking_init(pick->ranking, pick->net->genes,
                            limits_both(pick) ? SIZE_MAX : pick->wanted->top, err);
}

static grn_status finish(selector *pick, grn_pool *pool, grn_error *err)
{
    const grn_selection *wanted = pick->wanted;
    grn_ranking *ranking = pick->ranking;
    size_t n_genes = pick->net->genes->count, *counts = GRN_NEW(pool, size_t, 2 * n_genes);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    if (pick->heaps)
        GRN_OR_RETURN(empty_heaps(pick, err));
    GRN_OR_RETURN(grn_ranking_sort(ranking, err));
    if (limits_both(pick)) {
        keep_per_regulator(ranking, wanted->per_regulator, counts);
        pick->cut = ranking->count > wanted->top;
        ranking->count = pick->cut ? wanted->top : ranking->count;
    }
    if (wanted->min_targets > 1)
        keep_large_regulons(ranking, wanted->min_targets, counts + n_genes);
    return GRN_OK;
}

typedef struct {
    selector picks[2];
    size_t count;
    float *floors;
} panel;

static grn_status take_for_all(void *state, const grn_link *links, size_t count, grn_error *err)
{
    panel *all = state;
    for (size_t i = 0; i < all->count; i++)
        GRN_OR_RETURN(take_links(&all->picks[i], links, count, err));
    return GRN_OK;
}

static float higher(float a, float b)
{
    return a > b ? a : b;
}

static float floor_of(const selector *pick, size_t gene)
{
    const grn_selection *wanted = pick->wanted;
    bool is_wanted = wanted->touching ? wanted->touching[gene]
                     : wanted->among  ? wanted->among[gene]
                                      : wanted->around == GRN_NOT_FOUND || wanted->around == gene;
    bool has_scope = wanted->touching || wanted->among || wanted->around != GRN_NOT_FOUND;
    float floor = higher(pick->ranking->floor, wanted->min_score);
    /* A link that one gene brings into scope may be for the other's heap. */
    return !is_wanted                  ? INFINITY
           : pick->heaps && !has_scope ? higher(floor, pick->floors[gene])
                                       : floor;
}

static const float *find_floors(void *state)
{
    const panel *all = state;
    for (size_t gene = 0; gene < all->picks->net->genes->count; gene++) {
        float first = floor_of(all->picks, gene),
              last = floor_of(all->picks + all->count - 1, gene);
        all->floors[gene] = first < last ? first : last;
    }
    return all->floors;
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
    panel all = {{{.wanted = selection, .net = net, .ranking = ranking},
                  {.wanted = &of_each, .net = net, .ranking = &spared, .either_end = true}},
                 selection->spared ? 2 : 1,
                 GRN_NEW(&pool, float, net->genes->count)};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t i = 0; i < all.count; i++)
        GRN_OR_CLEANUP(begin(&all.picks[i], &pool, err));
    GRN_OR_CLEANUP(
        network.scan(network.state, (grn_visitor){take_for_all, &all, find_floors}, err));
    for (size_t i = 0; i < all.count; i++)
        GRN_OR_CLEANUP(finish(&all.picks[i], &pool, err));
    if (spared.count > 0)
        GRN_OR_CLEANUP(add_spared(ranking, &spared, err));
    net->edges = ranking->edges;
    net->count = ranking->count;
    *cut = all.picks[0].cut;
cleanup:
    grn_ranking_free(&spared);
    grn_pool_free(&pool);
    return status;
}
