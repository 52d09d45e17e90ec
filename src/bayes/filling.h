/* A chain's own completed data. Scores come straight from it, never from the table. */
#ifndef BAYES_FILLING_H
#define BAYES_FILLING_H

#include "bayes/chain_state.h"

typedef struct grn_filling grn_filling;

struct grn_filling {
    grn_bayes_data data;
    /* The log marginal likelihood of any family. */
    double (*score)(grn_filling *filling, size_t child, grn_set parents);
    /* Makes one move on each of a variable's missing cells, and returns how many changed. */
    size_t (*move_cells)(grn_filling *filling, grn_chain *chain, size_t first, size_t end);
    /* Starts to keep a family's counts up to date through move_cells, and later gives its score. */
    void (*track)(grn_filling *filling, size_t child, grn_set parents);
    double (*tracked_score)(grn_filling *filling, size_t child);

    uint32_t *held; /* For the history proposal: [cell][level] */
    size_t held_size;
    uint32_t *affected; /* Scratch for n: the families that hold one variable. */
    grn_set *tracked;   /* The parents that each child's counts are for, or GRN_NO_FAMILY. */
    bool *is_touched;
};

/* Each lives in `pool`. */
grn_status grn_level_filling(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                             grn_error *err);
grn_status grn_value_filling(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                             grn_error *err);
grn_status grn_filling_make(grn_filling **filling, const grn_sampler *sampler, grn_pool *pool,
                            grn_error *err);

/* Lists in filling->affected the variable itself and then its children, and returns their number.
 * Their families are tracked from then on, and scored again at the end of the sweep. */
size_t grn_filling_affected(grn_filling *filling, const grn_dag *dag, size_t variable);
/* Moves the missing cells of some variables, chosen by their attention, and brings the chain's
 * scores up to date. */
void grn_filling_sweep(grn_filling *filling, grn_chain *chain, grn_move_counts *counts);

void grn_filling_visit_state(grn_filling *filling, grn_state_visitor visitor);

#endif
