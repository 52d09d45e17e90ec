/* Questions to a posterior over Bayesian networks, as `grapnel query` answers them. */
#ifndef GRAPNEL_QUERY_H
#define GRAPNEL_QUERY_H

#include "grapnel/job.h"

GRN_BEGIN_C

/* Arrays of a result of grn_sample, by their names there. All is borrowed. Start from {0}, and
 * leave out what the result lacks. */
typedef struct {
    const grn_names *genes;
    size_t n_edges;
    const int32_t *source, *target; /* edges/source, edges/target */
    const double *probability;      /* edges/probability, or edges/score of an uncut list */
    size_t n_networks, n_arcs;
    const int64_t *start; /* samples/start: n_networks + 1 places among the arcs */
    const int32_t *arcs;  /* samples/edges: n_arcs pairs of genes */
    size_t n_samples;
    const float *values;  /* data/values */
    const int8_t *forced; /* data/forced */
} grn_posterior;

/* The question is "ancestors", "blanket", "effects" or "network". The result is a ranked edge list;
 * free it with grn_result_free. The context may be NULL. */
grn_status grn_query(const grn_context *context, const grn_posterior *posterior,
                     const char *question, const grn_settings *settings, grn_result **result,
                     grn_error *err);

GRN_END_C

#endif
