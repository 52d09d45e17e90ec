/* p-values and q-values. */
#ifndef CORE_TAILS_H
#define CORE_TAILS_H

#include <stddef.h>

#include "grapnel/error.h"

/* The chance that Student's t is at least this far from 0, on either side. */
double grn_student_tail(double t, double freedom);
/* Replaces p-values by Benjamini and Hochberg's q-values. NaN stays, and counts as no test. */
grn_status grn_adjust_fdr(double *values, size_t count, grn_error *err);

#endif
