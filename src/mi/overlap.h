/* How many samples two genes have in common: observed in both, or for counts detected in both. */
#ifndef MI_OVERLAP_H
#define MI_OVERLAP_H

#include "core/pool.h"
#include "core/tiling.h"
#include "grapnel/cpu.h"
#include "grapnel/expression.h"

typedef enum { GRN_BOTH_OBSERVED, GRN_BOTH_DETECTED } grn_overlap_kind;
typedef struct grn_overlap grn_overlap;

/* For the listed genes, whose places are the rows and columns below. The overlap is NULL if no pair
 * could be affected. `bytes` grows by the memory taken from the pool. */
grn_status grn_overlap_start(grn_overlap_kind kind, const grn_expression *data,
                             const uint32_t *genes, size_t n_genes, grn_isa isa, grn_pool *pool,
                             size_t *bytes, grn_overlap **overlap, grn_error *err);

/* Corrects a block of values, of any size, and does nothing for NULL.
 *
 * GRN_BOTH_DETECTED: a positive value that rests on too few samples becomes 0.
 * GRN_BOTH_OBSERVED: so does any value. The others are taken to be correlations in which a missing
 * cell counted as its gene's mean. Those of genes that are missing in the same samples vary more by
 * chance, and are scaled down to match. Returns how many pairs above the diagonal became 0; with
 * NULL values it only counts. */
size_t grn_overlap_apply(grn_overlap *overlap, grn_tile block, float *values, size_t stride);

#endif
