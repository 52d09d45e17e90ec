/* Time: a target is regressed on its parents a step earlier, beside its own past. */
#include <string.h>

#include "evidence/fit.h"
#include "evidence/vectors.h"

enum { N_TRENDS = 2, MOST_GIVEN = 3 };

/* A stimulus that was not measured, and lasts for the first steps of one series. */
typedef struct {
    uint32_t first_point, n_steps;
} stimulus;

typedef struct {
    const inquiry *work;
    time_step *steps; /* Those that this round uses. */
    size_t n_steps;
    /* How far a gene goes towards where its parents drive it, in each step. */
    float *reach;
    float *trends; /* [N_TRENDS][n_steps]: what every gene may follow. */
    bool is_even, are_amounts;
    stimulus stimuli[MOST_INPUTS];
    uint32_t kind_of_stimulus[MOST_INPUTS];
    size_t n_stimuli;
    float *points, *masked_trends;
    bool *is_forced; /* By point. */
    double *scratch;
} lagged_model;

static void read_points(const lagged_model *model, size_t position)
{
    const inquiry *work = model->work;
    pool_gene(work->data, work->settings->gene_at[position], &work->course.points, false,
              model->scratch, model->points);
}

/* A regulator's effect levels off; it is taken to be half-way at the regulator's mean. */
static void saturate(float *values, size_t count)
{
    double sum = 0, n_seen = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i] > 0 ? values[i] : 0;
        n_seen += !isnan(values[i]);
    }
    float half = sum > 0 ? (float)(sum / n_seen) : 1;
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] < 0 ? 0 : values[i] / (values[i] + half);
}

static void regulator_at_steps(const lagged_model *model, size_t position, float *vector)
{
    const float late_share = 0.1F, *points = model->points;
    size_t n_points = model->work->course.points.count;
    read_points(model, position);
    if (model->are_amounts && !model->work->is_stand_in[position])
        saturate(model->points, n_points);
    vector_standardise(model->points, n_points);
    for (size_t i = 0; i < model->n_steps; i++) {
        const float *at = points + model->steps[i].from;
        float before = model->steps[i].place > 0 && !isnan(at[-1]) ? at[-1] : at[1];
        float after = isnan(at[1]) ? before : at[1];
        float early = isnan(at[0]) ? (before + after) / 2 : at[0];
        vector[i] = isnan(at[1]) ? early : early + late_share * (at[1] - early);
    }
    vector_fill_missing(vector, model->n_steps);
}

static void fill_candidate(void *state, size_t index, float *vector)
{
    const lagged_model *model = state;
    if (index < model->work->n_regulators) {
        regulator_at_steps(model, index, vector);
    } else {
        stimulus input = model->stimuli[index - model->work->n_regulators];
        for (size_t i = 0; i < model->n_steps; i++)
            vector[i] = model->steps[i].from - input.first_point < input.n_steps ? 1 : 0;
    }
    for (size_t i = 0; i < model->n_steps; i++)
        vector[i] *= model->reach[i];
    vector_orthonormalise(vector, model->trends, N_TRENDS, model->n_steps);
}

static void mark_forced(const lagged_model *model, size_t position)
{
    const inquiry *work = model->work;
    const perturbations *perturbed = &work->perturbed;
    memset(model->is_forced, 0, work->course.points.count);
    for (size_t i = 0; i < perturbed->count; i++) {
        uint32_t point = work->course.points.of_sample[perturbed->items[i].sample];
        if (perturbed->items[i].gene == work->settings->gene_at[position] && point != NO_POOL)
            model->is_forced[point] = true;
    }
}

static size_t count_given(const lagged_model *model)
{
    return model->is_even ? MOST_GIVEN - 1 : MOST_GIVEN;
}

/* Steps in which the target is missing or forced are zeros in all of its vectors. Its value before
 * last helps to tell its state from the noise of measuring it. */
