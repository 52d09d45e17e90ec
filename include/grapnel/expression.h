/* An expression matrix, genes by samples, dense or sparse. NaN marks a missing cell. */
#ifndef GRAPNEL_EXPRESSION_H
#define GRAPNEL_EXPRESSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "grapnel/frame.h"

GRN_BEGIN_C

/* The most genes, and the most samples. */
enum { GRN_LONGEST_AXIS = 1 << 24 };

typedef struct grn_design grn_design;
typedef struct grn_packed grn_packed;

typedef struct {
    size_t n_genes, n_samples;
    grn_names genes, samples;
    /* Dense: all cells, gene by gene. Sparse: the cells that are not zero, gene by gene. */
    double *values;
    /* Sparse only, else NULL: gene g holds values[row_start[g]..row_start[g + 1]), and sample_of
     * gives each value's sample, ascending within a gene. */
    size_t *row_start;
    uint32_t *sample_of;
    /* The values are category codes or a few whole numbers, not measurements. */
    bool is_levels;
    /* For a table of category labels, each code's label, in byte order; else empty. */
    grn_names labels;
    /* What else is known of each sample (see samples.h), and each gene's other names. */
    grn_frame sample_table, gene_table;
    /* The genes before any filter, so that a list's dl, once filtered out, is not taken for Dl. May
     * be empty. */
    grn_names genes_read;
    /* Set by preparing: the depth and covariates that the engines regress out of the values. */
    grn_design *design;
    /* NULL, except between the program's readers and grn_prepare. */
    grn_packed *packed;
    /* How many threads may share the work of reading and preparing it; 0 is taken as 1. */
    int n_threads;
} grn_expression;

/* One gene's stored cells. Without `sample_of` they are all of its samples, in order; with it,
 * samples that are not listed are zero. */
typedef struct {
    size_t count;
    const double *values;
    const uint32_t *sample_of;
} grn_gene_cells;

grn_gene_cells grn_packed_cells(const grn_expression *data, size_t gene);

static inline grn_gene_cells grn_expression_cells(const grn_expression *data, size_t gene)
{
    if (!data->row_start)
        return (grn_gene_cells){data->n_samples, data->values + gene * data->n_samples, NULL};
    if (data->packed)
        return grn_packed_cells(data, gene);
    size_t start = data->row_start[gene];
    return (grn_gene_cells){data->row_start[gene + 1] - start, data->values + start,
                            data->sample_of + start};
}

/* The sample that cells.values[index] belongs to. */
static inline size_t grn_cell_sample(grn_gene_cells cells, size_t index)
{
    return cells.sample_of ? cells.sample_of[index] : index;
}

/* Copies all n_samples values of one gene. */
void grn_expression_row(const grn_expression *data, size_t gene, double *row);
/* The length of `values`. */
size_t grn_expression_stored(const grn_expression *data);
/* The memory that the cells take. */
size_t grn_expression_bytes(const grn_expression *data);
/* Of the names, the cells and the sample table. */
uint64_t grn_expression_hash(const grn_expression *data);
/* For a matrix whose arrays came from malloc, as those of a reader or a builder do. */
void grn_expression_free(grn_expression *data);

GRN_END_C

#endif
