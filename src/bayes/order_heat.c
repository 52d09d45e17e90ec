#include "bayes/order_heat.h"

#include <math.h>
#include <string.h>

#include "core/sizes.h"

/* Orders mix if lone chains differ by at most this share of what a pair's order can vary. */
#define MIXED 0.55
#define HOTTER 1.2
#define HOTTEST 1e4
#define TRIP_WORTH 45.0 /* From what an offer and a move cost. */

enum { LONE_CHAINS = 16, LONE_SWEEPS = 32, SPACING_ROUNDS = 300, MOST_SWEEPS = 6 };

/* Runs one order with no swaps, and notes how often each variable is before each other. */
static void run_alone(const grn_cubes *cubes, double temperature, grn_random *random,
                      grn_edge_numbers before)
{
    size_t n = cubes->space->n;
    grn_order order = grn_order_at_random(cubes, random);
    memset(before, 0, sizeof(grn_edge_numbers));
    grn_order_move(&order, cubes, 1 / temperature, LONE_SWEEPS / 2 * n, random);
    for (size_t sweep = 0; sweep < LONE_SWEEPS; sweep++) {
        grn_order_move(&order, cubes, 1 / temperature, n, random);
        for (size_t late = 1; late < n; late++)
            for (size_t early = 0; early < late; early++)
                before[order.at[late]][order.at[early]] += 1.0 / LONE_SWEEPS;
    }
}

/* The largest variance between lone chains, as a share of the most that it could be. */
static double disagreement(const grn_cubes *cubes, double temperature, grn_random *random)
{
    grn_edge_numbers before, mean = {{0}}, square = {{0}};
    size_t n = cubes->space->n;
    double worst = 0;
    for (size_t i = 0; i < LONE_CHAINS; i++) {
        run_alone(cubes, temperature, random, before);
        for (size_t a = 1; a < n; a++) {
            for (size_t b = 0; b < a; b++) {
                mean[a][b] += before[a][b] / LONE_CHAINS;
                square[a][b] += before[a][b] * before[a][b] / LONE_CHAINS;
            }
        }
    }
    for (size_t a = 1; a < n; a++)
        for (size_t b = 0; b < a; b++)
            worst = fmax(worst, 4 * (square[a][b] - mean[a][b] * mean[a][b]));
    return worst;
}

static void respace(grn_order_guide *guide, const grn_ladder *rungs)
{
    guide->n_rungs = grn_temperatures_respace(guide->temperature, guide->n_rungs, rungs->pair,
                                              GRN_MAX_ORDER_RUNGS);
}

void grn_order_heat_grow(grn_order_guide *guide, grn_random *random)
{
    double hottest = 1;
    while (hottest < HOTTEST && disagreement(&guide->cubes, hottest, random) > MIXED)
        hottest *= HOTTER;
    size_t gaps = (size_t)ceil(log(hottest) * sqrt((double)guide->cubes.space->n) / 2);
    guide->n_rungs = size_min(1 + gaps, GRN_MAX_ORDER_RUNGS);
    for (size_t rung = 1; rung < guide->n_rungs; rung++)
        guide->temperature[rung] = pow(hottest, (double)rung / (double)(guide->n_rungs - 1));
    for (size_t stage = 0; stage < 2 && guide->n_rungs > 1; stage++) {
        grn_order_ladder ladder;
        grn_order_ladder_start(&ladder, guide, SPACING_ROUNDS, random);
        for (size_t round = 0; round < SPACING_ROUNDS; round++)
            grn_order_ladder_advance(&ladder, guide, random);
        respace(guide, &ladder.rungs);
    }
}

/* Moves between swaps shorten the ladder's round trips, but not the wait for a swap to be accepted,
 * so their best number grows as the root of the one over the other. Orders that are drawn afresh
 * need no trips. */
void grn_order_heat_settle(grn_order_guide *guide, const grn_ladder *rungs, size_t n_rounds,
                           double covered, double misfit)
{
    size_t n = guide->cubes.space->n;
    if (guide->n_rungs == 1) {
        guide->n_moves = n;
        return;
    }
    respace(guide, rungs);
    double moves_in_trip = (double)(n_rounds * guide->n_moves) / (1 + (double)rungs->round_trips);
    double accepted = erfc(misfit / 2);
    double best = sqrt(TRIP_WORTH * accepted * moves_in_trip / (double)guide->n_rungs);
    best = fmin(MOST_SWEEPS * (double)n, fmax(best, 2 * (double)n / 3));
    guide->n_moves = size_max(n / 3, (size_t)(best * sqrt(1 - covered)));
}