static void fill_target(void *state, size_t position, float *vectors)
{
    const lagged_model *model = state;
    size_t n = model->n_steps, n_given = count_given(model);
    float *basis = model->masked_trends, *own = basis + N_TRENDS * n;
    read_points(model, position);
    vector_standardise(model->points, model->work->course.points.count);
    mark_forced(model, position);
    memset(basis, 0, (N_TRENDS + n_given + 1) * n * sizeof *basis);
    for (size_t i = 0; i < n; i++) {
        time_step step = model->steps[i];
        const float *at = model->points + step.from;
        if (isnan(at[0]) || isnan(at[1]) || model->is_forced[step.from + 1])
            continue;
        basis[i] = 1;
        basis[n + i] = model->reach[i];
        own[i] = at[0];
        own[n + i] = step.place > 0 && !isnan(at[-1]) ? at[-1] : at[0];
        own[2 * n + i] = model->reach[i] * at[0];
        own[n_given * n + i] = at[1];
    }
    for (size_t k = 0; k <= N_TRENDS + n_given; k++)
        vector_orthonormalise(basis + k * n, basis, k, n);
    memcpy(vectors, own, (n_given + 1) * n * sizeof *vectors);
}

static void take(void *state, const fitted_target *found)
{
    const inquiry *work = ((const lagged_model *)state)->work;
    for (size_t i = 0; i < work->n_regulators; i++)
        found->scores[i] =
            copysignf(joined_score(work, fminf(found->posterior[i], 1), found->scores[i]),
                      found->correlations[i]);
}

/* A gene is taken to go half of the way in a step of typical length. */
static void measure_steps(lagged_model *model)
{
    size_t n = model->n_steps;
    double log_typical = 0;
    for (size_t i = 0; i < n; i++)
        log_typical += log(model->steps[i].length) / (double)n;
    model->is_even = true;
    for (size_t i = 0; i < n; i++) {
        model->reach[i] = (float)(1 - exp2(-model->steps[i].length / exp(log_typical)));
        model->is_even &= fabsf(model->reach[i] - 0.5F) < 1e-3F;
        model->trends[i] = 1;
        model->trends[n + i] = model->reach[i];
    }
    for (size_t k = 0; k < N_TRENDS; k++)
        vector_orthonormalise(model->trends + k * n, model->trends, k, n);
}

/* A stimulus may end after any step; if that makes too many, after every second, third... Those
 * that last equally long are of one kind, so that the data can tell when the experiment changed. */
static void list_stimuli(lagged_model *model)
{
    const time_course *course = &model->work->course;
    size_t every = divide_up(course->n_steps, MOST_INPUTS);
    for (const time_step *step = course->steps; step < course->steps + course->n_steps; step++) {
        if ((step->place + 1) % every != 0)
            continue;
        model->kind_of_stimulus[model->n_stimuli] = (uint32_t)(step->place / every);
        model->stimuli[model->n_stimuli++] = (stimulus){step->from - step->place, step->place + 1};
    }
}

grn_status score_time_course(inquiry *work, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    const time_course *course = &work->course;
    size_t n = course->n_steps, n_points = course->points.count;
    bool *is_used = GRN_NEW(&pool, bool, n);
    lagged_model model = {work,
                          GRN_NEW(&pool, time_step, n),
                          .reach = GRN_NEW(&pool, float, n),
                          .trends = GRN_NEW(&pool, float, N_TRENDS *n),
                          .are_amounts = holds_amounts(work->data),
                          .points = GRN_NEW(&pool, float, n_points),
                          .masked_trends = GRN_NEW(&pool, float, (N_TRENDS + MOST_GIVEN + 1) * n),
                          .is_forced = GRN_NEW(&pool, bool, n_points),
                          .scratch = GRN_NEW(&pool, double, work->data->n_samples + 2 * n_points)};
    JOB_OR_CLEANUP(work->run, grn_pool_status(&pool, err));
    choose_observations(work, "steps", n, is_used);
    for (size_t i = 0; i < n; i++)
        if (is_used[i])
            model.steps[model.n_steps++] = course->steps[i];
    measure_steps(&model);
    list_stimuli(&model);
    weigh_by_scores(work);
    parent_model parents = {.name = "time",
                            .length = model.n_steps,
                            .n_inputs = model.n_stimuli,
                            .inputs_weight = 0.5F,
                            .kind_of_input = model.kind_of_stimulus,
                            .n_given = count_given(&model),
                            .power = tempered_to(0.18, model.n_steps),
                            .kept = 0.96F,
                            .hub_rounds = 5,
                            .least_hub = 0.25F,
                            .least_sum = 1,
                            .most_sum = 1,
                            .candidate = fill_candidate,
                            .target = fill_target,
                            .take = take,
                            .state = &model};
    status = fit_parents(work, &work->all, &parents, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}
