/* Local scores of many parent sets of one child, which share the work on their common prefix.
 *
 * Parents are indices into a list of variables. The scorer holds a stack of base sets: the one at
 * depth d has d parents. Scores are log marginal likelihoods, with no structure prior. */
#ifndef BAYES_SCORER_H
#define BAYES_SCORER_H

#include "bayes/data.h"
#include "bayes/space.h"
#include "grapnel/cpu.h"

typedef struct grn_scorer grn_scorer;

struct grn_scorer {
    /* Starts on a child and returns the score of no parents. `data` may be any filling of the data
     * that the scorer was made for. It and the list are borrowed until the next call. */
    double (*aim)(grn_scorer *scorer, const grn_bayes_data *data, size_t child,
                  const uint32_t *list, size_t count);
    /* Makes the base at depth + 1 from that at `depth` and one more parent. */
    void (*push)(grn_scorer *scorer, size_t depth, size_t parent);
    /* scores[j] = the score of the base at `depth` with parent j, for each j from `first`. It has
     * no meaning for a j that is in the base. */
    void (*extend)(grn_scorer *scorer, size_t depth, size_t first, double *scores);
};

/* For lists of at most `longest` variables. Check the pool afterwards. */
grn_scorer *grn_bde_scorer(const grn_bayes_data *data, size_t longest, size_t max_parents,
                           grn_isa isa, grn_pool *pool);
grn_scorer *grn_bge_scorer(const grn_bayes_data *data, size_t longest, size_t max_parents,
                           grn_isa isa, grn_pool *pool);

static inline grn_scorer *grn_scorer_make(const grn_bayes_data *data, size_t longest,
                                          size_t max_parents, grn_isa isa, grn_pool *pool)
{
    return (data->is_discrete ? grn_bde_scorer : grn_bge_scorer)(data, longest, max_parents, isa,
                                                                 pool);
}

/* BDeu's terms: log Γ(ess / cells + count) - log Γ(ess / cells), tabulated on demand. */
enum { GRN_GAMMA_TABLES = 256 };

typedef struct {
    double ess;
    size_t length, used;
    double cells[2 * GRN_GAMMA_TABLES]; /* Open-addressed; 0 is free. */
    double *table[2 * GRN_GAMMA_TABLES];
    double *store;
} grn_gammas;

void grn_gammas_init(grn_gammas *gammas, const grn_bayes_data *data, grn_pool *pool);
/* Indexed by count, and valid until the next call. */
const double *grn_gammas_for(grn_gammas *gammas, double cells);

/* BGe's prior: the diagonal of T, and the weight of the prior mean in samples. */
#define GRN_BGE_T 0.5
#define GRN_BGE_MEAN_WEIGHT 1.0

/* A BGe score is constant - log det R(parents) / 2 - power × log R(child | parents), where R is T
 * plus the scatter matrix. */
typedef struct {
    double constant, power;
} grn_bge_terms;

grn_bge_terms grn_bge_terms_for(size_t n_samples, size_t n_parents);

#endif
