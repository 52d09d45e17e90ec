/* Puts each network's arcs in an order in which anything can be passed down them in one sweep. */
#include <string.h>

#include "query/parts.h"

typedef struct {
    size_t n;
    size_t *first;     /* A gene's children are children[first[gene]..first[gene + 1]). */
    size_t *place;     /* Where the next arc into each gene goes. */
    uint32_t *waiting; /* Parents that are not yet in the order. */
    uint32_t *children, *order;
} sorter;

static void list_children(sorter *s, const int32_t *arcs, size_t count)
{
    memset(s->first, 0, (s->n + 2) * sizeof *s->first);
    memset(s->waiting, 0, s->n * sizeof *s->waiting);
    for (size_t i = 0; i < count; i++) {
        s->first[arcs[2 * i] + 2]++;
        s->waiting[arcs[2 * i + 1]]++;
    }
    for (size_t gene = 0; gene < s->n; gene++) {
        s->first[gene + 2] += s->first[gene + 1];
        s->place[gene] = s->waiting[gene];
    }
    for (size_t i = 0; i < count; i++)
        s->children[s->first[arcs[2 * i] + 1]++] = (uint32_t)arcs[2 * i + 1];
}

/* False if the arcs close a cycle. */
static bool sort_network(sorter *s, const int32_t *arcs, size_t count, grn_arc *sorted)
{
    list_children(s, arcs, count);
    size_t n_ordered = 0;
    for (size_t gene = 0; gene < s->n; gene++)
        if (s->waiting[gene] == 0)
            s->order[n_ordered++] = (uint32_t)gene;
    for (size_t i = 0, used = 0; i < n_ordered; i++) {
        size_t gene = s->order[i], n_parents = s->place[gene];
        s->place[gene] = used;
        used += n_parents;
        for (size_t at = s->first[gene]; at < s->first[gene + 1]; at++)
            if (--s->waiting[s->children[at]] == 0)
                s->order[n_ordered++] = s->children[at];
    }
    if (n_ordered < s->n)
        return false;
    for (size_t gene = 0; gene < s->n; gene++)
        for (size_t at = s->first[gene]; at < s->first[gene + 1]; at++)
            sorted[s->place[s->children[at]]++] = (grn_arc){(uint32_t)gene, s->children[at]};
    return true;
}

/* SIZE_MAX if an index is out of range. */
static size_t most_arcs(const grn_posterior *posterior)
{
    const int64_t *start = posterior->start;
    if (start[0] != 0 || start[posterior->n_networks] != (int64_t)posterior->n_arcs ||
        posterior->n_arcs > UINT32_MAX)
        return SIZE_MAX;
    int64_t most = 0;
    for (size_t i = 0; i < posterior->n_networks; i++) {
        if (start[i + 1] < start[i])
            return SIZE_MAX;
        most = start[i + 1] - start[i] > most ? start[i + 1] - start[i] : most;
    }
    for (size_t i = 0; i < 2 * posterior->n_arcs; i++)
        if ((size_t)posterior->arcs[i] >= posterior->genes->count)
            return SIZE_MAX;
    return (size_t)most;
}

grn_status grn_order_networks(grn_inquiry *asked, grn_error *err)
{
    const grn_posterior *posterior = asked->posterior;
    size_t n = asked->n_genes, most = most_arcs(posterior);
    if (most == SIZE_MAX)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the sampled networks are damaged");
    sorter s = {.n = n,
                .first = GRN_NEW(&asked->pool, size_t, n + 2),
                .place = GRN_NEW(&asked->pool, size_t, n),
                .waiting = GRN_NEW(&asked->pool, uint32_t, n),
                .children = GRN_NEW(&asked->pool, uint32_t, most),
                .order = GRN_NEW(&asked->pool, uint32_t, n)};
    asked->arcs = GRN_NEW(&asked->pool, grn_arc, posterior->n_arcs);
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    for (size_t i = 0; i < posterior->n_networks; i++) {
        size_t first = (size_t)posterior->start[i], count = (size_t)posterior->start[i + 1] - first;
        if (count > 0 && !sort_network(&s, posterior->arcs + 2 * first, count, asked->arcs + first))
            return GRN_FAIL(err, GRN_ERR_INPUT, "sampled network %zu has a cycle", i + 1);
    }
    return GRN_OK;
}
