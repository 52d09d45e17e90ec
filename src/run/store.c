#include "run/store.h"

#include <stdlib.h>

grn_status checkpoint_begin(job *run, uint64_t inputs, grn_error *err)
{
    grn_status status = run->store ? run->store->ops->begin(run, inputs, err) : GRN_OK;
    checkpoint_saved(run);
    return status;
}

bool checkpoint_lacks(job *run, const char *key)
{
    bool may_be = run->store && run->options.resume && run->options.output && job_is_root(run);
    return team_max(&run->team, may_be && run->store->ops->lacks(run, key)) > 0;
}

bool checkpoint_due(const job *run)
{
    if (!run->store)
        return job_is_cancelled(run);
    return run->store->can_resume &&
           (job_is_cancelled(run) || clock_seconds() >= run->store->next_save);
}

checkpoint_wish checkpoint_agree(const job *run)
{
    checkpoint_wish wish = !checkpoint_due(run)    ? CHECKPOINT_GO_ON
                           : job_is_cancelled(run) ? CHECKPOINT_STOP
                                                   : CHECKPOINT_SAVE;
    return (checkpoint_wish)team_max(&run->team, wish);
}

void checkpoint_saved(job *run)
{
    if (run->store)
        run->store->next_save = clock_seconds() + run->options.checkpoint_every;
}

void checkpoint_restored(job *run, size_t count)
{
    job_record_count(run, "resumed_from", (int64_t)(run->store->n_restored += count));
}

grn_status checkpoint_stopped(const job *run, grn_error *err)
{
    if (!run->store)
        return GRN_FAIL(err, GRN_STOPPED, "cancelled");
    return GRN_FAIL(err, GRN_STOPPED, "stopped at a checkpoint in %s; add --resume to go on",
                    run->store->folder);
}

grn_status checkpoint_pause(job *run, grn_status status, grn_error *err)
{
    JOB_OR_RETURN(run, status);
    if (checkpoint_agree(run) != CHECKPOINT_STOP)
        return GRN_OK;
    /* An empty snapshot makes the checkpoint that the message names. */
    JOB_OR_RETURN(run, job_is_root(run) ? snapshot_save(run, "pause", "", 0, err) : GRN_OK);
    return checkpoint_stopped(run, err);
}

grn_status checkpoint_damaged(const char *path, grn_error *err)
{
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "%s: the checkpoint is damaged; delete its folder to start afresh", path);
}

grn_status snapshot_save(job *run, const char *name, const void *data, size_t bytes, grn_error *err)
{
    return run->store ? run->store->ops->save(run, name, data, bytes, err) : GRN_OK;
}

grn_status snapshot_load(job *run, const char *name, grn_pool *pool, void **data, size_t *bytes,
                         grn_error *err)
{
    *data = NULL;
    *bytes = 0;
    return run->store && run->options.resume
               ? run->store->ops->load(run, name, pool, data, bytes, err)
               : GRN_OK;
}

void journal_init(journal *log, job *run, const char *name, uint64_t key, bool reusable)
{
    *log = (journal){.run = run, .folder = "", .name = name, .key = key};
    log->is_cache = run->store && reusable && run->options.cache;
    if (run->store)
        log->folder = log->is_cache ? run->options.cache : run->store->folder;
}

grn_status journal_scan(journal *log, grn_error *err)
{
    return log->run->store ? log->run->store->ops->scan(log, err) : GRN_OK;
}

const journal_record *journal_at(const journal *log, size_t unit)
{
    size_t low = 0, high = log->n_records;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (log->records[middle].units.begin < unit)
            low = middle + 1;
        else
            high = middle;
    }
    return low < log->n_records && log->records[low].units.begin == unit ? log->records + low
                                                                         : NULL;
}

bool journal_has_each(const journal *log, size_t n_units)
{
    for (size_t unit = 0; unit < n_units; unit++)
        if (!journal_at(log, unit))
            return false;
    return true;
}

grn_status journal_read(journal *log, const journal_record *record, const void **payload,
                        grn_error *err)
{
    return log->run->store->ops->read(log, record, payload, err);
}

grn_status journal_add(journal *log, span units, const void *payload, size_t bytes, grn_error *err)
{
    return log->run->store ? log->run->store->ops->add(log, units, payload, bytes, err) : GRN_OK;
}

grn_status journal_sync(journal *log, grn_error *err)
{
    return log->own ? log->run->store->ops->sync(log, err) : GRN_OK;
}

void journal_remove(const journal *log)
{
    if (log->run->store && job_is_root(log->run))
        log->run->store->ops->remove(log);
}

void journal_free(journal *log)
{
    if (log->own)
        log->run->store->ops->close(log);
    free(log->records);
    free(log->buffer);
    grn_names_free(&log->files);
    *log = (journal){0};
}
