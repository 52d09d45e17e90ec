/* The simulation that the options of `simulate` ask for. */
#ifndef SIMULATE_ASKED_H
#define SIMULATE_ASKED_H

#include "run/options.h"
#include "simulate/simulate.h"

/* Fails if the options contradict each other. */
grn_status simulation_check(const options *values, grn_error *err);
/* Fills empty lists with the network of --topology. */
grn_status simulation_grow(const options *values, grn_names *genes, grn_links *links,
                           grn_error *err);
/* Starts it, and names its samples in the empty list. */
grn_status simulation_start(const options *values, const grn_names *genes, const grn_links *links,
                            grn_simulation *sim, grn_names *samples, grn_error *err);

#endif
