#include "bayes/cubes.h"

#include "core/sizes.h"
#include "kernels/wide.h"

/* Weights this far below a cell's, in nats, are lost in its rounding. */
#define NEGLIGIBLE 12.0F

enum { FINEST_SHIFT = 19, HIGHEST_ENTRY = 1 << 29, MOST_TERMS = 1 << GRN_MAX_PARENTS };

grn_cube_cells grn_cubes_shape(const grn_space *space, size_t most_entries)
{
    size_t most = 0;
    for (size_t child = 0; child < space->n; child++)
        most = size_max(most, grn_set_size(space->allowed[child]));
    grn_cube_cells cells = {.n_bits = (unsigned)most, .n_lanes = 1};
    while (ldexp((double)cells.n_lanes, (int)cells.n_bits) > (double)most_entries)
        cells.n_lanes = round_up(1 + most - --cells.n_bits, GRN_CUBE_VECTOR);
    return cells;
}

size_t grn_cubes_bytes(const grn_space *space, size_t most_entries)
{
    grn_cube_cells cells = grn_cubes_shape(space, most_entries);
    return (space->n * (cells.n_lanes + (cells.n_lanes > 1)) * sizeof *cells.entry) << cells.n_bits;
}

size_t grn_cubes_scratch_bytes(const grn_space *space, size_t most_entries)
{
    grn_cube_cells cells = grn_cubes_shape(space, most_entries);
    return (cells.n_lanes * sizeof(double) + sizeof(grn_wide)) << cells.n_bits;
}

/* Most draws stay in lane 0, so after the cubes comes a copy of it that fits the cache. */
static int32_t *first_lane(const grn_cubes *cubes, size_t child)
{
    return grn_cube_cell(&cubes->cells, cubes->space->n, 0) + (child << cubes->cells.n_bits);
}

static void rank_parents(grn_cubes *cubes, size_t child, const double *merit)
{
    grn_set left = cubes->space->allowed[child];
    for (size_t place = 0; left; place++) {
        grn_set required = left & cubes->space->required[child], among = required ? required : left;
        size_t best = grn_set_first(among);
        for (; among; among &= among - 1)
            best = merit[grn_set_first(among)] > merit[best] ? grn_set_first(among) : best;
        cubes->listed[child][place] = (uint32_t)best;
        cubes->bit[child][best] = grn_set_of(place);
        left ^= grn_set_of(best);
    }
}

void grn_cubes_arrange(grn_cubes *cubes, const grn_space *space, size_t n_samples, grn_isa isa,
                       size_t most_entries, grn_edge_numbers merit)
{
    /* No parents can add more to a log2 likelihood than this. */
    double m = (double)n_samples, widest = (m + 2 * GRN_MAX_PARENTS) * log2(2 * m + 1) / 2;
    cubes->space = space;
    cubes->kernel = KERNEL_PICK(grn_cubes, isa);
    cubes->cells = grn_cubes_shape(space, most_entries);
    cubes->cells.shift = (unsigned)fmax(1, fmin(FINEST_SHIFT, log2(HIGHEST_ENTRY / widest)));
    cubes->unit = ldexp(GRN_LN2, -(int)cubes->cells.shift);
    for (size_t child = 0; child < space->n; child++)
        rank_parents(cubes, child, merit[child]);
}

typedef struct {
    const grn_cubes *cubes;
    size_t child, n_listed;
    grn_scorer *scorer;
    double share;                 /* Of one filling. */
    double *gain;                 /* [lane][cell]: a family's log weight over that of no parents. */
    grn_wide *sum;                /* [cell] */
    double no_gain;               /* The score of no parents. */
    double favour[GRN_MAX_SLOTS]; /* By place in the list. */
} filler;

