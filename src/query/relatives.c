/* Counts the networks in which one gene is an ancestor of another, or in its Markov blanket. A
 * block of sources is followed at once, a bit each, and the counts are kept as planes of bits. */
#include <string.h>

#include "query/parts.h"

enum { WORDS = 4, BLOCK = 64 * WORDS };

typedef struct {
    uint64_t word[WORDS];
} source_set;

typedef struct {
    grn_inquiry *asked;
    uint32_t sources[BLOCK];
    size_t n_sources, n_planes;
    source_set *own;     /* By gene: its own bit, if it is in the block. */
    source_set *related; /* By gene, in one network. */
    uint64_t *planes;    /* [gene][word][plane] */
} counter;

static inline void add_to(source_set *set, const source_set *more)
{
    for (size_t w = 0; w < WORDS; w++)
        set->word[w] |= more->word[w];
}

static void mark_ancestors(counter *c, size_t first, size_t end)
{
    for (const grn_arc *arc = c->asked->arcs + first; arc < c->asked->arcs + end; arc++) {
        source_set above = c->related[arc->parent];
        add_to(&above, &c->own[arc->parent]);
        add_to(&c->related[arc->child], &above);
    }
}

/* Two genes are in each other's blankets just when some family holds both. */
static void mark_blankets(counter *c, size_t first, size_t end)
{
    const grn_arc *arcs = c->asked->arcs;
    for (size_t last; first < end; first = last) {
        last = grn_family_end(arcs, first, end);
        source_set family = c->own[arcs[first].child];
        for (size_t i = first; i < last; i++)
            add_to(&family, &c->own[arcs[i].parent]);
        add_to(&c->related[arcs[first].child], &family);
        for (size_t i = first; i < last; i++)
            add_to(&c->related[arcs[i].parent], &family);
    }
}

/* Also empties the sets. */
static void count_marks(counter *c)
{
    for (size_t gene = 0; gene < c->asked->n_genes; gene++) {
        for (size_t w = 0; w < WORDS; w++) {
            uint64_t *plane = c->planes + (gene * WORDS + w) * c->n_planes;
            for (uint64_t carry = c->related[gene].word[w]; carry; plane++) {
                *plane ^= carry;
                carry &= ~*plane;
            }
        }
        c->related[gene] = (source_set){0};
    }
}

/* A blanket is mutual, so its pair is listed once: by name, unless only one gene is a source. */
static bool is_listed_from(const counter *c, uint32_t source, uint32_t target)
{
    const grn_question *question = &c->asked->question;
    const uint32_t *rank = c->asked->ranking.name_rank;
    if (question->kind != GRN_BLANKET)
        return true;
    bool may_turn =
        (!question->from || question->from[target]) && (!question->to || question->to[source]);
    return (!question->to || question->to[target]) && (!may_turn || rank[source] < rank[target]);
}

static grn_status offer_counts(const counter *c, uint32_t target, size_t w, grn_error *err)
{
    const uint64_t *planes = c->planes + (target * WORDS + w) * c->n_planes;
    uint64_t any = 0;
    for (size_t p = 0; p < c->n_planes; p++)
        any |= planes[p];
    for (any &= ~c->own[target].word[w]; any; any &= any - 1) {
        size_t bit = (size_t)__builtin_ctzll(any), count = 0;
        for (size_t p = 0; p < c->n_planes; p++)
            count |= (planes[p] >> bit & 1) << p;
        grn_edge edge = {c->sources[64 * w + bit],
                         target,
                         (float)((double)count / (double)c->asked->posterior->n_networks),
                         {c->asked->question.kind == GRN_BLANKET ? 0 : GRN_ORIENTED}};
        if (is_listed_from(c, edge.source, target))
            GRN_OR_RETURN(grn_inquiry_offer(c->asked, edge, err));
    }
    return GRN_OK;
}

static grn_status count_block(counter *c, grn_error *err)
{
    const grn_posterior *posterior = c->asked->posterior;
    size_t n = c->asked->n_genes;
    memset(c->own, 0, n * sizeof *c->own);
    memset(c->planes, 0, n * WORDS * c->n_planes * sizeof *c->planes);
    for (size_t i = 0; i < c->n_sources; i++)
        c->own[c->sources[i]].word[i / 64] = (uint64_t)1 << i % 64;
    for (size_t i = 0; i < posterior->n_networks; i++) {
        (c->asked->question.kind == GRN_BLANKET ? mark_blankets : mark_ancestors)(
            c, (size_t)posterior->start[i], (size_t)posterior->start[i + 1]);
        count_marks(c);
    }
    for (size_t i = 0; i < n * WORDS; i++)
        GRN_OR_RETURN(offer_counts(c, (uint32_t)(i / WORDS), i % WORDS, err));
    c->n_sources = 0;
    return grn_inquiry_goes_on(c->asked, err);
}

grn_status grn_count_relatives(grn_inquiry *asked, grn_error *err)
{
    size_t n = asked->n_genes;
    counter c = {.asked = asked,
                 .n_planes = 64 - (size_t)__builtin_clzll(asked->posterior->n_networks),
                 .own = GRN_NEW(&asked->pool, source_set, n),
                 .related = GRN_NEW(&asked->pool, source_set, n)};
    c.planes = GRN_NEW(&asked->pool, uint64_t, n * WORDS * c.n_planes);
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    for (size_t gene = 0; gene < n; gene++) {
        if (!asked->question.from || asked->question.from[gene])
            c.sources[c.n_sources++] = (uint32_t)gene;
        if (c.n_sources == BLOCK || (gene + 1 == n && c.n_sources > 0))
            GRN_OR_RETURN(count_block(&c, err));
    }
    return GRN_OK;
}
