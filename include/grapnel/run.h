/* Any job by its name, from named arrays to named arrays. Bindings need nothing else. */
#ifndef GRAPNEL_RUN_H
#define GRAPNEL_RUN_H

#include "grapnel/job.h"

GRN_BEGIN_C

/* Copies and prepares the data, and runs the command on it. docs/library.md lists the inputs,
 * which are only borrowed. The context may be NULL. */
grn_status grn_run(const grn_context *context, const char *command, const grn_array *inputs,
                   size_t n_inputs, const grn_settings *settings, grn_result **result,
                   grn_error *err);

GRN_END_C

#endif
