/* Decides how a job's matrix is held, from the memory and disk that there is, before any work. */
#ifndef INFER_BUDGET_H
#define INFER_BUDGET_H

#include "grapnel/expression.h"
#include "infer/pair_matrix.h"

typedef struct {
    grn_tiling tiling;
    bool needs_rows;    /* The method reads whole rows at random. */
    bool writes_rows;   /* The output is a matrix. */
    int n_matrices;     /* More than one must all be in memory. */
    double held_bytes;  /* On each node already. */
    double other_bytes; /* Still to come on each node, beside the matrices. */
    double output_bytes;
} matrix_needs;

typedef struct {
    holding held;
    double bytes_per_node; /* At the peak, with everything. */
} matrix_budget;

/* What it takes on a node to list the best `limit` of this many edges. */
double ranking_bytes(const team *ranks, double limit, double n_edges, int n_layers);

/* Collective. With --dry-run, a job that does not
 * fit here is a warning, so that its needs can be learnt on a small machine. */
grn_status budget_matrix(job *run, const matrix_needs *needs, matrix_budget *budget,
                         grn_error *err);

#endif
