/* The parts of Pearson's correlation that are no matrix product: genes given as lists, and the step
 * from sums to MI. */
#ifndef KERNELS_CORRELATION_H
#define KERNELS_CORRELATION_H

#include "kernels/tile.h"

/* A panel holds one chunk of samples of PANEL_GENES genes, sample by sample. */
enum { CORRELATION_CHUNK = 1024, PANEL_GENES = 64 };

/* The samples of one gene that fall in a chunk. */
typedef struct {
    const uint32_t *samples;
    const float *weights;
    size_t count, first_sample;
} chunk_list;

/* The sums that one side of a tile loses to the other's missing samples, [rows][columns]. */
typedef struct {
    float *sums, *squares;
} lost_sums;

/* Where single precision will not do, `to_information` leaves this for the caller to replace. */
#define CORRELATION_UNSURE 1e30F

typedef struct {
    /* Adds the weighted sum of the listed rows of a panel to sums[PANEL_GENES]. */
    void (*add_weighted)(const float *panel, const chunk_list *list, float *sums);
    /* Adds the listed rows, and their squares. */
    void (*add_moments)(const float *panel, const chunk_list *list, float *sums, float *squares);
    /* Turns the products of unit vectors in task->out into MI, and returns whether any is unsure.
     * The lost sums are read only if task->shared is set. */
    bool (*to_information)(const tile_task *task, lost_sums of_rows, lost_sums of_columns);
    /* Takes what a design explains off the correlations in task->out, multiplies the rest by a
     * factor for each gene, and turns it into MI. */
    void (*partial_information)(const tile_task *task, const float *explained, const float *of_rows,
                                const float *of_columns);
    /* The last step of mi/robust.c. All are shaped like task->out. With `errors`, that gets
     * the plain correlations, and `errors` their variances. */
    void (*robust_information)(const tile_task *task, const float *explained, const float *squares,
                               const float *variances, float *errors);
    /* The correlation over the samples where neither is NaN, or 0 if one is constant there. */
    double (*exact)(const double *x, const double *y, size_t count);
} correlation_kernel;

KERNEL_DECLARE(correlation_kernel, grn_correlation);

#endif
