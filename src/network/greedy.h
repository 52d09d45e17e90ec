/* The greedy steps of MRNET and MRNETB, with most of each step put off.
 *
 * A row that joins or leaves the members can only move the sums against a source's being picked.
 * So the sums as they stand bound the next few steps' scores, and only the sources whose bound is
 * above a bar are kept up to date. The best of those is the best of all if it is above the bar too.
 * The rest take in several rows at a time, while the likeliest next rows are fetched. The bar
 * decides only how long this takes. */
#ifndef NETWORK_GREEDY_H
#define NETWORK_GREEDY_H

#include "network/selector.h"

/* Begins with sums that are up to date. `way` is 1 if members join, and -1 if they leave. */
void greedy_start(const grn_selector *selector, search *state, float *sums, const float *base,
                  int way);
/* Takes in state->next_row, unless this is the first step; state->n_members already allows for it.
 * Returns the first source for which base - way * sums / n_members is greatest. */
contender greedy_step(const grn_selector *selector, search *state);
/* Brings all sums up to date. */
void greedy_catch_up(const grn_selector *selector, search *state);

#endif
