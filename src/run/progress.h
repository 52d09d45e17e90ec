/* Tells the monitor how far a task is, a few times a second. Short tasks say nothing. Only rank 0
 * reports, on its own share; nothing communicates. */
#ifndef RUN_PROGRESS_H
#define RUN_PROGRESS_H

#include "run/job.h"

typedef struct {
    const grn_monitor *monitor; /* NULL if nobody listens. */
    const char *task;
    bool has_reported;
    double start, next_report;
} progress;

/* A NULL task is silent. */
progress progress_start(const job *run, const char *task);
/* `done` runs from 0 to 1. Costs one look at the clock. */
void progress_update(progress *meter, double done);
void progress_end(progress *meter);

#endif
