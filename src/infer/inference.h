/* One run of the pipeline, as its steps share it. */
#ifndef INFER_INFERENCE_H
#define INFER_INFERENCE_H

#include "infer/estimate.h"
#include "infer/method.h"
#include "infer/rows.h"

typedef struct {
    job *run;
    grn_problem problem;
    const method *method;
    gene_set genes;
    bool skips_pairs;           /* Those with no regulator, for a method that goes pair by pair. */
    grn_mim_settings estimator; /* Its defaults are filled in once it is planned. */
    estimate mi;
    pair_matrix matrix;
    network_scores net;
    best_edges best;
    pair_matrix q, support[2]; /* The second is for edges that run from column to row. */
    row_maker rows;
} inference;

static inline bool has_trait(const inference *work, method_trait trait)
{
    return work->method->traits & trait;
}

/* The least that the null of --fdr takes. Skipped pairs count, so that they change no q-value. */
double null_pairs(const inference *work);

/* All that follow are collective. */

/* Leaves the problem's stored MI in work->matrix, held by the node, over the genes that are not
 * constant. `hash` is of its values, on rank 0. */
grn_status load_given_mim(inference *work, uint64_t *hash, grn_error *err);

/* Makes work->q from work->matrix, which must be in memory and still hold the MI. */
grn_status find_q_values(inference *work, holding held, grn_error *err);

/* The share of distinct samples in a bootstrap sample, 1 - 1/e. */
#define SUBSAMPLE_SHARE 0.632
/* Fails if there are too few samples to leave some out. */
grn_status check_subsample(size_t n_samples, grn_error *err);
/* Makes work->support for the finished network. Each round's network is cut to its best `limit`
 * edges; SIZE_MAX keeps all. Every round is spread over all ranks. */
grn_status find_support(inference *work, size_t limit, holding held, grn_error *err);

/* Whether the network is cut to its best edges. */
bool network_is_cut(const inference *work);
/* Applies --normalize and --min-score, and finds the edges that the result will hold; for a matrix
 * without --top, only the best one. */
grn_status choose_edges(inference *work, grn_error *err);
/* Puts those edges, or the rows of the network, in the result. */
grn_status report_network(inference *work, grn_result *result, grn_error *err);

#endif
