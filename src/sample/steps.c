#include <math.h>
#include <string.h>

#include "bayes/space.h"
#include "evidence/course.h"
#include "evidence/perturbed.h"
#include "sample/dynamic.h"

typedef struct {
    const grn_expression *data;
    const gene_set *genes;
    time_course course;
    perturbations perturbed;
    step_data *made;
} stepping;

static grn_status check_course(const stepping *from, const grn_notes *notes, grn_error *err)
{
    const time_course *course = &from->course;
    size_t n_used = 0;
    for (size_t sample = 0; sample < from->data->n_samples; sample++)
        n_used += course->points.of_sample[sample] != NO_POOL;
    if (from->data->is_levels && n_used > course->points.count)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "levels cannot be averaged, so each sample of a series needs a time of its "
                        "own; give --series");
    double shortest = INFINITY, longest = 0;
    for (const time_step *step = course->steps; step < course->steps + course->n_steps; step++) {
        shortest = fmin(shortest, step->length);
        longest = fmax(longest, step->length);
    }
    if (longest > 2 * shortest)
        grn_warn(notes,
                 "steps last from %g to %g, and this model treats them alike; infer --time allows "
                 "for their lengths",
                 shortest, longest);
    return GRN_OK;
}

static grn_status lay_out_values(const stepping *from, grn_error *err)
{
    const time_course *course = &from->course;
    step_data *made = from->made;
    size_t n = from->genes->size, m = course->n_steps;
    made->values = (grn_expression){.n_genes = 2 * n,
                                    .n_samples = m,
                                    .values = GRN_NEW(&made->pool, double, 2 * n * m),
                                    .is_levels = from->data->is_levels};
    double *scratch = GRN_NEW(&made->pool, double, 3 * from->data->n_samples);
    float *points = GRN_NEW(&made->pool, float, course->points.count);
    GRN_OR_RETURN(grn_pool_status(&made->pool, err));
    for (size_t row = 0; row < 2 * n; row++) {
        size_t gene = from->genes->gene_at[row < n ? row : row - n];
        GRN_OR_RETURN(grn_names_add(&made->values.genes, grn_names_at(from->genes->names, gene),
                                    SIZE_MAX, err));
        pool_gene(from->data, gene, &course->points, false, scratch, points);
        for (size_t i = 0; i < m; i++)
            made->values.values[row * m + i] = points[course->steps[i].from + (row >= n)];
    }
    return GRN_OK;
}

static void mark_forced(const stepping *from, const uint32_t *step_to)
{
    const step_data *made = from->made;
    size_t n = from->genes->size, m = made->data.m;
    const double *values = made->values.values;
    for (size_t at = 0; at < n; at++)
        for (size_t i = 0; made->after[at] != GRN_NO_VARIABLE && i < m; i++)
            made->data.forced[made->after[at] * m + i] =
                isnan(values[at * m + i] + values[(n + at) * m + i]);
    for (size_t i = 0; i < from->perturbed.count; i++) {
        perturbation item = from->perturbed.items[i];
        uint32_t point = from->course.points.of_sample[item.sample];
        size_t at = item.gene < from->data->n_genes ? from->genes->position_of[item.gene] : n;
        if (at < n && point != NO_POOL && step_to[point] > 0 && made->after[at] != GRN_NO_VARIABLE)
            made->data.forced[made->after[at] * m + step_to[point] - 1] = true;
    }
}

static grn_status find_variables(const stepping *from, grn_error *err)
{
    step_data *made = from->made;
    size_t n = from->genes->size;
    made->before = GRN_NEW(&made->pool, uint32_t, 2 * n);
    made->data.forced = GRN_NEW(&made->pool, bool, made->data.n * made->data.m);
    uint32_t *step_to = GRN_NEW(&made->pool, uint32_t, from->course.points.count);
    GRN_OR_RETURN(grn_pool_status(&made->pool, err));
    made->after = made->before + n;
    memset(made->before, 0xff, 2 * n * sizeof *made->before);
    for (uint32_t v = 0; v < made->data.n; v++)
        made->before[made->data.gene[v]] = v;
    for (uint32_t i = 0; i < from->course.n_steps; i++)
        step_to[from->course.steps[i].from + 1] = i + 1;
    mark_forced(from, step_to);
    return GRN_OK;
}

grn_status step_data_make(job *run, const grn_problem *problem, const gene_set *genes,
                          const grn_notes *notes, step_data *steps, grn_error *err)
{
    grn_status status;
    const options *given = &run->options;
    stepping from = {problem->data, genes, .made = steps};
    if (given->score == GRN_SCORE_BGE && from.data->labels.count > 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "--score bge needs numbers, and these are labels");
    GRN_OR_CLEANUP(course_find(from.data, given, false, notes, &steps->pool, &from.course, err));
    GRN_OR_CLEANUP(check_course(&from, notes, err));
    GRN_OR_CLEANUP(
        perturbations_find(from.data, problem->interventions, given, &from.perturbed, err));
    GRN_OR_CLEANUP(lay_out_values(&from, err));
    GRN_OR_CLEANUP(grn_bayes_data_init(&steps->data, &steps->values, (grn_score)given->score,
                                       given->ess, &(grn_notes){0}, &steps->pool, err));
    status = find_variables(&from, err);
cleanup:
    perturbations_free(&from.perturbed);
    return status;
}

void step_data_free(step_data *steps)
{
    grn_names_free(&steps->values.genes);
    grn_pool_free(&steps->pool);
}
