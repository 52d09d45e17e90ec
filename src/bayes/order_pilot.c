#include "bayes/order_pilot.h"

#include <math.h>
#include <string.h>

#include "core/sizes.h"

/* Orders mix if lone chains differ by at most this share of what a pair's order can vary. */
#define MIXED 0.55
#define HOTTER 1.2
#define HOTTEST 1e4
#define EDGE_RIDGE 20.0
#define PAIR_RIDGE 200.0
#define FADING 0.3        /* Of merit, from one round to the next. */
#define TRIP_WORTH 45.0   /* From what an offer and a move cost. */
#define HIGHEST_HEARD 6.0 /* In nats over the mean. */

enum {
    SMALL_CUBE = 1 << 17,
    SMALL_ROUNDS = 2,
    EASY_ROUNDS = 3,
    HARD_ROUNDS = 6,
    FEWEST_PER_PAIR = 2, /* Networks in the first round. */
    DOUBLINGS = 2,
    LONE_CHAINS = 16,
    LONE_SWEEPS = 32,
    SPACING_ROUNDS = 300,
    VARIABLES_PER_MOVE = 4,
    MOST_SWEEPS = 6,
    FITS = 6
};

/* Where orders can be drawn afresh, the pilot does that too. */
static size_t pilot_entries(const grn_space *space, size_t round)
{
    return grn_order_sums_count(space) > 0 || round >= SMALL_ROUNDS ? GRN_CUBE_ENTRIES : SMALL_CUBE;
}

static size_t count_networks(const grn_space *space, size_t round)
{
    return (FEWEST_PER_PAIR * space->n * space->n) << size_min(round, DOUBLINGS);
}

double grn_order_pilot_bytes(const grn_space *space)
{
    return (double)(grn_cubes_bytes(space, GRN_CUBE_ENTRIES) +
                    grn_cubes_scratch_bytes(space, GRN_CUBE_ENTRIES) +
                    grn_order_sums_count(space) * sizeof(double) +
                    (2 * space->n + 2) * count_networks(space, DOUBLINGS) * sizeof(grn_set));
}

typedef struct {
    grn_order_guide *guide;
    size_t n, n_networks;
    grn_random random;
    grn_order_ladder ladder;
    grn_edge_numbers merit, before[LONE_CHAINS];
    grn_set *networks;        /* [child][network] */
    grn_set *earlier;         /* The same: the variables before the child in its order. */
    double *log_weight, *say; /* By network. */
} pilot;

/* Runs one order with no swaps, and notes how often each variable is before each other. */
static void run_alone(pilot *p, double temperature, grn_edge_numbers before)
{
    const grn_cubes *cubes = &p->guide->cubes;
    grn_order order = grn_order_at_random(cubes, &p->random);
    memset(before, 0, sizeof(grn_edge_numbers));
    grn_order_move(&order, cubes, 1 / temperature, LONE_SWEEPS / 2 * p->n, &p->random);
    for (size_t sweep = 0; sweep < LONE_SWEEPS; sweep++) {
        grn_order_move(&order, cubes, 1 / temperature, p->n, &p->random);
        for (size_t late = 1; late < p->n; late++)
            for (size_t early = 0; early < late; early++)
                before[order.at[late]][order.at[early]] += 1.0 / LONE_SWEEPS;
    }
}

/* The largest variance between lone chains, as a share of the most that it could be. */
static double disagreement(pilot *p, double temperature)
{
    double worst = 0;
    for (size_t i = 0; i < LONE_CHAINS; i++)
        run_alone(p, temperature, p->before[i]);
    for (size_t a = 1; a < p->n; a++) {
        for (size_t b = 0; b < a; b++) {
            double mean = 0, square = 0;
            for (size_t i = 0; i < LONE_CHAINS; i++) {
                mean += p->before[i][a][b] / LONE_CHAINS;
                square += p->before[i][a][b] * p->before[i][a][b] / LONE_CHAINS;
            }
            worst = fmax(worst, 4 * (square - mean * mean));
        }
    }
    return worst;
}

static void advance(pilot *p, size_t rounds)
{
    for (size_t i = 0; i < rounds; i++)
        grn_order_ladder_advance(&p->ladder, p->guide, &p->random);
}

/* Heats until orders mix, and then spaces rungs up to there by their swap rates. */
static void grow_ladder(pilot *p)
{
    grn_order_guide *guide = p->guide;
    double hottest = 1;
    while (hottest < HOTTEST && disagreement(p, hottest) > MIXED)
        hottest *= HOTTER;
    size_t gaps = (size_t)ceil(log(hottest) * sqrt((double)p->n) / 2);
    guide->n_rungs = size_min(1 + gaps, GRN_MAX_ORDER_RUNGS);
    for (size_t rung = 1; rung < guide->n_rungs; rung++)
        guide->temperature[rung] = pow(hottest, (double)rung / (double)(guide->n_rungs - 1));
    for (size_t stage = 0; stage < 2 && guide->n_rungs > 1; stage++) {
        grn_order_ladder_start(&p->ladder, guide, &p->random);
        advance(p, SPACING_ROUNDS);
        grn_ladder_reset_counts(&p->ladder.rungs);
        advance(p, SPACING_ROUNDS);
        guide->n_rungs = grn_temperatures_respace(guide->temperature, guide->n_rungs,
                                                  p->ladder.rungs.pair, GRN_MAX_ORDER_RUNGS);
    }
}

