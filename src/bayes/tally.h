/* Edge counts of the cold chains, batch by batch, and what they say about convergence. */
#ifndef BAYES_TALLY_H
#define BAYES_TALLY_H

#include "bayes/space.h"

enum { GRN_MAX_BATCHES = 32 };

/* An edge is numbered child × width + slot. */
typedef struct {
    const grn_space *space;
    size_t n_edges, n_chains, n_batches;
    double draws[GRN_MAX_BATCHES]; /* Networks counted from each chain. */
    uint32_t *counts;              /* [batch][chain][edge] */
} grn_tally;

/* Check the pool afterwards. */
grn_tally grn_tally_make(const grn_space *space, size_t n_chains, grn_pool *pool);
/* Adds one network to one chain's counts. */
void grn_count_edges(const grn_space *space, const grn_set *parents, uint32_t *counts);
/* Appends a batch, [chain][edge]. There must be room. */
void grn_tally_add(grn_tally *tally, const uint32_t *counts, double draws);
/* Joins the batches of a full tally in pairs. */
void grn_tally_halve(grn_tally *tally);

typedef struct {
    double probability;
    /* Its standard error, from the batches' autocovariance about the mean of all chains, so that
     * it grows both when a chain is slow and when chains disagree. */
    double error;
    double rhat; /* Over the halves of the chains. */
    double ess;  /* Independent draws that would give this error. */
} grn_estimate;

grn_estimate grn_tally_estimate(const grn_tally *tally, size_t edge);
double grn_tally_chain_mean(const grn_tally *tally, size_t chain, size_t edge);

/* Each edge has a chance of being off by more than the tolerance, going by its error. Edges are
 * settled, smallest error first, while those chances add up to no more than `risk`, and if their
 * R-hat is at most GRN_MAX_RHAT.
 *
 * With a risk of 0 each edge is judged alone: its error may be a quarter of the tolerance, and it
 * needs GRN_MIN_ESS if its probability is between 0.05 and 0.95. */
typedef struct {
    double tolerance, risk;
} grn_stopping_rule;

#define GRN_MAX_RHAT 1.01
#define GRN_MIN_ESS 400.0

enum { GRN_WORST_EDGES = 5 };

typedef struct {
    double max_error, max_rhat, min_ess;
    double allowed_error, needed_ess; /* Of a settled edge. */
    size_t n_unsettled;
    /* Among the edges that some chain gives a probability of at least the tolerance. */
    double settled_share;
    size_t worst[GRN_WORST_EDGES]; /* Unsettled edges, the largest error first. */
} grn_verdict;

/* Also leaves the largest squared error among each variable's edges in `variance`. */
grn_verdict grn_tally_judge(const grn_tally *tally, grn_stopping_rule rule, double *variance);
bool grn_is_settled(const grn_verdict *verdict, grn_estimate estimate);

#endif
