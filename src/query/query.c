#include <math.h>
#include <strings.h>

#include "core/format.h"
#include "query/parts.h"

grn_status grn_query_kind_of(const char *name, grn_query_kind *kind, grn_error *err)
{
    static const char *const names[] = {"ancestors", "blanket", "effects", "network"};
    for (*kind = GRN_ANCESTORS; *kind <= GRN_CONSENSUS_NETWORK; ++*kind)
        if (strcasecmp(name, names[*kind]) == 0)
            return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_USAGE,
                    "a query asks for ancestors, blanket, effects or network, not '%s'", name);
}

grn_status grn_inquiry_goes_on(const grn_inquiry *asked, grn_error *err)
{
    const grn_monitor *monitor = &asked->context->monitor;
    return monitor->cancelled && monitor->cancelled(monitor->state)
               ? GRN_FAIL(err, GRN_STOPPED, "the query was cancelled")
               : GRN_OK;
}

static bool is_asked_for(const grn_question *question, uint32_t source, uint32_t target)
{
    return (!question->from || question->from[source]) && (!question->to || question->to[target]);
}

grn_status grn_inquiry_offer(grn_inquiry *asked, grn_edge edge, grn_error *err)
{
    const grn_question *question = asked->question;
    if (edge.score < (float)question->min_score ||
        !(is_asked_for(question, edge.source, edge.target) ||
          (!edge.tag && is_asked_for(question, edge.target, edge.source))))
        return GRN_OK;
    asked->n_offered++;
    return grn_ranking_offer(&asked->answer->ranking, edge, err);
}

static grn_status check_holdings(const grn_posterior *posterior, grn_query_kind kind,
                                 grn_error *err)
{
    if (kind == GRN_CONSENSUS_NETWORK)
        return posterior->edges ? GRN_OK
                                : GRN_FAIL(err, GRN_ERR_INPUT, "holds no edge probabilities");
    if (kind == GRN_EFFECTS && !posterior->values)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "effects need the data, which only an .h5 that sample wrote with the BGe "
                        "score holds, and none from grapnel 0.1.0; run sample again");
    if (posterior->n_networks == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "holds no sampled networks, as an edge list or an exact result of grapnel "
                        "0.1.0 does not, so only `network` can be asked; run sample again with -o "
                        "FILE.h5");
    return GRN_OK;
}

static grn_status answer_from_networks(grn_inquiry *asked, grn_error *err)
{
    size_t count = asked->posterior->n_networks;
    GRN_OR_RETURN(grn_order_networks(asked, err));
    grn_note(&asked->context->notes,
             "from %s networks, so a probability near 0.5 has a sampling error of at least %.2g",
             grn_describe_count(count).text, 0.5 / sqrt((double)count));
    return grn_count_relatives(asked, err);
}

grn_status grn_query(const grn_context *context, const grn_posterior *posterior,
                     const grn_question *question, grn_answer *answer, grn_error *err)
{
    grn_status status;
    grn_question resolved = *question;
    bool is_network = question->kind == GRN_CONSENSUS_NETWORK;
    if (isnan(question->min_score))
        resolved.min_score = is_network ? 0.5 : 0;
    resolved.threads = question->threads > 1 ? question->threads : 1;
    grn_inquiry asked = {.context = context,
                         .posterior = posterior,
                         .question = &resolved,
                         .n_genes = posterior->genes->count,
                         .answer = answer};
    GRN_OR_CLEANUP(check_holdings(posterior, question->kind, err));
    GRN_OR_CLEANUP(grn_ranking_init(&answer->ranking, posterior->genes, question->top, err));
    GRN_OR_CLEANUP((is_network ? grn_find_consensus : answer_from_networks)(&asked, err));
    GRN_OR_CLEANUP(grn_ranking_sort(&answer->ranking, err));
    if (asked.n_offered > answer->ranking.count)
        grn_note(&context->notes, "kept the best %s of %s pairs; --top all keeps every one",
                 grn_describe_count(answer->ranking.count).text,
                 grn_describe_count(asked.n_offered).text);
    if (asked.n_offered == 0)
        grn_warn(&context->notes, "no pair that was asked for has a probability %s %g",
                 resolved.min_score > 0 ? "of at least" : "above", fmax(0, resolved.min_score));
    else if (question->kind == GRN_EFFECTS)
        status = grn_find_effects(&asked, err);
cleanup:
    grn_pool_free(&asked.pool);
    return status;
}

void grn_answer_free(grn_answer *answer)
{
    grn_ranking_free(&answer->ranking);
    grn_pool_free(&answer->pool);
    *answer = (grn_answer){0};
}
