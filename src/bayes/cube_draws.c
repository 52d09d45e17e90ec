/* Draws families from the cubes, a parent at a time. */
#include <math.h>

#include "bayes/cubes.h"

/* Weights this far below a cell's, in nats, are lost in its rounding. */
#define NEGLIGIBLE 12.0F
#define CLEAR_OF_ROUNDING 100

enum { MOST_TERMS = 1 << GRN_MAX_PARENTS };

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

static size_t draw_lane(drawing *d)
{
    const grn_cube_cells *cells = &d->cubes->cells;
    const int32_t *cell = grn_cube_cell(cells, d->query->child, d->query->key);
    uint64_t open = grn_cube_open_lanes(cells, d->query->key);
    size_t lane = lane_of(d->cubes, d->query->need);
    if (lane > 0 || open == 1)
        return lane;
    int32_t top = cell[0];
    for (uint64_t rest = open; rest; rest &= rest - 1)
        top = cell[grn_set_first(rest)] > top ? cell[grn_set_first(rest)] : top;
    float weight[GRN_MAX_SLOTS] = {0};
    double total = weight[0] = relative_weight(d->cubes, cell[0], top);
    for (uint64_t rest = open - 1; rest; rest &= rest - 1) {
        lane = grn_set_first(rest);
        total += weight[lane] =
            relative_weight(d->cubes, cell[lane], top) * favour_of(d, cells->n_bits + lane - 1);
    }
    lane = lane_of(d->cubes, d->given);
    for (double left = d->random ? total * grn_random_uniform(d->random) : 0; open && left > 0;
         open &= open - 1)
        left -= weight[lane = grn_set_first(open)];
    d->chance = weight[lane] / total;
    return lane;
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
    draw_in_lane(&d, draw_lane(&d));
    if (query->need & ~d.taken || (!random && d.taken != d.given))
        return 0;
    for (*parents = 0; d.taken; d.taken &= d.taken - 1)
        *parents |= grn_set_of(cubes->listed[query->child][grn_set_first(d.taken)]);
    return d.chance;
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
