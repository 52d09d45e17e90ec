/* The data as a Bayesian network sees it: variables that vary, as levels or as standard scores. */
#ifndef BAYES_DATA_H
#define BAYES_DATA_H

#include "core/pool.h"
#include "grapnel/expression.h"
#include "grapnel/notes.h"

enum { GRN_MAX_LEVELS = 64 };

typedef enum { GRN_SCORE_AUTO, GRN_SCORE_BDE, GRN_SCORE_BGE } grn_score;

typedef struct {
    uint32_t variable, sample;
} grn_missing_cell;

typedef struct {
    size_t n, m;    /* Variables and samples. */
    uint32_t *gene; /* Each variable's gene in the expression matrix. */
    bool is_discrete;
    double power; /* The likelihood is raised to it. Only a table can score with any but 1. */
    double ess;   /* BDeu's equivalent sample size. */

    /* Discrete data. `level_value` is the input value behind each level, or its bin. */
    uint8_t *level; /* [variable][sample] */
    uint8_t *n_levels;
    double *level_value; /* [variable][GRN_MAX_LEVELS] */

    /* Continuous data: (input - centre) / spread. */
    double *value; /* [variable][sample] */
    double *centre, *spread;

    /* [variable][sample], or NULL: the sample does not count in that variable's own family. */
    bool *forced;
    /* By variable, then sample. They hold a random observed level, or the variable's mean. */
    grn_missing_cell *missing;
    size_t n_missing;
} grn_bayes_data;

/* Leaves out constant genes, with a warning. BDeu takes continuous values at 3 levels of equal
 * frequency. Refuses a column that looks like identifiers. The result lives in `pool`. */
grn_status grn_bayes_data_init(grn_bayes_data *data, const grn_expression *expression,
                               grn_score score, double ess, const grn_notes *notes, grn_pool *pool,
                               grn_error *err);

/* Replaces continuous values by their standardised ranks. Missing cells get the middle rank, and
 * are missing no more. */
grn_status grn_bayes_data_rank(grn_bayes_data *data, grn_error *err);

/* For discrete data. */
size_t grn_bayes_data_most_levels(const grn_bayes_data *data);

/* A copy with cells of its own, which shares everything else. Check the pool afterwards. */
grn_bayes_data grn_bayes_data_copy(const grn_bayes_data *data, grn_pool *pool);
/* Overwrites the missing cells of a copy with those of another. */
void grn_bayes_data_refill(grn_bayes_data *data, const grn_bayes_data *from);

static inline bool grn_is_forced(const grn_bayes_data *data, size_t variable, size_t sample)
{
    return data->forced && data->forced[variable * data->m + sample];
}

#endif
