#ifndef INFER_MIM_H
#define INFER_MIM_H

#include "grapnel/mim.h"
#include "run/result.h"

/* Collective. The body of grn_mutual_information, with any estimator. `name` may be NULL. */
grn_status find_mim(job *run, const grn_expression *data, const char *name,
                    const grn_mim_settings *settings, grn_result *result, grn_error *err);

#endif
