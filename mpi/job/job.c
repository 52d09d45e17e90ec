#include "job/job.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/format.h"
#include "job/checkpoint.h"
#include "job/record.h"
#include "parallel/launch.h"
#include "run/threads.h"

static void print_and_keep(void *listener, grn_note_level level, const char *text)
{
    job_host *host = listener;
    if (!job_is_root(host->run) || host->origin.needs)
        return;
    const char *name = host->origin.name;
    const job_level *within = host->origin.within;
    if (level == GRN_WARNING || !host->run->options.quiet)
        fprintf(stderr, "grapnel: %s%s%s%s%s%s\n", level == GRN_WARNING ? "warning: " : "",
                name ? name : "", name ? ": " : "", within ? within->label : "", within ? ": " : "",
                text);
    grn_error unused; /* A line that cannot be kept has still been printed. */
    grn_names_add(level == GRN_WARNING ? &host->kept_warnings : &host->kept_notes, text,
                  strlen(text), &unused);
}

/* One line that is rewritten on a terminal. Lines in a log thin out, so that a day's run does not
 * write thousands. */
static void print_progress(void *state, const char *task, double done, double seconds)
{
    job_host *host = state;
    /* isatty is true for the pseudo-terminals of mpirun too, but those have no size. */
    struct winsize size;
    bool on_terminal = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    if (done == 1) {
        fputs(on_terminal ? "\r\033[K" : "", stderr);
        host->next_progress = 0;
    } else if (on_terminal || seconds >= fmax(3, host->next_progress)) {
        fprintf(stderr, "%sgrapnel: %s: %.0f%%, about %s left%s", on_terminal ? "\r" : "", task,
                floor(100 * done), grn_describe_seconds(seconds * (1 - done) / done).text,
                on_terminal ? "\033[K" : "\n");
        host->next_progress = seconds + fmin(600, fmax(5, seconds / 4));
    }
}

static bool is_asked_to_stop(void *state)
{
    (void)state;
    return checkpoint_stop_requested();
}

static void keep_record(void *state, const char *key, grn_type type, const void *value)
{
    record_item(((job_host *)state)->record, key,
                !value              ? NULL
                : type == GRN_TEXT  ? cJSON_CreateString(*(const char *const *)value)
                : type == GRN_INT64 ? record_count(*(const int64_t *)value)
                                    : cJSON_CreateNumber(*(const double *)value));
}

/* Records seconds_<phase>. After the last, completes the record with the config that repeats the
 * job. */
static void time_phase(void *state, const char *name)
{
    job_host *host = state;
    double now = clock_seconds();
    if (host->phase) {
        char key[64];
        snprintf(key, sizeof key, "seconds_%s", host->phase);
        const cJSON *earlier = cJSON_GetObjectItemCaseSensitive(host->record, key);
        double seconds = (earlier ? earlier->valuedouble : 0) + now - host->phase_start;
        keep_record(host, key, GRN_FLOAT64, &seconds);
    }
    /* The allocator would keep up to 64 MB a thread for ever, which no estimate could foresee.
     * Where another has replaced it, as under a sanitizer, threads would race to start it. */
    const team *ranks = &host->run->team;
    if (name && host->phase && strcmp(name, host->phase) != 0 && now - host->phase_start > 0.01 &&
        (ranks->rank == 0 || !ranks->is_one_process))
        malloc_trim(0);
    host->phase = name;
    host->phase_start = now;
    if (!name && job_is_root(host->run))
        record_config(host->record, &host->run->options, host->origin.simulated);
}

static void start_record(job *run, const command *chosen)
{
    int threads = run->team.is_one_process ? run->team.size : 1;
    job_record_text(run, "version", GRAPNEL_VERSION);
    job_record_text(run, "command", chosen->name);
    record_options(host_of(run)->record, &run->options);
    job_record_text(run, "kernel", grn_isa_name(run->isa));
    job_record_count(run, "ranks", run->team.size / threads);
    job_record_count(run, "threads", threads);
    job_record_count(run, "resumed_from", 0);
}

/* A level's result also tells what was said while the data was read. */
static grn_status inherit_level(job *run, const job_level *within, grn_error *err)
{
    const job_host *whole = host_of(within->whole);
    job_record_text(run, "by", within->whole->options.by);
    job_record_text(run, "level", within->label);
    for (size_t i = 0; i < within->n_notes; i++)
        GRN_OR_RETURN(grn_names_add(&host_of(run)->kept_notes, grn_names_at(&whole->kept_notes, i),
                                    SIZE_MAX, err));
    for (size_t i = 0; i < within->n_warnings; i++)
        GRN_OR_RETURN(grn_names_add(&host_of(run)->kept_warnings,
                                    grn_names_at(&whole->kept_warnings, i), SIZE_MAX, err));
    return GRN_OK;
}

/* For benchmarks: text results have nowhere to keep these. */
static void print_phases(job *run)
{
    job_phase(run, NULL);
    for (const cJSON *item = host_of(run)->record->child; item; item = item->next)
        if (strncmp(item->string, "seconds_", strlen("seconds_")) == 0)
            fprintf(stderr, "grapnel: %s %.4f\n", item->string, item->valuedouble);
}

typedef struct {
    job_origin origin;
    const command *chosen;
    const options *values;
} order;

static grn_status run_on(const team *ranks, void *state, grn_error *err)
{
    grn_status status;
    const order *asked = state;
    job_host host = {.origin = asked->origin,
                     .record = cJSON_CreateObject(),
                     .start = clock_seconds(),
                     .store = {.ops = &checkpoint_files}};
    job run = {*ranks, *asked->values, .notes = {print_and_keep, &host},
               .monitor = {asked->values->quiet ? NULL : print_progress, is_asked_to_stop,
                           keep_record, time_phase, &host},
               .store = &host.store};
    host.run = &run;
    if (asked->origin.name) /* A sweep's results must not depend on its ranks. */
        run.team.ranks_for_defaults = 1;
    JOB_OR_CLEANUP(&run, host.record ? GRN_OK : GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory"));
    GRN_OR_CLEANUP(job_choose_kernel(&run, err));
    checkpoint_adopt_settings(&run);
    start_record(&run, asked->chosen);
    if (asked->origin.within)
        JOB_OR_CLEANUP(&run, inherit_level(&run, asked->origin.within, err));
    status = team_agree(ranks, asked->chosen->run(&run, err), err);
    checkpoint_end(&run, status);
    if (job_is_root(&run) && getenv("GRAPNEL_TIMING"))
        print_phases(&run);
cleanup:
    cJSON_Delete(host.record);
    grn_names_free(&host.kept_notes);
    grn_names_free(&host.kept_warnings);
    return status;
}

grn_status job_run(job_origin origin, const command *chosen, const options *values,
                   const team *ranks, grn_error *err)
{
    order asked = {origin, chosen, values};
    if (chosen->serial)
        return team_agree(ranks, ranks->rank == 0 ? threads_run(1, run_on, &asked, err) : GRN_OK,
                          err);
    /* A sweep's own job stays on one thread, and each of its runs gets them all. */
    if (ranks->size > 1 || chosen->id == RUN || origin.within)
        return run_on(ranks, &asked, err);
    return threads_run(launch_threads(values), run_on, &asked, err);
}
