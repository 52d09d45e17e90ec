/* Gives counts back after they were divided by the library size, and perhaps logged, as scanpy and
 * Seurat do. A sparse cell's smallest value above 0 stands for one count. */
#ifndef EXPRESSION_RECOUNT_H
#define EXPRESSION_RECOUNT_H

#include "grapnel/expression.h"

/* Whether the values, which must not be negative, were made from counts in that way. */
bool grn_can_recount(const grn_expression *data);
grn_status grn_recount(const grn_expression *data, grn_error *err);

#endif
