/* Finds samples that would make edges on their own. Each function clears their marks in `keep`,
 * and names them in a warning. */
#ifndef EXPRESSION_SCREEN_H
#define EXPRESSION_SCREEN_H

#include "grapnel/expression.h"
#include "grapnel/notes.h"

/* Samples with one value in every gene, and later copies of a sample. A copy of counts is exact,
 * and one of other values may have been rounded. */
grn_status grn_screen_values(const grn_expression *data, bool are_counts, bool finds_copies,
                             bool *keep, const grn_notes *notes, grn_error *err);
/* Libraries that are far smaller than all the others. */
grn_status grn_screen_sizes(const grn_expression *data, const double *log_size, bool *keep,
                            const grn_notes *notes, grn_error *err);
/* Samples that are far out in most genes, if they are too few to be a group. */
grn_status grn_screen_wild(const grn_expression *data, bool *keep, const grn_notes *notes,
                           grn_error *err);
/* Pulls in up to three values at either end of a gene, if they stand far out from all its others.
 * Two genes with such values in the same samples would make an edge. */
grn_status grn_clip_spikes(const grn_expression *data, const grn_notes *notes, grn_error *err);

#endif
