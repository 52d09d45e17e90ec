/* Among thousands of regulators, a target's parents are sampled from its likeliest few: those that
 * correlate with it most, and those with the most votes. */
#ifndef CONSENSUS_SHORTLIST_H
#define CONSENSUS_SHORTLIST_H

#include "consensus/ballot.h"

enum { SHORTLIST = 256, FEWEST_TO_SHORTLIST = 3 * SHORTLIST };

typedef struct {
    uint32_t regulators[SHORTLIST]; /* Ascending. */
    float correlations[SHORTLIST], votes[SHORTLIST];
    float others; /* The prior weight of all the rest, before hubs. */
} shortlist;

/* `weights` are the regulators' prior weights, and are spoilt. Those of 0 are not listed. */
void shortlist_make(const consensus_kernel *kernel, const float *correlations, const float *votes,
                    float *weights, size_t count, shortlist *list);

#endif
