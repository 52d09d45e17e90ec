/* What a report shows of a result of activity, as page/data.js describes it. */
#ifndef RESULTS_REPORT_ACTIVITY_H
#define RESULTS_REPORT_ACTIVITY_H

#include <cJSON.h>
#include <stddef.h>

#include "grapnel/error.h"

/* Adds its record, its heat map and its largest effects to `entry`, as far as they fit in *room. */
grn_status describe_activity(const char *path, size_t *room, cJSON *entry, grn_error *err);

#endif
