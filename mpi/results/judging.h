/* Validates networks against the truth, all on the same pairs. For a job of one rank. */
#ifndef RESULTS_JUDGING_H
#define RESULTS_JUDGING_H

#include "job/job.h"
#include "results/network.h"
#include "validate/validate.h"

/* Several networks against one truth. Start from {0}. */
typedef struct {
    size_t count;
    grn_names labels;
    grn_validation *results;
    grn_pool pool;
} contest;

/* More to do with each network, so that none is read twice. */
typedef struct {
    grn_status (*visit)(void *state, const char *label, network *net, grn_error *err);
    void *state;
} network_visitor;

/* Judges each of the job's operands against its --truth; without one, `count` stays 0. `also` may
 * be NULL. Free is safe after a failure. */
grn_status contest_run(job *run, const network_visitor *also, contest *all, grn_error *err);
void contest_free(contest *all);

/* The measures of one result, by the names that `validate` prints. The caller deletes it. */
cJSON *validation_summary(const char *label, const grn_validation *result);

#endif
