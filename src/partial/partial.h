/* Shrinkage partial correlation: that of the matrix (1 - shrinkage) * correlation + shrinkage * I.
 * A missing cell counts as its gene's mean.
 *
 * Each gene becomes a vector, such that a pair's value follows from one dot product. The vectors
 * come from the genes-by-genes or the samples-by-samples matrix, whichever is smaller. */
#ifndef PARTIAL_PARTIAL_H
#define PARTIAL_PARTIAL_H

#include "core/tiling.h"
#include "grapnel/expression.h"
#include "mi/overlap.h"
#include "partial/share.h"

/* Some genes of a data set, which must all vary. A gene's place in the list is its row and column.
 */
typedef struct {
    const grn_expression *data;
    const uint32_t *genes;
    size_t n_genes;
} grn_gene_list;

/* The side of the largest matrix that will be factorised. */
enum { GRN_MOST_FACTORED = 30000 };

/* Start from {0}. */
typedef struct {
    size_t n_given; /* Pairs are conditioned on the others among this many first genes. */
    size_t length;
    bool by_samples;
    grn_isa isa;
    float *vectors; /* [n_genes][length] */
    shared_block block;
} grn_partial;

/* The shrinkage that suits this many genes and samples. */
double grn_usual_shrinkage(size_t n_genes, size_t n_samples);
/* Fails if there are too few samples, or too many of both genes and samples. */
grn_status grn_partial_check(grn_gene_list list, grn_error *err);
/* The most that grn_partial_fit takes on a node. */
double grn_partial_bytes(const team *ranks, grn_gene_list list);
/* The arithmetic operations that it takes to fit, and then to get this many rows. */
double grn_partial_operations(grn_gene_list list, size_t n_given, size_t n_rows);

/* Collective. `shrinkage` is above 0 and below 1. Release `fit`, even after a failure. */
grn_status grn_partial_fit(job *run, grn_gene_list list, size_t n_given, double shrinkage,
                           grn_partial *fit, grn_error *err);
void grn_partial_free(grn_partial *fit);

/* Fills out[block.n_rows][stride]. The rows must be among the given genes. A gene has 0 with
 * itself. */
void grn_partial_block(const grn_partial *fit, grn_tile block, float *out, size_t stride);

/* Pairs that rest on few samples: see mi/overlap.h. */
typedef struct {
    grn_overlap *observed, *detected;
} grn_thin_pairs;

/* The list must pass grn_partial_check. */
grn_status grn_thin_pairs_start(grn_gene_list list, grn_pool *pool, grn_thin_pairs *thin,
                                grn_error *err);
/* Corrects values[block.n_rows][stride], unless that is NULL. Returns how many pairs above the
 * diagonal were observed together too seldom to be scored. */
size_t grn_thin_pairs_clear(const grn_thin_pairs *thin, grn_tile block, float *values,
                            size_t stride);

#endif
