/* How deeply each sample was sequenced. */
#ifndef EXPRESSION_DEPTH_H
#define EXPRESSION_DEPTH_H

#include "expression/design.h"

/* Fills log_size[n_samples], about 0 for a typical sample, and sets the depth's part of
 * `regressors`. With `is_logged` the values are logarithms already. */
grn_status grn_measure_depth(const grn_expression *data, bool is_logged, double *log_size,
                             grn_regressors *regressors, grn_error *err);

/* Replaces each value by log(1 + x), or by asinh(x) if `is_signed`. */
void grn_take_logarithms(const grn_expression *data, bool is_signed);

#endif
