/* Pair scores as matrices with a row for each regulator and a column for every gene, in input
 * order. The pair matrices must be held by the node or on disk. */
#ifndef INFER_ROWS_H
#define INFER_ROWS_H

#include "infer/scores.h"
#include "run/result.h"

/* Start from {0}. */
typedef struct {
    job *run;
    network_scores *net;
    const best_edges *best;
    uint32_t *gene_of_row;
    size_t n_rows, n_columns;
    bool in_input_order; /* Positions are gene numbers. */
    float *by_position, *scores, *layers;
    grn_pool pool;
} row_maker;

/* Collective. Only the `best` edges are kept, if that is not NULL. */
grn_status rows_start(job *run, network_scores *net, const best_edges *best, row_maker *maker,
                      grn_error *err);
/* The matrix `name`, each layer, and `sign` if the scores have signs. */
row_source rows_source(row_maker *maker, const char *name);
void rows_free(row_maker *maker);

#endif
