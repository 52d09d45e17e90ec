/* What a method of `infer` is. It only scores pairs. The pipeline (infer.c) gives it mutual
 * information if it wants that, and adds regulators, q-values, bootstraps, ranking and budgets. */
#ifndef INFER_METHOD_H
#define INFER_METHOD_H

#include "infer/method_list.h"
#include "infer/scores.h"

typedef enum {
    USES_MI = 1 << 0,   /* The matrix comes filled with it. */
    USES_DATA = 1 << 1, /* So a stored matrix will not do. */
    /* The matrix is held by the node, and has rows only for the regulators, which come first.
     * Without this trait it may be streamed in tiles, and is square unless PAIR_BY_PAIR. */
    READS_ROWS = 1 << 2,
    BY_NAME = 1 << 3,          /* Their order matters, so it must not be that of the input. */
    DIRECTED = 1 << 4,         /* Needs READS_ROWS. */
    KEEPS_FEW_PAIRS = 1 << 5,  /* A few for each gene. */
    KEEPS_EVERY_PAIR = 1 << 6, /* So only a cut can tell edges from other pairs. */
    RESAMPLES_ITSELF = 1 << 7, /* A bootstrap gives it all of the data. */
    /* A score depends on its pair alone, so pairs with no regulator need not be computed. */
    PAIR_BY_PAIR = 1 << 8
} method_trait;

/* Beside those of the matrix and the mutual information. */
typedef struct {
    double bytes;        /* On each node. */
    double seconds;      /* On one recent core. */
    bool has_extra_pass; /* Over the tiles, which are computed again if they are streamed. */
} method_cost;

#define NO_INFORMATION "no pair of genes has any mutual information by this estimator"
#define NOTHING_STANDS_OUT                                                                         \
    "no pair stands out from its genes' backgrounds, which need at least 3 genes; try --method "   \
    "relevance"

typedef struct {
    const char *name;
    unsigned traits;
    const char *if_empty; /* Why a network may have no edge. */
    /* Both are collective, and may be NULL. This checks that the problem suits the method, and
     * records what it resolves. */
    grn_status (*plan)(job *run, const grn_problem *problem, const gene_set *genes,
                       method_cost *cost, grn_error *err);
    /* Makes net->matrix read as the scores. Bootstraps call it again, each with a
     * subsample for the problem's data and with its own net->round. */
    grn_status (*score)(job *run, const grn_problem *problem, network_scores *net, grn_error *err);
} method;

#define DECLARE_METHOD(name) extern const method method_##name;
METHODS(DECLARE_METHOD)
#undef DECLARE_METHOD

/* The one that --method names, or NULL for auto. */
const method *method_of(const options *values);

/* Collective. The whole pipeline, with a method of the caller's, or for NULL that of --method. */
grn_status infer_by(job *run, const grn_problem *problem, const method *chosen, grn_result *result,
                    grn_error *err);

#endif
