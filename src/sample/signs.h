/* Whether a child rises or falls with a parent, beside its other parents. */
#ifndef SAMPLE_SIGNS_H
#define SAMPLE_SIGNS_H

#include "sample/posterior.h"

/* Rank 0 only. Fills found->sign: that of the parent's regression coefficient in most of the stored
 * networks with the edge, or else in its best likely family. Labels have no order, and get 0. */
grn_status signs_find(const posterior *found, grn_error *err);

#endif
