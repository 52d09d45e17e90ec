/* Tempered chains over orders of the variables, with the parent sets summed out by the cubes.
 *
 * Among correlated genes ten or more edges must often turn together, which takes a network very
 * long and an order a few moves. So orders make the hot rungs of a ladder whose cold rung is a
 * network; order_swap.c couples the two. */
#ifndef BAYES_ORDERS_H
#define BAYES_ORDERS_H

#include "bayes/ladder.h"
#include "bayes/prefixes.h"

enum { GRN_MAX_ORDER_RUNGS = 24 };

/* Plain data. */
typedef struct {
    uint8_t at[GRN_MAX_SLOTS];    /* By place. The rest follows from this. */
    uint64_t key[GRN_MAX_SLOTS];  /* By variable: those before it. */
    int32_t value[GRN_MAX_SLOTS]; /* What its cube has for that key. */
    int64_t score;                /* Those values and the leans, summed. */
} grn_order;

/* Fills in all that follows from order->at. */
void grn_order_weigh(grn_order *order, const grn_cubes *cubes);
grn_order grn_order_at_random(const grn_cubes *cubes, grn_random *random);
/* The log of its weight at temperature 1. */
double grn_order_score(const grn_order *order, const grn_cubes *cubes);
/* Each move weighs every place for one variable. */
void grn_order_move(grn_order *order, const grn_cubes *cubes, double beta, size_t n_moves,
                    grn_random *random);

/* What a pilot learns where orders need heat. Plain data, and too large to copy for every rank. */
typedef struct {
    grn_prefix_sums prefixes;
    grn_cube_exceptions exceptions[GRN_MAX_SLOTS];
} grn_order_atlas;

/* What the ladders of one run have in common. */
typedef struct {
    grn_cubes cubes;
    /* Or NULL: by set, the log of the summed weight of its orders as the first variables. Orders
     * are then drawn afresh, and the ladder needs only one rung. */
    const double *first;
    const grn_prefix_sums *prefixes; /* Or NULL. */
    size_t n_rungs, n_moves;         /* Each order makes that many between swaps. */
    double temperature[GRN_MAX_ORDER_RUNGS];
} grn_order_guide;

/* The size of guide->first: 2^n, or 0 if there are too many variables to sum over their orders. */
static inline size_t grn_order_sums_count(const grn_space *space)
{
    enum { MOST_VARIABLES = 21 };
    return space->n <= MOST_VARIABLES ? grn_set_of(space->n) : 0;
}

/* For filled cubes of one lane, and no leans. */
void grn_order_guide_sum(grn_order_guide *guide, double *first);

/* Plain data. */
typedef struct {
    grn_ladder rungs;
    grn_order order[GRN_MAX_ORDER_RUNGS];
} grn_order_ladder;

/* From random orders, and with its counts starting after the warm-up's rounds. */
void grn_order_ladder_start(grn_order_ladder *ladder, const grn_order_guide *guide, size_t warm_up,
                            grn_random *random);
/* For when the guide's values have changed. */
void grn_order_ladder_reweigh(grn_order_ladder *ladder, const grn_order_guide *guide);
/* One round: draws the coldest order afresh if it can, moves every order, and offers swaps. */
void grn_order_ladder_advance(grn_order_ladder *ladder, const grn_order_guide *guide,
                              grn_random *random);

static inline grn_order *grn_order_on(grn_order_ladder *ladder, size_t rung)
{
    return &ladder->order[ladder->rungs.chain_on[rung]];
}

/* Draws a network that agrees with the order, and returns the log of that draw's chance. With no
 * `random` it gives that of `parents` instead. */
double grn_order_draw_network(const grn_order *order, const grn_cubes *cubes, grn_random *random,
                              grn_set *parents);

/* The log of an unbiased estimate of the number of orders that agree with a network, from a few
 * drawn ones. If `is_given`, the order in `at` is one of them. If not, `at` gets one, each by its
 * share of the estimate. */
double grn_count_orders_roughly(size_t n, const grn_set *parents, bool is_given, uint8_t *at,
                                grn_random *random);

#endif
