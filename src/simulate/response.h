/* How one gene follows its parents, in all samples at once. */
#ifndef SIMULATE_RESPONSE_H
#define SIMULATE_RESPONSE_H

#include "simulate/simulate.h"

/* A regulator's row of the kept levels. */
static inline double *levels_of(const grn_simulation *sim, size_t gene)
{
    return sim->levels + sim->slot[gene] * sim->settings.n_samples;
}

/* The level that the parents' present levels ask for. */
void grn_respond(const grn_simulation *sim, size_t gene, double *levels);
/* Adds biological noise and knock-outs. With Hill kinetics both are factors. */
void grn_disturb(const grn_simulation *sim, size_t gene, double *levels);

#endif
