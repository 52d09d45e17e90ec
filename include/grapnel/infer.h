/* Networks from mutual information and partial correlation: `grapnel infer` and `grapnel mim`. */
#ifndef GRAPNEL_INFER_H
#define GRAPNEL_INFER_H

#include "grapnel/job.h"

GRN_BEGIN_C

/* A matrix of mutual information, for a problem to hold in place of data. */
typedef struct grn_mim_source {
    const grn_names *genes;
    const grn_names *constant_genes; /* NULL means those with a row of zeros. */
    bool has_signs;                  /* A negative value is then that of genes that move apart. */
    bool is_from_counts;             /* So CLR does not trust the backgrounds of rare genes. */
    /* Fills rows[genes->count][stride]. */
    grn_status (*read)(void *state, float *rows, size_t stride, grn_error *err);
    void *state;
} grn_mim_source;

/* Gives the columns edges/source, target, score, directed and sign, with q_value for "fdr",
 * support for "bootstraps" and target_is_regulator where regulators are named. As a matrix it
 * gives network, sign, q_value and support, with a row for each regulator. */
grn_status grn_infer(const grn_context *context, const grn_problem *problem,
                     const grn_settings *settings, grn_result **result, grn_error *err);

/* Gives the matrices mim and sign, and constant_genes. With missing cells there is also
 * mim_for_inference, which is corrected for them. */
grn_status grn_mutual_information(const grn_context *context, const grn_problem *problem,
                                  const grn_settings *settings, grn_result **result,
                                  grn_error *err);

GRN_END_C

#endif
