/* Samples that are averaged into one observation: replicates, or like cells. */
#ifndef EVIDENCE_POOLS_H
#define EVIDENCE_POOLS_H

#include "core/pool.h"
#include "grapnel/expression.h"

#define NO_POOL UINT32_MAX

typedef struct {
    size_t count;
    uint32_t *of_sample; /* NO_POOL for a sample that takes no part. */
} pooling;

/* Whether no value is below 0, so that they can be taken for amounts. Logarithms that pass for
 * amounts are far from 0, where bending the scale changes little. */
bool holds_amounts(const grn_expression *data);

/* The means of one gene, and NaN where a pool has no value. `scratch` holds one number for each
 * sample and two for each pool. */
void pool_gene(const grn_expression *data, size_t gene, const pooling *pools, bool takes_roots,
               double *scratch, float *means);

#endif
