/* The model of --hubs. Where a regulator acts through a curve and is measured with noise, its many
 * targets resemble each other more than they resemble it, and a Gaussian network joins them up.
 * Ranks straighten the curve, a tempered likelihood lets small gains pass, and a learnt prior
 * favours the genes that already have targets. */
#ifndef SAMPLE_HUBS_H
#define SAMPLE_HUBS_H

#include "sample/model.h"
#include "sample/settings.h"

enum { HUB_CANDIDATES = 20 };

/* Turns model->data into that model's. Nothing communicates. */
grn_status hubs_take_data(job *run, bayes_model *model, grn_error *err);
/* Collective. Fills [child][plan.n_candidates] with the best parents by `infer --method consensus`.
 */
grn_status hubs_pick(job *run, bayes_model *model, uint32_t *candidates, grn_error *err);
/* Collective. Weighs each edge of model->space by its parent's number of targets in pilot runs. */
grn_status hubs_learn(job *run, bayes_model *model, const sample_settings *settings,
                      grn_error *err);

/* Whether a variable has many others that are nearly as close to it as its closest, as a hub's
 * targets do. `mi` is its row of mutual information. */
bool hubs_is_in_crowd(const float *mi, size_t n, size_t variable);
/* Suggests --hubs if enough variables are. */
void hubs_suggest(job *run, const bayes_model *model, size_t in_crowds);

#endif
