/* Sums over all the orders whose every prefix is in a given collection of sets.
 *
 * Thirty variables have too many sets to sum over, but the orders that matter share few of them. A
 * chain whose order is covered may trade it for an independent one, in any mode that the collection
 * knows. That is a Gibbs step, so no collection changes the target. */
#ifndef BAYES_PREFIXES_H
#define BAYES_PREFIXES_H

#include "bayes/cubes.h"

enum { GRN_MOST_PREFIXES = 1 << 19, GRN_MOST_ENDINGS = 6 * GRN_MOST_PREFIXES };

/* One way for a set to end, and its share of the weight of the set's orders. */
typedef struct {
    uint32_t rest : 26, variable : 6; /* The set without that variable, by its number. */
    float share;
} grn_ending;

/* Plain data, and all that a chain needs. Sets are numbered by size: the empty one is 0, and the
 * whole one the last. With no sets it covers nothing. */
typedef struct {
    size_t n_sets;
    uint32_t first[GRN_MOST_PREFIXES + 1]; /* Each set's first ending. */
    grn_ending ending[GRN_MOST_ENDINGS];
} grn_prefix_sums;

/* `sums` may be NULL. */
bool grn_prefixes_cover(const grn_prefix_sums *sums, const uint8_t *at, size_t n);
/* Draws a covered order by its weight. There must be one. */
void grn_prefixes_draw(const grn_prefix_sums *sums, grn_random *random, uint8_t *at, size_t n);

/* The collection while it grows. Zeroed, it is empty. */
typedef struct {
    size_t count;
    grn_set set[GRN_MOST_PREFIXES]; /* The first `count` but for the empty one, at 0. */
    uint32_t bucket[2 * GRN_MOST_PREFIXES];
    double number[GRN_MOST_PREFIXES]; /* Scratch. */
} grn_prefixes;

/* Adds an order's prefixes, if there is room. */
void grn_prefixes_add(grn_prefixes *prefixes, const uint8_t *at, size_t n);
/* Sums the covered orders by the cubes' weights to the power beta. If the collection is over half
 * full, it first drops the least likely sets. */
void grn_prefixes_sum(grn_prefixes *prefixes, const grn_cubes *cubes, double beta,
                      grn_prefix_sums *sums);

#endif
