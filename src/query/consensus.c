/* One acyclic network of the probable pairs, in which an edge has a direction only if the data gave
 * it one.
 *
 * A lopsided posterior is not enough. The data cannot tell Markov-equivalent networks apart, yet
 * nine of the ten that are equivalent to a star on ten genes point any one edge away from the hub.
 * So an arrow must also be protected, in the sense of Andersson, Madigan and Perlman (1997), unless
 * it is more lopsided than counting could make it, as interventions and prior knowledge leave it.
 */
#include "links/direction.h"
#include "query/parts.h"

typedef struct {
    grn_edge edge;  /* It is GRN_ORIENTED while it may have an arrow. */
    double against; /* The other direction's share of the pair's probability. */
    size_t sibling; /* 1 + the last pair before it with the same target, or 0. */
} pair;

typedef struct {
    grn_inquiry *asked;
    pair *pairs;
    size_t count, n_words;
    size_t *last_into;                    /* By gene: 1 + the last pair with it as target, or 0. */
    uint64_t *reaches, *touches, *points; /* [gene][gene] bits: a path, an edge and an arrow. */
    uint32_t *leader, *size;              /* Of connected parts. */
} network;

static bool has(const network *net, const uint64_t *bits, size_t row, size_t column)
{
    return bits[row * net->n_words + column / 64] >> column % 64 & 1;
}

static void flip(const network *net, uint64_t *bits, size_t row, size_t column)
{
    bits[row * net->n_words + column / 64] ^= (uint64_t)1 << column % 64;
}

static double probability_of(const grn_graph *graph, uint32_t source, uint32_t target)
{
    for (size_t i = graph->start[source]; i < graph->start[source + 1]; i++)
        if (graph->links[i].target == target)
            return graph->links[i].score;
    return 0;
}

static grn_status rank_pairs(network *net, const grn_graph *joined, const grn_graph *ordered,
                             grn_error *err)
{
    grn_status status;
    grn_ranking ranking;
    GRN_OR_CLEANUP(grn_ranking_init(&ranking, net->asked->posterior->genes, SIZE_MAX, err));
    for (const grn_link *link = joined->links; link < joined->links + joined->count; link++)
        if (link->score > 0 && (float)link->score >= (float)net->asked->question.min_score)
            GRN_OR_CLEANUP(grn_ranking_offer(&ranking,
                                             (grn_edge){link->source,
                                                        link->target,
                                                        (float)link->score,
                                                        {link->undecided ? 0 : GRN_ORIENTED}},
                                             err));
    GRN_OR_CLEANUP(grn_ranking_sort(&ranking, err));
    net->pairs = GRN_NEW(&net->asked->pool, pair, ranking.count);
    GRN_OR_CLEANUP(grn_pool_status(&net->asked->pool, err));
    for (; net->count < ranking.count; net->count++) {
        grn_edge edge = ranking.edges[net->count];
        net->pairs[net->count] =
            (pair){.edge = edge,
                   .against = probability_of(ordered, edge.target, edge.source) / edge.score};
    }
cleanup:
    grn_ranking_free(&ranking);
    return status;
}

static grn_status list_edges(const grn_posterior *posterior, grn_links *edges, grn_error *err)
{
    for (size_t i = 0; i < posterior->n_edges; i++) {
        grn_link link = {.source = (uint32_t)posterior->source[i],
                         .target = (uint32_t)posterior->target[i],
                         .score = posterior->probability[i]};
        if (link.source >= posterior->genes->count || link.target >= posterior->genes->count ||
            !(link.score >= 0 && link.score < 1.001))
            return GRN_FAIL(err, GRN_ERR_INPUT, "the edges' probabilities are damaged");
        GRN_OR_RETURN(grn_links_add(edges, link, err));
    }
    return GRN_OK;
}

static grn_status choose_pairs(network *net, grn_error *err)
{
    grn_status status;
    grn_graph joined = {0}, ordered = {0};
    grn_links edges = {0};
    size_t n = net->asked->n_genes;
    GRN_OR_CLEANUP(list_edges(net->asked->posterior, &edges, err));
    GRN_OR_CLEANUP(grn_graph_init_joined(&joined, &edges, n, (grn_join_rule){.adds = true}, err));
    GRN_OR_CLEANUP(grn_graph_init(&ordered, &edges, n, GRN_ORDERED, err));
    status = rank_pairs(net, &joined, &ordered, err);
cleanup:
    grn_graph_free(&joined);
    grn_graph_free(&ordered);
    grn_links_free(&edges);
    return status;
}

