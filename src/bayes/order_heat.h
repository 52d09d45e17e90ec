/* How hot a ladder of orders must get, and how many moves its orders make between swaps. */
#ifndef BAYES_ORDER_HEAT_H
#define BAYES_ORDER_HEAT_H

#include "bayes/orders.h"

/* Heats until orders mix, and then spaces the guide's rungs up to there by their swap rates. */
void grn_order_heat_grow(grn_order_guide *guide, grn_random *random);
/* From the counts of a ladder that ran `n_rounds`, with `covered` as the share of them that drew
 * the coldest order afresh. `misfit` is the standard deviation of a swap's log weight. */
void grn_order_heat_settle(grn_order_guide *guide, const grn_ladder *rungs, size_t n_rounds,
                           double covered, double misfit);

#endif
