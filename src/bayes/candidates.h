/* Chooses each variable's candidate parents, for when there are too many families to score. */
#ifndef BAYES_CANDIDATES_H
#define BAYES_CANDIDATES_H

#include "bayes/data.h"
#include "bayes/space.h"
#include "grapnel/cpu.h"

/* Lists, in ascending order, the parents that the plan's knowledge leaves a child, and returns
 * their number. `eligible` holds n. */
size_t grn_eligible_parents(const grn_space_plan *plan, size_t child, uint32_t *eligible);

typedef struct grn_nominator grn_nominator;

/* It lives in `pool`, and borrows the rest. plan->n_candidates is the length of every list below.
 */
grn_status grn_nominator_make(grn_nominator **nominator, const grn_bayes_data *data,
                              const grn_space_plan *plan, grn_isa isa, grn_pool *pool,
                              grn_error *err);
/* Ranks a child's likely parents, padding with GRN_NO_VARIABLE. Required ones come first. Then two
 * rankings take turns: by the magnitude of `mi`, which has an entry for each variable, and by what
 * a parent adds to the score beside the best others. */
void grn_nominate(grn_nominator *nominator, size_t child, const float *mi, uint32_t *ranked);

/* From every child's ranking, [child][n_candidates], to the candidates. A variable also gets those
 * that rank it highly, so that edges can turn round. */
void grn_candidates_merge(const grn_space_plan *plan, const uint32_t *ranked, uint32_t *candidates);

#endif
