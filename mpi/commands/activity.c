#include "grapnel/activity.h"

#include <float.h>
#include <string.h>

#include "core/format.h"
#include "core/sizes.h"
#include "input/input.h"
#include "output/arrays.h"
#include "output/table.h"
#include "results/cut.h"
#include "run/result.h"

typedef struct {
    output out;
    network net;
    grn_regulons regulons;
    input in;
    grn_result *found;
    grn_pool pool;
} activity_job;

static grn_status name_edges(activity_job *work, const grn_subnetwork *part, grn_error *err)
{
    const char **names = GRN_NEW(&work->pool, const char *, 2 * part->count);
    double *weights = GRN_NEW(&work->pool, double, part->count);
    GRN_OR_RETURN(grn_pool_status(&work->pool, err));
    for (size_t i = 0; i < part->count; i++) {
        grn_edge edge = part->edges[i];
        names[i] = grn_names_at(part->genes, edge.source);
        names[part->count + i] = grn_names_at(part->genes, edge.target);
        weights[i] = grn_edge_sign(edge) < 0 ? -edge.score : edge.score;
    }
    work->regulons =
        (grn_regulons){work->net.path, part->count, names, names + part->count, weights, false};
    return GRN_OK;
}

/* Rank 0 only. A stored matrix is cut as it is read, since its whole may not fit. */
static grn_status read_regulons(job *run, activity_job *work, grn_error *err)
{
    grn_status status;
    job alone = *run;
    alone.team = team_of_one();
    network *net = &work->net;
    excerpt chosen = {0};
    grn_selection selection;
    GRN_OR_CLEANUP(cut_open(&alone, run->options.regulon_network, AS_WEIGHTS, net, err));
    GRN_OR_CLEANUP(cut_selection(&alone, net, SIZE_MAX, &selection, err));
    selection.min_targets = 0; /* Only targets that are measured will count. */
    if (net->is_own)
        select_regulons(run, net->path, &selection);
    GRN_OR_CLEANUP(excerpt_take(net, &selection, GRN_EACH_DIRECTION, &chosen, err));
    GRN_OR_CLEANUP(cut_check_regulons(run, net, &chosen.part, err));
    if (net->is_own && !net->has_signs)
        grn_warn(&run->notes, "%s holds no signs, so every edge is taken to activate", net->path);
    status = name_edges(work, &chosen.part, err);
cleanup:
    excerpt_free(&chosen);
    return status;
}

static grn_status write_markers(activity_job *work, grn_error *err)
{
    const grn_array *regulators = grn_result_find(work->found, "markers/regulator");
    const char *const *names[] = {regulators->data,
                                  grn_result_find(work->found, "markers/group")->data};
    const float *effects = grn_result_find(work->found, "markers/effect")->data;
    const double *q_values = grn_result_find(work->found, "markers/q_value")->data;
    size_t longest = 0;
    for (size_t i = 0; i < regulators->dims[0]; i++)
        longest = size_max(longest, strlen(names[0][i]) + strlen(names[1][i]));
    char separator = path_separator(work->out.path);
    char *line = GRN_NEW(&work->pool, char, 2 * (longest + GRN_NUMBER_WIDTH + 8));
    FILE *stream;
    GRN_OR_RETURN(grn_pool_status(&work->pool, err));
    GRN_OR_RETURN(output_stream(&work->out, &stream, err));
    fprintf(stream, "regulator%cgroup%ceffect%cq_value\n", separator, separator, separator);
    for (size_t i = 0; i < regulators->dims[0]; i++) {
        char *end = line;
        for (size_t column = 0; column < 2; column++) {
            end = grn_format_field(end, names[column][i], separator);
            *end++ = separator;
        }
        end = grn_format_float(end, effects[i]);
        *end++ = separator;
        end = q_values[i] < FLT_MIN ? end + sprintf(end, "%.7g", q_values[i])
                                    : grn_format_float(end, (float)q_values[i]);
        *end++ = '\n';
        fwrite(line, 1, (size_t)(end - line), stream);
    }
    return GRN_OK;
}

typedef struct {
    const row_source *rows;
    const char *const *regulators;
    float *values;
    char separator;
} score_lines;

