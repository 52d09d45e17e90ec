/* What `sample` found, and how it is told and handed over. */
#ifndef SAMPLE_POSTERIOR_H
#define SAMPLE_POSTERIOR_H

#include "run/result.h"
#include "sample/course.h"

typedef struct {
    const bayes_model *model;
    const grn_table *table;
    const ensemble *chains; /* NULL for the exact solver, as is the next. */
    const course_outcome *outcome;
    grn_estimate *estimate; /* By edge: child × width + slot, like the next. */
    int8_t *sign;
    /* The rest is on rank 0 only. */
    const history *networks;
    grn_set *best;
    const grn_set *drawn; /* [n_drawn][child], from the exact solver. */
    size_t n_drawn;
    double best_score, share_at_max_parents;
} posterior;

/* Collective. The posterior lives in `pool`, and borrows the rest. */
grn_status posterior_solve(job *run, const bayes_model *model, const grn_table *table,
                           posterior *found, grn_pool *pool, grn_error *err);
grn_status posterior_from_run(const bayes_model *model, const ensemble *chains,
                              const course_outcome *outcome, posterior *found, grn_pool *pool,
                              grn_error *err);

/* Tells the user how the run went and records it. Returns GRN_NOT_CONVERGED if a run that chose its
 * own length reached its cap, unless that is accepted. Not collective. */
grn_status posterior_report(job *run, const posterior *found, grn_error *err);

/* Every rank. Gives the result its ranked edges or, if the problem asks, its matrices. These borrow
 * the posterior. */
grn_status posterior_add_edges(job *run, const posterior *found, grn_result *result,
                               grn_error *err);
/* Rank 0 only. Adds all the other arrays. */
grn_status posterior_add_details(const job *run, const posterior *found, grn_result *result,
                                 grn_error *err);

static inline bool posterior_has_signs(const posterior *found)
{
    return found->model->problem.data->labels.count == 0;
}

static inline size_t posterior_child(const posterior *found, size_t edge)
{
    return edge / found->model->space.width;
}

static inline size_t posterior_parent(const posterior *found, size_t edge)
{
    return found->model->space.variable[edge];
}

#endif
