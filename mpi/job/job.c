#include "job/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job/checkpoint.h"
#include "job/record.h"

static void print_and_keep(void *listener, grn_note_level level, const char *text)
{
    job *run = listener;
    if (!job_is_root(run) || run->context.needs)
        return;
    const char *name = run->context.name;
    if (level == GRN_WARNING || !run->options.quiet)
        fprintf(stderr, "grapnel: %s%s%s%s\n", level == GRN_WARNING ? "warning: " : "",
                name ? name : "", name ? ": " : "", text);
    grn_error unused; /* A line that cannot be kept has still been printed. */
    grn_names_add(level == GRN_WARNING ? &run->kept_warnings : &run->kept_notes, text, strlen(text),
                  &unused);
}

void job_record_text(job *run, const char *key, const char *text)
{
    record_item(run->record, key, cJSON_CreateString(text));
}

void job_record_number(job *run, const char *key, double number)
{
    record_item(run->record, key, cJSON_CreateNumber(number));
}

void job_record_count(job *run, const char *key, int64_t count)
{
    record_item(run->record, key, record_count(count));
}

static void start_record(job *run, const command *chosen)
{
    job_record_text(run, "version", GRAPNEL_VERSION);
    job_record_text(run, "command", chosen->name);
    record_options(run->record, &run->options);
    job_record_text(run, "kernel", grn_isa_name(run->isa));
    job_record_count(run, "ranks", run->team.size);
    job_record_count(run, "resumed_from", 0);
}

void job_phase(job *run, const char *name)
{
    double now = MPI_Wtime();
    if (run->phase) {
        char key[64];
        snprintf(key, sizeof key, "seconds_%s", run->phase);
        const cJSON *earlier = cJSON_GetObjectItemCaseSensitive(run->record, key);
        job_record_number(run, key, (earlier ? earlier->valuedouble : 0) + now - run->phase_start);
    }
    run->phase = name;
    run->phase_start = now;
    if (!name)
        record_config(run->record, &run->options, run->context.simulated);
}

/* For benchmarks: text results have nowhere to keep these. */
static void print_phases(job *run)
{
    job_phase(run, NULL);
    for (const cJSON *item = run->record->child; item && job_is_root(run); item = item->next)
        if (strncmp(item->string, "seconds_", strlen("seconds_")) == 0)
            fprintf(stderr, "grapnel: %s %.4f\n", item->string, item->valuedouble);
}

/* All ranks use one instruction set, so that mixed nodes give the same bits as like ones. */
static grn_status choose_isa(job *run, grn_error *err)
{
    int best = (int)grn_isa_best();
    MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_INT, MPI_MIN, run->team.all);
    const char *from_environment = getenv("GRAPNEL_KERNEL");
    grn_status status = GRN_OK;
    if (!run->options.given.kernel && from_environment && *from_environment) {
        const option *row = option_find(MIM, "kernel", strlen("kernel"));
        if ((status = option_set(&run->options, row, from_environment, err)) != GRN_OK)
            grn_error_prefix(err, "GRAPNEL_KERNEL");
    }
    JOB_OR_RETURN(run, status);
    int wanted = run->options.kernel == 0 ? best : run->options.kernel - 1;
    MPI_Bcast(&wanted, 1, MPI_INT, 0, run->team.all);
    run->isa = (grn_isa)wanted;
    if (wanted > best)
        return GRN_FAIL(err, GRN_ERR_USAGE, "this processor cannot run the %s kernels",
                        grn_isa_name(run->isa));
    return GRN_OK;
}

static grn_status run_on(job_context context, const command *chosen, const options *values,
                         MPI_Comm comm, grn_error *err)
{
    grn_status status;
    job run = {.context = context, .options = *values, .record = cJSON_CreateObject()};
    run.notes = (grn_notes){print_and_keep, &run};
    team_init(&run.team, comm);
    JOB_OR_CLEANUP(&run, run.record ? GRN_OK : GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory"));
    GRN_OR_CLEANUP(choose_isa(&run, err));
    start_record(&run, chosen);
    status = team_agree(&run.team, chosen->run(&run, err), err);
    checkpoint_end(&run, status);
    if (getenv("GRAPNEL_TIMING"))
        print_phases(&run);
cleanup:
    cJSON_Delete(run.record);
    grn_names_free(&run.kept_notes);
    grn_names_free(&run.kept_warnings);
    team_free(&run.team);
    return status;
}

grn_status job_run_within(job_context context, const command *chosen, const options *values,
                          MPI_Comm comm, grn_error *err)
{
    if (!chosen->serial)
        return run_on(context, chosen, values, comm, err);
    team ranks = {.all = comm};
    MPI_Comm_rank(comm, &ranks.rank);
    return team_agree(
        &ranks, ranks.rank == 0 ? run_on(context, chosen, values, MPI_COMM_SELF, err) : GRN_OK,
        err);
}

grn_status job_run(const command *chosen, const options *values, MPI_Comm comm, grn_error *err)
{
    return job_run_within((job_context){0}, chosen, values, comm, err);
}
