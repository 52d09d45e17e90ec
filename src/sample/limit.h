/* How many parents a gene may have, and how many of them the score table covers. */
#ifndef SAMPLE_LIMIT_H
#define SAMPLE_LIMIT_H

#include "sample/model.h"

/* Sets model->plan.max_parents and model->table_parents, from the data's size alone, and records
 * the limit. Nothing communicates. */
grn_status limit_choose(job *run, bayes_model *model, grn_error *err);

#endif
