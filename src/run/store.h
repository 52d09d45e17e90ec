/* Where a job keeps what it has done, so that it can be resumed: in journals and snapshots. The
 * program supplies the files (mpi/job/checkpoint.h). Without a store nothing is found, nothing is
 * kept, and a cancelled job just stops. */
#ifndef RUN_STORE_H
#define RUN_STORE_H

#include <limits.h>

#include "core/pool.h"
#include "run/job.h"

typedef struct {
    span units; /* The units of work that it completes. */
    uint64_t bytes, checksum;
    uint64_t file, offset;
} journal_record;

/* Finished pieces of one stage of a job. Each rank adds records of its own, so saving needs no
 * communication. Start from {0}. */
typedef struct {
    job *run;
    const char *folder, *name;
    uint64_t key;
    bool is_cache;
    /* What the last journal_scan found, in order of first unit. */
    journal_record *records;
    size_t n_records, capacity;
    /* The store's. */
    grn_names files;
    void *own, *buffer;
    size_t buffer_size;
} journal;

/* The functions below say what these do. */
typedef struct {
    grn_status (*begin)(job *run, uint64_t inputs, grn_error *err);
    bool (*lacks)(job *run, const char *key);
    grn_status (*save)(job *run, const char *name, const void *data, size_t bytes, grn_error *err);
    grn_status (*load)(job *run, const char *name, grn_pool *pool, void **data, size_t *bytes,
                       grn_error *err);
    grn_status (*scan)(journal *log, grn_error *err);
    grn_status (*read)(journal *log, const journal_record *record, const void **payload,
                       grn_error *err);
    grn_status (*add)(journal *log, span units, const void *payload, size_t bytes, grn_error *err);
    grn_status (*sync)(journal *log, grn_error *err);
    void (*remove)(const journal *log);
    void (*close)(journal *log);
} store_ops;

typedef struct grn_store {
    const store_ops *ops;
    char folder[PATH_MAX];
    const char *output_file; /* On rank 0, to ask its disk for room; may be NULL or empty. */
    bool can_resume;         /* It has begun, and the output is not a stream. */
    uint64_t attempt;        /* Tells this run's files from those of earlier ones. */
    double next_save;
    size_t n_restored;
} grn_store;

/* Collective. Call it once the inputs are read. The job is known by its record so far and by the
 * contents of its inputs, hashed as `inputs`. With --resume, a checkpoint of any other job is an
 * error that names the difference. */
grn_status checkpoint_begin(job *run, uint64_t inputs, grn_error *err);
/* Collective, before checkpoint_begin. Whether --resume will go on from a checkpoint whose record
 * has no such key: one from a release that did not know it. */
bool checkpoint_lacks(job *run, const char *key);
/* Whether the timer has run out or the job is cancelled. Not collective: ranks may differ. */
bool checkpoint_due(const job *run);
typedef enum { CHECKPOINT_GO_ON, CHECKPOINT_SAVE, CHECKPOINT_STOP } checkpoint_wish;
/* Collective. The most that any rank wants. A stop is to follow a save. */
checkpoint_wish checkpoint_agree(const job *run);
/* Restarts the timer after a save. */
void checkpoint_saved(job *run);
/* Records that this many more units came from the checkpoint. */
void checkpoint_restored(job *run, size_t count);
/* Sets the message and returns GRN_STOPPED. */
grn_status checkpoint_stopped(const job *run, grn_error *err);
/* Collective. For work that saves nothing: agrees on the status, and then stops if cancelled. */
grn_status checkpoint_pause(job *run, grn_status status, grn_error *err);
/* Sets the message for a file of the checkpoint that cannot be trusted. */
grn_status checkpoint_damaged(const char *path, grn_error *err);

/* Rank 0 only. A snapshot is a whole state under a name, replaced atomically. */
grn_status snapshot_save(job *run, const char *name, const void *data, size_t bytes,
                         grn_error *err);
/* Leaves *data NULL without --resume, or if there is no such snapshot. */
grn_status snapshot_load(job *run, const char *name, grn_pool *pool, void **data, size_t *bytes,
                         grn_error *err);

/* `name` is borrowed, and `key` must cover all that the records depend on. The journal of a
 * `reusable` stage is kept in --cache if that is given, and else in the job's checkpoint. */
void journal_init(journal *log, job *run, const char *name, uint64_t key, bool reusable);
/* Collective. Lists all ranks' records: those of earlier runs too with --resume or --cache. */
grn_status journal_scan(journal *log, grn_error *err);
/* A listed record that starts at this unit, or NULL. */
const journal_record *journal_at(const journal *log, size_t unit);
/* Whether a listed record starts at each of the first units. */
bool journal_has_each(const journal *log, size_t n_units);
/* The payload is good until the next read. */
grn_status journal_read(journal *log, const journal_record *record, const void **payload,
                        grn_error *err);
grn_status journal_add(journal *log, span units, const void *payload, size_t bytes, grn_error *err);
/* Waits until this rank's records would survive a power cut. */
grn_status journal_sync(journal *log, grn_error *err);
/* Rank 0 deletes the journal's files, which no rank may still need. */
void journal_remove(const journal *log);
void journal_free(journal *log);

#endif
