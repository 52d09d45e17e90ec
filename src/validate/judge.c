#include "validate/judge.h"

/* The roles of which a target needs one to be judged with this source. */
static uint8_t partner_roles(const grn_comparison *comparison, uint32_t source)
{
    uint8_t own = comparison->roles[source];
    return (uint8_t)((own & GRN_AS_SOURCE ? GRN_AS_TARGET : 0) |
                     (own & GRN_AS_TARGET && !comparison->directed ? GRN_AS_SOURCE : 0));
}

static verdict verdict_of(const grn_comparison *comparison, grn_link listed)
{
    if (!(comparison->roles[listed.target] & partner_roles(comparison, listed.source)))
        return NOT_JUDGED;
    return listed.score != 0 ? TRUE_PAIR : FALSE_PAIR;
}

static uint64_t count_possible_pairs(const grn_comparison *comparison)
{
    uint64_t sources = 0, targets = 0, both = 0;
    for (size_t gene = 0; gene < comparison->n_genes; gene++) {
        sources += (comparison->roles[gene] & GRN_AS_SOURCE) != 0;
        targets += (comparison->roles[gene] & GRN_AS_TARGET) != 0;
        both += comparison->roles[gene] == (GRN_AS_SOURCE | GRN_AS_TARGET);
    }
    return sources * targets - both - (comparison->directed ? 0 : both * (both - 1) / 2);
}

grn_status grn_judge_init(judge *pairs, const grn_comparison *comparison, grn_pool *pool,
                          grn_error *err)
{
    *pairs =
        (judge){.comparison = comparison, .marks = GRN_NEW(pool, uint8_t, comparison->n_genes)};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    GRN_OR_RETURN(grn_graph_init(&pairs->truth, comparison->truth, comparison->n_genes,
                                 comparison->directed ? GRN_ORDERED : GRN_SYMMETRISED, err));
    for (size_t i = 0; i < pairs->truth.count; i++) {
        grn_link listed = pairs->truth.links[i];
        if (comparison->directed || listed.source < listed.target) {
            pairs->n_pairs += verdict_of(comparison, listed) != NOT_JUDGED;
            pairs->n_true += verdict_of(comparison, listed) == TRUE_PAIR;
        }
    }
    if (!comparison->labelled)
        pairs->n_pairs = count_possible_pairs(comparison);
    if (pairs->n_true == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "no true edge is among the pairs that can be judged");
    if (pairs->n_true == pairs->n_pairs)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "every pair that can be judged is a true edge, so no ranking can be wrong");
    return GRN_OK;
}

void grn_judge_turn_to(judge *pairs, uint32_t source)
{
    const grn_graph *truth = &pairs->truth;
    for (size_t i = truth->start[pairs->source]; i < truth->start[pairs->source + 1]; i++)
        pairs->marks[truth->links[i].target] = NOT_JUDGED;
    for (size_t i = truth->start[source]; i < truth->start[source + 1]; i++)
        pairs->marks[truth->links[i].target] =
            (uint8_t)verdict_of(pairs->comparison, truth->links[i]);
    pairs->source = source;
    pairs->unlisted_roles =
        pairs->comparison->labelled ? 0 : partner_roles(pairs->comparison, source);
}
