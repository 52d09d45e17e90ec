/* Reads a data set in any format, as it is stored. Nothing here communicates: call it on rank 0. */
#ifndef INPUT_READ_H
#define INPUT_READ_H

#include "job/job.h"
#include "text/dataset.h"

/* Follows the options of reading, up to --where, and settles the scale. It runs up to n_threads
 * threads, as preparing the data then will. Free dataset->data even after a failure. */
grn_status input_read(job *run, const char *path, int n_threads, grn_dataset *dataset,
                      grn_survey *survey, grn_error *err);
/* The same, but the scale is only what the format says. */
grn_status input_read_cells(job *run, const char *path, int n_threads, grn_dataset *dataset,
                            grn_error *err);

#endif
