/* A caller's matrix, dense or sparse and either way round, becomes data that owns its arrays. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sizes.h"
#include "expression/builder.h"
#include "expression/choice.h"
#include "expression/columns.h"
#include "expression/compressed.h"
#include "expression/dealer.h"
#include "expression/design.h"
#include "expression/pages.h"
#include "expression/passes.h"
#include "front/request.h"
#include "prepare/prepare.h"
#include "run/memory.h"
#include "run/store.h"
#include "run/threads.h"
#include "text/dataset.h"
#include "text/gene_names.h"
#include "text/labels.h"

/* Lines are what lies together in the caller's memory: genes, or samples. */
typedef struct {
    request *asked;
    const grn_array *values, *starts, *places;
    bool by_sample;
    size_t n_lines, length;
    bool *keep;         /* By sample. */
    uint32_t *place_of; /* Each sample's among those kept, or GRN_NO_LEVEL; NULL if all are. */
    size_t first;       /* The item that these two begin with. */
    double *numbers;
    uint32_t *indices;
} matrix;

static grn_status find_shape(request *asked, matrix *from, grn_error *err)
{
    const grn_array *shape = input_named(asked, "shape");
    *from = (matrix){asked, input_named(asked, "values"), input_named(asked, "starts"),
                     input_named(asked, "places"),
                     .by_sample = input_named(asked, "by_sample") != NULL};
    double sides[2] = {0};
    if (shape && shape->type != GRN_TEXT && array_count(shape) == 2)
        array_numbers(shape, 0, 2, sides);
    if (!(fmin(sides[0], sides[1]) >= 1 && sides[0] <= GRN_LONGEST_AXIS &&
          sides[1] <= GRN_LONGEST_AXIS))
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "the data needs 1 to %d genes, and as many samples at most",
                        GRN_LONGEST_AXIS);
    asked->data.n_genes = (size_t)sides[0];
    asked->data.n_samples = (size_t)sides[1];
    from->n_lines = (size_t)sides[from->by_sample];
    from->length = (size_t)sides[!from->by_sample];
    bool fits =
        from->values && !from->starts && array_count(from->values) == from->n_lines * from->length;
    if (from->values && from->starts && from->places)
        fits = from->values->type != GRN_TEXT && from->starts->type != GRN_TEXT &&
               from->places->type != GRN_TEXT && array_count(from->starts) == from->n_lines + 1 &&
               array_count(from->places) == array_count(from->values);
    if (!fits)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the data's values do not fit its shape");
    if (from->values->type == GRN_TEXT && asked->run.options.command != SAMPLE)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "the data holds text, and only sample takes category labels");
    return GRN_OK;
}

static grn_status name_axis(request *asked, const char *axis, const char *table, size_t count,
                            grn_names *names, grn_frame *frame, grn_error *err)
{
    GRN_OR_RETURN(input_names(asked, axis, names, err));
    if (names->count > 0 && names->count != count)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the data has %zu %s, and %zu names for them", count,
                        axis, names->count);
    GRN_OR_RETURN(grn_number_names(names, count, err));
    return input_frame(asked, table, count, frame, err);
}

static grn_status list_levels(request *asked, const grn_factor *factor, grn_error *err)
{
    size_t n = factor->levels.count, n_large = 0, n_small = 0;
    uint32_t *large = GRN_NEW(&asked->pool, uint32_t, 2 * n), *small = large + n;
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    for (uint32_t level = 0; level < n; level++)
        *(factor->sizes[level] < FEWEST_SAMPLES ? &small[n_small++] : &large[n_large++]) = level;
    if (n_large == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "no level of '%.60s' has %d samples; is it an ID or a measurement?",
                        asked->run.options.by, FEWEST_SAMPLES);
    if (n_small > 0)
        grn_warn(&asked->run.notes, "--by: skipped the levels with fewer than %d samples: %s",
                 FEWEST_SAMPLES, grn_names_examples(&factor->levels, small, n_small).text);
    GRN_OR_RETURN(start_result(asked, err));
    result_add_names(asked->result, "levels", &factor->levels, large, n_large);
    return GRN_OK;
}

