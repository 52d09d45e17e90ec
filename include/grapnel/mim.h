/* The mutual information matrix (MIM), in nats. */
#ifndef GRAPNEL_MIM_H
#define GRAPNEL_MIM_H

#include "grapnel/cpu.h"
#include "grapnel/expression.h"

GRN_BEGIN_C

/* X(ENUM_NAME, name): src/mi defines grn_estimator_<name> for each row. */
#define GRN_ESTIMATORS(X)                                                                          \
    X(BSPLINE, bspline)                                                                            \
    X(EMPIRICAL, empirical)                                                                        \
    X(MM, mm)                                                                                      \
    X(SG, sg)                                                                                      \
    X(SHRINK, shrink)                                                                              \
    X(PEARSON, pearson)                                                                            \
    X(SPEARMAN, spearman)                                                                          \
    X(KENDALL, kendall)                                                                            \
    X(KNN, knn)                                                                                    \
    X(ROBUST, robust)

typedef enum {
#define GRN_ROW(constant, name) GRN_ESTIMATOR_##constant,
    GRN_ESTIMATORS(GRN_ROW)
#undef GRN_ROW
} grn_estimator;

typedef enum {
    GRN_DISC_EQUALFREQ,
    GRN_DISC_EQUALWIDTH,
    GRN_DISC_GLOBALEQUALWIDTH,
    GRN_DISC_NONE
} grn_disc;

typedef struct {
    double low, high;
} grn_range;

enum { GRN_USUAL_NEIGHBORS = 3, GRN_MOST_NEIGHBORS = 64 };

typedef struct {
    grn_estimator estimator;
    grn_disc disc; /* For the estimators that count bins. */
    size_t bins;   /* 0 for the estimator's default. */
    grn_isa isa;
    /* For knn: 0 neighbours means the usual number, and the seed decides how ties are parted. */
    size_t neighbors;
    uint64_t seed;
    grn_range range; /* For GRN_DISC_GLOBALEQUALWIDTH; {0, 0} takes the data's own. */
} grn_mim_settings;

/* Fills out[n_genes][n_genes]. Constant genes and the diagonal get 0. With `even_out_missing`,
 * pairs with missing cells are corrected for the MI that fewer samples add. */
grn_status grn_mim_compute(const grn_expression *data, const grn_mim_settings *settings,
                           bool even_out_missing, float *out, grn_error *err);

GRN_END_C

#endif
