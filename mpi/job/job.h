/* One run of one command: a job of the library, with the program behind its notes, its monitor and
 * its store. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include <cJSON.h>

#include "cli/command.h"
#include "run/store.h"

/* One level of a job with --by. */
typedef struct {
    const job *whole;
    const char *label;
    size_t n_notes, n_warnings; /* How many of the whole job's are about reading. */
    struct grn_dataset
        *dataset; /* On rank 0: its samples, for the job to take in place of reading. */
} job_level;

/* What a sweep, or --by, tells each of its runs. All zero for a job on its own. */
typedef struct {
    const char *name;         /* Goes before its warnings. */
    const options *simulated; /* What its data was made from, or NULL. */
    job_needs *needs;         /* Takes what --dry-run finds, and then nothing is printed. */
    const job_level *within;
} job_origin;

typedef struct {
    const job *run;
    job_origin origin;
    /* Rank 0 prints each note and keeps it; other ranks drop theirs. */
    grn_names kept_notes, kept_warnings;
    /* A flat object that becomes a result's root attributes. It starts with the options. */
    cJSON *record;
    const char *phase;
    double start, phase_start;
    double next_progress; /* In a log, in seconds into the task. */
    grn_store store;
    char *manifest; /* What the checkpoint's job is, as JSON. */
} job_host;

static inline job_host *host_of(const job *run)
{
    return run->monitor.state;
}

/* Collective. Makes a job, runs the command in it and releases it. A team of one process runs it
 * on threads. */
grn_status job_run(job_origin origin, const command *chosen, const options *values,
                   const team *ranks, grn_error *err);

#endif