/* Narrows `keep`, which marks the samples that the data still has, to one level of --by. */
static grn_status choose_level(request *asked, bool *keep, size_t n_before, grn_error *err)
{
    grn_status status;
    grn_expression *data = &asked->data;
    const char *by = asked->run.options.by;
    grn_factor factor = {0};
    grn_names level = {0};
    size_t wanted;
    bool *is_in = GRN_NEW(&asked->pool, bool, data->n_samples);
    GRN_OR_CLEANUP(grn_pool_status(&asked->pool, err));
    GRN_OR_CLEANUP(grn_sample_factor(data, by, &factor, err));
    GRN_OR_CLEANUP(input_names(asked, "level", &level, err));
    if (level.count == 0) {
        status = list_levels(asked, &factor, err);
        goto cleanup;
    }
    GRN_OR_CLEANUP(grn_factor_level(&factor, by, grn_names_at(&level, 0), &wanted, err));
    for (size_t sample = 0, at = 0; sample < n_before; sample++)
        if (keep[sample]) {
            keep[sample] = is_in[at] = factor.level_of[at] == wanted;
            at++;
        }
    GRN_OR_CLEANUP(grn_names_keep(&data->samples, is_in, err));
    status = grn_frame_keep(&data->sample_table, is_in, err);
cleanup:
    grn_names_free(&level);
    grn_factor_free(&factor);
    return status;
}

static grn_status choose_samples(matrix *from, grn_error *err)
{
    request *asked = from->asked;
    grn_expression *data = &asked->data;
    size_t count = data->n_samples;
    from->keep = GRN_NEW(&asked->pool, bool, count);
    from->place_of = GRN_NEW(&asked->pool, uint32_t, count);
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    grn_choice choice = {.where = asked->run.options.where, .metadata_name = "metadata"};
    const grn_array *first = input_column(asked, "metadata", NULL);
    grn_status status =
        first && first->type != GRN_TEXT
            ? GRN_FAIL(err, GRN_ERR_INPUT, "the first column of metadata must name the samples")
            : input_frame(asked, "metadata", first ? array_count(first) : 0, &choice.metadata, err);
    if (status == GRN_OK)
        status = grn_choose_samples(&choice, 0, data, from->keep, &asked->run.notes, err);
    grn_frame_free(&choice.metadata);
    GRN_OR_RETURN(status);
    data->n_samples = data->samples.count;
    if (asked->run.options.by)
        GRN_OR_RETURN(choose_level(asked, from->keep, count, err));
    data->n_samples = data->samples.count;
    for (size_t sample = 0, place = 0; sample < count; place += from->keep[sample++])
        from->place_of[sample] = from->keep[sample] ? (uint32_t)place : GRN_NO_LEVEL;
    from->place_of = data->n_samples < count ? from->place_of : NULL;
    return GRN_OK;
}

/* Codes count from 1, as grn_finish_labels wants them. */
static grn_status code_labels(const matrix *from, size_t count, grn_error *err)
{
    grn_names *labels = &from->asked->data.labels;
    for (size_t i = 0; i < count; i++) {
        const char *label = ((const char *const *)from->values->data)[from->first + i];
        if (label && grn_names_find(labels, label, SIZE_MAX) == GRN_NOT_FOUND)
            GRN_OR_RETURN(grn_names_add(labels, label, SIZE_MAX, err));
        from->numbers[i] = label ? (double)grn_names_find(labels, label, SIZE_MAX) + 1 : NAN;
    }
    return GRN_OK;
}

static grn_status check_cancelled(const matrix *from, grn_error *err)
{
    const job *run = &from->asked->run;
    return job_is_cancelled(run) ? checkpoint_stopped(run, err) : GRN_OK;
}

static void widen_stretch(void *state, span items, task own)
{
    (void)own;
    const matrix *from = state;
    array_numbers(from->values, from->first + items.begin, items.end - items.begin,
                  from->numbers + items.begin);
}

