/* The whole job: ranks score batches of samples, and then test rows of regulators. */
#include "grapnel/activity.h"

#include <stdlib.h>
#include <string.h>

#include "activity/markers.h"
#include "activity/statistic.h"
#include "core/format.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "core/tails.h"
#include "expression/design.h"
#include "run/progress.h"
#include "run/result.h"
#include "run/shared.h"

/* In the order of --statistic. */
static const statistic *const statistics[] = {&activity_ulm, &activity_mlm, &activity_aucell};

typedef struct {
    scoring task;
    regulon_set regulons;
    marker_test test;
    const statistic *chosen;
    void *state;         /* The statistic's. */
    shared_block scores; /* Floats [batch][regulator][width]. */
    double *wide_row;    /* Room for two. */
    grn_pool pool;
} activity;

typedef struct {
    grn_problem problem; /* First, so that the job can find the rest from it. */
    const grn_regulons *network;
} request;

grn_gene_cells cells_within(const grn_expression *data, size_t gene, span samples)
{
    grn_gene_cells all = grn_expression_cells(data, gene);
    if (!all.sample_of)
        return (grn_gene_cells){samples.end - samples.begin, all.values + samples.begin, NULL};
    size_t first = grn_first_from(all.sample_of, all.count, samples.begin);
    size_t count =
        grn_first_from(all.sample_of + first,
                       size_min(all.count - first, samples.end - samples.begin), samples.end);
    return (grn_gene_cells){count, all.values + first, all.sample_of + first};
}

static void survey_gene(grn_gene_cells cells, size_t n_samples, bool *counts, double *stand_in)
{
    size_t n_missing = 0, n_zeros = 0;
    for (size_t i = 0; i < cells.count; i++) {
        n_missing += cells.values[i] != cells.values[i];
        n_zeros += cells.values[i] == 0;
    }
    double sum = 0;
    for (size_t i = 0; i < cells.count && n_missing > 0; i++)
        sum += isnan(cells.values[i]) ? 0 : cells.values[i];
    *counts = n_missing + n_zeros < cells.count;
    *stand_in = *counts && n_missing > 0 ? sum / (double)(n_samples - n_missing) : NAN;
}

/* A gene that is never detected says nothing of any sample, and decoupler too leaves it out. */
static grn_status survey_genes(job *run, activity *work, grn_error *err)
{
    scoring *task = &work->task;
    size_t n = task->data->n_genes, n_gapped = 0;
    bool *counts = GRN_NEW(&work->pool, bool, n);
    double *stand_in = GRN_NEW(&work->pool, double, n);
    JOB_OR_RETURN(run, grn_pool_status(&work->pool, err));
    for (size_t gene = (size_t)run->team.rank; gene < n; gene += (size_t)run->team.size)
        survey_gene(grn_expression_cells(task->data, gene), task->data->n_samples, &counts[gene],
                    &stand_in[gene]);
    team_reduce(&run->team, counts, n, TEAM_OR);
    team_reduce(&run->team, stand_in, n * sizeof *stand_in, TEAM_OR);
    for (size_t gene = 0; gene < n; gene++) {
        task->n_counted += counts[gene];
        n_gapped += isnan(stand_in[gene]) ? 0 : 1;
    }
    task->counts = counts;
    task->stand_in = stand_in;
    if (task->n_counted < n)
        grn_note(&run->notes, "genes that are never detected are left out (%s)",
                 grn_describe_count(n - task->n_counted).text);
    if (n_gapped > 0)
        grn_note(&run->notes, "%s genes have missing cells, which take the gene's mean",
                 grn_describe_count(n_gapped).text);
    return GRN_OK;
}

static grn_status score_batches(job *run, activity *work, grn_error *err)
{
    const scoring *task = &work->task;
    size_t m = task->data->n_samples, n_batches = divide_up(m, task->width);
    size_t cells = work->regulons.names.count * task->width;
    span mine = span_part(n_batches, run->team.rank, run->team.size);
    GRN_OR_RETURN(shared_alloc(&run->team, n_batches * cells * sizeof(float), "the activities",
                               &work->scores, err));
    progress meter = progress_start(run, "scoring regulons");
    for (size_t batch = mine.begin; batch < mine.end && !job_is_cancelled(run); batch++) {
        span samples = {batch * task->width, size_min(m, (batch + 1) * task->width)};
        work->chosen->score(task, work->state, samples, (float *)work->scores.data + batch * cells);
        progress_update(&meter, (double)(batch + 1 - mine.begin) / (double)(mine.end - mine.begin));
    }
    progress_end(&meter);
    JOB_OR_RETURN(run, job_is_cancelled(run) ? GRN_FAIL(err, GRN_STOPPED, "stopped on request")
                                             : GRN_OK);
    shared_exchange(&run->team, &work->scores,
                    (span){mine.begin * cells * sizeof(float), mine.end * cells * sizeof(float)});
    return GRN_OK;
}

