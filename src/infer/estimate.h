/* Mutual information from data, as a source of tiles. The genes' encodings are held once per node.
 */
#ifndef INFER_ESTIMATE_H
#define INFER_ESTIMATE_H

#include "infer/gene_set.h"
#include "infer/pair_matrix.h"
#include "mi/mim.h"

/* Start from {0}. */
typedef struct {
    grn_mim *mim;
    const grn_expression *data;
    size_t n_genes;
    bool evens_out;
    uint64_t key;
    shared_block encodings;
} estimate;

/* Collective. Finds the genes that vary. */
grn_status gene_set_of_data(job *run, const grn_problem *problem, gene_set *genes, grn_error *err);

/* What the job's options ask for. It records what auto resolves to. */
grn_mim_settings estimator_of(job *run, const grn_expression *data);
/* Collective. Of the cells and the design. */
uint64_t hash_of_data(const team *ranks, const grn_expression *data);

/* Collective. Plans the MI of the set's genes, in their present order. `data` is borrowed. */
grn_status estimate_plan(job *run, const grn_expression *data, const gene_set *genes,
                         const grn_mim_settings *settings, estimate *mi, grn_error *err);
/* The same, recording the bins that the settings resolve to. */
grn_status estimate_plan_recorded(job *run, const grn_expression *data, const gene_set *genes,
                                  const grn_mim_settings *settings, estimate *mi, grn_error *err);
/* The memory that encoding and computing will add on this node. */
double estimate_bytes(const team *ranks, const estimate *mi);
/* Collective. After it, tiles can be computed. */
grn_status estimate_encode(job *run, estimate *mi, grn_error *err);
/* Collective. From here on, pairs with missing cells are corrected as inference needs. */
grn_status estimate_even_out(job *run, estimate *mi, grn_error *err);
/* What tells these values, once corrected, from any others. */
uint64_t estimate_corrected_key(const estimate *mi);
tile_source estimate_source(estimate *mi);

/* Collective. Warns of the pairs in the matrix that share too few samples. */
void estimate_warn_of_thin_pairs(job *run, const estimate *mi, const pair_matrix *matrix);
/* Collective. For --dry-run, in place of estimate_encode: gives rank 0 one core's seconds for all
 * tiles, from timing one. */
grn_status estimate_time(job *run, estimate *mi, grn_tiling tiling, double *seconds,
                         grn_error *err);
/* Collective. */
void estimate_free(estimate *mi);

#endif
