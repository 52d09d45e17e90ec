/* Draws what `activity --by` wrote, as a table or in HDF5. For a job of one rank. */
#ifndef RESULTS_MARKER_FILE_H
#define RESULTS_MARKER_FILE_H

#include "figure/figure.h"
#include "job/job.h"

grn_status draw_activity(job *run, grn_figure *figure, grn_error *err);

#endif
