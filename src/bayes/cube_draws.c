/* Draws families from the cubes, a parent at a time. */
#include <math.h>

#include "bayes/cubes.h"

/* Weights this far below a cell's, in nats, are lost in its rounding. */
#define NEGLIGIBLE 12.0F
#define CLEAR_OF_ROUNDING 100
#define SLIGHT 5.0 /* An exception this far below the best lane is left to the idlers. */
#define LEAST_WEIGHT 1e-7F
#define IDLE_CHANCE 0.02

enum { MOST_RIVALS = 32, MOST_TERMS = 1 << GRN_MAX_PARENTS };

/* A draw under way, or a given family's being traced. Families are keys here. */
typedef struct {
    const grn_cubes *cubes;
    const grn_cube_query *query;
    grn_random *random;
    uint64_t given, taken;
    double chance;
} drawing;

static float relative_weight(const grn_cubes *cubes, int32_t entry, int32_t top)
{
    float nats = (float)(entry - top) * (float)cubes->unit;
    return nats < -NEGLIGIBLE ? 0 : expf(nats);
}

static float favour_of(const drawing *d, size_t place)
{
    const grn_cube_query *query = d->query;
    return query->favour ? query->favour[d->cubes->listed[query->child][place]] : 1;
}

static uint32_t low_bits(const grn_cubes *cubes, uint64_t key)
{
    return (uint32_t)(key & (grn_set_of(cubes->cells.n_bits) - 1));
}

/* That of the first bit of a key that has one, or 0. */
static size_t lane_of(const grn_cubes *cubes, uint64_t key)
{
    return key >> cubes->cells.n_bits ? grn_set_first(key >> cubes->cells.n_bits) + 1 : 0;
}

/* What a draw begins with: a lane, or an exception. Only the open ones have a weight. */
typedef struct {
    uint64_t lanes;
    float lane_weight[GRN_MAX_SLOTS];
    size_t n_exceptions;
    uint64_t exception[MOST_RIVALS];
    float exception_weight[MOST_RIVALS];
    double total;
} beginnings;

static void weigh_beginnings(const drawing *d, beginnings *open)
{
    const grn_cubes *cubes = d->cubes;
    const grn_cube_cells *cells = &cubes->cells;
    const grn_cube_query *query = d->query;
    const int32_t *cell = grn_cube_cell(cells, query->child, query->key);
    open->lanes = grn_cube_open_lanes(cells, query->key);
    open->n_exceptions = 0;
    open->total = open->lane_weight[0] = 1;
    if (open->lanes == 1)
        return;
    int32_t top = cell[0];
    for (uint64_t rest = open->lanes; rest; rest &= rest - 1)
        top = cell[grn_set_first(rest)] > top ? cell[grn_set_first(rest)] : top;
    uint16_t listed[MOST_RIVALS];
    size_t n_listed =
        cubes->kernel->list_within(cells, query->child, query->key,
                                   top - (int32_t)(SLIGHT / cubes->unit), MOST_RIVALS, listed);
    const grn_cube_exceptions *exceptions = n_listed > 0 ? &cells->exceptions[query->child] : NULL;
    top = exceptions && exceptions->entry[listed[0]] > top ? exceptions->entry[listed[0]] : top;

    size_t needed = lane_of(cubes, query->need);
    open->total = 0;
    for (uint64_t rest = open->lanes; rest; rest &= rest - 1) {
        size_t lane = grn_set_first(rest);
        float weight = (LEAST_WEIGHT + relative_weight(cubes, cell[lane], top)) *
                       (lane > 0 ? favour_of(d, cells->n_bits + lane - 1) : 1);
        open->total += open->lane_weight[lane] = needed && lane != needed ? 0 : weight;
    }
    for (size_t i = 0; i < n_listed; i++) {
        uint64_t key = open->exception[open->n_exceptions] = exceptions->key[listed[i]];
        if (query->need & ~key)
            continue;
        float weight = relative_weight(cubes, exceptions->entry[listed[i]], top);
        for (; key; key &= key - 1)
            weight *= favour_of(d, grn_set_first(key));
        open->total += open->exception_weight[open->n_exceptions++] = weight;
    }
}

/* Of two lanes, the one that a family with both their parents is drawn in. */
static bool leads(const beginnings *open, size_t a, size_t b)
{
    return open->lane_weight[a] > open->lane_weight[b] ||
           (open->lane_weight[a] == open->lane_weight[b] && a < b);
}

static size_t leading_lane(const drawing *d, const beginnings *open)
{
    size_t best = lane_of(d->cubes, d->given);
    for (uint64_t rest = d->given >> d->cubes->cells.n_bits; rest; rest &= rest - 1)
        best = leads(open, grn_set_first(rest) + 1, best) ? grn_set_first(rest) + 1 : best;
    return best;
}

/* Returns a lane. If it draws an exception, that is left to be traced. */
static size_t draw_beginning(drawing *d, const beginnings *open)
{
    if (!d->random || open->lanes == 1)
        return leading_lane(d, open);
    double left = open->total * grn_random_uniform(d->random);
    for (size_t i = 0; i < open->n_exceptions; i++) {
        if ((left -= open->exception_weight[i]) > 0)
            continue;
        d->random = NULL;
        d->given = open->exception[i];
        return leading_lane(d, open);
    }
    size_t lane = 0;
    for (uint64_t rest = open->lanes; rest && left > 0; rest &= rest - 1)
        left -= open->lane_weight[lane = grn_set_first(rest)];
    return lane;
}

