#ifndef EXPRESSION_DEPTH_H
#define EXPRESSION_DEPTH_H

#include "expression/transform.h"

/* GRN_TRANSFORM_DEPTH, for values that are not negative. */
grn_status grn_correct_depth(grn_expression *data, const grn_survey *survey, const bool *keep,
                             uint64_t seed, const grn_notes *notes, grn_error *err);

#endif
