/* Columns that describe samples or genes, as AnnData and loom store them. Nothing here
 * communicates. */
#ifndef INPUT_H5_FRAME_H
#define INPUT_H5_FRAME_H

#include "input/h5.h"
#include "text/dataset.h"

/* The names of the rows of an AnnData frame. */
grn_status h5_read_index(hid_t file, const char *frame, grn_names *names, grn_error *err);

/* Adds the columns of a group, or the members of a compound dataset, that have `n_rows` labels or
 * numbers; all but the one named `index`, and those that the frame has already. With `reading`,
 * those that it does not want are left empty. */
grn_status h5_read_frame(hid_t file, const char *frame, const char *index, size_t n_rows,
                         const grn_reading *reading, grn_frame *columns, grn_error *err);

/* The sample table of a file that `prepare` wrote, if it has one. */
grn_status h5_read_sample_table(hid_t file, size_t n_rows, const grn_reading *reading,
                                grn_frame *columns, grn_error *err);

#endif
