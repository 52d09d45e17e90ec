/* What a design explains of a table of bins.
 *
 * A gene's profile has `rank` coefficients a row. Row b + 1 says how the share of bin b follows the
 * design, relative to its mean, and row 0 how the bins' centres do. Genes that depend on the design
 * alone then fill a cell 1 + (the product of two rows) times as much as independent ones. MI is
 * measured from that table: it loses the mean logarithm of the factor. */
#ifndef KERNELS_EXPLAINED_H
#define KERNELS_EXPLAINED_H

#include "kernels/functions.h"
#include "kernels/tile.h"

/* Lays `length` entries of the profiles of up to LANES genes across the lanes. */
static inline void lay_out_profiles(const encoded_gene *genes, size_t count, size_t first,
                                    size_t length, vfloat *out)
{
    memset(out, 0, length * sizeof *out);
    for (size_t lane = 0; lane < size_min(count, LANES); lane++)
        for (size_t k = 0; k < length; k++)
            out[k][lane] = genes[lane].profile[first + k];
}

SIMD_INLINE vfloat profile_product(const float *anchor, const vfloat *partners, size_t rank)
{
    vfloat sum = {0};
    for (size_t k = 0; k < rank; k++)
        sum += anchor[k] * partners[k];
    return sum;
}

/* A straight line can promise a cell less than nothing. */
SIMD_INLINE vfloat log_explained(const float *anchor, const vfloat *partners, size_t rank)
{
    return v_log(v_max(1.0F + profile_product(anchor, partners, rank), v_splat(0.1F)));
}

#endif
