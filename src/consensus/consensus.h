/* A directed network from both engines. Mutual information and partial correlation vote on each
 * edge; the votes are the prior of a tempered posterior over each gene's parent sets, which also
 * learns which regulators are hubs. docs/consensus.md gives the formulas. */
#ifndef CONSENSUS_CONSENSUS_H
#define CONSENSUS_CONSENSUS_H

#include "partial/partial.h"

typedef struct {
    grn_gene_list list;
    size_t n_regulators; /* They come first in the list. */
    double shrinkage;    /* Of the partial correlation given all genes. */
    uint64_t seed;
    bool saves; /* Its progress, in the job's checkpoint. */
} grn_consensus_settings;

/* The most that grn_consensus_compute takes on a node. */
double grn_consensus_bytes(const team *ranks, const grn_consensus_settings *settings);
/* A rough guess at one core's time. */
double grn_consensus_seconds(const grn_consensus_settings *settings);

/* Collective. `rows` holds floats, [n_regulators][stride], with `stride` a multiple of 16. It
 * starts as the regulators' rows of the MIM, and ends as the scores of the edges from each
 * regulator. A score's sign bit is that of the two genes' rank correlation. `trust` gets how far,
 * from 0 to 1, the data let the posterior count and learn hubs. */
grn_status grn_consensus_compute(job *run, const grn_consensus_settings *settings,
                                 const shared_block *rows, size_t stride, float *trust,
                                 grn_error *err);

#endif