static uint32_t leader_of(const network *net, uint32_t gene)
{
    while (net->leader[gene] != gene)
        gene = net->leader[gene] = net->leader[net->leader[gene]];
    return gene;
}

/* An edge that would close a cycle is turned round, and loses its arrow. */
static void add_pair(network *net, size_t index)
{
    grn_edge *edge = &net->pairs[index].edge;
    if (has(net, net->reaches, edge->target, edge->source))
        *edge = (grn_edge){edge->target, edge->source, edge->score, {0}};
    const uint64_t *below = net->reaches + edge->target * net->n_words;
    for (size_t gene = 0; gene < net->asked->n_genes; gene++)
        if (has(net, net->reaches, gene, edge->source) &&
            !has(net, net->reaches, gene, edge->target))
            for (size_t w = 0; w < net->n_words; w++)
                net->reaches[gene * net->n_words + w] |= below[w];
    flip(net, net->touches, edge->source, edge->target);
    flip(net, net->touches, edge->target, edge->source);
    if (edge->marks)
        flip(net, net->points, edge->source, edge->target);
    net->pairs[index].sibling = net->last_into[edge->target];
    net->last_into[edge->target] = index + 1;
    uint32_t one = leader_of(net, edge->source), other = leader_of(net, edge->target);
    net->size[one] += one == other ? 0 : net->size[other];
    net->leader[other] = one;
}

/* Whether turning the edge round would make or break a collider, or close a cycle. */
static bool is_protected(const network *net, grn_edge edge)
{
    for (size_t at = net->last_into[edge.source]; at > 0; at = net->pairs[at - 1].sibling) {
        grn_edge above = net->pairs[at - 1].edge;
        if (above.marks && !has(net, net->touches, above.source, edge.target))
            return true;
    }
    for (size_t at = net->last_into[edge.target]; at > 0; at = net->pairs[at - 1].sibling) {
        grn_edge beside = net->pairs[at - 1].edge;
        if (beside.source == edge.source)
            continue;
        if (!has(net, net->touches, beside.source, edge.source) ||
            (beside.marks && has(net, net->points, edge.source, beside.source)))
            return true;
        for (size_t next = net->pairs[at - 1].sibling; next > 0;
             next = net->pairs[next - 1].sibling) {
            uint32_t third = net->pairs[next - 1].edge.source;
            if (third != edge.source && !has(net, net->touches, third, beside.source))
                return true;
        }
    }
    return false;
}

static void open_reversible_edges(network *net)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (pair *one = net->pairs; one < net->pairs + net->count; one++) {
            if (!one->edge.marks ||
                2 * one->against * net->size[leader_of(net, one->edge.source)] < 1 ||
                is_protected(net, one->edge))
                continue;
            one->edge.marks = 0;
            flip(net, net->points, one->edge.source, one->edge.target);
            changed = true;
        }
    }
}

grn_status grn_find_consensus(grn_inquiry *asked, grn_error *err)
{
    size_t n = asked->n_genes, n_words = n / 64 + 1;
    network net = {.asked = asked,
                   .n_words = n_words,
                   .last_into = GRN_NEW(&asked->pool, size_t, n),
                   .reaches = GRN_NEW(&asked->pool, uint64_t, n * n_words),
                   .touches = GRN_NEW(&asked->pool, uint64_t, n * n_words),
                   .points = GRN_NEW(&asked->pool, uint64_t, n * n_words),
                   .leader = GRN_NEW(&asked->pool, uint32_t, n),
                   .size = GRN_NEW(&asked->pool, uint32_t, n)};
    GRN_OR_RETURN(choose_pairs(&net, err));
    for (size_t gene = 0; gene < n; gene++) {
        flip(&net, net.reaches, gene, gene);
        net.leader[gene] = (uint32_t)gene;
        net.size[gene] = 1;
    }
    /* Arrows go in first, so that no mere leaning turns one round. */
    bool *is_added = GRN_NEW(&asked->pool, bool, net.count);
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    for (size_t i = 0; i < net.count; i++)
        if ((is_added[i] = net.pairs[i].edge.marks))
            add_pair(&net, i);
    for (size_t i = 0; i < net.count; i++)
        if (!is_added[i])
            add_pair(&net, i);
    open_reversible_edges(&net);
    for (size_t i = 0; i < net.count; i++)
        GRN_OR_RETURN(grn_inquiry_offer(asked, net.pairs[i].edge, err));
    return GRN_OK;
}