static char *format_scores(void *source, span lines, char *out)
{
    const score_lines *table = source;
    for (size_t r = lines.begin; r < lines.end; r++) {
        table->rows->fill(table->rows->source, (span){r, r + 1}, (void *[]){table->values});
        out = grn_format_field(out, table->regulators[r], table->separator);
        for (size_t s = 0; s < table->rows->n_columns; s++) {
            *out++ = table->separator;
            out = grn_format_float(out, table->values[s]);
        }
        *out++ = '\n';
    }
    return out;
}

static grn_status write_scores(job *run, activity_job *work, grn_error *err)
{
    const row_source *rows = &work->found->rows;
    score_lines table = {rows, grn_result_find(work->found, "regulators")->data,
                         GRN_NEW(&work->pool, float, rows->n_columns),
                         path_separator(work->out.path)};
    size_t longest = 0;
    for (size_t r = 0; r < rows->n_rows; r++)
        longest = size_max(longest, strlen(table.regulators[r]));
    JOB_OR_RETURN(run, grn_pool_status(&work->pool, err));
    JOB_OR_RETURN(run, job_is_root(run) ? table_write_header(&work->out, "regulator",
                                                             &work->in.data.samples, err)
                                        : GRN_OK);
    table_lines lines = {rows->n_rows, 2 * longest + 4 + rows->n_columns * (GRN_NUMBER_WIDTH + 1),
                         format_scores, &table};
    return table_write_lines(run, &work->out, &lines, err);
}

static grn_status write_activity(job *run, activity_job *work, grn_error *err)
{
    job_phase(run, "write");
    if (path_is_hdf5(work->out.path)) {
        grn_problem stored = {.data = &work->in.data, .as_matrix = true};
        GRN_OR_RETURN(arrays_write(run, &stored, work->found, &work->out, err));
    } else if (run->options.groups_by) {
        JOB_OR_RETURN(run, job_is_root(run) ? write_markers(work, err) : GRN_OK);
    } else {
        GRN_OR_RETURN(write_scores(run, work, err));
    }
    GRN_OR_RETURN(output_commit(run, &work->out, err));
    grn_note(&run->notes, "wrote the activity of %s regulators %s %s to %s",
             grn_describe_count(work->found->rows.n_rows).text,
             run->options.groups_by ? "by" : "in",
             run->options.groups_by ? run->options.groups_by : "each sample", work->out.path);
    return GRN_OK;
}

static grn_status run_activity(job *run, grn_error *err)
{
    if (!run->options.regulon_network)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--network is missing; usage: grapnel activity %s",
                        command_activity.usage);
    grn_status status;
    activity_job work = {0};
    const char *path = run->options.operands[0];
    GRN_OR_CLEANUP(output_begin(run, run->options.output, &work.out, err));
    JOB_OR_CLEANUP(run, job_is_root(run) ? read_regulons(run, &work, err) : GRN_OK);
    GRN_OR_CLEANUP(input_load(run, path, &work.in, err));
    grn_context context = job_context(run);
    GRN_OR_CLEANUP(grn_activity(&context, &(grn_problem){.name = path, .data = &work.in.data},
                                &work.regulons, &run->options, &work.found, err));
    status = write_activity(run, &work, err);
cleanup:
    output_discard(&work.out);
    grn_result_free(work.found);
    input_free(&work.in);
    network_close(&work.net);
    grn_pool_free(&work.pool);
    return status;
}

const command command_activity = {
    .id = ACTIVITY,
    .name = "activity",
    .summary = "score each regulator's activity in each sample",
    .usage = "DATA --network FILE -o OUT [OPTION...]",
    .about = "Reads a regulator's activity from the expression of its targets, in an inferred "
             "network or a curated one. Writes regulators by samples, or with --by, each "
             "regulator's effect and q-value in each group against the rest. An .h5 holds both.",
    .examples = "grapnel activity cells.h5ad --network network.h5 -o activity.tsv\n"
                "grapnel activity cells.h5ad --network collectri.csv --by type --donors patient -o "
                "types.h5",
    .min_operands = 1,
    .max_operands = 1,
    .needs_output = true,
    .run = run_activity};
