/* What the parts of a query share. */
#ifndef QUERY_PARTS_H
#define QUERY_PARTS_H

#include "core/edges.h"
#include "grapnel/query.h"
#include "run/result.h"

typedef enum { GRN_ANCESTORS, GRN_BLANKET, GRN_EFFECTS, GRN_CONSENSUS_NETWORK } grn_query_kind;

typedef struct {
    grn_query_kind kind;
    const bool *from, *to; /* By gene: who may be a source, and a target. NULL allows all. */
    double min_score;
    uint64_t seed;
    int threads; /* They share the inquiry's memory, and the answer does not depend on them. */
} grn_question;

typedef struct {
    uint32_t parent, child;
} grn_arc;

typedef struct {
    const job *run;
    const grn_posterior *posterior;
    grn_question question;
    size_t n_genes;
    /* The posterior's arcs. Within a network they go by child, with a gene's parents before its
     * children, and then by parent. */
    grn_arc *arcs;
    grn_ranking ranking; /* An edge's score is its probability, and its only mark GRN_ORIENTED. */
    size_t n_offered;
    grn_pool pool;
} grn_inquiry;

/* Where the family that starts at `arc` ends, within a network that ends at `end`. */
static inline size_t grn_family_end(const grn_arc *arcs, size_t arc, size_t end)
{
    uint32_t child = arcs[arc].child;
    while (arc < end && arcs[arc].child == child)
        arc++;
    return arc;
}

/* Only for the thread that began the job. */
grn_status grn_inquiry_goes_on(const grn_inquiry *asked, grn_error *err);
/* Keeps the edge if the question asks for it. One without a direction is asked for either way
 * round. */
grn_status grn_inquiry_offer(grn_inquiry *asked, grn_edge edge, grn_error *err);

/* Checks the networks, and fills asked->arcs. */
grn_status grn_order_networks(grn_inquiry *asked, grn_error *err);
/* Offers each pair by the share of the networks in which it has a path, or shares a family. */
grn_status grn_count_relatives(grn_inquiry *asked, grn_error *err);
grn_status grn_find_consensus(grn_inquiry *asked, grn_error *err);

/* Linear coefficients in the data's units, [1 + n_draws][arc]: posterior means, then draws. */
typedef struct {
    size_t n_draws;
    float *values;
} grn_coefficients;

grn_status grn_draw_coefficients(grn_inquiry *asked, grn_coefficients *drawn, grn_error *err);
/* Adds the columns effect, lower and upper, once the edges are ranked. */
grn_status grn_find_effects(grn_inquiry *asked, grn_result *result, grn_error *err);

#endif
