/* The exact solver's tables, from which networks can also be drawn. exact.c explains them. */
#ifndef BAYES_EXACT_SOLVER_H
#define BAYES_EXACT_SOLVER_H

#include "bayes/exact.h"
#include "kernels/wide.h"

typedef struct {
    const grn_table *table;
    size_t n, all;
    double *inside; /* [v][U without v]: log A(v, U), or the best score inside U. */
    double *share;  /* [v][U without v]: the probability that v's non-descendants are U. */
    double *forward, *backward;
    int64_t *unit; /* forward[S] is in units of 2^unit[S]. */
    /* For each subset T of the variables outside one U: */
    uint32_t *joined; /* U with T */
    double *product;  /* and the signed product of A(v, U) over T. */
    int64_t *exponent;
} solver;

static inline size_t entry(const solver *s, size_t v, size_t set)
{
    size_t low = grn_set_of(v) - 1;
    return v << (s->n - 1) | (set & low) | (set >> 1 & ~low);
}

/* Fills the subsets outside `set`, and returns their number. */
size_t grn_exact_expand(solver *s, size_t set);

static inline double term(const solver *s, size_t i)
{
    return s->product[i] * grn_power_of_two(s->exponent[i] - s->unit[s->joined[i]]);
}

/* Once the solver is done. */
static inline double family_probability(const solver *s, size_t v, grn_family family)
{
    size_t at = entry(s, v, family.set);
    double probability = s->share[at] * exp(family.score - s->inside[at]);
    return probability > 0 ? probability : 0;
}

/* Fills a zeroed parents[count][n] with independent networks from the posterior. */
grn_status grn_exact_draw(solver *s, size_t count, uint64_t seed, grn_set *parents, grn_error *err);

#endif
