/* Gives the nodes of a cut their families one after another, so that no cycle can form.
 *
 * A walk proposes its families with probability (product of their weights) / walk.total. Weights
 * cancel against the posterior, so a move's whole ratio is the total of the walk that drew the new
 * families over that of the walk that would draw the old ones. */
#ifndef BAYES_WALK_H
#define BAYES_WALK_H

#include "bayes/chain_state.h"

typedef struct {
    const grn_cut *cut;
    uint32_t reaches[GRN_MAX_CUT]; /* Which of the cut's nodes each one leads to, with itself. */
    grn_wide total;
} grn_walk;

grn_walk grn_walk_start(const grn_cut *cut);
/* The slots that would close a cycle for node `at`. */
grn_set grn_walk_below(const grn_walk *walk, size_t at);
/* Gives node `at` these parents, at no cost. */
void grn_walk_attach(grn_walk *walk, size_t at, grn_set parents);
/* Draws a family for node `at` with the parent in slot `need` (any, for GRN_NO_SLOT) and none of
 * `avoid`. */
bool grn_walk_draw(grn_walk *walk, grn_chain *chain, size_t at, size_t need, grn_set avoid,
                   grn_family *family);
/* Accounts for the same step, had it drawn the node's present family. */
void grn_walk_retrace(grn_walk *walk, const grn_chain *chain, size_t at, size_t need,
                      grn_set avoid);

#endif
