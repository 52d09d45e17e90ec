#include "run/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "expression/design.h"
#include "run/memory.h"

grn_status job_choose_kernel(job *run, grn_error *err)
{
    int best = (int)team_min(&run->team, grn_isa_best());
    const char *from_environment = getenv("GRAPNEL_KERNEL");
    grn_status status = GRN_OK;
    if (!run->options.given.kernel && from_environment && *from_environment) {
        const option *row = option_find(MIM, "kernel", strlen("kernel"));
        if ((status = option_set(&run->options, row, from_environment, err)) != GRN_OK)
            grn_error_prefix(err, "GRAPNEL_KERNEL");
    }
    JOB_OR_RETURN(run, status);
    int wanted = run->options.kernel == 0 ? best : run->options.kernel - 1;
    team_broadcast(&run->team, &wanted, sizeof wanted, 0);
    run->isa = (grn_isa)wanted;
    if (wanted > best)
        return GRN_FAIL(err, GRN_ERR_USAGE, "this processor cannot run the %s kernels",
                        grn_isa_name(run->isa));
    return GRN_OK;
}

void job_phase(job *run, const char *name)
{
    if (run->monitor.phase)
        run->monitor.phase(run->monitor.state, name);
}

static void record(job *run, const char *key, grn_type type, const void *value)
{
    if (run->monitor.record)
        run->monitor.record(run->monitor.state, key, type, value);
}

void job_record_text(job *run, const char *key, const char *text)
{
    record(run, key, GRN_TEXT, &text);
}

void job_record_number(job *run, const char *key, double number)
{
    record(run, key, GRN_FLOAT64, &number);
}

void job_record_count(job *run, const char *key, int64_t count)
{
    record(run, key, GRN_INT64, &count);
}

void job_record_drop(job *run, const char *key)
{
    record(run, key, GRN_TEXT, NULL);
}

bool job_is_cancelled(const job *run)
{
    return run->monitor.cancelled && run->monitor.cancelled(run->monitor.state);
}

static double names_bytes(const grn_names *names)
{
    return (double)(names->text_size + names->count * sizeof *names->offsets +
                    names->n_slots * sizeof *names->slots);
}

double job_data_bytes(const job *run, const grn_expression *data)
{
    /* Lists of a few numbers for each gene, which every rank makes. */
    const double bytes_a_gene = 200;
    double each_process = names_bytes(&data->genes) + names_bytes(&data->genes_read);
    for (size_t i = 0; i < data->sample_table.headings.count; i++) {
        const grn_column *column = &data->sample_table.columns[i];
        each_process += names_bytes(&column->levels) + (double)(column->count * sizeof(double));
    }
    return (double)(grn_expression_bytes(data) + grn_design_bytes(data->design)) +
           names_bytes(&data->samples) +
           bytes_a_gene * (double)data->n_genes * run->team.node_size +
           each_process * (run->team.is_one_process ? 1 : run->team.node_size);
}

double job_memory_left(const job *run, double held)
{
    double left = run->team.node_rank == 0 ? memory_available() : INFINITY;
    double allowed =
        fmin(run->options.given.memory ? run->options.memory : INFINITY, memory_allotted());
    return fmax(0, team_min(&run->team, fmin(left, allowed - held - job_base_bytes(run))));
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
