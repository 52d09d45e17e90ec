/* The summed weight of a variable's families within any set of parents, in one look-up.
 *
 * A variable's cube has a cell for every subset of its likeliest parents. In a cell, lane 0 sums
 * the families within that subset, and each further lane those that also hold one of its other
 * parents. Families with two of those others are in no cube, and count only if they are listed as
 * exceptions. Cubes only guide proposals, so neither that nor their rounding changes the target.
 * For at most 64 variables. */
#ifndef BAYES_CUBES_H
#define BAYES_CUBES_H

#include "bayes/scorer.h"
#include "kernels/bayes_cubes.h"

/* By child, then parent. */
typedef double grn_edge_numbers[GRN_MAX_SLOTS][GRN_MAX_SLOTS];

typedef struct {
    const grn_space *space;
    const grn_cubes_kernel *kernel;
    grn_cube_cells cells; /* The caller sets cells.entry to grn_cubes_bytes of memory. */
    double unit;          /* Of an entry, in nats. */
    uint32_t listed[GRN_MAX_SLOTS][GRN_MAX_SLOTS]; /* Each child's parents, likeliest first. */
    uint64_t bit[GRN_MAX_SLOTS][GRN_MAX_SLOTS];    /* [child][parent]: in a key, or 0. */
    uint64_t whole_key[GRN_MAX_SLOTS];
    grn_edge_numbers tilt; /* Added to the log weight of the families with that edge. */
    float untilt[GRN_MAX_SLOTS][GRN_MAX_SLOTS]; /* exp(-tilt) */
    /* [a][b]: what an order gains, in units, if a is after b. It loses as much if a is before. */
    int32_t lean[GRN_MAX_SLOTS][GRN_MAX_SLOTS];
} grn_cubes;

/* Cubes of at most `most_entries` for each variable. The space is borrowed. */
grn_cube_cells grn_cubes_shape(const grn_space *space, size_t most_entries);
size_t grn_cubes_bytes(const grn_space *space, size_t most_entries);
/* What filling them takes besides. */
size_t grn_cubes_scratch_bytes(const grn_space *space, size_t most_entries);
/* Shapes the cubes and ranks each child's parents by merit. It leaves the tilts as they are, and no
 * exceptions. */
void grn_cubes_arrange(grn_cubes *cubes, const grn_space *space, size_t n_samples, grn_isa isa,
                       size_t most_entries, grn_edge_numbers merit);
/* Fills the cubes of the children from `begin` to `end`, with the mean scores of the fillings. */
grn_status grn_cubes_fill(const grn_cubes *cubes, const grn_bayes_data *fillings, size_t n_fillings,
                          grn_isa isa, size_t begin, size_t end, grn_error *err);

static inline uint64_t grn_cubes_key(const grn_cubes *cubes, size_t child, grn_set parents)
{
    uint64_t key = 0;
    for (; parents; parents &= parents - 1)
        key |= cubes->bit[child][grn_set_first(parents)];
    return key;
}

static inline double grn_cubes_tilt_of(const grn_cubes *cubes, size_t child, grn_set parents)
{
    double tilt = 0;
    for (; parents; parents &= parents - 1)
        tilt += cubes->tilt[child][grn_set_first(parents)];
    return tilt;
}

/* A log weight in the cubes' units. */
int32_t grn_cubes_entry(const grn_cubes *cubes, double log_weight);

static inline void grn_cubes_look_up(const grn_cubes *cubes, const uint8_t *variable,
                                     const uint64_t *key, size_t count, int32_t *found)
{
    cubes->kernel->look_up(&cubes->cells, variable, key, count, found);
}

/* Most draws stay in lane 0, so after the cubes comes a copy of it that fits the cache. */
static inline int32_t *grn_cubes_first_lane(const grn_cubes *cubes, size_t child)
{
    size_t start = cubes->cells.n_lanes > 1 ? cubes->space->n : 0;
    return grn_cube_cell(&cubes->cells, start, 0) + (child << cubes->cells.n_bits);
}

/* Some of a child's families. */
typedef struct {
    size_t child;
    uint64_t key;        /* They lie within it, */
    uint64_t need;       /* and hold this one bit of it, unless it is 0. */
    const float *favour; /* Or NULL: by variable, what multiplies a parent's odds in a draw. */
} grn_cube_query;

/* Roughly the log of their summed weight, over that of no parents. */
double grn_cubes_weigh(const grn_cubes *cubes, const grn_cube_query *query);
/* Draws one, about by its weight, and returns exactly the chance of that draw, or 0 if it fails.
 * With no `random` it gives the chance of *parents instead. */
double grn_cubes_draw(const grn_cubes *cubes, const grn_cube_query *query, grn_random *random,
                      grn_set *parents);

#endif
