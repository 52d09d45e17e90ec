/* What --method auto stands for, and whether the data can carry a network at all. */
#ifndef INFER_AUTOMATIC_H
#define INFER_AUTOMATIC_H

#include "infer/gene_set.h"

/* Collective. If the job's method is auto, sets and records the most accurate one that suits the
 * data, the other options and the memory, and says why. */
grn_status choose_method(job *run, const grn_problem *problem, const gene_set *genes,
                         grn_error *err);
void warn_of_few_samples(job *run, const grn_expression *data, const gene_set *genes);

#endif
