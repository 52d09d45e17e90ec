/* A whole job from start to end, on the caller's team or on threads of its own. */
#include <stdatomic.h>
#include <stdlib.h>

#include "run/result.h"
#include "run/threads.h"

typedef struct {
    job_body *body;
    const grn_context *context;
    const grn_problem *problem;
    const options *settings;
    grn_result **result;
    atomic_bool is_cancelled;
    double next_question;
} call;

static bool has_result(grn_status status)
{
    return status == GRN_OK || status == GRN_NOT_CONVERGED;
}

static grn_status run_body(const call *asked, const grn_context *context, grn_result **result,
                           grn_error *err)
{
    grn_status status;
    grn_result *made = calloc(1, sizeof *made);
    GRN_OR_CLEANUP(team_agree(context->team,
                              made ? GRN_OK : GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory"), err));
    made->run = (job){*context->team, *asked->settings, .notes = context->notes,
                      .monitor = context->monitor, .store = context->store};
    GRN_OR_CLEANUP(job_choose_kernel(&made->run, err));
    status = team_agree(context->team, asked->body(&made->run, asked->problem, made, err), err);
cleanup:
    if (!has_result(status))
        grn_result_free(made);
    *result = has_result(status) ? made : NULL;
    return status;
}

/* The threads are about to end, so each writes its rows into arrays of rank 0's. */
static grn_status keep_rows(grn_result *result, grn_error *err)
{
    const job *run = &result->run;
    const row_source *rows = &result->rows;
    void *strips[MOST_MATRICES] = {0};
    for (size_t i = 0; i < rows->n_matrices && job_is_root(run); i++)
        strips[i] = result_add(result, rows->names[i], rows->types[i], 2,
                               (size_t[]){rows->n_rows, rows->n_columns});
    JOB_OR_RETURN(run, grn_pool_status(&result->pool, err));
    team_broadcast(&run->team, strips, sizeof strips, 0);
    span mine = span_part(rows->n_rows, run->team.rank, run->team.size);
    for (size_t i = 0; i < rows->n_matrices; i++)
        strips[i] = (char *)strips[i] + mine.begin * rows->n_columns * type_bytes(rows->types[i]);
    if (rows->n_matrices > 0)
        rows->fill(rows->source, mine, strips);
    return rows->check ? rows->check(rows->source, err) : GRN_OK;
}

static bool was_cancelled(void *state)
{
    return ((call *)state)->is_cancelled;
}

/* Rank 0 stands between the job and the caller, so that the others can learn of a cancellation. */
static bool ask_if_cancelled(void *state)
{
    call *asked = state;
    const grn_monitor *monitor = &asked->context->monitor;
    if (!asked->is_cancelled && monitor->cancelled && clock_seconds() >= asked->next_question) {
        asked->is_cancelled = monitor->cancelled(monitor->state);
        asked->next_question = clock_seconds() + 0.05;
    }
    return asked->is_cancelled;
}

static void pass_progress(void *state, const char *task, double done, double seconds)
{
    const grn_monitor *monitor = &((call *)state)->context->monitor;
    if (monitor->progress)
        monitor->progress(monitor->state, task, done, seconds);
}

static void pass_record(void *state, const char *key, grn_type type, const void *value)
{
    const grn_monitor *monitor = &((call *)state)->context->monitor;
    if (monitor->record)
        monitor->record(monitor->state, key, type, value);
}

static void pass_phase(void *state, const char *name)
{
    const grn_monitor *monitor = &((call *)state)->context->monitor;
    if (monitor->phase)
        monitor->phase(monitor->state, name);
}

static grn_status run_thread(const team *ranks, void *state, grn_error *err)
{
    call *asked = state;
    grn_context context = {.monitor = {.cancelled = was_cancelled, .state = asked}, .team = ranks};
    if (ranks->rank == 0) {
        context.notes = asked->context->notes;
        context.monitor =
            (grn_monitor){pass_progress, ask_if_cancelled, pass_record, pass_phase, asked};
    }
    grn_result *made;
    grn_status status = run_body(asked, &context, &made, err);
    /* Whatever came of work that was given up does not count. */
    bool is_given_up = team_max(ranks, asked->is_cancelled) > 0;
    if (is_given_up)
        status = GRN_FAIL(err, GRN_STOPPED, "cancelled");
    if (!made)
        return status;
    grn_status kept = is_given_up ? status : keep_rows(made, err);
    while (kept == GRN_OK && made->rows.then && (kept = made->rows.then(made, err)) == GRN_OK)
        kept = keep_rows(made, err);
    result_release(made);
    if (ranks->rank == 0 && kept == GRN_OK)
        *asked->result = made;
    else
        grn_result_free(made);
    return kept == GRN_OK ? status : kept;
}

grn_status job_call(job_body *body, command_id command, const grn_context *context,
                    const grn_problem *problem, const options *settings, grn_result **result,
                    grn_error *err)
{
    *result = NULL;
    if (settings->command != command)
        return GRN_FAIL(err, GRN_ERR_USAGE, "these settings were made for another command");
    static const grn_context silent;
    call asked = {body, context ? context : &silent, problem, settings, .result = result};
    if (asked.context->team)
        return run_body(&asked, asked.context, result, err);
    GRN_OR_RETURN(options_check(settings, err));
    return threads_run(threads_for(settings), run_thread, &asked, err);
}
