#include "input/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "expression/builder.h"
#include "expression/columns.h"
#include "expression/design.h"
#include "input/interventions.h"
#include "input/lists.h"
#include "input/read.h"
#include "prepare/prepare.h"

/* What rank 0 found, for the other ranks. */
typedef struct {
    size_t n_genes, n_samples, n_stored, design_bytes;
    bool is_sparse, is_levels;
    grn_orientation genes_in;
    uint64_t hash;
    char format[24];
} findings;

static void describe(job *run, const char *path, const grn_dataset *dataset,
                     const grn_survey *survey)
{
    const grn_expression *data = &dataset->data;
    grn_note(&run->notes, "read %s (%s%s): %s genes (%s), %s samples, %s missing cells", path,
             dataset->format,
             dataset->fixes_orientation               ? ""
             : dataset->genes_in == GRN_GENES_IN_ROWS ? ", genes in rows"
                                                      : ", genes in columns",
             grn_describe_count(data->n_genes).text,
             grn_names_examples(&data->genes, NULL, data->n_genes).text,
             grn_describe_count(data->n_samples).text, grn_describe_count(survey->n_missing).text);
}

static grn_status prepare(job *run, const char *path, grn_dataset *dataset,
                          const grn_survey *survey, grn_frame *interventions, grn_error *err)
{
    grn_status status;
    grn_names listed = {0};
    const char *list = run->options.gene_list;
    grn_context context = job_context(run);
    grn_preparing given = {path,
                           {list, list ? &listed : NULL},
                           &(grn_appraisal){*survey, dataset->scale},
                           run->options.interventions ? interventions : NULL};
    if (given.interventions)
        GRN_OR_CLEANUP(interventions_read(run, &dataset->data, interventions, err));
    if (list)
        GRN_OR_CLEANUP(lists_read(list, &dataset->data.genes, &run->notes, &listed, err));
    status = grn_prepare(&context, &dataset->data, &given, &run->options, err);
cleanup:
    grn_names_free(&listed);
    return status;
}

static grn_status load_on_root(job *run, const char *path, grn_dataset *dataset,
                               grn_frame *interventions, findings *found, grn_error *err)
{
    const grn_expression *data = &dataset->data;
    grn_survey survey;
    GRN_OR_RETURN(input_read(run, path, dataset, &survey, err));
    GRN_OR_RETURN(lists_settle_names(run, dataset, err));
    describe(run, path, dataset, &survey);
    found->hash = grn_expression_hash(data);
    found->genes_in = dataset->genes_in;
    snprintf(found->format, sizeof found->format, "%s", dataset->format);

    job_phase(run, "prepare");
    GRN_OR_RETURN(prepare(run, path, dataset, &survey, interventions, err));
    found->n_genes = data->n_genes;
    found->n_samples = data->n_samples;
    found->n_stored = grn_expression_stored(data);
    found->design_bytes = grn_design_bytes(data->design);
    found->is_sparse = data->row_start;
    found->is_levels = data->is_levels;
    return GRN_OK;
}

static void record(job *run, const char *path, const findings *found)
{
    char hash[24];
    snprintf(hash, sizeof hash, "%016" PRIx64, found->hash);
    job_record_text(run, "input", path);
    job_record_text(run, "input_hash", hash);
    job_record_text(run, "input_format", found->format);
    job_record_text(run, "genes_in", grn_orientation_name(found->genes_in));
}

/* Moves rank 0's cells into a block that every node holds once. */
static grn_status share_cells(job *run, const findings *found, input *in, grn_error *err)
{
    grn_expression *data = &in->data;
    size_t sizes[] = {found->n_stored * sizeof *data->values,
                      found->is_sparse ? (found->n_genes + 1) * sizeof *data->row_start : 0,
                      found->is_sparse ? found->n_stored * sizeof *data->sample_of : 0};
    size_t bytes = sizes[0] + sizes[1] + sizes[2];
    GRN_OR_RETURN(shared_alloc_to_move(&run->team, bytes, "the data", &in->block, err));
    void *own[] = {data->values, data->row_start, data->sample_of}, *shared[3];
    char *next = in->block.data;
    for (size_t i = 0; i < 3; next += sizes[i++]) {
        shared[i] = i == 0 || found->is_sparse ? next : NULL;
        if (own[i])
            grn_move_bytes(next, own[i], sizes[i]);
        free(own[i]);
    }
    data->values = shared[0];
    data->row_start = shared[1];
    data->sample_of = shared[2];
    in->is_shared = true;
    shared_exchange(&run->team, &in->block, (span){0, job_is_root(run) ? bytes : 0});
    return GRN_OK;
}

