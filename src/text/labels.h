/* Tables of category labels. */
#ifndef TEXT_LABELS_H
#define TEXT_LABELS_H

#include "text/dataset.h"

/* Like grn_scan_numbers. Codes count from 1, which keeps a builder's matrix dense. */
grn_status grn_scan_labels(grn_records *records, grn_names *labels, double *codes, size_t count,
                           size_t *taken, grn_error *err);
/* Joins a gene's spellings of one word, then numbers the labels from 0 in byte order. */
grn_status grn_finish_labels(grn_expression *data, const grn_notes *notes, grn_error *err);
/* Gives the spellings of one word in a column of labels the commonest, with a warning. */
grn_status grn_join_spellings(grn_column *column, const char *heading, const grn_notes *notes,
                              grn_error *err);

#endif
