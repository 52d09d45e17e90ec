/* A chain's own completed data. Scores come straight from it, never from the table. */
#ifndef BAYES_FILLING_H
#define BAYES_FILLING_H

#include "bayes/chain_state.h"

typedef struct grn_filling grn_filling;

struct grn_filling {
    grn_bayes_data data;
    /* The log marginal likelihood of any family. */
    double (*score)(grn_filling *filling, size_t child, grn_set parents);
    /* Moves missing cells, and brings the chain's scores up to date. */
    void (*sweep)(grn_filling *filling, grn_chain *chain, grn_move_counts *counts);

    uint32_t *held; /* For the history proposal: [cell][level] */
    size_t held_size;
    size_t *first_cell; /* Variable v's missing cells are those up to first_cell[v + 1]. */
    uint32_t *affected; /* Scratch for n: the families that hold one variable. */
    grn_set *tracked;   /* The parents that each child's sums are for, or GRN_NO_FAMILY. */
};

/* Each lives in `pool`. */
grn_status grn_level_filling(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                             grn_error *err);
grn_status grn_value_filling(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                             grn_error *err);
grn_status grn_filling_make(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                            grn_error *err);

/* Lists in filling->affected the variable itself and then its children; returns their number. */
size_t grn_filling_affected(grn_filling *filling, const grn_dag *dag, size_t variable);

void grn_filling_visit_state(grn_filling *filling, grn_state_visitor visitor);

#endif
