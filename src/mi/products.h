/* Pearson's correlation of genes scaled to unit vectors: Pearson's and Spearman's common part. */
#ifndef MI_PRODUCTS_H
#define MI_PRODUCTS_H

#include "kernels/correlation.h"
#include "mi/estimator.h"

/* A missing cell is 0, the mean. With unlisted zeros, each value is held less `zero`, and the
 * samples follow the values. */
typedef struct {
    float zero;
    float values[];
} unit_record;

typedef struct {
    const correlation_kernel *kernel;
    float *row_chunk, *column_chunk, *panel;
    lost_sums of_rows, of_columns, transposed;
    double *x, *y;
} products;

void products_start(grn_mim *mim, products *work);
size_t unit_record_bytes(const grn_mim *mim, size_t n_listed);
/* `zero` is the value of the samples that are not listed. */
void unit_encode(const grn_mim *mim, grn_gene_cells cells, double zero, unit_record *record);
/* Writes all samples of a gene without missing cells. */
void unit_row(const grn_mim *mim, const encoded_gene *gene, double *row);

/* Writes a gene's values in full precision, for the few pairs that need it. */
typedef void row_reader(const grn_mim *mim, const encoded_gene *gene, double *row);
void products_tile(grn_mim *mim, products *work, const tile_task *task, row_reader *read_row);

/* What the task wants: the correlation, or the MI of two Gaussian variables with its sign. */
float correlation_outcome(const tile_task *task, double r);

#endif