/* Covariates are taken out of a regulator's activity as they would be out of a gene. */
static void adjust_row(const activity *work, float *row)
{
    size_t m = work->task.data->n_samples;
    grn_expression one = {
        .n_genes = 1, .n_samples = m, .values = work->wide_row, .design = work->task.data->design};
    for (size_t s = 0; s < m; s++)
        one.values[s] = row[s];
    grn_adjusted_row(&one, 0, work->wide_row + m);
    for (size_t s = 0; s < m; s++)
        row[s] = (float)work->wide_row[m + s];
}

static void fill_rows(void *source, span rows, void *const *strips)
{
    const activity *work = source;
    size_t m = work->task.data->n_samples, width = work->task.width, n = work->regulons.names.count;
    float *row = strips[0];
    for (size_t r = rows.begin; r < rows.end; r++, row += m) {
        if (work->chosen->score_row)
            work->chosen->score_row(&work->task, work->state, r, row);
        for (size_t first = 0; work->chosen->score && first < m; first += width)
            memcpy(row + first, (const float *)work->scores.data + first * n + r * width,
                   size_min(width, m - first) * sizeof(float));
        if (work->task.data->design)
            adjust_row(work, row);
    }
}

static grn_status warn_of_flat_samples(job *run, activity *work, float *row, grn_error *err)
{
    const grn_expression *data = work->task.data;
    uint32_t examples[8];
    size_t n_flat = 0;
    fill_rows(work, (span){0, 1}, (void *[]){row});
    for (uint32_t s = 0; s < data->n_samples; s++)
        if (isnan(row[s]) && n_flat++ < 8)
            examples[n_flat - 1] = s;
    if (n_flat == data->n_samples)
        return GRN_FAIL(err, GRN_ERR_INPUT, "in no sample do the genes differ");
    if (n_flat > 0)
        grn_warn(&run->notes, "%s samples have one value in every gene, and so no activities: %s",
                 grn_describe_count(n_flat).text,
                 grn_names_examples(&data->samples, examples, n_flat).text);
    return GRN_OK;
}

/* The texts last as long as the result. */
static const char **keep_names(grn_result *result, const char *heading, const grn_names *names)
{
    const char **kept = result_add_column(result, heading, GRN_TEXT, names->count);
    char *text = GRN_NEW(&result->pool, char, names->text_size);
    if (!kept || !text || names->count == 0)
        return kept;
    memcpy(text, names->text, names->text_size);
    for (size_t i = 0; i < names->count; i++)
        kept[i] = text + names->offsets[i];
    return kept;
}

/* Both arrays are [regulator][group]. The table goes by group, and then by falling effect. */
static grn_status list_markers(activity *work, const double *effects, double *p_values,
                               grn_result *result, grn_error *err)
{
    size_t n = work->regulons.names.count, n_groups = work->test.groups.levels.count;
    const char *const *regulators = grn_result_find(result, "regulators")->data;
    const char **groups = keep_names(result, "groups", &work->test.groups.levels);
    const char **regulator = result_add_column(result, "markers/regulator", GRN_TEXT, n * n_groups);
    const char **group = result_add_column(result, "markers/group", GRN_TEXT, n * n_groups);
    float *effect = result_add_column(result, "markers/effect", GRN_FLOAT32, n * n_groups);
    double *q_value = result_add_column(result, "markers/q_value", GRN_FLOAT64, n * n_groups);
    grn_keyed *sorted = GRN_NEW(&result->pool, grn_keyed, 2 * n);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    GRN_OR_RETURN(grn_adjust_fdr(p_values, n * n_groups, err));
    for (size_t g = 0, at = 0; g < n_groups; g++) {
        for (uint32_t r = 0; r < n; r++) {
            double own = effects[r * n_groups + g];
            sorted[r] = (grn_keyed){grn_sort_key(isnan(own) ? INFINITY : -own), .item = r};
        }
        grn_sort_keyed(sorted, n, sorted + n);
        for (const grn_keyed *next = sorted; next < sorted + n; next++, at++) {
            regulator[at] = regulators[next->item];
            group[at] = groups[g];
            effect[at] = (float)effects[next->item * n_groups + g];
            q_value[at] = p_values[next->item * n_groups + g];
        }
    }
    return GRN_OK;
}

