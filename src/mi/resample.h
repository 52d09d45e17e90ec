/* Copies of expression data for resampling: with samples left out, or with genes shuffled. A copy
 * is dense or sparse like its original. Its genes are filled in any order, by anyone. It has the
 * original's design, so that what the regression does to a pair it also does to the copy's. */
#ifndef MI_RESAMPLE_H
#define MI_RESAMPLE_H

#include "core/pool.h"
#include "core/sort.h"
#include "grapnel/expression.h"

typedef struct {
    const grn_expression *original; /* Borrowed, as are the copy's gene names. */
    grn_expression copy;
    size_t n_values; /* The caller gives copy.values, and if sparse copy.sample_of, this many. */
    /* Subsamples only, by gene: it became constant, and holds a stand-in that varies. */
    bool *is_blank;

    const uint32_t *genes;
    uint32_t *new_sample;
    grn_keyed *like_samples; /* Shuffles only: by group and depth. */
    uint64_t seed;
    void *scratch;
    double *row;
    grn_pool pool;
} grn_resample;

/* Keeps n_kept samples, drawn without replacement. Free is safe after a failure. */
grn_status grn_subsample_init(grn_resample *plan, const grn_expression *data, size_t n_kept,
                              uint64_t seed, uint64_t round, grn_error *err);
/* Keeps the marked samples. */
grn_status grn_subset_init(grn_resample *plan, const grn_expression *data, const bool *keep,
                           grn_error *err);
/* Copies the listed genes, which may repeat, each with its observed cells in a random order of its
 * own. Missing cells stay where they are. `genes` is borrowed. */
grn_status grn_shuffle_init(grn_resample *plan, const grn_expression *data, const uint32_t *genes,
                            size_t n_genes, uint64_t seed, grn_error *err);
/* Where a gene's values start; that of n_genes is their number. */
size_t grn_resample_offset(const grn_resample *plan, size_t gene);
void grn_resample_fill(grn_resample *plan, size_t begin, size_t end);
void grn_resample_free(grn_resample *plan);

#endif
