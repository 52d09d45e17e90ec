/* One family's counts in completed discrete data, as a dense table, and its BDeu score. */
#ifndef BAYES_LEVEL_COUNTS_H
#define BAYES_LEVEL_COUNTS_H

#include "bayes/scorer.h"
#include "kernels/bayes.h"

/* Each parent configuration has a count for each level of the child, then their total. */
typedef struct {
    size_t child, n_parents, levels, configurations;
    uint32_t parent[GRN_MAX_PARENTS], stride[GRN_MAX_PARENTS];
    double cell_prior, configuration_prior;
    uint32_t *count;
} grn_level_counts;

typedef struct {
    const grn_space *space;
    const grn_bayes_kernel *kernel;
    grn_gammas gammas;
    uint32_t *code[2];
    grn_level_counts *of_child, trial; /* Each has room for any family of its child; or of any. */
} grn_level_counter;

/* Refuses a space with too large a family. The counter lives in `pool`, and borrows the space. */
grn_status grn_level_counter_init(grn_level_counter *counter, const grn_space *space,
                                  const grn_bayes_data *data, grn_isa isa, grn_pool *pool,
                                  grn_error *err);
void grn_count_levels(const grn_level_counter *counter, const grn_bayes_data *data, size_t child,
                      grn_set parents, grn_level_counts *family);
/* The log marginal likelihood. */
double grn_score_counts(grn_level_counter *counter, const grn_level_counts *family);

#endif
