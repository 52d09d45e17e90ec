/* One run of one command: its ranks, its options, what it tells the user and what it records. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include <cJSON.h>
#include <limits.h>

#include "cli/command.h"
#include "grapnel/cpu.h"
#include "grapnel/notes.h"
#include "parallel/team.h"

/* See checkpoint.h. */
typedef struct {
    char folder[PATH_MAX];
    bool is_temporary; /* The output is a stream, so there is nothing to resume. */
    uint64_t attempt;  /* Tells this run's files from those of earlier ones. */
    char *manifest;    /* What the job is, as JSON. */
    double next_save;
    size_t n_restored;
} checkpoint;

/* What --dry-run finds that a job will need. */
typedef struct {
    double bytes_per_node, seconds;
} job_needs;

/* What a sweep tells each of its runs. All zero for a job on its own. */
typedef struct {
    const char *name;         /* Goes before its warnings. */
    const options *simulated; /* What its data was made from, or NULL. */
    job_needs *needs;         /* Takes what --dry-run finds, and then nothing is printed. */
} job_context;

typedef struct job {
    job_context context;
    team team;
    options options;
    grn_isa isa;
    /* For grn_note and grn_warn. Rank 0 prints each line and keeps it; other ranks drop theirs. */
    grn_notes notes;
    grn_names kept_notes, kept_warnings;
    /* A flat object that becomes a result's root attributes. It starts with the options. */
    cJSON *record;
    const char *phase;
    double phase_start;
    checkpoint checkpoint;
} job;

/* Collective over `comm`. Makes a job, runs the command in it and releases it. */
grn_status job_run(const command *chosen, const options *values, MPI_Comm comm, grn_error *err);
grn_status job_run_within(job_context context, const command *chosen, const options *values,
                          MPI_Comm comm, grn_error *err);

/* The rank count that a default may follow. A sweep's results must not depend on its ranks. */
static inline int job_ranks_for_defaults(const job *run)
{
    return run->context.name ? 1 : run->team.size;
}

/* Ends the present phase, recording seconds_<phase>, and starts the next. The name is borrowed.
 * NULL ends the last, and completes the record with the config that repeats the job. */
void job_phase(job *run, const char *name);

/* Set or replace an entry, such as the value that an automatic option resolved to. */
void job_record_text(job *run, const char *key, const char *text);
void job_record_number(job *run, const char *key, double number);
void job_record_count(job *run, const char *key, int64_t count);

/* Collective, for a `status` and a `cleanup` label in scope: all ranks jump if any call failed. */
#define JOB_OR_CLEANUP(run, call) GRN_OR_CLEANUP(team_agree(&(run)->team, (call), err))
/* The same, but all ranks return. */
#define JOB_OR_RETURN(run, call) GRN_OR_RETURN(team_agree(&(run)->team, (call), err))

static inline bool job_is_root(const job *run)
{
    return run->team.rank == 0;
}

#endif
