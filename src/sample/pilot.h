/* Short chains on a table of their own, which teach the real run something. */
#ifndef SAMPLE_PILOT_H
#define SAMPLE_PILOT_H

#include "sample/settings.h"

typedef struct {
    const grn_space *space;
    const grn_bayes_data
        *fillings; /* The table has their mean scores. Chains start at the first. */
    size_t n_fillings;
    grn_screen screen;
    double mix[GRN_N_MOVES];
    size_t n_chains, burn_in, iterations;
    /* Sees a chain after each iteration that follows its burn-in. */
    void (*observe)(void *state, const grn_chain *chain, size_t index);
    void *state;
} pilot_plan;

/* Collective. Every rank runs the same chains, one after another. Each round has other ones. */
grn_status pilot_run(job *run, const sample_settings *settings, const pilot_plan *pilot,
                     size_t round, grn_error *err);

#endif
