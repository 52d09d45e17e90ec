/* Decides whether every family can be scored, and if not, picks each gene's candidate parents. */
#ifndef SAMPLE_SCREENING_H
#define SAMPLE_SCREENING_H

#include "sample/model.h"

/* Sets model->plan.n_candidates and model->picks_candidates, and announces and records the choice.
 * Every rank comes to the same answer; nothing communicates. */
grn_status candidates_plan(job *run, bayes_model *model, grn_error *err);
/* Collective. Fills model->plan.candidates. With --dry-run, any eligible genes stand in for them.
 */
grn_status candidates_find(job *run, bayes_model *model, grn_error *err);

#endif
