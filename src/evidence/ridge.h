/* Ridge regression in the memory that a node shares. All of it is collective. */
#ifndef EVIDENCE_RIDGE_H
#define EVIDENCE_RIDGE_H

#include "algebra/product.h"
#include "run/job.h"
#include "run/shared.h"

/* Start from {0}. */
typedef struct {
    size_t size, n_sides;
    shared_block matrix_block, sides_block;
    float *matrix; /* [size][size], symmetric. */
    float *sides;  /* [n_sides][size] */
    /* The rows of each that this rank is to fill. They start as zeros. */
    span my_rows, my_sides;
} ridge_system;

grn_status ridge_start(const job *run, size_t size, size_t n_sides, ridge_system *system,
                       grn_error *err);
/* Adds the ridge to the diagonal, and replaces the matrix by its Cholesky factor. */
grn_status ridge_factor(job *run, ridge_system *system, float ridge, grn_error *err);
/* After that, fills zeroed solutions[size][n_sides + 1], whose last column is the diagonal of the
 * inverse. */
grn_status ridge_solve(job *run, ridge_system *system, float *solutions, grn_error *err);
void ridge_free(ridge_system *system);

#endif
