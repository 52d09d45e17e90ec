/* A job's checkpoint is the folder OUTPUT.checkpoint. It appears at the first save and goes when
 * the job is done. It holds a manifest of the job, and journals (journal.h) or snapshots. */
#ifndef JOB_CHECKPOINT_H
#define JOB_CHECKPOINT_H

#include "core/pool.h"
#include "job/job.h"

enum { CHECKPOINT_FORMAT_VERSION = 1 };

/* Makes SIGUSR1 a request to stop. */
void checkpoint_listen(void);
bool checkpoint_stop_requested(void);

/* Collective. Call it once the inputs are read and the output is begun. The job is known by its
 * record so far and by the contents of the files that its options name, hashed as `inputs`.
 * With --resume, a checkpoint of any other job is an error that names the difference. */
grn_status checkpoint_begin(job *run, const char *output_path, uint64_t inputs, grn_error *err);
/* A hash of the job. File names carry it, so that another job's are never taken for this one's. */
uint64_t checkpoint_key(const job *run);
/* Whether the timer has run out or a stop was requested. Not collective: ranks may differ. */
bool checkpoint_due(const job *run);
typedef enum { CHECKPOINT_GO_ON, CHECKPOINT_SAVE, CHECKPOINT_STOP } checkpoint_wish;
/* Collective. The most that any rank wants. A stop is to follow a save. */
checkpoint_wish checkpoint_agree(const job *run);
/* Restarts the timer after a save. */
void checkpoint_saved(job *run);
/* Sets the message and returns GRN_STOPPED. */
grn_status checkpoint_stopped(const job *run, grn_error *err);
/* Makes the folder and its manifest if they are not there. Any rank may call it. */
grn_status checkpoint_make_folder(job *run, grn_error *err);
/* Sets the message for a file of the checkpoint that cannot be trusted. */
grn_status checkpoint_damaged(const char *path, grn_error *err);
/* Removes the folder if the job needs it no more. job_run calls this. */
void checkpoint_end(job *run, grn_status outcome);

/* Rank 0 only. A snapshot is a whole state under a name, replaced atomically. */
grn_status snapshot_save(job *run, const char *name, const void *data, size_t bytes,
                         grn_error *err);
/* Leaves *data NULL without --resume, or if there is no such snapshot. */
grn_status snapshot_load(job *run, const char *name, grn_pool *pool, void **data, size_t *bytes,
                         grn_error *err);

#endif
