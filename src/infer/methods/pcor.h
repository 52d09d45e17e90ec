/* For the methods that use partial correlation. */
#ifndef INFER_METHODS_PCOR_H
#define INFER_METHODS_PCOR_H

#include "infer/method.h"
#include "partial/partial.h"

grn_gene_list gene_list_of(const grn_problem *problem, const gene_set *genes);
/* --shrinkage, or what suits the data. */
double shrinkage_for(const job *run, grn_gene_list list);
/* Records the shrinkage, and fails if the data is too small or too large. */
grn_status plan_partial(job *run, const grn_problem *problem, grn_gene_list list, grn_error *err);

#endif
