#include "run/stage.h"

#include <stdlib.h>
#include <time.h>

#include "core/pool.h"
#include "run/progress.h"

typedef struct {
    job *run;
    const stage *plan;
    journal *log;
    size_t step;
    enum unit_state { TO_DO, UNSAVED, SAVED } * units;
    size_t first_unsaved;
    bool has_saved;
} stage_state;

static grn_status mark_saved_units(stage_state *at, grn_error *err)
{
    const journal *log = at->log;
    size_t n_saved = 0;
    for (size_t i = 0; i < log->n_records; i++) {
        if (log->records[i].units.end > at->plan->n_units)
            return checkpoint_damaged(log->folder, err);
        for (size_t unit = log->records[i].units.begin; unit < log->records[i].units.end; unit++) {
            n_saved += at->units[unit] == TO_DO;
            at->units[unit] = SAVED;
        }
    }
    if (n_saved > 0 && at->plan->task)
        grn_note(&at->run->notes, "%s: %zu of %zu blocks are in %s", at->plan->task, n_saved,
                 at->plan->n_units, log->folder);
    if (n_saved > 0 && !log->is_cache)
        checkpoint_restored(at->run, n_saved);
    return GRN_OK;
}

static grn_status restore_unit(const stage_state *at, size_t unit, grn_error *err)
{
    const journal_record *record = journal_at(at->log, unit);
    if (!at->plan->restore || !record)
        return GRN_OK;
    const void *payload;
    GRN_OR_RETURN(journal_read(at->log, record, &payload, err));
    return at->plan->restore(at->plan->state, record, payload, err);
}

/* Saves each unbroken run of unsaved units before `end`. */
static grn_status save_before(stage_state *at, size_t end, grn_error *err)
{
    for (size_t unit = at->first_unsaved; unit < end; unit++) {
        span units = {unit, unit};
        for (; unit < end && at->units[unit] == UNSAVED; units.end = ++unit)
            at->units[unit] = SAVED;
        if (units.end > units.begin)
            GRN_OR_RETURN(at->plan->save(at->plan->state, at->log, units, err));
    }
    at->first_unsaved = end;
    return GRN_OK;
}

static grn_status save_checkpoint(stage_state *at, size_t end, grn_error *err)
{
    GRN_OR_RETURN(save_before(at, end, err));
    GRN_OR_RETURN(journal_sync(at->log, err));
    at->has_saved = true;
    checkpoint_saved(at->run);
    return GRN_OK;
}

static grn_status do_unit(stage_state *at, size_t unit, grn_error *err)
{
    if (at->log && at->units[unit] == SAVED) {
        /* Keeps the unsaved units in one run, for stages that save a running total. */
        GRN_OR_RETURN(save_before(at, unit, err));
        return restore_unit(at, unit, err);
    }
    GRN_OR_RETURN(at->plan->work(at->plan->state, unit, err));
    at->units[unit] = UNSAVED;
    if (job_gives_up(at->run))
        return checkpoint_stopped(at->run, err);
    if (!at->log || !at->run->store || !checkpoint_due(at->run))
        return GRN_OK;
    GRN_OR_RETURN(save_checkpoint(at, unit + 1, err));
    return job_is_cancelled(at->run) ? checkpoint_stopped(at->run, err) : GRN_OK;
}

static grn_status do_own_units(stage_state *at, grn_error *err)
{
    const stage *plan = at->plan;
    size_t to_do = 0, done = 0;
    for (size_t unit = plan->mine.begin; unit < plan->mine.end; unit += at->step)
        to_do += at->units[unit] == TO_DO;
    grn_status status = GRN_OK;
    progress meter = progress_start(at->run, plan->task);
    for (size_t unit = plan->mine.begin; unit < plan->mine.end && status == GRN_OK;
         unit += at->step) {
        done += at->units[unit] == TO_DO;
        status = do_unit(at, unit, err);
        if (done > 0)
            progress_update(&meter, (double)done / (double)to_do);
    }
    progress_end(&meter);
    return status;
}

static double thread_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

/* For benchmarks. CPU time tells a rank's work even when ranks share cores. */
static void note_balance(const job *run, const char *task, double own)
{
    int64_t microseconds = (int64_t)(1e6 * own);
    double most = team_max(&run->team, own);
    team_reduce_to_root(&run->team, &microseconds, sizeof microseconds, TEAM_SUM);
    if (getenv("GRAPNEL_TIMING"))
        grn_note(&run->notes, "%s: CPU seconds a rank: mean %.4f, most %.4f", task,
                 1e-6 * (double)microseconds / run->team.size, most);
}

grn_status stage_run(job *run, const stage *plan, journal *log, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    stage_state at = {run, plan, log, plan->step ? plan->step : 1,
                      .units = GRN_NEW(&pool, enum unit_state, plan->n_units)};
    JOB_OR_CLEANUP(run, grn_pool_status(&pool, err));
    if (log && (run->options.resume || log->is_cache)) {
        GRN_OR_CLEANUP(journal_scan(log, err));
        JOB_OR_CLEANUP(run, mark_saved_units(&at, err));
    }
    double started = thread_seconds();
    status = do_own_units(&at, err);
    if (plan->task)
        note_balance(run, plan->task, thread_seconds() - started);
    /* If any rank found the stage long enough to save, none should have to repeat its part. */
    bool any_saved = team_max(&run->team, at.has_saved) > 0;
    if (status == GRN_OK && log && any_saved)
        status = save_checkpoint(&at, plan->n_units, err);
    else if (status == GRN_OK && log && log->is_cache)
        status = save_before(&at, plan->n_units, err);
    /* A failure outranks a stop. */
    grn_status failure = team_agree(&run->team, status == GRN_STOPPED ? GRN_OK : status, err);
    status = failure != GRN_OK ? failure : team_agree(&run->team, status, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}
