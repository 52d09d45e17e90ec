/* --by: one command run for each level of a column, from data that is read once. */
#ifndef INPUT_LEVELS_H
#define INPUT_LEVELS_H

#include "job/job.h"

/* Collective. Each level is a job of its own, with the result that --where would give. A level that
 * fails does not stop the others, unless it is the first and largest. */
grn_status run_by_level(job *run, const command *chosen, grn_error *err);

#endif
