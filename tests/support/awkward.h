/* Seeded expression matrices with the features that break estimators. */
#ifndef SUPPORT_AWKWARD_H
#define SUPPORT_AWKWARD_H

#include "core/pool.h"
#include "grapnel/expression.h"

typedef struct {
    size_t n_genes, n_samples;
    double zeros, missing; /* Shares of all cells. */
    /* Mixes in genes that are tied, constant, skewed, far from 0 or near copies of another. */
    bool odd_genes;
    uint64_t seed;
} awkward_shape;

/* Dense and without names. The memory belongs to the pool. */
grn_expression awkward_data(grn_pool *pool, awkward_shape shape);
grn_expression sparse_copy(grn_pool *pool, const grn_expression *dense);

#endif
