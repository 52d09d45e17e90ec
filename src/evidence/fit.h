/* Fits the model of parents to each target of a sheet, and learns which regulators are hubs. */
#ifndef EVIDENCE_FIT_H
#define EVIDENCE_FIT_H

#include "evidence/inquiry.h"

enum { MOST_INPUTS = 256 };

/* What was found for one target, by regulator. */
typedef struct {
    size_t target;
    const float *posterior, *correlations;
    float *scores; /* Its row of the sheet. */
} fitted_target;

typedef struct {
    const char *name; /* Of its journal, and for the progress line. */
    size_t length;    /* Of every vector. */
    /* Unseen causes, which compete with the regulators and share this weight. Those of one kind
     * are learnt together. */
    size_t n_inputs;
    float inputs_weight;
    const uint32_t *kind_of_input; /* Each is below n_inputs. */
    size_t n_given;
    unsigned power;
    float kept;
    size_t hub_rounds;
    float least_hub;
    /* With hubs, a target's weights are scaled to sum to between these. */
    float least_sum, most_sum;
    /* Vectors have length 1 or 0. Candidates are the regulators, then the inputs. */
    void (*candidate)(void *state, size_t index, float *vector);
    /* n_given vectors that are regressed out, and then the target, all orthogonal. */
    void (*target)(void *state, size_t target, float *vectors);
    void (*take)(void *state, const fitted_target *found);
    void *state;
} parent_model;

/* The most that a node keeps of the targets' correlations from one round to the next. */
#define FIT_KEPT_BYTES 128e6

/* Collective. */
grn_status fit_parents(const inquiry *work, const sheet *rows, const parent_model *model,
                       grn_error *err);

/* Half the number of observations that a likelihood is tempered to: `share` of up to 200, and
 * fewer of the rest, since no linear model of three parents is true. */
unsigned tempered_to(double share, size_t n_observations);

#endif
