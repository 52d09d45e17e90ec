/* The summed weight of a variable's families within any set of parents, in one look-up.
 *
 * A variable's cube has a cell for every subset of its likeliest parents. In a cell, lane 0 sums
 * the families within that subset, and each further lane those that also hold one of its other
 * parents. Families with two of those others are in no cube. Cubes only guide proposals, so neither
 * that nor their rounding changes the target. For at most 64 variables. */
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
    grn_edge_numbers tilt; /* Added to the log weight of the families with that edge. */
    /* [a][b]: what an order gains, in units, if a is after b. It loses as much if a is before. */
    int32_t lean[GRN_MAX_SLOTS][GRN_MAX_SLOTS];
} grn_cubes;

/* Cubes of at most `most_entries` for each variable. The space is borrowed. */
grn_cube_cells grn_cubes_shape(const grn_space *space, size_t most_entries);
size_t grn_cubes_bytes(const grn_space *space, size_t most_entries);
/* What filling them takes besides. */
size_t grn_cubes_scratch_bytes(const grn_space *space, size_t most_entries);
/* Shapes the cubes and ranks each child's parents by merit. It leaves the tilts as they are. */
void grn_cubes_arrange(grn_cubes *cubes, const grn_space *space, size_t n_samples, grn_isa isa,
                       size_t most_entries, grn_edge_numbers merit);
/* Fills the cubes of the children from `begin` to `end`, with the mean scores of the fillings. */
grn_status grn_cubes_fill(const grn_cubes *cubes, const grn_bayes_data *fillings, size_t n_fillings,
                          grn_isa isa, size_t begin, size_t end, grn_error *err);

uint64_t grn_cubes_key(const grn_cubes *cubes, size_t child, grn_set parents);
/* Draws a family within `key`, about by its weight, and returns exactly the chance of that draw.
 * With no `random` it gives the chance of *parents instead, which may be 0. `favour` multiplies
 * each parent's odds, by variable, and may be NULL. */
double grn_cubes_draw(const grn_cubes *cubes, size_t child, uint64_t key, const float *favour,
                      grn_random *random, grn_set *parents);

#endif
