/* The score table and its weights: computed by all ranks together, and held once per node. */
#ifndef SAMPLE_SCORE_TABLE_H
#define SAMPLE_SCORE_TABLE_H

#include "bayes/table.h"
#include "run/shared.h"
#include "sample/model.h"

/* Start from {0}. */
typedef struct {
    grn_table table;
    shared_block shelves, weights;
    grn_pool pool;
} score_table;

/* How many families there are before any are dropped. Not collective. */
double score_table_count(const grn_space *space);
/* Collective. Refuses a table that cannot be worked out in this node's memory. */
grn_status score_table_check_size(job *run, const grn_space *space, grn_error *err);

/* Collective. A family's score is its mean over the fillings of the data. */
grn_status score_table_build(job *run, const grn_space *space, const grn_bayes_data *fillings,
                             size_t n_fillings, const grn_screen *screen, score_table *scores,
                             grn_error *err);
/* Collective. Makes room for `count` heats, whose betas the caller then sets. Call it once. */
grn_status score_table_make_heats(job *run, score_table *scores, grn_heat *heats, size_t count,
                                  grn_error *err);
/* Collective. Fills the heats, once no rank is using them. */
void score_table_fill_heats(const job *run, const score_table *scores, const grn_heat *heats,
                            size_t count);
/* Collective. Safe after a failure. */
void score_table_free(score_table *scores);

#endif
