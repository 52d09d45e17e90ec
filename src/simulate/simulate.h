/* Expression data from a known network. docs/simulation.md defines the models. Every gene has its
 * own random streams, so genes may be drawn in any order and on any rank. */
#ifndef SIMULATE_SIMULATE_H
#define SIMULATE_SIMULATE_H

#include "core/pool.h"
#include "core/random.h"
#include "grapnel/names.h"
#include "links/links.h"

typedef struct {
    size_t n_genes;
    double regulator_share; /* Of all genes. */
    double mean_parents;    /* Of a gene that has any. */
    uint64_t seed;
} grn_scale_free;

/* Each fills empty lists with an acyclic network, whose links have no sign unless the model
 * gives one. The genes of a scale-free network are G1, G2..., in an order that reveals nothing. */
grn_status grn_grow_scale_free(const grn_scale_free *shape, grn_names *genes, grn_links *links,
                               grn_error *err);
/* Twelve genes with a cascade, a feed-forward loop, a fan and joint regulation. */
grn_status grn_model_circuit(grn_names *genes, grn_links *links, grn_error *err);

typedef enum { GRN_MODEL_HILL, GRN_MODEL_COUNTS, GRN_MODEL_DISCRETE } grn_model;

typedef struct {
    grn_model model;
    size_t n_samples;
    size_t n_knockouts; /* The last samples each lack one regulator, taken in turn. */
    size_t n_times;     /* Unless 0, the samples are series of this many, one after another. */
    size_t n_levels;    /* GRN_MODEL_DISCRETE. */
    double depth;       /* GRN_MODEL_COUNTS: a typical cell's total. */
    size_t n_batches;   /* Up to half of the samples; 0 counts as 1. */
    double batch_effect;
    bool has_conditions;  /* Every second sample is treated. */
    double rewired_share; /* Of the edges: those that do not act in treated samples. */
    double noise, measurement_noise, missing_rate;
    uint64_t seed;
} grn_experiment;

typedef struct {
    grn_experiment settings;
    /* Without self-links or repeats, and with every sign decided. `parents` is its reverse. */
    grn_graph network, parents;
    size_t n_regulators;
    uint32_t *regulators; /* The genes that have targets, ascending. */
    size_t n_feedback;    /* Regulators in a cycle or below one. */
    /* The rest is private. Only regulators' levels are kept. */
    uint32_t *slot;
    double *levels, *cell_depth, *stand_in, total_abundance;
    grn_pool pool;
} grn_simulation;

/* Settles the regulators. The discrete model refuses a cycle. Free is safe after a failure. */
grn_status grn_simulation_init(grn_simulation *sim, const grn_experiment *settings,
                               const grn_names *genes, const grn_links *links, grn_error *err);
void grn_simulation_free(grn_simulation *sim);

/* One gene's n_samples observed values; NaN is missing. */
void grn_simulation_observe(const grn_simulation *sim, size_t gene, double *values);
/* The gene that is knocked out in a sample, or GRN_NOT_FOUND. */
size_t grn_simulation_knockout(const grn_simulation *sim, size_t sample);

/* From 0. Each batch has both conditions. */
static inline size_t grn_simulation_batch(const grn_simulation *sim, size_t sample)
{
    return sim->settings.n_batches ? sample / 2 % sim->settings.n_batches : 0;
}
/* Whether this edge does not act in treated samples. */
bool grn_simulation_is_rewired(const grn_simulation *sim, size_t source, size_t target);

/* A Poisson count. */
double grn_random_poisson(grn_random *random, double mean);

#endif
