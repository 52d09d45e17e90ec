/* All chains of a run, dealt out to the ranks in order: chain c belongs to replica c / rungs.
 *
 * A "cold chain" is a rung at temperature 1 of one replica, whichever chain is on it. All that is
 * counted is a whole number, so the ranks' shares add up to the same bits however they are cut. */
#ifndef SAMPLE_ENSEMBLE_H
#define SAMPLE_ENSEMBLE_H

#include "sample/history.h"
#include "sample/score_table.h"
#include "sample/settings.h"

/* Scores are summed in these units. */
#define SCORE_UNIT 16.0

enum { TRACE_POINTS = 1024 };

typedef struct {
    grn_chain *chain;
    grn_set *best;
    double best_score;
} held_chain;

/* Where the hot rungs hold orders, the first two are both at temperature 1. */
typedef struct {
    size_t n_rungs;
    double temperature[GRN_MAX_RUNGS];
    grn_swap_counts pairs[GRN_MAX_RUNGS];
    int64_t *round_trips; /* By replica. The caller gives it zeroed. */
} ladder_report;

/* Start from {0}. */
typedef struct {
    job *run;
    const sample_settings *settings;
    const score_table *scores;
    grn_sampler *sampler;
    size_t n_chains, n_cold;

    double temperature[GRN_MAX_RUNGS];
    /* One for all cold rungs, one for each other rung, then any that only proposals use. */
    grn_heat heat[GRN_MAX_RUNGS + 2];

    span mine, my_replicas;
    held_chain *held;     /* From mine.begin. */
    grn_ladder *ladder;   /* From my_replicas.begin. */
    double *ladder_score; /* Of all chains of my replicas. */
    team_parcel *parcels;

    size_t iteration; /* Made so far, burn-in included. */
    size_t burn_in;
    bool is_counting;
    /* This rank's share, since the caller last cleared each. */
    uint32_t *edge_counts; /* [cold chain][edge]: from my_replicas.begin; on rank 0, all. */
    uint32_t *received_counts;
    int64_t cold_score_sum;
    int64_t *cell_sums; /* As grn_chain_add_cells makes them. */
    size_t n_cell_sums;
    grn_move_counts moves;
    history trace;    /* One word: the number of edges. */
    history networks; /* Each variable's parents, from the end of burn-in. */
    grn_pool pool;
} ensemble;

/* Collective. Everything passed is borrowed. */
grn_status ensemble_start(job *run, const sample_settings *settings, score_table *scores,
                          ensemble *chains, grn_error *err);
/* All ranks call it, but each talks only to those that share a replica with it. */
void ensemble_advance(ensemble *chains, size_t iterations);
/* Collective. Moves the other ranks' edge counts into rank 0's. */
void ensemble_collect_counts(ensemble *chains);
/* Collective. The same for the sums of missing cells and the histories. */
void ensemble_collect_records(ensemble *chains);
/* Collective, once the ensemble's move counts are those of all ranks. Covers the time since
 * burn-in. */
void ensemble_report_ladder(ensemble *chains, ladder_report *report);
/* Collective. Moves the temperatures according to the swaps since they were last taken. */
void ensemble_adapt(ensemble *chains);
/* Collective. Weighs the table anew for the present temperatures. */
void ensemble_reheat(ensemble *chains);
/* Ends burn-in. */
void ensemble_start_counting(ensemble *chains);
/* Collective. Copies out the best network that any chain ended an iteration at. */
double ensemble_best(const ensemble *chains, grn_set *parents);
void ensemble_free(ensemble *chains);

#endif