static grn_status find_markers(job *run, activity *work, float *row, grn_result *result,
                               grn_error *err)
{
    size_t n = work->regulons.names.count, n_groups = work->test.groups.levels.count;
    double *effects = GRN_NEW(&work->pool, double, 2 * n * n_groups);
    JOB_OR_RETURN(run, grn_pool_status(&work->pool, err));
    double *p_values = effects + n * n_groups;
    span mine = span_part(n, run->team.rank, run->team.size);
    for (size_t r = mine.begin; r < mine.end; r++) {
        fill_rows(work, (span){r, r + 1}, (void *[]){row});
        markers_test(&work->test, row, effects + r * n_groups, p_values + r * n_groups);
    }
    team_reduce_to_root(&run->team, effects, 2 * n * n_groups * sizeof *effects, TEAM_OR);
    return team_agree(
        &run->team, job_is_root(run) ? list_markers(work, effects, p_values, result, err) : GRN_OK,
        err);
}

static grn_status describe(activity *work, grn_result *result, grn_error *err)
{
    const regulon_set *set = &work->regulons;
    keep_names(result, "regulators", &set->names);
    keep_names(result, "samples", &work->task.data->samples);
    int64_t *sizes = result_add_column(result, "n_targets", GRN_INT64, set->names.count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t r = 0; r < set->names.count; r++)
        sizes[r] = (int64_t)(set->by_regulator.start[r + 1] - set->by_regulator.start[r]);
    result->rows = (row_source){.n_matrices = 1,
                                .names = {"activity"},
                                .types = {GRN_FLOAT32},
                                .n_rows = set->names.count,
                                .n_columns = work->task.data->n_samples,
                                .fill = fill_rows,
                                .source = work};
    return GRN_OK;
}

static void release(void *state)
{
    activity *work = state;
    shared_free(&work->scores);
    markers_free(&work->test);
    regulons_free(&work->regulons);
    grn_pool_free(&work->pool);
}

/* Every rank gets as many batches as the others. */
static size_t batch_width(const job *run, size_t n_samples)
{
    size_t n_ranks = (size_t)run->team.size, widest = statistics[run->options.statistic]->widest;
    return widest == 0 ? n_samples
                       : divide_up(n_samples, divide_up(n_samples, widest * n_ranks) * n_ranks);
}

static grn_status run_activity(job *run, const grn_problem *problem, grn_result *result,
                               grn_error *err)
{
    const grn_expression *data = problem->data;
    if (data->n_samples == 0 || data->labels.count > 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "activity needs samples with measured values");
    activity *work = result->state = GRN_NEW(&result->pool, activity, 1);
    float *row = GRN_NEW(&result->pool, float, data->n_samples);
    double *wide_row = GRN_NEW(&result->pool, double, 2 * data->n_samples);
    JOB_OR_RETURN(run, grn_pool_status(&result->pool, err));
    result->release = release;
    work->wide_row = wide_row;
    work->chosen = statistics[run->options.statistic];
    work->task = (scoring){data, &work->regulons, .isa = run->isa,
                           .width = batch_width(run, data->n_samples)};
    job_phase(run, "activity");
    GRN_OR_RETURN(survey_genes(run, work, err));
    GRN_OR_RETURN(regulons_match(run, ((const request *)problem)->network, data, work->task.counts,
                                 &work->regulons, err));
    if (run->options.groups_by)
        JOB_OR_RETURN(run, markers_begin(run, data, &work->test, err));
    JOB_OR_RETURN(run, work->chosen->begin(&work->task, &work->pool, &work->state, err));
    if (work->chosen->score)
        GRN_OR_RETURN(score_batches(run, work, err));
    else
        work->chosen->measure(&work->task, work->state, &run->team);
    GRN_OR_RETURN(warn_of_flat_samples(run, work, row, err));
    JOB_OR_RETURN(run, describe(work, result, err));
    return run->options.groups_by ? find_markers(run, work, row, result, err) : GRN_OK;
}

grn_status grn_activity(const grn_context *context, const grn_problem *problem,
                        const grn_regulons *network, const grn_settings *settings,
                        grn_result **result, grn_error *err)
{
    request asked = {*problem, network};
    return job_call(run_activity, ACTIVITY, context, &asked.problem, settings, result, err);
}
