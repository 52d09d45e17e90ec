/* The parts of the robust correlation, for plans with that estimator. */
#ifndef MI_ROBUST_H
#define MI_ROBUST_H

#include "mi/mim.h"

/* Like grn_mim_tile, but gives the plain correlation of the residuals, and the variance that it
 * would have about 0. */
void grn_robust_moments(grn_mim *mim, grn_tile tile, float *correlations, float *variances);
/* Makes a plan that has yet to compute a tile work in another's scratch, and leave its own
 * untouched. */
void grn_robust_share_workspace(grn_mim *mim, const grn_mim *lender);

#endif
