/* One rank's view of a running job: its team, its options, and who hears from it. */
#ifndef RUN_JOB_H
#define RUN_JOB_H

#include "grapnel/cpu.h"
#include "grapnel/job.h"
#include "run/options.h"
#include "run/team.h"

typedef struct job {
    team team;
    options options;
    grn_isa isa;
    /* Every rank may tell these two; only rank 0 is heard. */
    grn_notes notes;
    grn_monitor monitor;
    struct grn_store *store; /* NULL if the job has no files (store.h). */
} job;

/* Collective. Sets run->isa to one instruction set for all ranks, so that mixed nodes give the same
 * bits as like ones. */
grn_status job_choose_kernel(job *run, grn_error *err);

/* For a whole job that is to run within this one. */
static inline grn_context job_context(const job *run)
{
    return (grn_context){run->notes, run->monitor, &run->team, run->store};
}

static inline const char *problem_name(const grn_problem *problem)
{
    return problem->name ? problem->name : "the data";
}

/* Ends the present phase and starts the next. The name is borrowed. NULL ends the last. */
void job_phase(job *run, const char *name);

/* Set or replace an entry of the record, such as the value that an automatic option resolved to. */
void job_record_text(job *run, const char *key, const char *text);
void job_record_number(job *run, const char *key, double number);
void job_record_count(job *run, const char *key, int64_t count);
void job_record_drop(job *run, const char *key);

/* Not collective: ranks may learn of it at different times. */
bool job_is_cancelled(const job *run);
/* A cancelled job with no files gives nothing, so a long loop may leave its work undone. */
static inline bool job_gives_up(const job *run)
{
    return !run->store && job_is_cancelled(run);
}

/* What a process takes before any work: the program, its libraries and MPI. */
#define RANK_BASE_BYTES 25e6
/* What each rank or thread adds, for its stack and for the rows that it writes. */
#define RANK_BUFFER_BYTES 5e6
/* Both, for all of a node's ranks. */
static inline double job_base_bytes(const job *run)
{
    return RANK_BASE_BYTES * (run->team.is_one_process ? 1 : run->team.node_size) +
           RANK_BUFFER_BYTES * run->team.node_size;
}
/* What a node holds of prepared data: its cells, and all that goes by gene or by sample. */
double job_data_bytes(const job *run, const grn_expression *data);
/* Collective. The memory that every node can still give, when each already holds `held` bytes
 * beside its ranks' base. It is the least of --memory and what the nodes have. */
double job_memory_left(const job *run, double held);

/* What --dry-run finds that a job will need. */
typedef struct {
    double bytes_per_node, seconds;
} job_needs;

/* From an arbitrary start. */
double clock_seconds(void);

/* Collective, for a `status` and a `cleanup` label in scope: all ranks jump if any call failed. */
#define JOB_OR_CLEANUP(run, call) GRN_OR_CLEANUP(team_agree(&(run)->team, (call), err))
/* The same, but all ranks return. */
#define JOB_OR_RETURN(run, call) GRN_OR_RETURN(team_agree(&(run)->team, (call), err))

static inline bool job_is_root(const job *run)
{
    return run->team.rank == 0;
}

#endif
