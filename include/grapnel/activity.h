/* Each regulator's activity in each sample, read from the expression of its targets. */
#ifndef GRAPNEL_ACTIVITY_H
#define GRAPNEL_ACTIVITY_H

#include "grapnel/job.h"

GRN_BEGIN_C

/* Edges by name, so a regulator need not be measured. All of it is borrowed. */
typedef struct {
    const char *name; /* What messages call it; may be NULL. */
    size_t count;
    const char *const *regulators, *const *targets;
    const double *weights; /* Negative for repression. NULL if all are 1. */
    bool is_inferred;      /* So it is cut to each target's best few, unless the settings cut it. */
} grn_regulons;

/* Takes the settings of `activity`. The result has `regulators`, `samples`, `n_targets` and the
 * matrix `activity`; with --by, also the columns markers/regulator, group, effect and q_value. On a
 * team of ranks, only rank 0 needs the network. */
grn_status grn_activity(const grn_context *context, const grn_problem *problem,
                        const grn_regulons *network, const grn_settings *settings,
                        grn_result **result, grn_error *err);

GRN_END_C

#endif
