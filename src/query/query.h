/* Questions to a posterior over Bayesian networks: a whole job, from memory to memory. */
#ifndef QUERY_QUERY_H
#define QUERY_QUERY_H

#include "core/edges.h"
#include "core/pool.h"
#include "grapnel/job.h"
#include "links/links.h"

/* What `sample` found, as its result holds it. All is borrowed, and what is lacking is NULL or 0.
 */
typedef struct {
    const grn_names *genes;
    const grn_links *edges; /* Each direction's probability. */
    size_t n_networks, n_arcs;
    const int64_t *start; /* Network s is arcs start[s] to start[s + 1]. */
    const int32_t *arcs;  /* Pairs of genes: parent, child. */
    size_t n_samples;
    const float *values;  /* [gene][sample], NaN where missing: the data under BGe. */
    const int8_t *forced; /* [gene][sample]: an intervention set this value. */
} grn_posterior;

typedef enum { GRN_ANCESTORS, GRN_BLANKET, GRN_EFFECTS, GRN_CONSENSUS_NETWORK } grn_query_kind;

typedef struct {
    grn_query_kind kind;
    const bool *from, *to; /* By gene: who may be a source, and a target. NULL allows all. */
    double min_score;      /* NaN for the usual: 0.5 for the network, and else anything above 0. */
    size_t top;            /* SIZE_MAX for all. */
    uint64_t seed;
    int threads; /* The answer does not depend on it. */
} grn_question;

typedef struct {
    float mean, lower, upper; /* The interval holds 90%. */
} grn_effect;

/* Start from {0}. */
typedef struct {
    grn_ranking
        ranking; /* An edge's score is its probability, and its tag 1 if it has a direction. */
    grn_effect *effects; /* For GRN_EFFECTS, one for each edge. */
    grn_pool pool;
} grn_answer;

/* By its name, in any letter case. */
grn_status grn_query_kind_of(const char *name, grn_query_kind *kind, grn_error *err);

/* Free the answer even after a failure. */
grn_status grn_query(const grn_context *context, const grn_posterior *posterior,
                     const grn_question *question, grn_answer *answer, grn_error *err);
void grn_answer_free(grn_answer *answer);

#endif
