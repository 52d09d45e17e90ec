/* From columns of the sample table to regressors. */
#ifndef EXPRESSION_COVARIATES_H
#define EXPRESSION_COVARIATES_H

#include "core/pool.h"
#include "expression/design.h"
#include "grapnel/samples.h"

/* Fills in the groups and covariates, with memory from the pool. `list` has commas between its
 * headings. A column of numbers is one regressor, and any other is a factor. */
grn_status grn_covariates_read(const grn_expression *data, const char *list, const grn_notes *notes,
                               grn_pool *pool, grn_regressors *regressors, grn_error *err);
/* Fails if the design leaves too little of the samples for a network. */
grn_status grn_covariates_check(const grn_design *design, grn_error *err);
/* Fails if a covariate only tells the levels of --by apart. */
grn_status grn_covariates_check_by(const grn_expression *data, const char *list,
                                   const grn_factor *by, grn_error *err);

#endif
