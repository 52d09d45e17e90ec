/* Makes and reshapes expression matrices that own their arrays (see grn_expression_free).
 *
 * A finished matrix is sparse if at most a quarter of its cells are not zero, and stores no zeros
 * then, so equal data has equal bits however it arrived. Reshaping gives the old memory back as it
 * goes, and so needs little more than one copy. After a failure a matrix is only fit to free. */
#ifndef EXPRESSION_BUILDER_H
#define EXPRESSION_BUILDER_H

#include "grapnel/expression.h"

/* Start with `data`, which has its n_samples and no cells yet, and zeros. Names are left alone. */
typedef struct {
    grn_expression *data;
    double max_bytes; /* Growing past this is refused; 0 for no limit. */
    size_t capacity, row_capacity, n_nonzero, next_review;
} grn_builder;

/* Appends one gene, given dense or sparse. */
grn_status grn_builder_add(grn_builder *builder, grn_gene_cells cells, grn_error *err);
/* Closes up dense rows over the rows and columns whose place is GRN_NO_LEVEL, and returns how many
 * rows are left. NULL places keep all. */
size_t grn_thin_rows(double *rows, size_t count, size_t width, const uint32_t *row_places,
                     const uint32_t *column_places);
/* Appends `count` dense genes that lie one after another, on the data's n_threads. */
grn_status grn_builder_add_rows(grn_builder *builder, const double *rows, size_t count,
                                grn_error *err);
grn_status grn_builder_finish(grn_builder *builder, grn_error *err);

/* Gives a matrix that has its shape the sparse arrays for `count` entries, to be filled in. */
grn_status grn_expression_reserve(grn_expression *data, size_t count, double max_bytes,
                                  grn_error *err);
/* Makes a matrix dense or sparse, as a finished one is. */
grn_status grn_expression_settle(grn_expression *data, grn_error *err);
/* Gives a packed matrix (packed.h) plain arrays, and leaves any other alone. */
grn_status grn_expression_unpack(grn_expression *data, grn_error *err);
/* Swaps the names and tables of the genes with those of the samples, and nothing else. */
void grn_expression_swap_names(grn_expression *data);
/* Swaps genes with samples. A sparse matrix's samples may be out of order beforehand. */
grn_status grn_expression_transpose(grn_expression *data, grn_error *err);
/* `values` and `sample_of` hold `count` entries in any order, and gene_of, which is spoilt, holds
 * their genes. Groups them by gene, to be followed by grn_expression_tidy. */
grn_status grn_expression_group(grn_expression *data, uint32_t *gene_of, size_t count,
                                grn_error *err);
/* Orders each gene's samples in a sparse matrix, adds up entries for one cell, and settles. */
grn_status grn_expression_tidy(grn_expression *data, grn_error *err);

/* A gene's new cells. It may read the old ones of this gene and of later genes. */
typedef grn_gene_cells (*grn_rewriter)(void *state, const grn_expression *data, size_t gene);

/* Keeps the genes marked in `keep` (all for NULL), rewritten unless `rewrite` is NULL. */
grn_status grn_expression_rewrite(grn_expression *data, const bool *keep, grn_rewriter rewrite,
                                  void *state, grn_error *err);
grn_status grn_expression_keep_samples(grn_expression *data, const bool *keep, grn_error *err);
/* The same, when the names and the sample table have been cut already. */
grn_status grn_expression_keep_cells(grn_expression *data, const bool *keep, grn_error *err);
/* For those above: keeps a plain matrix's genes that are marked, and moves its samples to their
 * places, of which there are n_places. GRN_NO_LEVEL drops a sample, and NULL keeps all. */
grn_status grn_expression_cut(grn_expression *data, const bool *keep, const uint32_t *places,
                              size_t n_places, grn_error *err);
/* Moves each sample's cells to its part, or drops them for GRN_NO_LEVEL, in one pass. The parts
 * start empty and get no names; `data` keeps only its names. */
grn_status grn_expression_split(grn_expression *data, const uint32_t *part_of, size_t n_parts,
                                grn_expression *parts, grn_error *err);
/* Gives a matrix with no names all that `data` says of its genes and of the marked samples. */
grn_status grn_expression_copy_names(const grn_expression *data, const bool *keep,
                                     grn_expression *subset, grn_error *err);

/* Copies an array that is about to be freed, giving its memory back on the way. */
void grn_move_bytes(void *to, void *from, size_t bytes, int n_threads);

#endif
