#include "grapnel/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "front/request.h"
#include "grapnel/compare.h"
#include "grapnel/infer.h"
#include "prepare/prepare.h"

grn_status start_result(request *asked, grn_error *err)
{
    asked->result = calloc(1, sizeof *asked->result);
    return asked->result ? GRN_OK : GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
}

static grn_status run_mim(request *asked, grn_error *err)
{
    return grn_mutual_information(&asked->context, &asked->problem, &asked->run.options,
                                  &asked->result, err);
}

static grn_status run_compare(request *asked, grn_error *err)
{
    return grn_compare(&asked->context, &asked->problem, &asked->run.options, &asked->result, err);
}

static grn_status read_mim(void *state, float *rows, size_t stride, grn_error *err)
{
    request *asked = state;
    const grn_array *values = input_named(asked, "mim"), *signs = input_named(asked, "mim_signs");
    size_t size = asked->data.genes.count;
    double *row = GRN_NEW(&asked->pool, double, 2 * size), *sign = row + size;
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    for (size_t r = 0; r < size; r++) {
        array_numbers(values, r * size, size, row);
        if (signs)
            array_numbers(signs, r * size, size, sign);
        for (size_t c = 0; c < size; c++)
            rows[r * stride + c] = (float)(sign[c] < 0 ? -row[c] : row[c]);
    }
    return GRN_OK;
}

static grn_status mark_regulators(request *asked, grn_error *err)
{
    if (!asked->run.options.regulators)
        return GRN_OK;
    grn_status status;
    grn_names list = {0};
    bool *is_regulator = GRN_NEW(&asked->pool, bool, asked->data.genes.count);
    asked->problem.is_regulator = is_regulator;
    GRN_OR_CLEANUP(grn_pool_status(&asked->pool, err));
    GRN_OR_CLEANUP(input_names(asked, "regulators", &list, err));
    status = grn_mark_regulators(&asked->context, &asked->data, (grn_name_list){NULL, &list},
                                 is_regulator, err);
cleanup:
    grn_names_free(&list);
    return status;
}

static grn_status run_infer(request *asked, grn_error *err)
{
    const grn_array *values = input_named(asked, "mim"), *signs = input_named(asked, "mim_signs");
    grn_mim_source source = {&asked->data.genes, .has_signs = signs != NULL, .read = read_mim,
                             .state = asked};
    if (values) {
        GRN_OR_RETURN(input_names(asked, "gene_names", &asked->data.genes, err));
        size_t cells = source.genes->count * source.genes->count;
        if (cells == 0 || values->type == GRN_TEXT || array_count(values) != cells ||
            (signs && array_count(signs) != cells))
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "mim must be a square matrix of numbers, with the genes' names");
        GRN_OR_RETURN(mark_regulators(asked, err));
        asked->problem.mim = &source;
    }
    rule_list known = {0};
    grn_status status = input_rules(asked, "known-edges", GRN_RULE_KNOWN, &known, err);
    asked->problem.rules = known.items;
    asked->problem.n_rules = known.count;
    if (status == GRN_OK)
        status =
            grn_infer(&asked->context, &asked->problem, &asked->run.options, &asked->result, err);
    free(known.items);
    asked->problem.mim = NULL;
    return status;
}

typedef struct {
    const char *name;
    command_id id;
    bool takes_data;
    grn_status (*run)(request *asked, grn_error *err);
    const char *inputs; /* The options that the program reads from files, between spaces. */
} front_job;

static const front_job jobs[] = {
    {"prepare", PREPARE, true, give_prepared, " metadata genes "},
    {"mim", MIM, true, run_mim, " metadata genes "},
    {"infer", INFER, true, run_infer, " metadata genes regulators mim interventions known-edges "},
    {"sample", SAMPLE, true, run_sample,
     " metadata genes regulators require forbid edge-prior interventions "},
    {"compare", COMPARE, true, run_compare, " metadata genes regulators "},
    {"activity", ACTIVITY, true, run_activity, " metadata genes network "},
    {"query", QUERY, false, run_query, ""},
    {"validate", VALIDATE, false, run_validate, " truth regulators "},
    {"simulate", SIMULATE, false, run_simulate, " network "},
    {"text", EXPORT, false, run_text, ""},
    {"edges", EXPORT, false, run_edges, ""}};

static const front_job *job_named(const char *name)
{
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        if (strcmp(jobs[i].name, name) == 0)
            return &jobs[i];
    return NULL;
}

