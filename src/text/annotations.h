/* Columns of text that describe samples or genes. */
#ifndef TEXT_ANNOTATIONS_H
#define TEXT_ANNOTATIONS_H

#include "expression/columns.h"
#include "grapnel/notes.h"
#include "text/text.h"

/* NA and its like are missing. */
grn_status grn_append_field(grn_column *column, grn_field field, grn_error *err);
/* Like grn_frame_take, but a heading that is empty or taken is numbered instead. */
grn_status grn_take_annotation(grn_frame *frame, const char *heading, grn_column *column,
                               grn_error *err);
/* From column `first` on, labels that are all numbers become numbers. Those with leading zeros are
 * IDs, and stay. */
grn_status grn_settle_annotations(grn_frame *frame, size_t first, char decimal, grn_error *err);

/* Reads a table with a header into the empty frame. The first column keeps its text as it is. */
grn_status grn_read_annotations(grn_records *records, const grn_notes *notes, grn_frame *frame,
                                grn_error *err);
/* Reads the titles, sources and characteristics of the samples from above a GEO series matrix, each
 * with a cell for every column of the table. Leaves the records where they were. */
grn_status grn_read_geo_samples(grn_records *records, grn_frame *frame, grn_error *err);

#endif
