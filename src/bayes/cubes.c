#include "bayes/cubes.h"

#include "core/sizes.h"
#include "kernels/wide.h"

enum { FINEST_SHIFT = 19, HIGHEST_ENTRY = 1 << 29 };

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
        cubes->untilt[child][best] = expf(-(float)cubes->tilt[child][best]);
        left ^= grn_set_of(best);
    }
    cubes->whole_key[child] = grn_cubes_key(cubes, child, cubes->space->allowed[child]);
}

void grn_cubes_arrange(grn_cubes *cubes, const grn_space *space, size_t n_samples, grn_isa isa,
                       size_t most_entries, grn_edge_numbers merit)
{
    /* No parents can add more to a log2 likelihood than this. */
    double m = (double)n_samples, widest = (m + 2 * GRN_MAX_PARENTS) * log2(2 * m + 1) / 2;
    cubes->space = space;
    cubes->kernel = KERNEL_PICK(grn_cubes, isa);
    cubes->cells = grn_cubes_shape(space, most_entries);
    cubes->unit = ldexp(GRN_LN2, -(int)fmax(1, fmin(FINEST_SHIFT, log2(HIGHEST_ENTRY / widest))));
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

int32_t grn_cubes_entry(const grn_cubes *cubes, double log_weight)
{
    double entry = log_weight / cubes->unit;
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
    for (size_t cell = 0; cell < n_cells; cell++) {
        double log_sum = sum[cell].mantissa > 0
                             ? log(sum[cell].mantissa) + (double)sum[cell].exponent * GRN_LN2
                             : -INFINITY;
        grn_cube_cell(&cubes->cells, f->child, cell)[lane] = grn_cubes_entry(cubes, log_sum);
    }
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
        grn_cubes_first_lane(cubes, f->child)[cell] = *grn_cube_cell(&cubes->cells, f->child, cell);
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
