#include "bayes/order_pilot.h"

#include <math.h>
#include <string.h>

#include "bayes/exceptions.h"
#include "bayes/order_heat.h"
#include "bayes/order_tilts.h"
#include "core/sizes.h"

/* From one round to the next. */
#define MERIT_FADING 0.3
#define USE_FADING 0.5
#define LAST_USE_FADING 0.1
#define SCOUT_HOTTER 1.5
#define RECALL_BETA 0.6 /* Warm enough to bring up the minor modes. */
#define LEAST_COVERED 0.002

enum {
    SMALL_CUBE = 1 << 17,
    SMALL_ROUNDS = 2,
    EASY_ROUNDS = 3,
    HARD_ROUNDS = 5,
    FEWEST_PER_PAIR = 2, /* Networks in the first round. */
    DOUBLINGS = 3,
    WARM_UP = 300,
    VARIABLES_PER_MOVE = 4,
    SCOUT_RUNGS = 2, /* Above the ladder's own. */
    SCOUT_TRIPS = 10,
    UNCHARTED_TRIPS = 4,
    TRIP_ROUNDS = 1000,
    THOROUGH_RUNGS = 2,
    CHARTED_RUNGS = 3,
    RECALLED_ORDERS = 2000,
    FINAL_EXCEPTIONS = 512,
};

typedef struct {
    grn_order_guide *guide;
    grn_order_atlas *atlas;
    const grn_space *space;
    const grn_bayes_data *fillings;
    size_t n_fillings;
    grn_isa isa;
    void *entries;
    double *sums;
    grn_random random;
    grn_order_ladder ladder;
    grn_edge_numbers merit;
    grn_offers offers;
    size_t n_covered; /* Among the offers' orders. */
    grn_findings findings;
    grn_prefixes prefixes;
} pilot;

static size_t count_networks(const grn_space *space, size_t round)
{
    return (FEWEST_PER_PAIR * space->n * space->n) << size_min(round, DOUBLINGS);
}

double grn_order_pilot_bytes(const grn_space *space)
{
    size_t n_sums = grn_order_sums_count(space);
    return (double)(grn_cubes_bytes(space, GRN_CUBE_ENTRIES) +
                    grn_cubes_scratch_bytes(space, GRN_CUBE_ENTRIES) +
                    (n_sums > 0 ? n_sums * sizeof(double) : sizeof(pilot)) +
                    grn_offers_bytes(space->n, count_networks(space, DOUBLINGS)));
}

/* To begin with, and to break ties: under 1, and rising with what the parent alone explains. */
static void rank_by_lone_parents(pilot *p, grn_scorer *scorer)
{
    uint32_t all[GRN_MAX_SLOTS];
    size_t n = p->space->n;
    for (size_t v = 0; v < GRN_MAX_SLOTS; v++)
        all[v] = (uint32_t)v;
    for (size_t child = 0; child < n; child++) {
        double none = scorer->aim(scorer, p->fillings, child, all, n), *merit = p->merit[child];
        scorer->extend(scorer, 0, 0, merit);
        for (size_t v = 0; v < n; v++)
            merit[v] = v == child ? 0 : atan(merit[v] - none) / M_PI;
    }
}

static void add_merit(pilot *p, const grn_set *parents, double weight)
{
    for (size_t child = 0; child < p->space->n; child++)
        for (grn_set rest = parents[child]; rest; rest &= rest - 1)
            p->merit[child][grn_set_first(rest)] += weight;
}

static grn_status make_cubes(pilot *p, size_t most_entries, grn_error *err)
{
    grn_cubes *cubes = &p->guide->cubes;
    size_t n = p->space->n;
    grn_cubes_arrange(cubes, p->space, p->fillings->m, p->isa, most_entries, p->merit);
    for (size_t edge = 0; edge < n * n; edge++)
        p->merit[edge / n][edge % n] *= MERIT_FADING;
    cubes->cells.entry = p->entries;
    GRN_OR_RETURN(grn_cubes_fill(cubes, p->fillings, p->n_fillings, p->isa, 0, n, err));
    if (grn_order_sums_count(p->space) > 0)
        grn_order_guide_sum(p->guide, p->sums);
    return GRN_OK;
}

