/* How many samples each pair of a tile has in common, and what follows from that. */
#ifndef KERNELS_MISSING_H
#define KERNELS_MISSING_H

#include "kernels/tile.h"

/* MI by chance at one sample count. A value's excess over `mean` is put on `target`. It is also
 * multiplied by `scale` while chance could have made it, which is up to about the knee. */
typedef struct {
    float mean, target, scale, per_knee;
} null_moments;

typedef struct {
    /* Fills shared[n_rows][GRN_TILE_COLUMNS]. `bit_rows` is n_samples + 1 vectors of zeros, and is
     * left so. */
    void (*count_shared)(const tile_task *task, void *bit_rows, uint32_t *shared);
    /* Moves each value's magnitude by the null of its pair's sample count. */
    void (*rescale)(float *values, const uint32_t *shared, size_t count, const null_moments *nulls);
} missing_kernel;

KERNEL_DECLARE(missing_kernel, grn_missing);

#endif