/* The parents of lesser lanes are mostly idle, and each joins by a small chance. Without that, one
 * idle parent would put a family out of the reach of all moves by cubes. */
static void draw_idlers(drawing *d, const beginnings *open, size_t lane)
{
    const grn_cubes *cubes = d->cubes;
    size_t room = cubes->space->max_parents - grn_set_size(d->taken);
    for (uint64_t rest = open->lanes - 1; rest && room > 0; rest &= rest - 1) {
        if (!leads(open, lane, grn_set_first(rest)))
            continue;
        uint64_t bit = grn_set_of(cubes->cells.n_bits + grn_set_first(rest) - 1);
        bool takes = d->random ? grn_random_uniform(d->random) < IDLE_CHANCE : d->given & bit;
        d->chance *= takes ? IDLE_CHANCE : 1 - IDLE_CHANCE;
        d->taken |= takes ? bit : 0;
        room -= takes;
    }
}

/* Decides on one parent after another. The weight of the families that hold all those taken so far
 * follows by inclusion and exclusion, to which a parent that is certain adds no terms. Where
 * rounding would swamp that weight, a rare parent is taken as if it told nothing about the rest. */
static void draw_in_lane(drawing *d, size_t lane)
{
    const grn_cubes *cubes = d->cubes;
    size_t child = d->query->child, stride = lane > 0 ? cubes->cells.n_lanes : 1;
    const int32_t *entry = lane > 0 ? grn_cube_cell(&cubes->cells, child, 0) + lane
                                    : grn_cubes_first_lane(cubes, child);
    size_t room = cubes->space->max_parents - (lane > 0), n_terms = 1;
    uint32_t cell = low_bits(cubes, d->query->key), need = low_bits(cubes, d->query->need);
    d->taken = lane > 0 ? grn_set_of(cubes->cells.n_bits + lane - 1) : 0;
    uint32_t left_out[MOST_TERMS];
    float sign[MOST_TERMS];
    int32_t top = entry[cell * stride];
    double whole = 1, rounding = 4 * cubes->unit + 1e-5;
    left_out[0] = 0;
    sign[0] = 1;
    for (uint32_t rest = cell, bit; rest && room > 0; rest ^= bit) {
        bit = rest & need ? need : rest & -rest;
        double without = 0;
        size_t more = n_terms;
        for (size_t i = 0; i < n_terms; i++) {
            left_out[more] = left_out[i] | bit;
            sign[more] = -sign[i];
            float term = relative_weight(cubes, entry[(cell & ~left_out[more]) * stride], top);
            without += sign[i] * term;
            more += term > 0;
        }
        /* Whatever rounding has done, either choice stays possible. */
        double least = rounding < 0.2 * whole ? rounding : 0.2 * whole;
        without = without < least ? least : without > whole - least ? whole - least : without;
        double with = (whole - without) * favour_of(d, grn_set_first(bit)), either = with + without;
        bool takes = bit == need ||
                     (d->random ? grn_random_uniform(d->random) * either < with : d->given & bit);
        d->chance *= bit == need ? 1 : (takes ? with : without) / either;
        d->taken |= takes ? bit : 0;
        room -= takes;
        if (takes &&
            (whole - without > CLEAR_OF_ROUNDING * rounding || whole - without > without)) {
            whole -= without;
            n_terms = more;
        } else {
            whole = without;
            cell ^= bit;
        }
    }
}

double grn_cubes_draw(const grn_cubes *cubes, const grn_cube_query *query, grn_random *random,
                      grn_set *parents)
{
    drawing d = {cubes, query, random, random ? 0 : grn_cubes_key(cubes, query->child, *parents),
                 0,     1};
    beginnings open;
    if (d.given & ~query->key)
        return 0;
    weigh_beginnings(&d, &open);
    size_t lane = draw_beginning(&d, &open);
    d.chance = open.lane_weight[lane];
    draw_in_lane(&d, lane);
    if (lane > 0)
        draw_idlers(&d, &open, lane);
    if (!d.random && d.taken != d.given) {
        d.taken = d.given;
        d.chance = 0;
    }
    for (size_t i = 0; i < open.n_exceptions; i++)
        d.chance += open.exception[i] == d.taken ? open.exception_weight[i] : 0;
    if (query->need & ~d.taken || d.chance == 0)
        return 0;
    for (*parents = 0; d.taken; d.taken &= d.taken - 1)
        *parents |= grn_set_of(cubes->listed[query->child][grn_set_first(d.taken)]);
    return d.chance / open.total;
}

/* It reads only lane 0, or else the needed parent's. */
double grn_cubes_weigh(const grn_cubes *cubes, const grn_cube_query *query)
{
    const int32_t *entry = grn_cubes_first_lane(cubes, query->child);
    uint32_t cell = low_bits(cubes, query->key);
    size_t lane = lane_of(cubes, query->need);
    if (!query->need)
        return entry[cell] * cubes->unit;
    double tilt =
        cubes->tilt[query->child][cubes->listed[query->child][grn_set_first(query->need)]];
    if (lane > 0)
        return grn_cube_cell(&cubes->cells, query->child, cell)[lane] * cubes->unit - tilt;
    double without = (double)(entry[cell ^ query->need] - entry[cell]) * cubes->unit;
    return entry[cell] * cubes->unit + log(1 + cubes->unit - exp(without)) - tilt;
}