static void score_from(filler *f, size_t depth, size_t first, size_t cell, double favour)
{
    const grn_space *space = f->cubes->space;
    unsigned n_bits = f->cubes->cells.n_bits;
    double scores[GRN_MAX_SLOTS], base = favour + space->size_prior[depth + 1] - f->no_gain;
    f->scorer->extend(f->scorer, depth, first, scores);
    for (size_t j = first; j < f->n_listed; j++) {
        size_t at = j < n_bits ? cell | grn_set_of(j) : ((j - n_bits + 1) << n_bits) + cell;
        f->gain[at] = (f->gain[at] == -INFINITY ? 0 : f->gain[at]) +
                      f->share * (scores[j] + base + f->favour[j]);
        if (j >= n_bits || depth + 1 == space->max_parents || j + 1 == f->n_listed)
            continue;
        f->scorer->push(f->scorer, depth, j);
        score_from(f, depth + 1, j + 1, at, favour + f->favour[j]);
    }
}

static int32_t entry_of(grn_wide weight, double unit)
{
    double entry = (log(weight.mantissa) + (double)weight.exponent * GRN_LN2) / unit;
    return entry < GRN_CUBE_FLOOR  ? GRN_CUBE_FLOOR
           : entry > HIGHEST_ENTRY ? HIGHEST_ENTRY
                                   : (int32_t)entry;
}

static void sum_lane(const filler *f, size_t lane)
{
    const grn_cubes *cubes = f->cubes;
    size_t n_cells = grn_set_of(cubes->cells.n_bits);
    size_t required = grn_cubes_key(cubes, f->child, cubes->space->required[f->child]);
    grn_wide *sum = f->sum;
    for (size_t cell = 0; cell < n_cells; cell++)
        sum[cell] = required & ~cell ? GRN_WIDE_ZERO : grn_wide_exp(f->gain[lane * n_cells + cell]);
    for (size_t bit = 1; bit < n_cells; bit *= 2)
        for (size_t start = 0; start < n_cells; start += 2 * bit)
            for (size_t cell = start; cell < start + bit; cell++)
                sum[cell + bit] = grn_wide_plus(sum[cell + bit], sum[cell]);
    for (size_t cell = 0; cell < n_cells; cell++)
        grn_cube_cell(&cubes->cells, f->child, cell)[lane] =
            sum[cell].mantissa > 0 ? entry_of(sum[cell], cubes->unit) : GRN_CUBE_FLOOR;
}

static void fill_child(filler *f, const grn_bayes_data *fillings, size_t n_fillings)
{
    const grn_cubes *cubes = f->cubes;
    const grn_space *space = cubes->space;
    const uint32_t *listed = cubes->listed[f->child];
    f->n_listed = grn_set_size(space->allowed[f->child]);
    for (size_t j = 0; j < f->n_listed; j++)
        f->favour[j] = cubes->tilt[f->child][listed[j]] +
                       space->log_weight[f->child * space->width + listed[j]];
    for (size_t i = 0; i < cubes->cells.n_lanes << cubes->cells.n_bits; i++)
        f->gain[i] = i == 0 ? 0 : -INFINITY;
    for (size_t i = 0; i < n_fillings; i++) {
        f->no_gain = f->scorer->aim(f->scorer, &fillings[i], f->child, listed, f->n_listed);
        score_from(f, 0, 0, 0, 0);
    }
    for (size_t lane = 0; lane < cubes->cells.n_lanes; lane++)
        sum_lane(f, lane);
    for (size_t cell = 0; cell < grn_set_of(cubes->cells.n_bits) && cubes->cells.n_lanes > 1;
         cell++)
        first_lane(cubes, f->child)[cell] = *grn_cube_cell(&cubes->cells, f->child, cell);
}

grn_status grn_cubes_fill(const grn_cubes *cubes, const grn_bayes_data *fillings, size_t n_fillings,
                          grn_isa isa, size_t begin, size_t end, grn_error *err)
{
    grn_pool pool = {0};
    filler f = {
        .cubes = cubes,
        .scorer = grn_scorer_make(fillings, cubes->space->n, cubes->space->max_parents, isa, &pool),
        .share = 1 / (double)n_fillings,
        .gain = GRN_NEW(&pool, double, cubes->cells.n_lanes << cubes->cells.n_bits),
        .sum = GRN_NEW(&pool, grn_wide, grn_set_of(cubes->cells.n_bits))};
    grn_status status = grn_pool_status(&pool, err);
    for (f.child = begin; f.child < end && status == GRN_OK; f.child++)
        fill_child(&f, fillings, n_fillings);
    grn_pool_free(&pool);
    return status;
}

