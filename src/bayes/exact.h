/* Exact edge posteriors by dynamic programming over subsets of the variables. */
#ifndef BAYES_EXACT_H
#define BAYES_EXACT_H

#include "bayes/table.h"

/* Time grows as 3^n and memory as n 2^n. */
enum { GRN_EXACT_MAX_VARIABLES = 22 };

typedef struct {
    double *probability; /* [child][slot], as in grn_space */
    grn_set *best;       /* the parents of each variable in a most probable network */
    double best_score;
    double share_at_max_parents; /* expected share of variables with max_parents parents */
    size_t n_drawn;
    grn_set *drawn; /* [draw][child]: independent networks from the posterior */
} grn_exact;

double grn_exact_bytes(size_t n);
/* Sums over every acyclic choice of the families, and draws some. The result lives in `pool`. */
grn_status grn_exact_sample(grn_exact *exact, const grn_table *table, size_t n_draws, uint64_t seed,
                            grn_pool *pool, grn_error *err);
static inline grn_status grn_exact_solve(grn_exact *exact, const grn_table *table, grn_pool *pool,
                                         grn_error *err)
{
    return grn_exact_sample(exact, table, 0, 0, pool, err);
}

#endif
