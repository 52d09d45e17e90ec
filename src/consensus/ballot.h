/* What the steps of the consensus method share: votes.c fills in the votes, and posterior.c turns
 * them into scores. All ranks call each step. */
#ifndef CONSENSUS_BALLOT_H
#define CONSENSUS_BALLOT_H

#include <string.h>

#include "consensus/consensus.h"
#include "consensus/parents.h"
#include "partial/share.h"
#include "run/progress.h"
#include "run/store.h"

typedef struct {
    const grn_consensus_settings *settings;
    job *run;
    const consensus_kernel *kernel;
    size_t n_genes, n_regulators;
    /* [n_regulators][stride]: whichever measure of pairs is in hand. */
    const shared_block *rows_block;
    float *rows;
    size_t stride;
    float *votes; /* [own targets][width] */
    size_t width;
    span targets;
    float *columns; /* [LOW_STRIP][width], padded with zeros. */
} ballot;

static inline float *ballot_votes(const ballot *box, size_t target)
{
    return box->votes + (target - box->targets.begin) * box->width;
}

/* A target's column of the rows. The rank's targets must be asked for in order. */
static inline const float *ballot_column(const ballot *box, size_t target)
{
    /* Every measure is symmetric. The row is copied because its own padding may hold anything. */
    if (box->n_regulators == box->n_genes)
        return memcpy(box->columns, box->rows + target * box->stride, box->n_genes * sizeof(float));
    if (target % LOW_STRIP == 0)
        grn_transpose(box->rows + target, box->stride, box->n_regulators,
                      size_min(LOW_STRIP, box->n_genes - target), box->columns, box->width);
    return box->columns + target % LOW_STRIP * box->width;
}

/* The rows must hold the MIM. */
grn_status ballot_collect_votes(const ballot *box, grn_error *err);
/* From 0 to 1. The rows must hold correlations. */
grn_status ballot_measure_trust(const ballot *box, float *trust, grn_error *err);
/* Replaces each rank's votes by scores. */
grn_status ballot_score(const ballot *box, float *trust, grn_error *err);
/* How often ballot_score weighs each pair. */
size_t ballot_steps(size_t n_genes, size_t n_regulators);

#endif
