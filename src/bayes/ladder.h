/* Temperature swaps among the chains of one replica. Networks stay where they are. Whoever holds a
 * copy of a ladder and knows its chains' scores reaches the same decisions. */
#ifndef BAYES_LADDER_H
#define BAYES_LADDER_H

#include "core/pool.h"
#include "core/random.h"

enum { GRN_MAX_RUNGS = 256 };

/* Sums of probabilities are kept in these units, so that their order does not matter. */
#define GRN_SWAP_UNIT 0x1p20

/* For the pair of rungs i and i + 1. */
typedef struct {
    int64_t tried, swapped, chance;
} grn_swap_counts;

/* Plain data. Chains are numbered within the replica, and chain i starts on rung i. */
typedef struct {
    size_t n_rungs;
    uint8_t chain_on[GRN_MAX_RUNGS], rung_of[GRN_MAX_RUNGS];
    uint8_t last_end[GRN_MAX_RUNGS]; /* How far each chain is through a round trip. */
    uint64_t rounds;
    grn_random random;
    grn_swap_counts pair[GRN_MAX_RUNGS];
    int64_t round_trips; /* From the coldest rung to the hottest and back. */
} grn_ladder;

void grn_ladder_init(grn_ladder *ladder, size_t n_rungs, uint64_t seed, uint64_t replica);
void grn_ladder_reset_counts(grn_ladder *ladder);
/* One round, on the even or the odd pairs in turn. `score` is by chain, untempered. */
void grn_ladder_swap(grn_ladder *ladder, const double *temperature, const double *score);

/* A first guess for n variables, from 1 upwards. */
void grn_temperatures_guess(double *temperature, size_t n_rungs, size_t n);
/* Widens or narrows each gap towards a useful swap rate. No temperature passes `hottest`. */
void grn_temperatures_adapt(double *temperature, size_t n_rungs, const grn_swap_counts *pair,
                            double hottest);
/* Keeps both ends, and puts as many rungs between them, up to `most` in all, as give every pair the
 * same useful swap rate. Returns the new number of rungs. */
size_t grn_temperatures_respace(double *temperature, size_t n_rungs, const grn_swap_counts *pair,
                                size_t most);

#endif
