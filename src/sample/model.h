/* From a problem to the data and the space of networks. Every rank holds the same model. */
#ifndef SAMPLE_MODEL_H
#define SAMPLE_MODEL_H

#include "bayes/data.h"
#include "bayes/space.h"
#include "run/job.h"

/* Start from {0}. */
typedef struct {
    grn_problem problem; /* It always has a name. */
    grn_bayes_data data;
    const grn_bayes_data
        *fillings; /* Tables hold their mean scores. Complete data is its own one. */
    size_t n_fillings;
    const char **name;     /* By variable. */
    uint32_t *variable_of; /* By gene; GRN_NO_VARIABLE for a constant one. */
    bool *is_regulator;    /* By gene. */
    grn_space_plan plan;
    bool picks_candidates;
    grn_space space;
    bool is_from_0_1; /* As in the settings. The caller of model_load sets it. */
    /* Continuous data can be scored with no table, which then only guides proposals. */
    bool may_outgrow_table;
    size_t table_parents, least_table_parents;
    grn_pool pool;
} bayes_model;

/* Collective. What is known must not contradict itself. */
grn_status model_load(job *run, const grn_problem *problem, bayes_model *model, grn_error *err);
/* Collective. Makes the space, choosing candidate parents if it has to. */
grn_status model_choose_space(job *run, bayes_model *model, grn_error *err);
/* Safe after a failure. */
void model_free(bayes_model *model);

/* Hashes of all that the scores take from the data, and of the whole model before its space. Not
 * collective. */
uint64_t hash_of_bayes_data(const grn_bayes_data *data, uint64_t seed);
uint64_t model_hash(const bayes_model *model);

#endif
