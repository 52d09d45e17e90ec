/* A network as it is read for output: a matrix, and what is done to each value on the way out. */
#ifndef INFER_SCORES_H
#define INFER_SCORES_H

#include "core/edges.h"
#include "infer/gene_set.h"
#include "infer/pair_matrix.h"
#include "network/network.h"

/* A further number for each pair. Its matrix is cut and shared out like the scores'. */
typedef struct {
    const char *name;
    /* The second holds the values of the edges that run from column to row. If it is NULL in a
     * directed network, the first holds whole rows. */
    pair_matrix *matrix[2];
    float most;    /* Pairs above this are no edges. */
    float no_edge; /* What a matrix shows for a pair that is no edge. */
} score_layer;

enum { MOST_LAYERS = 2 };

/* Start from {0}, and set at least the first four. */
typedef struct {
    const gene_set *genes;
    pair_matrix *matrix;
    grn_isa isa;
    bool has_signs; /* In the values' sign bits. */
    /* The matrix is held by the node, and [from][to] need not equal [to][from]. */
    bool directed;
    grn_background background; /* If set, values become CLR scores. */
    float divisor, least;      /* If not 0: scores are divided, and then those below are dropped. */
    score_layer layers[MOST_LAYERS];
    size_t n_layers;
    /* 0 for the job's own network. The rest are bootstraps, which are redone if cut short. */
    uint64_t round;
    const bool *is_blank; /* By gene; may be NULL. These are constant in this round. */
    /* What the method's tiles are computed from, for as long as they may be. */
    void *state;
    void (*release)(void *state);
    grn_pool pool;
} network_scores;

/* Collective. Measures every row's background, so that the matrix reads as CLR scores. */
grn_status scores_use_clr(job *run, grn_yardstick yardstick, network_scores *net, grn_error *err);
/* What CLR measures this problem's pairs by. */
grn_yardstick clr_yardstick(const grn_problem *problem);
/* Collective. */
void scores_free(network_scores *net);

/* The scores of the gene at `row` against positions [column, column + count), with 0 for no edge.
 * `layers` holds the same cells of each layer. */
void scores_of(const network_scores *net, size_t row, size_t column, size_t count,
               const float *values, const float *const *layers, float *out);

/* A pair as it is listed: the regulator first, or else the name that sorts first. */
grn_edge scores_edge(const network_scores *net, const grn_ranking *ranking, size_t row,
                     size_t column, float score);

/* The best edges of a network. */
typedef struct {
    grn_ranking ranking; /* The edges are on rank 0, in order. */
    size_t n_edges;      /* In the whole network. The rest is on every rank. */
    grn_edge last;       /* The last that was kept, if any. */
} best_edges;

/* Collective. Release best->ranking, even after a failure. */
grn_status scores_rank(job *run, network_scores *net, size_t limit, best_edges *best,
                       grn_error *err);
/* Zeroes the scores from scores_of that come after the last of the best. */
void scores_cut(const network_scores *net, const best_edges *best, size_t row, size_t column,
                size_t count, float *scores);

#endif