/* Leaves the kept cells of some lines in `numbers`, and counts the lines that have any. */
static grn_status take_lines(matrix *from, span lines, size_t *n_kept, grn_error *err)
{
    size_t count = (lines.end - lines.begin) * from->length;
    from->first = lines.begin * from->length;
    if (from->values->type == GRN_TEXT)
        GRN_OR_RETURN(code_labels(from, count, err));
    grn_each_stretch(&from->asked->data, count, widen_stretch, from);
    const uint32_t *of_lines =
        from->by_sample && from->place_of ? from->place_of + lines.begin : NULL;
    *n_kept = grn_thin_rows(from->numbers, lines.end - lines.begin, from->length, of_lines,
                            from->by_sample ? NULL : from->place_of);
    return GRN_OK;
}

static grn_status copy_dense(matrix *from, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_expression *data = &from->asked->data;
    grn_expression lines = {.n_samples = from->by_sample ? data->n_genes : data->n_samples,
                            .n_threads = data->n_threads};
    grn_builder builder = {.data = &lines, .max_bytes = fmax(1, memory_available())};
    size_t band = size_min(1 + GRN_BATCH / from->length, from->n_lines), n_kept;
    from->numbers = GRN_NEW(&pool, double, band * from->length);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t first = 0; first < from->n_lines; first += band) {
        GRN_OR_CLEANUP(check_cancelled(from, err));
        GRN_OR_CLEANUP(
            take_lines(from, (span){first, size_min(first + band, from->n_lines)}, &n_kept, err));
        GRN_OR_CLEANUP(grn_builder_add_rows(&builder, from->numbers, n_kept, err));
    }
    GRN_OR_CLEANUP(grn_builder_finish(&builder, err));
    if (from->by_sample)
        GRN_OR_CLEANUP(grn_expression_transpose(&lines, err));
    grn_replace_cells(data, &lines);
cleanup:
    grn_expression_free(&lines);
    grn_pool_free(&pool);
    return status;
}

static void narrow_stretch(void *state, span items, task own)
{
    (void)own;
    enum { AT_ONCE = 512 };
    const matrix *from = state;
    for (size_t at = items.begin; at < items.end; at += AT_ONCE) {
        double numbers[AT_ONCE];
        size_t count = size_min(AT_ONCE, items.end - at);
        array_numbers(from->places, from->first + at, count, numbers);
        for (size_t i = 0; i < count; i++)
            from->indices[at + i] =
                (uint32_t)(numbers[i] >= 0 && numbers[i] < INT32_MAX ? (int32_t)numbers[i]
                                                                     : INT32_MAX);
    }
}

static grn_status read_entries(void *state, span entries, uint32_t *indices, double *values,
                               grn_error *err)
{
    matrix *from = state;
    from->first = entries.begin;
    from->indices = indices;
    from->numbers = values;
    grn_each_stretch(&from->asked->data, entries.end - entries.begin, narrow_stretch, from);
    if (values)
        grn_each_stretch(&from->asked->data, entries.end - entries.begin, widen_stretch, from);
    return check_cancelled(from, err);
}

static grn_status copy_sparse(matrix *from, grn_error *err)
{
    request *asked = from->asked;
    size_t *starts = GRN_NEW(&asked->pool, size_t, from->n_lines + 1);
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    for (size_t line = 0; line <= from->n_lines; line++) {
        double start;
        array_numbers(from->starts, line, 1, &start);
        if (!(start <= (double)array_count(from->values) &&
              (line ? start >= (double)starts[line - 1] : start == 0)))
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "the sparse matrix is damaged: an index is out of range");
        starts[line] = (size_t)start;
    }
    const options *values = &asked->run.options;
    grn_compressed stored = {"the sparse matrix's indices",
                             starts,
                             from->n_lines,
                             from->length,
                             !from->by_sample,
                             from->place_of,
                             1,
                             0,
                             values->given.top_variable || values->gene_list,
                             fmax(1, memory_available()),
                             read_entries,
                             from};
    return grn_read_compressed(&stored, &asked->data, err);
}

