/* From data or from a stored matrix to a network's scores, by CLR, ARACNE, MRNET, MRNETB or
 * relevance. */
#ifndef INFER_INFERENCE_H
#define INFER_INFERENCE_H

#include "infer/estimate.h"
#include "infer/scores.h"

/* Start from {0}. */
typedef struct {
    gene_set genes;
    estimate mi;
    pair_matrix matrix;
    network_scores net;
} inference;

grn_network_settings network_settings_of(const job *run);

/* Collective. With work->genes set, plans the MI that the job's method needs, and returns its
 * shape: selecting methods need only the regulators' rows. */
grn_status inference_plan(job *run, const grn_expression *data, inference *work, grn_tiling *tiling,
                          grn_error *err);
/* Collective. Computes that MI into work->matrix. */
grn_status inference_estimate(job *run, inference *work, grn_tiling tiling, holding held,
                              grn_error *err);
/* Collective. Puts the matrix's genes in the order that the method needs. */
grn_status inference_arrange(job *run, inference *work, grn_error *err);
/* Collective. Turns scores that are MI into the job's method's. See select_network for `round`. */
grn_status apply_method(job *run, network_scores *net, uint64_t round, grn_error *err);
/* Collective. */
void inference_free(inference *work);

#endif
