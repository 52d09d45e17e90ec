/* The factor L of a symmetric positive definite matrix L L', and division by it. Nearly all the
 * work is in grn_multiply, as L is kept with the inverses of the blocks on its diagonal. */
#ifndef ALGEBRA_CHOLESKY_H
#define ALGEBRA_CHOLESKY_H

#include "run/job.h"
#include "run/shared.h"

enum { CHOLESKY_BLOCK = 64 };

/* Collective over the node. Replaces the lower triangle of floats [size][size], which all of the
 * node can see, by the factor. False if the matrix is not positive definite. */
bool grn_cholesky(const job *run, const shared_block *matrix, size_t size);

/* Multiplies rows[n_rows][size] by the inverse of L'. Their first `skipped` entries, a multiple of
 * CHOLESKY_BLOCK, are zeros. */
void grn_cholesky_divide(grn_isa isa, const float *factor, size_t size, size_t skipped, float *rows,
                         size_t n_rows);

#endif