/* The design of prepared data comes back as the block that give_prepared gave out. */
static grn_status take_design(const matrix *from, size_t n_samples, grn_error *err)
{
    const grn_array *block = input_named(from->asked, "design");
    if (!block)
        return GRN_OK;
    grn_status status;
    grn_design head = {0}, *whole = NULL;
    size_t bytes = array_count(block) * type_bytes(block->type);
    memcpy(&head, block->data, size_min(bytes, sizeof head));
    bool fits = head.n_samples == n_samples && head.n_groups > 0 &&
                size_max(head.n_groups, head.n_columns) <= GRN_MOST_REGRESSORS &&
                grn_design_bytes(&head) == bytes;
    if (fits)
        GRN_OR_CLEANUP(grn_design_allocate(n_samples, head.n_groups, head.n_columns, &whole, err));
    if (!fits || !grn_design_settle(memcpy(whole, block->data, bytes)))
        GRN_OR_CLEANUP(
            GRN_FAIL(err, GRN_ERR_INPUT, "the prepared data is damaged; prepare it again"));
    if (from->asked->data.n_samples == n_samples) {
        from->asked->data.design = whole;
        return GRN_OK;
    }
    status = grn_design_subset(whole, from->keep, &from->asked->data.design, err);
cleanup:
    free(whole);
    return status;
}

grn_status take_data(request *asked, grn_error *err)
{
    matrix from;
    grn_expression *data = &asked->data;
    GRN_OR_RETURN(find_shape(asked, &from, err));
    size_t n_samples = data->n_samples;
    GRN_OR_RETURN(name_axis(asked, "gene_names", "gene_table", data->n_genes, &data->genes,
                            &data->gene_table, err));
    GRN_OR_RETURN(name_axis(asked, "sample_names", "sample_table", n_samples, &data->samples,
                            &data->sample_table, err));
    GRN_OR_RETURN(choose_samples(&from, err));
    if (asked->result)
        return GRN_OK;
    data->n_threads = threads_for(&asked->run.options);
    GRN_OR_RETURN((from.starts ? copy_sparse : copy_dense)(&from, err));
    GRN_OR_RETURN(take_design(&from, n_samples, err));
    if (from.values->type == GRN_TEXT && data->row_start)
        return GRN_FAIL(err, GRN_ERR_INPUT, "every value is missing");
    if (from.values->type == GRN_TEXT)
        GRN_OR_RETURN(grn_finish_labels(data, &asked->run.notes, err));
    if (asked->run.options.gene_names || input_named(asked, "gene_names"))
        GRN_OR_RETURN(
            grn_settle_gene_names(data, asked->run.options.gene_names, &asked->run.notes, err));
    return GRN_OK;
}

static void give_table(grn_result *result, const grn_frame *table)
{
    for (size_t i = 0; i < table->headings.count; i++) {
        const grn_column *column = &table->columns[i];
        char name[300];
        snprintf(name, sizeof name, "sample_table/%s", grn_names_at(&table->headings, i));
        if (column->numbers)
            result_add_copy(result, name, GRN_FLOAT64, column->count, column->numbers);
        else if (column->level_of)
            result_add_names(result, name, &column->levels, column->level_of, column->count);
    }
}

grn_status give_prepared(request *asked, grn_error *err)
{
    const grn_expression *data = &asked->data;
    if (asked->run.options.given.disc || asked->run.options.given.bins)
        return GRN_FAIL(err, GRN_ERR_USAGE, "only the program writes binned data");
    GRN_OR_RETURN(start_result(asked, err));
    grn_result *result = asked->result;
    if (asked->problem.as_matrix) {
        double *rows = result_add(result, "expression", GRN_FLOAT64, 2,
                                  (size_t[]){data->n_genes, data->n_samples});
        for (size_t gene = 0; rows && gene < data->n_genes; gene++)
            grn_adjusted_row(data, gene, rows + gene * data->n_samples);
        return GRN_OK;
    }
    size_t stored = grn_expression_stored(data);
    result_add_copy(result, "shape", GRN_INT64, 2, (size_t[]){data->n_genes, data->n_samples});
    result_add_copy(result, "values", GRN_FLOAT64, stored, data->values);
    if (data->row_start) {
        result_add_copy(result, "starts", GRN_INT64, data->n_genes + 1, data->row_start);
        result_add_copy(result, "places", GRN_INT32, stored, data->sample_of);
    }
    if (data->design)
        result_add_copy(result, "design", GRN_INT8, grn_design_bytes(data->design), data->design);
    if (!data->is_levels && asked->run.options.transform != GRN_TRANSFORM_NONE)
        result_add_column(result, "prepared", GRN_INT8, 1);
    give_table(result, &data->sample_table);
    return GRN_OK;
}
