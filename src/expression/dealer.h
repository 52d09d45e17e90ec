/* Deals the entries of a sparse matrix to their genes, whatever order they were stored in, a batch
 * at a time and on the matrix's n_threads. A gene gets its entries in the order that they came. */
#ifndef EXPRESSION_DEALER_H
#define EXPRESSION_DEALER_H

#include "core/pool.h"
#include "grapnel/expression.h"
#include "run/team.h"

/* A good size for a batch. */
enum { GRN_BATCH = 1 << 20 };

/* Some of the entries of a matrix that is stored line by line. */
typedef struct {
    span entries;
    const double *values; /* These three begin at the first of `entries`. */
    const uint32_t *indices, *line_of;
    const size_t *starts; /* Of all lines; NULL if line_of gives each entry's. */
    size_t n_lines;
    bool by_gene;           /* A line is a gene, and an index a sample; else the other way. */
    const uint32_t *places; /* Each stored sample's new index, or GRN_NO_LEVEL; NULL for all. */
} grn_batch;

/* Start with `data`, which has its shape and no cells, or is being packed. Free the pool after. */
typedef struct {
    grn_expression *data;
    grn_pool pool;
    size_t *counts; /* [thread][gene] */
    struct grn_hand *hands;
    int shift; /* From a gene to its band. */
    _Atomic bool cannot_pack;
} grn_dealer;

/* No batch may have more than `most` entries. */
grn_status grn_dealer_begin(grn_dealer *dealer, size_t most, grn_error *err);
/* Unless the data is packed, all batches are counted, which needs no values, and the rows are laid
 * out, before any is dealt. Memory that is `claimed_early` fills faster, but is all held at once.
 */
void grn_dealer_count(grn_dealer *dealer, const grn_batch *batch);
grn_status grn_dealer_lay_out(grn_dealer *dealer, double max_bytes, bool claimed_early,
                              grn_error *err);
void grn_dealer_deal(grn_dealer *dealer, const grn_batch *batch);

#endif
