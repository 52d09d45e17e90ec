#include "partial/partial.h"

grn_status grn_thin_pairs_start(grn_gene_list list, grn_pool *pool, grn_thin_pairs *thin,
                                grn_error *err)
{
    /* Counting is exact, so the instruction set cannot show. */
    size_t bytes = 0;
    GRN_OR_RETURN(grn_overlap_start(GRN_BOTH_OBSERVED, list.data, list.genes, list.n_genes,
                                    grn_isa_best(), pool, &bytes, &thin->observed, err));
    return grn_overlap_start(GRN_BOTH_DETECTED, list.data, list.genes, list.n_genes, grn_isa_best(),
                             pool, &bytes, &thin->detected, err);
}

size_t grn_thin_pairs_clear(const grn_thin_pairs *thin, grn_tile block, float *values,
                            size_t stride)
{
    if (values)
        grn_overlap_apply(thin->detected, block, values, stride);
    return grn_overlap_apply(thin->observed, block, values, stride);
}