static void study(pilot *p, const uint8_t *at, double weight, bool is_thorough)
{
    grn_set best[GRN_MAX_SLOTS];
    grn_findings_study(&p->findings, &p->guide->cubes, at, weight, is_thorough, best);
    add_merit(p, best, weight);
}

static void sum_prefixes(pilot *p, double beta)
{
    if (p->guide->prefixes)
        grn_prefixes_sum(&p->prefixes, &p->guide->cubes, beta, &p->atlas->prefixes);
}

/* New cubes may lack families that the old ones held, so the atlas is drawn up again from the
 * orders that it knew. */
static void renew_atlas(pilot *p, size_t most_exceptions, double fading)
{
    grn_findings_fade(&p->findings, fading);
    for (size_t i = 0; i < RECALLED_ORDERS && p->atlas->prefixes.n_sets > 0; i++) {
        uint8_t at[GRN_MAX_SLOTS];
        grn_prefixes_draw(&p->atlas->prefixes, &p->random, at, p->space->n);
        study(p, at, 1, true);
    }
    p->guide->cubes.cells.exceptions = p->atlas->exceptions;
    grn_findings_list(&p->findings, &p->guide->cubes, most_exceptions);
    sum_prefixes(p, 1);
}

static void advance(pilot *p)
{
    grn_order_ladder_advance(&p->ladder, p->guide, &p->random);
    for (size_t rung = 0; rung < size_min(p->guide->n_rungs, CHARTED_RUNGS) && p->guide->prefixes;
         rung++)
        grn_prefixes_add(&p->prefixes, grn_order_on(&p->ladder, rung)->at, p->space->n);
}

/* Runs a hotter ladder, and lists the families that it finds as it goes. Each may open the way to a
 * mode that the cubes hide. */
static void scout(pilot *p)
{
    grn_order_guide *guide = p->guide;
    size_t own_rungs = guide->n_rungs;
    for (; guide->n_rungs < size_min(own_rungs + SCOUT_RUNGS, GRN_MAX_ORDER_RUNGS);
         guide->n_rungs++)
        guide->temperature[guide->n_rungs] = guide->temperature[guide->n_rungs - 1] * SCOUT_HOTTER;
    grn_order_ladder_start(&p->ladder, guide, 0, &p->random);
    for (size_t trip = 0; trip < (guide->prefixes ? SCOUT_TRIPS : UNCHARTED_TRIPS); trip++) {
        for (size_t round = 0; round < TRIP_ROUNDS; round++) {
            size_t rung = round % guide->n_rungs;
            advance(p);
            study(p, grn_order_on(&p->ladder, rung)->at, 1 / guide->temperature[rung],
                  rung < THOROUGH_RUNGS);
        }
        grn_findings_list(&p->findings, &guide->cubes, GRN_MOST_EXCEPTIONS);
        grn_order_ladder_reweigh(&p->ladder, guide);
    }
    guide->n_rungs = own_rungs;
    sum_prefixes(p, 1);
}

/* Fits the tilts to networks from all rungs, since the warm ones show the minor modes. Returns the
 * coldest one's misfit before that. */
static double survey(pilot *p, size_t n_networks)
{
    grn_order_guide *guide = p->guide;
    grn_order_ladder_start(&p->ladder, guide, WARM_UP, &p->random);
    p->n_covered = 0;
    for (size_t i = 0; i < n_networks; i++) {
        grn_set parents[GRN_MAX_SLOTS];
        advance(p);
        const grn_order *coldest = grn_order_on(&p->ladder, 0);
        p->n_covered += grn_prefixes_cover(guide->prefixes, coldest->at, p->space->n);
        grn_order_draw_network(coldest, &guide->cubes, &p->random, parents);
        add_merit(p, parents, 1);
        grn_offers_add(&p->offers, &guide->cubes, grn_order_on(&p->ladder, i % guide->n_rungs),
                       &p->random, parents);
        add_merit(p, parents, 1);
    }
    sum_prefixes(p, RECALL_BETA);
    double misfit = grn_offers_spread(&p->offers, guide->n_rungs);
    grn_offers_fit(&p->offers, &guide->cubes, !guide->first);
    return misfit;
}

