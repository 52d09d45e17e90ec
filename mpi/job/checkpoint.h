/* The program's store. A job's checkpoint is the folder OUTPUT.checkpoint. It appears at the first
 * save and goes when the job is done. It holds a manifest of the job, and journals or snapshots. */
#ifndef JOB_CHECKPOINT_H
#define JOB_CHECKPOINT_H

#include "job/job.h"

enum { CHECKPOINT_FORMAT_VERSION = 1 };

extern const store_ops checkpoint_files;

/* Makes SIGUSR1 a request to stop. */
void checkpoint_listen(void);
bool checkpoint_stop_requested(void);

/* Collective, before the options are recorded. With --resume, an automatic choice becomes the one
 * that the checkpoint began with, which followed the memory or an earlier release's defaults. */
void checkpoint_adopt_settings(job *run);

/* A hash of the job. File names carry it, so that another job's are never taken for this one's. */
uint64_t checkpoint_key(const job *run);
/* Makes the folder and its manifest if they are not there. Any rank may call it. */
grn_status checkpoint_make_folder(job *run, grn_error *err);
/* Removes the folder if the job needs it no more. job_run calls this. */
void checkpoint_end(job *run, grn_status outcome);

/* The store's journals, in journal.c. */
grn_status journal_files_scan(journal *log, grn_error *err);
grn_status journal_files_read(journal *log, const journal_record *record, const void **payload,
                              grn_error *err);
grn_status journal_files_add(journal *log, span units, const void *payload, size_t bytes,
                             grn_error *err);
grn_status journal_files_sync(journal *log, grn_error *err);
void journal_files_remove(const journal *log);
void journal_files_close(journal *log);

#endif