static void add_merit(pilot *p, const grn_set *parents)
{
    for (size_t child = 0; child < p->n; child++)
        for (grn_set rest = parents[child]; rest; rest &= rest - 1)
            p->merit[child][grn_set_first(rest)]++;
}

/* Keeps a network for the coldest order, and its log weight in a swap but for the cubes' errors. */
static void keep_network(pilot *p, size_t index)
{
    const grn_cubes *cubes = &p->guide->cubes;
    grn_order *order = grn_order_on(&p->ladder, 0);
    grn_set parents[GRN_MAX_SLOTS];
    double chance = grn_order_draw_network(order, cubes, &p->random, parents);
    p->log_weight[index] =
        -chance - grn_count_orders_roughly(p->n, parents, true, order->at, &p->random);
    for (size_t child = 0; child < p->n; child++) {
        p->networks[child * p->n_networks + index] = parents[child];
        grn_cube_query query = {.child = child, .key = order->key[child]};
        p->log_weight[index] += log(grn_cubes_draw(cubes, &query, NULL, &parents[child]));
        for (grn_set rest = parents[child]; rest; rest &= rest - 1)
            p->log_weight[index] -= cubes->tilt[child][grn_set_first(rest)];
    }
    grn_set earlier = 0;
    for (size_t place = 0; place < p->n; place++) {
        size_t v = order->at[place];
        p->earlier[v * p->n_networks + index] = earlier;
        for (grn_set rest = earlier; rest; rest &= rest - 1)
            p->log_weight[index] -= cubes->lean[v][grn_set_first(rest)] * cubes->unit;
        earlier |= grn_set_of(v);
    }
    add_merit(p, parents);
    grn_order_draw_network(grn_order_on(&p->ladder, index % p->guide->n_rungs), cubes, &p->random,
                           parents);
    add_merit(p, parents);
}

/* Moves the coefficient of one bit of the sets to what explains the weights best, and takes that
 * out of them. */
static void fit_bit(pilot *p, const grn_set *sets, size_t bit, double ridge, double *coefficient)
{
    double count = 0, sum = 0;
    for (size_t i = 0; i < p->n_networks; i++) {
        double has = (double)(int)(sets[i] >> bit & 1) * p->say[i];
        count += has;
        sum += has * p->log_weight[i];
    }
    double share = count / (double)p->n_networks;
    double step = (sum - ridge * *coefficient) / (count * (1 - share) + ridge);
    for (size_t i = 0; i < p->n_networks && count > 0; i++)
        p->log_weight[i] -= step * ((double)(int)(sets[i] >> bit & 1) - share);
    *coefficient += step;
}

/* A chain sticks at the networks that orders offer too seldom, so those count for more in the fit:
 * by the root of their weight, which is halfway to the posterior. */
static void give_says(pilot *p)
{
    double total = 0, mean = 0, count = (double)p->n_networks;
    for (size_t i = 0; i < p->n_networks; i++)
        total += p->say[i] = exp(fmin(p->log_weight[i], HIGHEST_HEARD) / 2);
    for (size_t i = 0; i < p->n_networks; i++)
        mean += p->log_weight[i] * (p->say[i] *= count / total) / count;
    for (size_t i = 0; i < p->n_networks; i++)
        p->log_weight[i] -= mean;
}

/* A network's number of orders largely follows from its edges and from which variable comes before
 * which. A ridge regression moves that part out of the swaps and into the cubes. Returns the spread
 * of the log weights before it. */
static double fit_tilts(pilot *p)
{
    double mean = 0, square = 0, count = (double)p->n_networks;
    for (size_t i = 0; i < p->n_networks; i++)
        mean += p->log_weight[i] / count;
    for (size_t i = 0; i < p->n_networks; i++)
        p->log_weight[i] -= mean;
    grn_cubes *cubes = &p->guide->cubes;
    for (size_t i = 0; i < p->n_networks; i++)
        square += p->log_weight[i] * p->log_weight[i] / count;
    give_says(p);
    grn_edge_numbers tilt = {{0}}, lean = {{0}};
    for (size_t fit = 0; fit < FITS; fit++) {
        for (size_t a = 0; a < p->n; a++) {
            for (size_t b = 0; b < p->n; b++)
                fit_bit(p, p->networks + a * p->n_networks, b, EDGE_RIDGE, &tilt[a][b]);
            for (size_t b = 0; b < a && !p->guide->first; b++)
                fit_bit(p, p->earlier + a * p->n_networks, b, PAIR_RIDGE, &lean[a][b]);
        }
    }
    for (size_t a = 0; a < p->n; a++) {
        for (size_t b = 0; b < p->n; b++) {
            cubes->tilt[a][b] += tilt[a][b];
            cubes->lean[a][b] += (int32_t)((lean[a][b] - lean[b][a]) / 2 / cubes->unit);
        }
    }
    return sqrt(square);
}

