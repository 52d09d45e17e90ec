/* Genes centred and scaled to unit length, so that a correlation is a dot product. They are stored
 * as sparsely as the data, and a missing cell is 0. */
#ifndef PARTIAL_UNIT_GENES_H
#define PARTIAL_UNIT_GENES_H

#include "partial/partial.h"
#include "partial/share.h"

typedef enum { OF_VALUES, OF_RANKS } unit_kind;

/* Start from {0}. */
typedef struct {
    grn_gene_list list;
    size_t *start; /* Of each gene's record. */
    shared_block block;
    float *records;
    float *chunk; /* Scratch for products. */
    grn_pool pool;
} unit_genes;

double unit_genes_bytes(grn_gene_list list);
/* What each rank needs besides. */
double unit_genes_rank_bytes(grn_gene_list list);
/* Collective. Free is safe after a failure. */
grn_status unit_genes_make(job *run, grn_gene_list list, unit_kind kind, unit_genes *units,
                           grn_error *err);
void unit_genes_free(unit_genes *units);

/* For OF_RANKS: the correlation of a gene's values with their ranks, which is 1 if they are evenly
 * spread. */
float unit_evenness(const unit_genes *units, size_t gene);
/* Writes a gene's samples [first, first + count). */
void unit_samples(const unit_genes *units, size_t gene, size_t first, size_t count, float *out);
/* Fills out[row][0..n_columns) with correlations. */
void unit_correlate(const job *run, const unit_genes *units, span rows, size_t n_columns,
                    float *out, size_t stride);

#endif
