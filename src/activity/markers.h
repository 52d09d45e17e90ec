/* Sets each group of samples against the rest, by a regulator's activity. */
#ifndef ACTIVITY_MARKERS_H
#define ACTIVITY_MARKERS_H

#include "core/pool.h"
#include "grapnel/samples.h"
#include "run/job.h"

typedef struct {
    double count, mean, squares; /* The squares are about the mean. */
} moments;

/* A unit is a group, or with donors, one donor's samples in one group. Start from {0}. */
typedef struct {
    grn_factor groups, donors;
    size_t n_samples, n_units;
    uint32_t *unit_of;  /* By sample; GRN_NO_LEVEL for one that lacks a label. */
    uint32_t *donor_of; /* By unit. */
    size_t *first_unit; /* By group, and one more. */
    moments *units, *of_donor;
    double *inside, *outside; /* By donor. */
    grn_pool pool;
} marker_test;

/* By --by and --donors. Fails if no group can be tested. Free is safe after a failure. */
grn_status markers_begin(const job *run, const grn_expression *data, marker_test *test,
                         grn_error *err);
/* Gives each group its mean activity less that of the rest, and a p-value: NaN if either side has
 * fewer than two replicates. Samples whose activity is NaN are passed over. */
void markers_test(const marker_test *test, const float *activity, double *effects,
                  double *p_values);
void markers_free(marker_test *test);

#endif