/* To begin with, and to break ties: under 1, and rising with what the parent alone explains. */
static void rank_by_lone_parents(pilot *p, grn_scorer *scorer, const grn_bayes_data *data)
{
    uint32_t all[GRN_MAX_SLOTS];
    for (size_t v = 0; v < GRN_MAX_SLOTS; v++)
        all[v] = (uint32_t)v;
    for (size_t child = 0; child < p->n; child++) {
        double none = scorer->aim(scorer, data, child, all, p->n), *merit = p->merit[child];
        scorer->extend(scorer, 0, 0, merit);
        for (size_t v = 0; v < p->n; v++)
            merit[v] = v == child ? 0 : atan(merit[v] - none) / M_PI;
    }
}

static double survey(pilot *p, bool grows_ladder)
{
    if (grows_ladder)
        grow_ladder(p);
    grn_order_ladder_start(&p->ladder, p->guide, &p->random);
    advance(p, p->guide->first ? 0 : SPACING_ROUNDS);
    grn_ladder_reset_counts(&p->ladder.rungs);
    for (size_t i = 0; i < p->n_networks; i++) {
        advance(p, 1);
        keep_network(p, i);
    }
    return fit_tilts(p);
}

/* After the last survey. Moves between swaps shorten the ladder's round trips, but not the wait for
 * a swap to be accepted, so their best number grows as the root of the one over the other. */
static void settle_ladder(pilot *p, double misfit)
{
    grn_order_guide *guide = p->guide;
    guide->n_rungs = grn_temperatures_respace(guide->temperature, guide->n_rungs,
                                              p->ladder.rungs.pair, GRN_MAX_ORDER_RUNGS);
    double moves_in_trip =
        (double)(p->n_networks * guide->n_moves) / (1 + (double)p->ladder.rungs.round_trips);
    double accepted = erfc(misfit / 2);
    double best = sqrt(TRIP_WORTH * accepted * moves_in_trip / (double)guide->n_rungs);
    guide->n_moves = size_max(p->n - p->n / 3, (size_t)fmin(MOST_SWEEPS * (double)p->n, best));
}

grn_status grn_order_pilot(grn_order_guide *guide, const grn_space *space,
                           const grn_bayes_data *fillings, size_t n_fillings, bool may_heat,
                           uint64_t seed, grn_isa isa, double *misfit, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t n = space->n, n_networks = count_networks(space, DOUBLINGS),
           n_sums = grn_order_sums_count(space);
    pilot *p = GRN_NEW(&pool, pilot, 1);
    grn_set *networks = GRN_NEW(&pool, grn_set, 2 * n * n_networks);
    double *log_weight = GRN_NEW(&pool, double, 2 * n_networks),
           *sums = GRN_NEW(&pool, double, n_sums);
    void *entries = GRN_NEW(&pool, char, grn_cubes_bytes(space, GRN_CUBE_ENTRIES));
    grn_scorer *scorer = grn_scorer_make(fillings, n, 1, isa, &pool);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    *p = (pilot){guide,
                 n,
                 n_networks,
                 grn_random_stream(seed, "order pilot", 0),
                 .networks = networks,
                 .earlier = networks + n * n_networks,
                 .log_weight = log_weight,
                 .say = log_weight + n_networks};
    guide->n_rungs = 1;
    guide->n_moves = 1 + n / VARIABLES_PER_MOVE;
    guide->temperature[0] = 1;
    rank_by_lone_parents(p, scorer, fillings);
    /* A mode comes into view only as its parents move up the lists, which takes a few rounds. */
    for (size_t round = n_sums > 0; round < (guide->n_rungs > 1 ? HARD_ROUNDS : EASY_ROUNDS);
         round++) {
        grn_cubes_arrange(&guide->cubes, space, fillings->m, isa, pilot_entries(space, round),
                          p->merit);
        for (size_t edge = 0; edge < n * n; edge++)
            p->merit[edge / n][edge % n] *= FADING;
        guide->cubes.cells.entry = entries;
        GRN_OR_CLEANUP(grn_cubes_fill(&guide->cubes, fillings, n_fillings, isa, 0, n, err));
        if (n_sums > 0)
            grn_order_guide_sum(guide, sums);
        p->n_networks = count_networks(space, round);
        *misfit = survey(p, may_heat && n_sums == 0 && round % 2 == 0);
    }
    grn_cubes_arrange(&guide->cubes, space, fillings->m, isa, GRN_CUBE_ENTRIES, p->merit);
    guide->first = NULL;
    if (guide->n_rungs == 1)
        guide->n_moves = n;
    else
        settle_ladder(p, *misfit);
cleanup:
    grn_pool_free(&pool);
    return status;
}
