#include "input/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "core/sizes.h"
#include "expression/builder.h"
#include "expression/columns.h"
#include "expression/design.h"
#include "input/interventions.h"
#include "input/lists.h"
#include "input/read.h"
#include "parallel/cores.h"
#include "prepare/prepare.h"

/* What rank 0 found, for the other ranks. */
typedef struct {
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

static grn_status load_on_root(job *run, const char *path, int n_threads, grn_dataset *dataset,
                               grn_frame *interventions, findings *found, grn_error *err)
{
    const grn_expression *data = &dataset->data;
    grn_survey survey;
    GRN_OR_RETURN(input_read(run, path, n_threads, dataset, &survey, err));
    GRN_OR_RETURN(lists_settle_names(run, dataset, err));
    describe(run, path, dataset, &survey);
    found->hash = grn_expression_hash(data);
    found->genes_in = dataset->genes_in;
    snprintf(found->format, sizeof found->format, "%s", dataset->format);

    job_phase(run, "prepare");
    return prepare(run, path, dataset, &survey, interventions, err);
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

enum { LARGE_ARRAYS = 7 };

typedef struct {
    void *pointers[LARGE_ARRAYS]; /* The address of each array's pointer. */
    size_t sizes[LARGE_ARRAYS];
} array_list;

static array_list large_arrays(grn_expression *data)
{
    grn_names *names = &data->samples;
    size_t stored = grn_expression_stored(data);
    return (array_list){{&data->values, &data->row_start, &data->sample_of, &data->design,
                         &names->text, &names->offsets, &names->slots},
                        {stored * sizeof *data->values,
                         data->row_start ? (data->n_genes + 1) * sizeof *data->row_start : 0,
                         data->row_start ? stored * sizeof *data->sample_of : 0,
                         grn_design_bytes(data->design), names->text_size,
                         names->count * sizeof *names->offsets,
                         names->n_slots * sizeof *names->slots}};
}

/* Returns what the pointer was. */
static void *repoint(void *pointer, void *array)
{
    void *old;
    memcpy(&old, pointer, sizeof old);
    memcpy(pointer, &array, sizeof array);
    return old;
}

/* Moves rank 0's large arrays into a block that every node holds once. */
static grn_status share_cells(job *run, input *in, grn_error *err)
{
    grn_expression *data = &in->data, roots = *data;
    array_list arrays = large_arrays(data);
    team_broadcast(&run->team, arrays.sizes, sizeof arrays.sizes, 0);
    team_broadcast(&run->team, &roots, sizeof roots, 0);
    size_t starts[LARGE_ARRAYS + 1] = {0};
    for (size_t i = 0; i < LARGE_ARRAYS; i++)
        starts[i + 1] = starts[i] + round_up(arrays.sizes[i], GRN_ALIGNMENT);
    GRN_OR_RETURN(
        shared_alloc_to_move(&run->team, starts[LARGE_ARRAYS], "the data", &in->block, err));
    data->n_genes = roots.n_genes;
    data->n_samples = roots.n_samples;
    data->is_levels = roots.is_levels;
    if (!job_is_root(run))
        data->samples = roots.samples;
    core_loan loan = cores_borrow(&run->team);
    for (size_t i = 0; i < LARGE_ARRAYS; i++) {
        char *shared = (char *)in->block.data + starts[i];
        void *own = repoint(arrays.pointers[i], i == 0 || arrays.sizes[i] ? shared : NULL);
        if (job_is_root(run) && own) {
            grn_move_bytes(shared, own, arrays.sizes[i], loan.n_threads);
            free(own);
        }
    }
    cores_return(&run->team, &loan);
    in->is_shared = true;
    shared_exchange(&run->team, &in->block, (span){0, job_is_root(run) ? starts[LARGE_ARRAYS] : 0});
    return GRN_OK;
}

/* Threads read rank 0's own data. The empty block makes it wait for them before it frees that. */
static grn_status lend_data(job *run, input *in, grn_error *err)
{
    team_broadcast(&run->team, &in->data, sizeof in->data, 0);
    team_broadcast(&run->team, &in->interventions, sizeof in->interventions, 0);
    in->is_borrowed = !job_is_root(run);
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
    core_loan loan = cores_borrow(&run->team);
    grn_status status = job_is_root(run) ? load_on_root(run, path, loan.n_threads, &dataset,
                                                        &interventions, &found, err)
                                         : GRN_OK;
    cores_return(&run->team, &loan);
    *in = (input){.data = dataset.data, .interventions = interventions};
    JOB_OR_RETURN(run, status);
    team_broadcast(&run->team, &found, sizeof found, 0);
    record(run, path, &found);
    if (run->team.is_one_process)
        return lend_data(run, in, err);
    job_phase(run, "share");
    GRN_OR_RETURN(team_broadcast_names(&run->team, &in->data.genes, err));
    GRN_OR_RETURN(team_broadcast_names(&run->team, &in->data.labels, err));
    GRN_OR_RETURN(team_broadcast_names(&run->team, &in->data.genes_read, err));
    GRN_OR_RETURN(share_frame(&run->team, &in->data.sample_table, err));
    GRN_OR_RETURN(share_frame(&run->team, &in->interventions, err));
    return share_cells(run, in, err);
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
        array_list arrays = large_arrays(&in->data);
        for (size_t i = 0; i < LARGE_ARRAYS; i++)
            repoint(arrays.pointers[i], NULL);
    }
    shared_free(&in->block);
    if (!in->is_borrowed) {
        grn_expression_free(&in->data);
        grn_frame_free(&in->interventions);
    }
    grn_pool_free(&in->pool);
    *in = (input){0};
}
