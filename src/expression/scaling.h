/* The usual normalisation of counts: to one library size, then log(1 + x). */
#ifndef EXPRESSION_SCALING_H
#define EXPRESSION_SCALING_H

#include "grapnel/expression.h"
#include "grapnel/notes.h"

/* In place; zeros stay zeros. The size is the median one. */
grn_status grn_scale_libraries(const grn_expression *data, const grn_notes *notes, grn_error *err);

#endif