static bool takes_input(const front_job *chosen, const option *row)
{
    char word[80];
    snprintf(word, sizeof word, " %s ", row->name);
    return row->kind == OPTION_INPUT && strstr(chosen->inputs, word);
}

/* An input counts as the option that would name its file, for the conditions of other options. */
static grn_status check_settings(request *asked, const front_job *chosen, grn_error *err)
{
    options *values = &asked->run.options;
    if (values->command != chosen->id)
        return GRN_FAIL(err, GRN_ERR_USAGE, "these settings were made for another command");
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (row->commands & chosen->id && takes_input(chosen, row) &&
            (input_named(asked, row->name) || input_column(asked, row->name, NULL)))
            GRN_OR_RETURN(option_set(values, row, row->name, err));
    return options_check(values, err);
}

static grn_status prepare_data(request *asked, grn_error *err)
{
    grn_status status;
    grn_expression *data = &asked->data;
    grn_names listed = {0};
    grn_appraisal found;
    grn_scale said = input_named(asked, "prepared") ? GRN_SCALE_PREPARED
                     : data->labels.count           ? GRN_SCALE_LEVELS
                                                    : GRN_SCALE_UNKNOWN;
    GRN_OR_CLEANUP(grn_appraise(data, said, &found, err));
    GRN_OR_CLEANUP(input_names(asked, "genes", &listed, err));
    const grn_array *forced = input_column(asked, "interventions", NULL);
    if (forced) {
        GRN_OR_CLEANUP(
            input_frame(asked, "interventions", array_count(forced), &asked->interventions, err));
        asked->problem.interventions = &asked->interventions;
    }
    grn_preparing given = {NULL,
                           {NULL, asked->run.options.gene_list ? &listed : NULL},
                           &found,
                           asked->problem.interventions};
    GRN_OR_CLEANUP(grn_prepare(&asked->context, data, &given, &asked->run.options, err));
    status = mark_regulators(asked, err);
cleanup:
    grn_names_free(&listed);
    return status;
}

/* The rows and columns of the result's arrays go by these. */
static void add_names(request *asked)
{
    const grn_expression *data = &asked->data;
    result_add_names(asked->result, "gene_names", &data->genes, NULL, data->genes.count);
    result_add_names(asked->result, "sample_names", &data->samples, NULL, data->samples.count);
    if (asked->problem.is_regulator)
        result_add_copy(asked->result, "is_regulator", GRN_INT8, data->genes.count,
                        asked->problem.is_regulator);
}

static grn_status serve(request *asked, const front_job *chosen, grn_error *err)
{
    GRN_OR_RETURN(check_settings(asked, chosen, err));
    asked->problem =
        (grn_problem){.data = &asked->data, .as_matrix = input_named(asked, "as_matrix") != NULL};
    if (chosen->takes_data && !asked->run.options.mim) {
        GRN_OR_RETURN(take_data(asked, err));
        if (asked->result)
            return grn_pool_status(&asked->result->pool, err);
        GRN_OR_RETURN(prepare_data(asked, err));
    }
    grn_status status = chosen->run(asked, err);
    if (status != GRN_OK && status != GRN_NOT_CONVERGED)
        return status;
    add_names(asked);
    GRN_OR_RETURN(grn_pool_status(&asked->result->pool, err));
    return status;
}

grn_status grn_run(const grn_context *context, const char *command, const grn_array *inputs,
                   size_t n_inputs, const grn_settings *settings, grn_result **result,
                   grn_error *err)
{
    *result = NULL;
    const front_job *chosen = job_named(command);
    if (!chosen)
        return GRN_FAIL(err, GRN_ERR_USAGE, "the library has no job called '%s'", command);
    request asked = {.inputs = inputs, .n_inputs = n_inputs};
    if (context)
        asked.context = (grn_context){.notes = context->notes, .monitor = context->monitor};
    asked.run = (job){team_of_one(), *settings, .notes = asked.context.notes,
                      .monitor = asked.context.monitor};
    grn_status status = serve(&asked, chosen, err);
    if (status == GRN_OK || status == GRN_NOT_CONVERGED)
        *result = asked.result;
    else
        grn_result_free(asked.result);
    grn_expression_free(&asked.data);
    grn_frame_free(&asked.interventions);
    grn_pool_free(&asked.pool);
    return status;
}

command_id command_named(const char *name)
{
    return job_named(name) ? job_named(name)->id : 0;
}

bool command_takes_input(const char *name, const option *row)
{
    return takes_input(job_named(name), row);
}
