/* Short runs over orders, which settle how the real ones go: which parents make up each cube, how
 * edges are tilted, and how far the ladder grows. None of that changes the target. */
#ifndef BAYES_ORDER_PILOT_H
#define BAYES_ORDER_PILOT_H

#include "bayes/orders.h"

enum { GRN_CUBE_ENTRIES = 1 << 20 }; /* For each variable. */

/* The most that a pilot takes while it runs. */
double grn_order_pilot_bytes(const grn_space *space);

/* Sets all of a zeroed guide but its cubes' entries and its sums. *misfit is the standard deviation
 * of a swap's log weight: the more it is, the fewer are accepted. Without `may_heat` the ladder has
 * one rung. The space is borrowed. */
grn_status grn_order_pilot(grn_order_guide *guide, const grn_space *space,
                           const grn_bayes_data *fillings, size_t n_fillings, bool may_heat,
                           uint64_t seed, grn_isa isa, double *misfit, grn_error *err);

#endif