/* A mode comes into view only as its parents move up the lists, which takes a few rounds. */
static grn_status run_rounds(pilot *p, double *misfit, grn_error *err)
{
    grn_order_guide *guide = p->guide;
    bool is_summed = grn_order_sums_count(p->space) > 0;
    bool is_hard = false;
    size_t n_networks = 0;
    for (size_t round = is_summed; round < (is_hard ? HARD_ROUNDS : EASY_ROUNDS); round++) {
        bool is_small = !is_summed && !is_hard && round < SMALL_ROUNDS;
        GRN_OR_RETURN(make_cubes(p, is_small ? SMALL_CUBE : GRN_CUBE_ENTRIES, err));
        if (is_hard)
            renew_atlas(p, GRN_MOST_EXCEPTIONS, USE_FADING);
        if (p->atlas && round % 2 == 0)
            grn_order_heat_grow(guide, &p->random);
        if (!is_hard && guide->n_rungs > 1) {
            is_hard = true;
            guide->prefixes = &p->atlas->prefixes;
            renew_atlas(p, 0, 1);
        }
        if (is_hard)
            scout(p);
        *misfit = survey(p, n_networks = count_networks(p->space, round));
        if ((double)p->n_covered < LEAST_COVERED * (double)n_networks)
            guide->prefixes = NULL;
    }
    grn_order_heat_settle(guide, &p->ladder.rungs, n_networks,
                          (double)p->n_covered / (double)n_networks, *misfit);
    if (!is_hard) {
        grn_cubes_arrange(&guide->cubes, p->space, p->fillings->m, p->isa, GRN_CUBE_ENTRIES,
                          p->merit);
        return GRN_OK;
    }
    GRN_OR_RETURN(make_cubes(p, GRN_CUBE_ENTRIES, err));
    renew_atlas(p, FINAL_EXCEPTIONS, LAST_USE_FADING);
    return GRN_OK;
}

grn_status grn_order_pilot(grn_order_guide *guide, grn_order_atlas *atlas, const grn_space *space,
                           const grn_bayes_data *fillings, size_t n_fillings, uint64_t seed,
                           grn_isa isa, double *misfit, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    pilot *p = GRN_NEW(&pool, pilot, 1);
    grn_scorer *scorer = grn_scorer_make(fillings, space->n, 1, isa, &pool);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    p->guide = guide;
    p->atlas = atlas;
    p->space = space;
    p->fillings = fillings;
    p->n_fillings = n_fillings;
    p->isa = isa;
    p->entries = GRN_NEW(&pool, char, grn_cubes_bytes(space, GRN_CUBE_ENTRIES));
    p->sums = GRN_NEW(&pool, double, grn_order_sums_count(space));
    p->random = grn_random_stream(seed, "order pilot", 0);
    p->offers = grn_offers_make(space->n, count_networks(space, DOUBLINGS), &pool);
    p->findings.moments = grn_moments_make(fillings, isa, &pool);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    if (atlas)
        atlas->prefixes.n_sets = 0;
    guide->n_rungs = 1;
    guide->n_moves = 1 + space->n / VARIABLES_PER_MOVE;
    guide->temperature[0] = 1;
    rank_by_lone_parents(p, scorer);
    status = run_rounds(p, misfit, err);
    guide->first = NULL;
    guide->cubes.cells.entry = NULL;
cleanup:
    grn_pool_free(&pool);
    return status;
}
