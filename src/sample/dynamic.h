/* A dynamic Bayesian network: each gene depends on its own value and its parents' one step earlier.
 * No choice of parents can close a cycle in time, so each gene's are summed over on their own, and
 * no chain is needed. */
#ifndef SAMPLE_DYNAMIC_H
#define SAMPLE_DYNAMIC_H

#include "bayes/data.h"
#include "infer/gene_set.h"
#include "run/result.h"

/* What `sample --time` runs. */
grn_status sample_dynamic(job *run, const grn_problem *problem, grn_result *result, grn_error *err);

/* The steps of a time course as samples. Start from {0}. */
typedef struct {
    grn_bayes_data data;
    /* By position: the variables for a gene before and after each step, or GRN_NO_VARIABLE. */
    uint32_t *before, *after;
    grn_expression values; /* Before and then after, by position. Missing cells stay NaN. */
    grn_pool pool;
} step_data;

/* Not collective. A gene is forced in the steps where it was perturbed or is missing. Free is safe
 * after a failure. */
grn_status step_data_make(job *run, const grn_problem *problem, const gene_set *genes,
                          const grn_notes *notes, step_data *steps, grn_error *err);
void step_data_free(step_data *steps);

#endif
