/* What --dry-run says of a run: upper estimates, as if nothing were pruned and it went on to its
 * cap. Nothing here communicates. */
#ifndef SAMPLE_NEEDS_H
#define SAMPLE_NEEDS_H

#include "sample/model.h"
#include "sample/settings.h"

job_needs needs_of_sampling(const job *run, const bayes_model *model, const grn_space *in_table,
                            const sample_settings *settings);

#endif
