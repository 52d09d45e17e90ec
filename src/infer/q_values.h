/* --fdr: a q-value for the dependence of every pair. */
#ifndef INFER_Q_VALUES_H
#define INFER_Q_VALUES_H

#include "infer/inference.h"

/* The null takes this share of the real pairs. */
#define NULL_SHARE 0.2

/* Collective. Makes `q` from work->matrix, which must be in memory and still hold the MI. */
grn_status find_q_values(job *run, inference *work, holding held, pair_matrix *q, grn_error *err);

#endif
