/* Short runs over orders, which settle how the real ones go: which parents make up each cube, how
 * edges are tilted, how far the ladder grows, and what the atlas holds. None of that changes the
 * target. */
#ifndef BAYES_ORDER_PILOT_H
#define BAYES_ORDER_PILOT_H

#include "bayes/orders.h"

enum { GRN_CUBE_ENTRIES = 1 << 20 /* for each variable */ };

/* The most that a pilot takes while it runs, the atlas aside. */
double grn_order_pilot_bytes(const grn_space *space);

/* Sets all of a zeroed guide but its cubes' entries and its sums. If the ladder needs more than
 * one rung, it fills the atlas and points the guide to the parts that help. With no atlas it has
 * one. *misfit is the standard deviation of a swap's log weight: the more it is, the fewer are
 * accepted. The space is borrowed. */
grn_status grn_order_pilot(grn_order_guide *guide, grn_order_atlas *atlas, const grn_space *space,
                           const grn_bayes_data *fillings, size_t n_fillings, uint64_t seed,
                           grn_isa isa, double *misfit, grn_error *err);

#endif
