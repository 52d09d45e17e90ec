/* A regression on many regulons at once. It is in double precision, as regulons can be much alike.
 */
#ifndef KERNELS_REGRESSION_H
#define KERNELS_REGRESSION_H

#include <stddef.h>

#include "kernels/dispatch.h"

enum { SOLVED_ROWS = 4, SOLVED_SAMPLES = 24 };

typedef struct {
    /* Replaces correlations [n][n], given by their lower triangle, by the whole of their inverse.
     * Returns n, or else the first row that follows from those before it. `spare` holds n. */
    size_t (*invert)(double *matrix, size_t n, double *spare);
    /* solved = inverse x strip[n][SOLVED_SAMPLES]. Both have their rows rounded up to a multiple of
     * SOLVED_ROWS. */
    void (*solve)(const double *inverse, size_t n, const double *strip, double *solved);
} regression_kernel;

KERNEL_DECLARE(regression_kernel, grn_regression);

#endif
