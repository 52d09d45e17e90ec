#include "bayes/ladder.h"

#include <math.h>
#include <string.h>

#define WANTED_SWAP_RATE 0.3
/* Respacing starts from refusals, which understate a wide gap. */
#define WANTED_REFUSALS 0.6

enum { AT_NEITHER_END, LEFT_COLDEST, LEFT_HOTTEST };

void grn_ladder_init(grn_ladder *ladder, size_t n_rungs, uint64_t seed, uint64_t replica)
{
    *ladder = (grn_ladder){.n_rungs = n_rungs, .random = grn_random_stream(seed, "swap", replica)};
    for (size_t i = 0; i < n_rungs; i++)
        ladder->chain_on[i] = ladder->rung_of[i] = (uint8_t)i;
    ladder->last_end[0] = LEFT_COLDEST;
}

void grn_ladder_reset_counts(grn_ladder *ladder)
{
    memset(ladder->pair, 0, sizeof ladder->pair);
    ladder->round_trips = 0;
}

static void count_round_trips(grn_ladder *ladder)
{
    uint8_t *coldest = &ladder->last_end[ladder->chain_on[0]];
    uint8_t *hottest = &ladder->last_end[ladder->chain_on[ladder->n_rungs - 1]];
    ladder->round_trips += *coldest == LEFT_HOTTEST;
    *hottest = *hottest == AT_NEITHER_END ? AT_NEITHER_END : LEFT_HOTTEST;
    *coldest = LEFT_COLDEST;
}

void grn_ladder_swap(grn_ladder *ladder, const double *temperature, const double *score)
{
    size_t first = ladder->n_rungs > 2 ? ladder->rounds++ % 2 : 0; /* Two rungs have no odd pair. */
    for (size_t rung = first; rung + 1 < ladder->n_rungs; rung += 2) {
        uint8_t lower = ladder->chain_on[rung], upper = ladder->chain_on[rung + 1];
        double chance = exp(fmin(0, (1 / temperature[rung] - 1 / temperature[rung + 1]) *
                                        (score[upper] - score[lower])));
        ladder->pair[rung].tried++;
        ladder->pair[rung].chance += (int64_t)(chance * GRN_SWAP_UNIT);
        if (grn_random_uniform(&ladder->random) >= chance)
            continue;
        ladder->pair[rung].swapped++;
        ladder->chain_on[rung] = upper;
        ladder->chain_on[rung + 1] = lower;
        ladder->rung_of[upper]--;
        ladder->rung_of[lower]++;
    }
    count_round_trips(ladder);
}

void grn_temperatures_guess(double *temperature, size_t n_rungs, size_t n)
{
    /* The score's spread grows with the root of the number of families. */
    for (size_t rung = 0; rung < n_rungs; rung++)
        temperature[rung] = exp((double)rung * 1.5 / sqrt((double)n));
}

static double mean_chance(grn_swap_counts pair)
{
    return (double)pair.chance / GRN_SWAP_UNIT / (double)pair.tried;
}

void grn_temperatures_adapt(double *temperature, size_t n_rungs, const grn_swap_counts *pair,
                            double hottest)
{
    double below = temperature[0];
    for (size_t rung = 1; rung < n_rungs; rung++) {
        double gap = log(temperature[rung] / below);
        below = temperature[rung];
        if (pair[rung - 1].tried > 0) {
            double rate = mean_chance(pair[rung - 1]);
            double change = pow(log(WANTED_SWAP_RATE) / log(fmin(fmax(rate, 1e-3), 0.99)), 0.7);
            gap *= fmin(fmax(change, 0.4), 2);
        }
        double widest = log(hottest / temperature[rung - 1]) / (double)(n_rungs - rung);
        temperature[rung] = temperature[rung - 1] * exp(fmin(gap, widest));
    }
}

/* Refusal rates add up along a ladder, nearly whatever its rungs (Syed et al. 2022). */
size_t grn_temperatures_respace(double *temperature, size_t n_rungs, const grn_swap_counts *pair,
                                size_t most)
{
    double barrier[GRN_MAX_RUNGS] = {0}, old[GRN_MAX_RUNGS];
    memcpy(old, temperature, n_rungs * sizeof *old);
    for (size_t rung = 1; rung < n_rungs; rung++)
        barrier[rung] = barrier[rung - 1] + fmax(1 - mean_chance(pair[rung - 1]), 0.01);
    double whole = barrier[n_rungs - 1];
    size_t gaps = (size_t)fmin(fmax(1, round(whole / WANTED_REFUSALS)), (double)most - 1);
    for (size_t rung = 1, below = 0; rung < gaps; rung++) {
        double wanted = whole * (double)rung / (double)gaps;
        while (barrier[below + 1] < wanted)
            below++;
        double part = (wanted - barrier[below]) / (barrier[below + 1] - barrier[below]);
        temperature[rung] = old[below] * pow(old[below + 1] / old[below], part);
    }
    temperature[gaps] = old[n_rungs - 1];
    return gaps + 1;
}
