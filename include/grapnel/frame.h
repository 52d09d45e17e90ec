/* Named columns of labels or numbers that describe the samples, or the genes, of a matrix. */
#ifndef GRAPNEL_FRAME_H
#define GRAPNEL_FRAME_H

#include <stdbool.h>

#include "grapnel/names.h"

GRN_BEGIN_C

#define GRN_NO_LEVEL UINT32_MAX

/* Start from {0}. It holds labels or numbers; or neither, if a reader had no need of it. */
typedef struct {
    size_t count, capacity;
    grn_names levels;   /* In no order, and some may be unused. */
    uint32_t *level_of; /* GRN_NO_LEVEL for a missing label. */
    double *numbers;    /* NaN for a missing number. */
} grn_column;

/* Start from {0}. */
typedef struct {
    grn_names headings;
    grn_column *columns; /* One for each heading. */
    size_t capacity;
} grn_frame;

/* Each copies a column into the frame, in place of any with that heading. A label is missing if it
 * is NULL or empty, or if its code, which counts from 0, is not that of a level. */
grn_status grn_frame_add_labels(grn_frame *frame, const char *heading, const char *const *labels,
                                size_t count, grn_error *err);
grn_status grn_frame_add_codes(grn_frame *frame, const char *heading, const grn_names *levels,
                               const int32_t *codes, size_t count, grn_error *err);
grn_status grn_frame_add_numbers(grn_frame *frame, const char *heading, const double *numbers,
                                 size_t count, grn_error *err);
void grn_frame_free(grn_frame *frame);

GRN_END_C

#endif
