#include <math.h>
#include <strings.h>

#include "core/format.h"
#include "expression/named.h"
#include "query/parts.h"
#include "run/threads.h"

enum { USUAL_PAIRS = 1000000 };

static grn_status kind_of(const char *name, grn_query_kind *kind, grn_error *err)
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
    return job_is_cancelled(asked->run) ? GRN_FAIL(err, GRN_STOPPED, "the query was cancelled")
                                        : GRN_OK;
}

static bool is_asked_for(const grn_question *question, uint32_t source, uint32_t target)
{
    return (!question->from || question->from[source]) && (!question->to || question->to[target]);
}

grn_status grn_inquiry_offer(grn_inquiry *asked, grn_edge edge, grn_error *err)
{
    const grn_question *question = &asked->question;
    if (edge.score < (float)question->min_score ||
        !(is_asked_for(question, edge.source, edge.target) ||
          (!edge.marks && is_asked_for(question, edge.target, edge.source))))
        return GRN_OK;
    asked->n_offered++;
    return grn_ranking_offer(&asked->ranking, edge, err);
}

static grn_status check_holdings(const grn_posterior *posterior, grn_query_kind kind,
                                 grn_error *err)
{
    if (kind == GRN_CONSENSUS_NETWORK)
        return posterior->probability ? GRN_OK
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
    grn_note(&asked->run->notes,
             "from %s networks, so a probability near 0.5 has a sampling error of at least %.2g",
             grn_describe_count(count).text, 0.5 / sqrt((double)count));
    return grn_count_relatives(asked, err);
}

static grn_status mark_genes(grn_inquiry *asked, const char *names, const bool **is_named,
                             grn_error *err)
{
    bool *marks = names ? GRN_NEW(&asked->pool, bool, asked->n_genes) : NULL;
    *is_named = marks;
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    return names ? grn_mark_named(asked->posterior->genes, names, marks, err) : GRN_OK;
}

static grn_status read_settings(grn_inquiry *asked, grn_error *err)
{
    const options *values = &asked->run->options;
    grn_question *question = &asked->question;
    question->min_score = values->given.min_score                   ? values->min_score
                          : question->kind == GRN_CONSENSUS_NETWORK ? 0.5
                                                                    : 0;
    question->seed = (uint64_t)values->seed;
    question->threads = threads_for(values);
    GRN_OR_RETURN(mark_genes(asked, values->query_from, &question->from, err));
    GRN_OR_RETURN(mark_genes(asked, values->query_to, &question->to, err));
    size_t top = !values->given.top              ? USUAL_PAIRS
                 : values->top == OPTION_KEYWORD ? SIZE_MAX
                                                 : (size_t)values->top;
    return grn_ranking_init(&asked->ranking, asked->posterior->genes, top, err);
}

static grn_status add_edges(const grn_inquiry *asked, grn_result *result, grn_error *err)
{
    size_t count = asked->ranking.count;
    uint32_t *source = result_add_column(result, "edges/source", GRN_GENE, count);
    uint32_t *target = result_add_column(result, "edges/target", GRN_GENE, count);
    float *score = result_add_column(result, "edges/score", GRN_FLOAT32, count);
    int8_t *directed = result_add_column(result, "edges/directed", GRN_INT8, count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t i = 0; i < count; i++) {
        grn_edge edge = asked->ranking.edges[i];
        source[i] = edge.source;
        target[i] = edge.target;
        score[i] = edge.score;
        directed[i] = (int8_t)(edge.marks == GRN_ORIENTED);
    }
    double least = asked->question.min_score;
    if (asked->n_offered > count)
        grn_note(&asked->run->notes, "kept the best %s of %s pairs; --top all keeps every one",
                 grn_describe_count(count).text, grn_describe_count(asked->n_offered).text);
    if (count == 0)
        grn_warn(&asked->run->notes, "no pair that was asked for has a probability %s %g",
                 least > 0 ? "of at least" : "above", fmax(0, least));
    return GRN_OK;
}

typedef struct {
    grn_problem problem; /* First, so that the job's body can find the rest. */
    const grn_posterior *posterior;
    grn_query_kind kind;
} request;

static grn_status answer(job *run, const grn_problem *problem, grn_result *result, grn_error *err)
{
    grn_status status;
    const request *given = (const request *)problem;
    grn_inquiry asked = {.run = run,
                         .posterior = given->posterior,
                         .question = {.kind = given->kind},
                         .n_genes = given->posterior->genes->count};
    GRN_OR_CLEANUP(check_holdings(given->posterior, given->kind, err));
    GRN_OR_CLEANUP(read_settings(&asked, err));
    GRN_OR_CLEANUP((given->kind == GRN_CONSENSUS_NETWORK ? grn_find_consensus
                                                         : answer_from_networks)(&asked, err));
    GRN_OR_CLEANUP(grn_ranking_sort(&asked.ranking, err));
    GRN_OR_CLEANUP(add_edges(&asked, result, err));
    if (given->kind == GRN_EFFECTS)
        status = grn_find_effects(&asked, result, err);
cleanup:
    grn_ranking_free(&asked.ranking);
    grn_pool_free(&asked.pool);
    return status;
}

grn_status grn_query(const grn_context *context, const grn_posterior *posterior,
                     const char *question, const grn_settings *settings, grn_result **result,
                     grn_error *err)
{
    request given = {.posterior = posterior};
    team alone = team_of_one();
    grn_context own = context ? *context : (grn_context){0};
    own.team = &alone;
    *result = NULL;
    GRN_OR_RETURN(kind_of(question, &given.kind, err));
    GRN_OR_RETURN(options_check(settings, err));
    return job_call(answer, QUERY, &own, &given.problem, settings, result, err);
}
