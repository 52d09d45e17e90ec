/* The BGe score of any one family of complete data, with no table. For a few dozen variables. */
#ifndef BAYES_MOMENTS_H
#define BAYES_MOMENTS_H

#include "bayes/scorer.h"

typedef struct {
    size_t n;
    const double **r;     /* By child: [n][n], T plus the scatter of the samples that it counts. */
    grn_bge_terms *terms; /* [child][number of parents] */
} grn_moments;

/* Check the pool afterwards. */
grn_moments grn_moments_make(const grn_bayes_data *data, grn_isa isa, grn_pool *pool);

/* By number of parents. */
static inline const grn_bge_terms *grn_moments_terms(const grn_moments *moments, size_t child)
{
    return moments->terms + child * (GRN_MAX_PARENTS + 1);
}

/* The log marginal likelihood. */
double grn_moments_score(const grn_moments *moments, size_t child, grn_set parents);

#endif
