/* How long a ladder of networks must be for its hot end to mix. */
#ifndef SAMPLE_HOT_END_H
#define SAMPLE_HOT_END_H

#include "sample/settings.h"

enum { MOST_GROWN_RUNGS = 8 };

/* Collective. Heats a few lone chains until they agree, and sets settings->n_rungs to reach that
 * far. Burn-in then spaces the rungs. */
grn_status hot_end_find(job *run, const grn_table *table, sample_settings *settings,
                        grn_error *err);

#endif
