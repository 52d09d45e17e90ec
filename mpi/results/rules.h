/* Networks that say what is known of the edges, as the sampler's rules. */
#ifndef RESULTS_RULES_H
#define RESULTS_RULES_H

#include "job/job.h"
#include "sample/rules.h"

/* Collective. Reads --require, --forbid and --edge-prior into a list that the problem borrows. */
grn_status rules_read(job *run, rule_list *rules, grn_problem *problem, grn_error *err);
void rules_free(rule_list *rules);

#endif
