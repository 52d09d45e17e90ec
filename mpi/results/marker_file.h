/* Reads and draws what `activity --by` wrote, as a table or in HDF5. For a job of one rank. */
#ifndef RESULTS_MARKER_FILE_H
#define RESULTS_MARKER_FILE_H

#include "core/pool.h"
#include "figure/plots.h"
#include "input/h5.h"
#include "job/job.h"

/* Start from {0}. `table` points to the rest. */
typedef struct {
    grn_markers table;
    size_t usual_rows; /* Of its figure. */
    grn_names sides[2];
    h5_text statistic;
    grn_pool pool;
} marker_table;

/* Pipes are not touched, and so are none. */
bool is_activity_result(const char *path);
/* Free is safe after a failure. */
grn_status marker_table_read(const char *path, marker_table *read, grn_error *err);
void marker_table_free(marker_table *read);

grn_status draw_activity(job *run, grn_figure *figure, grn_error *err);

#endif
