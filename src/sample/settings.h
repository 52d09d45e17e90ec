/* The options of `sample`, checked and with their defaults worked out. Nothing here communicates,
 * and every rank comes to the same answers. */
#ifndef SAMPLE_SETTINGS_H
#define SAMPLE_SETTINGS_H

#include "bayes/chain.h"
#include "bayes/ladder.h"
#include "bayes/tally.h"
#include "run/job.h"

/* In the order of the option's choices. */
typedef enum {
    SAMPLER_MCMCMC,
    SAMPLER_STRUCTURE,
    SAMPLER_ORDER,
    SAMPLER_POPULATION,
    SAMPLER_EXACT
} sampler_kind;

typedef struct {
    sampler_kind sampler;
    /* The run goes on from a checkpoint of 0.1.0, and keeps that release's defaults. */
    bool is_from_0_1;
    grn_screen screen;
    grn_sampler_plan plan;
    bool linear_importance;

    double temperature[GRN_MAX_RUNGS];
    size_t n_rungs, n_cold_rungs, n_replicas;
    bool adapts_ladder;
    double kept_edge_cost; /* See grn_heat_set. */
    /* With orders. Where they mix without heat, so does a network, and its own moves are cheaper.
     */
    bool leans_on_swaps;

    size_t swap_every;

    bool chooses_length, chooses_burn_in;
    size_t iterations, burn_in; /* The most that there may be, where the run chooses. */
    size_t thin;                /* 0 to thin as the run goes. */
    double tolerance;
} sample_settings;

/* What needs no data, so that bad usage is refused before any is read. */
grn_status settings_parse(const job *run, sample_settings *settings, grn_error *err);
/* Collective. Finds out which release's defaults hold, and records that. */
void settings_choose_release(job *run, sample_settings *settings);
/* Refuses data that the settings cannot handle. It is borrowed. */
grn_status settings_take_data(job *run, const grn_bayes_data *data, sample_settings *settings,
                              grn_error *err);
/* Whether the run is to have a ladder of networks whose length is its own choice. */
bool settings_grow_ladder(const sample_settings *settings);
/* The moves, which the length of that ladder depends on. */
grn_status settings_choose_moves(job *run, sample_settings *settings, grn_error *err);
/* The rest, which is also recorded in the job. What is already set stays: the numbers of replicas
 * and rungs. */
void settings_resolve(job *run, sample_settings *settings);

/* The rule for a run that has come this far. */
grn_stopping_rule settings_stopping_rule(const sample_settings *settings, size_t iteration);
/* The most that each cold chain keeps. */
size_t settings_stored_networks(const sample_settings *settings);
/* Roughly what an iteration of one chain takes, from the problem's size alone. */
double settings_iteration_seconds(const sample_settings *settings);

#endif