/* Threads read rank 0's own cells. The empty block makes it wait for them before it frees those. */
static grn_status lend_cells(job *run, input *in, grn_error *err)
{
    grn_expression lender = in->data;
    team_broadcast(&run->team, &lender, sizeof lender, 0);
    in->data.values = lender.values;
    in->data.row_start = lender.row_start;
    in->data.sample_of = lender.sample_of;
    in->is_shared = !job_is_root(run);
    return shared_alloc(&run->team, 0, "the data", &in->block, err);
}

static grn_status share_column(const team *ranks, grn_column *column, grn_error *err)
{
    size_t sizes[] = {column->level_of ? column->count : 0, column->numbers ? column->count : 0};
    team_broadcast(ranks, sizes, sizeof sizes, 0);
    if (sizes[0] + sizes[1] == 0)
        return GRN_OK;
    GRN_OR_RETURN(
        team_agree(ranks, grn_column_reserve(column, sizes[0] + sizes[1], sizes[1], err), err));
    if (sizes[1])
        team_broadcast(ranks, column->numbers, sizes[1] * sizeof *column->numbers, 0);
    else
        team_broadcast(ranks, column->level_of, sizes[0] * sizeof *column->level_of, 0);
    return team_broadcast_names(ranks, &column->levels, err);
}

static grn_status share_frame(const team *ranks, grn_frame *frame, grn_error *err)
{
    grn_names headings = {0};
    grn_status status =
        team_broadcast_names(ranks, ranks->rank ? &headings : &frame->headings, err);
    for (size_t i = 0; i < headings.count && status == GRN_OK; i++)
        status = grn_frame_take(frame, grn_names_at(&headings, i), &(grn_column){0}, err);
    grn_names_free(&headings);
    GRN_OR_RETURN(team_agree(ranks, status, err));
    for (size_t i = 0; i < frame->headings.count; i++)
        GRN_OR_RETURN(share_column(ranks, &frame->columns[i], err));
    return GRN_OK;
}

grn_status input_load(job *run, const char *path, input *in, grn_error *err)
{
    grn_dataset dataset = {0};
    grn_frame interventions = {0};
    findings found = {0};
    job_phase(run, "read");
    grn_status status =
        job_is_root(run) ? load_on_root(run, path, &dataset, &interventions, &found, err) : GRN_OK;
    *in = (input){.data = dataset.data, .interventions = interventions};
    JOB_OR_RETURN(run, status);
    team_broadcast(&run->team, &found, sizeof found, 0);
    record(run, path, &found);
    in->data.n_genes = found.n_genes;
    in->data.n_samples = found.n_samples;
    in->data.is_levels = found.is_levels;
    GRN_OR_RETURN(team_broadcast_names(&run->team, &in->data.genes, err));
    GRN_OR_RETURN(team_broadcast_names(&run->team, &in->data.samples, err));
    GRN_OR_RETURN(team_broadcast_names(&run->team, &in->data.labels, err));
    GRN_OR_RETURN(team_broadcast_names(&run->team, &in->data.genes_read, err));
    GRN_OR_RETURN(share_frame(&run->team, &in->data.sample_table, err));
    GRN_OR_RETURN(share_frame(&run->team, &in->interventions, err));
    if (found.design_bytes > 0) {
        in->data.design = job_is_root(run) ? in->data.design : malloc(found.design_bytes);
        JOB_OR_RETURN(run,
                      in->data.design ? GRN_OK : GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory"));
        team_broadcast(&run->team, in->data.design, found.design_bytes, 0);
    }
    if (run->team.size == 1)
        return GRN_OK;
    return run->team.is_one_process ? lend_cells(run, in, err) : share_cells(run, &found, in, err);
}

grn_status input_problem(job *run, const char *path, input *in, grn_problem *problem,
                         grn_error *err)
{
    GRN_OR_RETURN(input_load(run, path, in, err));
    *problem =
        (grn_problem){.name = path,
                      .data = &in->data,
                      .interventions = run->options.interventions ? &in->interventions : NULL};
    if (!run->options.regulators)
        return GRN_OK;
    bool *is_regulator = GRN_NEW(&in->pool, bool, in->data.n_genes);
    JOB_OR_RETURN(run, grn_pool_status(&in->pool, err));
    problem->is_regulator = is_regulator;
    return lists_regulators(run, &in->data.genes, &in->data.genes_read, is_regulator, err);
}

void input_free(input *in)
{
    if (in->is_shared) {
        in->data.values = NULL;
        in->data.row_start = NULL;
        in->data.sample_of = NULL;
    }
    shared_free(&in->block);
    grn_expression_free(&in->data);
    grn_frame_free(&in->interventions);
    grn_pool_free(&in->pool);
    *in = (input){0};
}
