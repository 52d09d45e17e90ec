/* Sparse counts at about 2 bytes a cell in place of 12, for a matrix most of whose genes are about
 * to be filtered out.
 *
 * A packed matrix has its row_start, but no sample_of, and `values` holds only what each count
 * stands for: every value in use, and no other. grn_expression_cells gives a copy that lasts until
 * the next call, so each thread reads through a view of its own, and whatever writes to single
 * cells must unpack first. */
#ifndef EXPRESSION_PACKED_H
#define EXPRESSION_PACKED_H

#include "grapnel/expression.h"

typedef struct {
    double value;
    uint32_t gene, sample;
} grn_entry;

/* For a matrix that has its shape and no cells. These three fail if the data cannot be packed: if
 * memory is short, or unless the values are whole, not negative, and in the order of their samples.
 * grn_pack_drop then takes the matrix back to no cells. */
bool grn_pack_begin(grn_expression *data);
/* Threads, of the data's n_threads, may add cells at once if they are of different genes. */
bool grn_pack(const grn_expression *data, int thread, const grn_entry *cells, size_t count);
bool grn_pack_finish(grn_expression *data);
void grn_pack_drop(grn_expression *data);

/* The matrix for one of its n_threads to read, whether or not it is packed. */
grn_expression grn_packed_view(const grn_expression *data, int thread);

/* How far a gene has been read. Start from {0}. */
typedef struct {
    const struct grn_block *block;
    uint32_t place, next;
} grn_cursor;

/* A gene's cells in the samples from `begin` to before `end`, which lie past the cursor. */
grn_gene_cells grn_packed_cells_in(const grn_expression *data, size_t gene, size_t begin,
                                   size_t end, grn_cursor *at);

/* The length of `values`, whether or not the matrix is packed. */
size_t grn_expression_held(const grn_expression *data);

/* For the builder. `places` gives each sample its new index, or GRN_NO_LEVEL. */
void grn_packed_keep_genes(grn_expression *data, const bool *keep);
grn_status grn_packed_keep_samples(grn_expression *data, const uint32_t *places, size_t n_kept,
                                   grn_error *err);

#endif
