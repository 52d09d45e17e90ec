/* Products of matrices. A host's BLAS may be unsafe under threads, and rounds by the processor
 * that it finds; here a cell's bits follow from its two vectors and the instruction set alone. */
#ifndef ALGEBRA_PRODUCT_H
#define ALGEBRA_PRODUCT_H

#include <stdbool.h>
#include <stddef.h>

#include "grapnel/cpu.h"

/* Vectors that are the rows of a matrix, or with `are_columns` its columns. */
typedef struct {
    const float *values;
    size_t stride;
    bool are_columns;
} grn_vectors;

typedef enum { GRN_PRODUCT_SET, GRN_PRODUCT_ADD, GRN_PRODUCT_SUBTRACT } grn_product_mode;

/* out[r][c] gets the dot product of vector r of `rows` and vector c of `columns`. */
typedef struct {
    size_t n_rows, n_columns, length;
    grn_vectors rows, columns;
    float *out; /* [n_rows][stride]; no cell of it is read as a vector. */
    size_t stride;
    grn_product_mode mode;
} grn_product;

/* It is at its fastest from about 128 rows on. */
void grn_multiply(grn_isa isa, grn_product product);

#endif
