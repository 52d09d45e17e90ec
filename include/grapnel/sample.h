/* The posterior probability of each edge over Bayesian networks, as `grapnel sample` finds it. */
#ifndef GRAPNEL_SAMPLE_H
#define GRAPNEL_SAMPLE_H

#include "grapnel/job.h"

GRN_BEGIN_C

/* The result holds a ranked edge list, or with problem->as_matrix the matrices, and the other
 * arrays that docs/sampling.md lists. GRN_NOT_CONVERGED comes with a result too: the run reached
 * its cap first. Free it with grn_result_free. The context may be NULL. */
grn_status grn_sample(const grn_context *context, const grn_problem *problem,
                      const grn_settings *settings, grn_result **result, grn_error *err);

GRN_END_C

#endif