uint64_t grn_cubes_key(const grn_cubes *cubes, size_t child, grn_set parents)
{
    uint64_t key = 0;
    for (; parents; parents &= parents - 1)
        key |= cubes->bit[child][grn_set_first(parents)];
    return key;
}

/* A draw under way, or a given family's being traced. Families are keys here. */
typedef struct {
    const grn_cubes *cubes;
    size_t child;
    const float *favour;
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
    return d->favour ? d->favour[d->cubes->listed[d->child][place]] : 1;
}

static size_t draw_lane(drawing *d, uint64_t key)
{
    const grn_cube_cells *cells = &d->cubes->cells;
    const int32_t *cell = grn_cube_cell(cells, d->child, key);
    uint64_t open = grn_cube_open_lanes(cells, key), others = d->given >> cells->n_bits;
    if (open == 1)
        return 0;
    int32_t top = cell[0];
    for (uint64_t rest = open; rest; rest &= rest - 1)
        top = cell[grn_set_first(rest)] > top ? cell[grn_set_first(rest)] : top;
    float weight[GRN_MAX_SLOTS] = {0};
    double total = weight[0] = relative_weight(d->cubes, cell[0], top);
    for (uint64_t rest = open - 1; rest; rest &= rest - 1) {
        size_t lane = grn_set_first(rest);
        total += weight[lane] =
            relative_weight(d->cubes, cell[lane], top) * favour_of(d, cells->n_bits + lane - 1);
    }
    size_t lane = others ? grn_set_first(others) + 1 : 0;
    for (double left = d->random ? total * grn_random_uniform(d->random) : 0; open && left > 0;
         open &= open - 1)
        left -= weight[lane = grn_set_first(open)];
    d->chance *= weight[lane] / total;
    d->taken = lane > 0 ? grn_set_of(cells->n_bits + lane - 1) : 0;
    return lane;
}

/* Decides on one parent after another. The weight of the families that hold all those taken so far
 * follows by inclusion and exclusion, to which a parent that is certain adds no terms. */
static void draw_in_lane(drawing *d, size_t lane, uint32_t cell)
{
    const grn_cubes *cubes = d->cubes;
    bool is_copied = lane == 0 && cubes->cells.n_lanes > 1;
    const int32_t *entry =
        is_copied ? first_lane(cubes, d->child) : grn_cube_cell(&cubes->cells, d->child, 0) + lane;
    size_t stride = is_copied ? 1 : cubes->cells.n_lanes,
           room = cubes->space->max_parents - (lane > 0), n_terms = 1;
    uint32_t left_out[MOST_TERMS];
    float sign[MOST_TERMS];
    int32_t top = entry[cell * stride];
    double whole = 1, rounding = 4 * cubes->unit + 1e-5;
    left_out[0] = 0;
    sign[0] = 1;
    for (uint32_t rest = cell; rest && room > 0; rest &= rest - 1) {
        uint32_t bit = rest & -rest;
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
        bool takes = d->random ? grn_random_uniform(d->random) * either < with : d->given & bit;
        d->chance *= (takes ? with : without) / either;
        if (takes) {
            whole -= without;
            d->taken |= bit;
            n_terms = more;
            room--;
        } else {
            whole = without;
            cell ^= bit;
        }
    }
}

double grn_cubes_draw(const grn_cubes *cubes, size_t child, uint64_t key, const float *favour,
                      grn_random *random, grn_set *parents)
{
    drawing d = {cubes, child, favour, random, random ? 0 : grn_cubes_key(cubes, child, *parents),
                 0,     1};
    draw_in_lane(&d, draw_lane(&d, key), (uint32_t)(key & (grn_set_of(cubes->cells.n_bits) - 1)));
    if (!random)
        return d.taken == d.given ? d.chance : 0;
    for (*parents = 0; d.taken; d.taken &= d.taken - 1)
        *parents |= grn_set_of(cubes->listed[child][grn_set_first(d.taken)]);
    return d.chance;
}
