/* What a report says of one result besides its edges, as page/data.js describes it. */
#ifndef RESULTS_REPORT_DATA_H
#define RESULTS_REPORT_DATA_H

#include "results/network.h"

/* Adds the result's warnings, diagnostics, record, notes and traces to `entry`, in that order, as
 * far as they fit in *room. */
grn_status describe_result(network *net, size_t *room, cJSON *entry, grn_error *err);

#endif
