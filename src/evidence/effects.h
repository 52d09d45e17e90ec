/* How far each perturbation moves a gene. */
#ifndef EVIDENCE_EFFECTS_H
#define EVIDENCE_EFFECTS_H

#include "evidence/perturbed.h"
#include "evidence/pools.h"

/* One gene's perturbation in one pool. */
typedef struct {
    uint32_t pool, gene;
    float dose; /* -1 for a knock-out. */
} dosing;

/* Samples with the same perturbations are one condition, which is cut into pools of like size. */
typedef struct {
    const grn_expression *data;
    pooling pools;
    size_t n_conditions, largest_pool;
    uint32_t *condition_of; /* By pool, rising. */
    float *roots;           /* Of the pools' sizes. */
    bool *is_control;
    dosing *doses;
    size_t n_doses;
    bool takes_roots;
    double *scratch;
    float *ranked, *spreads; /* More scratch. */
} screen;

/* Of the samples marked in `takes_part`, or all for NULL. */
grn_status screen_make(const grn_expression *data, const perturbations *perturbed,
                       const bool *takes_part, grn_pool *pool, screen *made, grn_error *err);

/* A gene's mean in each pool. With `hides_own`, NaN where it was itself perturbed. */
void screen_values(const screen *plan, size_t gene, bool hides_own, float *values);

/* From the values of a target, the effect of raising each gene of the data on it, in standard
 * errors. The entries of genes that were not perturbed are left as they are. */
void screen_effects(const screen *plan, const float *values, float *effects);

#endif
