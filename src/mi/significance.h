/* q-values for mutual information, from a null of shuffled genes.
 *
 * The null of a pair depends on both genes' marginals, so genes are put in a few classes of like
 * ones, and each pair of classes (a stratum) gets its own null. One stratum has too few shuffled
 * pairs to know its far tail, so half of them only put the strata on a common scale; the other
 * half, pooled on that scale, give the p-values. Values are counted in narrow buckets, so counts
 * from several workers add up exactly. */
#ifndef MI_SIGNIFICANCE_H
#define MI_SIGNIFICANCE_H

#include "core/pool.h"
#include "mi/mim.h"

/* What decides a gene's null, as its estimator sees it. Genes within 1 in each are alike. */
enum { GRN_TRAITS = 3 };
typedef struct {
    float values[GRN_TRAITS];
} grn_traits;

grn_traits grn_mim_traits(grn_mim *mim, size_t gene);

typedef enum { GRN_SCALING_PAIRS, GRN_POOLED_PAIRS, GRN_REAL_PAIRS, GRN_PAIR_KINDS } grn_pair_kind;

typedef struct {
    size_t n_genes, n_classes;
    uint8_t *class_of;
    /* The genes to shuffle for the null, which may repeat, and their classes. */
    uint32_t *probes;
    uint8_t *probe_class;
    size_t n_probes;
    /* By stratum and bucket. */
    size_t n_cells;
    uint64_t *counts; /* [GRN_PAIR_KINDS][n_cells] */
    float *q_values;
    grn_pool pool;
} grn_significance;

/* Classes the genes, and draws about n_probes of them in the order of `priority`, which lists
 * every gene once. Free is safe after a failure. */
grn_status grn_significance_init(grn_significance *test, const grn_traits *traits,
                                 const uint32_t *priority, size_t n_genes, size_t n_probes,
                                 grn_error *err);
void grn_significance_free(grn_significance *test);

/* Counts a run of at most GRN_TILE_COLUMNS values of one gene against others. Pairs with
 * `counted[i]` false are left out; it may be NULL. */
void grn_significance_count(grn_significance *test, grn_pair_kind kind, uint8_t own_class,
                            const uint8_t *classes, const bool *counted, const float *values,
                            size_t count);
/* With all pairs counted, works out Benjamini and Hochberg's q-values. */
grn_status grn_significance_adjust(grn_significance *test, grn_error *err);
void grn_significance_look_up(const grn_significance *test, uint8_t own_class,
                              const uint8_t *classes, const float *values, size_t count,
                              float *q_values);

#endif
