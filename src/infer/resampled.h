/* Mutual information of a resampled copy of the data, which is held once per node. */
#ifndef INFER_RESAMPLED_H
#define INFER_RESAMPLED_H

#include "infer/estimate.h"
#include "mi/resample.h"

/* Start from {0}. */
typedef struct {
    grn_resample plan;
    shared_block values, samples;
    estimate mi;
} resampled;

/* Collective. With copy->plan set, fills the copy. */
grn_status resampled_fill(job *run, resampled *copy, grn_error *err);
/* Collective. Does that, and encodes the copy's listed genes. */
grn_status resampled_encode(job *run, resampled *copy, const grn_mim_settings *settings,
                            const uint32_t *genes, size_t n_genes, grn_error *err);
/* Collective. */
void resampled_free(resampled *copy);

#endif
