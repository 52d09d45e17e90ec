/* The edges that differ between groups of samples. */
#ifndef GRAPNEL_COMPARE_H
#define GRAPNEL_COMPARE_H

#include "grapnel/job.h"

GRN_BEGIN_C

/* Takes the settings of `compare`, and prepared data whose sample table has their columns. Gives
 * edges/source, target, score, directed, sign, q_value and change; then group, if there are more
 * than two; and strength_LEVEL for each group. rewiring/regulator, edges and change rank the
 * regulators by their significant edges. */
grn_status grn_compare(const grn_context *context, const grn_problem *problem,
                       const grn_settings *settings, grn_result **result, grn_error *err);

GRN_END_C

#endif
