/* Perturbations: their effects are the prior, and the target is regressed on its parents across the
 * experiments, which tells direct effects from those that are passed on. */
#include <string.h>

#include "evidence/effects.h"
#include "evidence/fit.h"
#include "evidence/vectors.h"

#define FIXED_SQUARE 0x1p12F

typedef struct {
    const inquiry *work;
    screen plan;
    size_t n_used;
    bool *is_used;     /* By pool, in this round's regression. */
    bool *is_measured; /* By pool, for this round's effects: no condition is lost. */
    float *replicates; /* By regulator: the samples in which it was perturbed. */
    /* Pools are read once: [n_genes][n_pools], as screen_values gives them. */
    shared_block table;
    float *values, *intercept;
    float *effects, *by_regulator;
    int64_t *squares; /* Of each regulator's effects, in fixed point. */
} steady_model;

static void read_values(const steady_model *model, size_t position, bool hides_own,
                        const bool *is_kept)
{
    const screen *plan = &model->plan;
    size_t gene = model->work->settings->gene_at[position], n = plan->pools.count;
    const float *row = (const float *)model->table.data + position * n;
    for (size_t pool = 0; pool < n; pool++)
        model->values[pool] = is_kept[pool] ? row[pool] : NAN;
    for (size_t i = 0; hides_own && i < plan->n_doses; i++)
        if (plan->doses[i].gene == gene)
            model->values[plan->doses[i].pool] = NAN;
}

static void fill_vector(const steady_model *model, size_t position, bool hides_own, float *vector)
{
    size_t n = model->plan.pools.count;
    read_values(model, position, hides_own, model->is_used);
    vector_standardise(model->values, n);
    for (size_t pool = 0; pool < n; pool++) {
        bool is_seen = !isnan(model->values[pool]);
        model->intercept[pool] = is_seen ? model->plan.roots[pool] : 0;
        vector[pool] = is_seen ? model->plan.roots[pool] * model->values[pool] : 0;
    }
    vector_orthonormalise(model->intercept, NULL, 0, n);
    vector_orthonormalise(vector, model->intercept, 1, n);
}

static void fill_candidate(void *state, size_t position, float *vector)
{
    fill_vector(state, position, false, vector);
}

static void fill_target(void *state, size_t position, float *vector)
{
    fill_vector(state, position, true, vector);
}

static const float *effects_on(const steady_model *model, size_t target)
{
    const inquiry *work = model->work;
    read_values(model, target, true, model->is_measured);
    screen_effects(&model->plan, model->values, model->effects);
    for (size_t i = 0; i < work->n_regulators; i++)
        model->by_regulator[i] = model->effects[work->settings->gene_at[i]];
    return model->by_regulator;
}

static const float clear_effect = 6, most_square = 400;

/* A regulator that moves many genes is the likelier cause of each. */
static void measure_reach(const steady_model *model, float *factors)
{
    const inquiry *work = model->work;
    for (size_t target = work->all.mine.begin; target < work->all.mine.end; target++) {
        const float *effects = effects_on(model, target);
        for (size_t i = 0; !work->is_stand_in[target] && i < work->n_regulators; i++)
            model->squares[i] +=
                (int32_t)(fminf(effects[i] * effects[i], most_square) * FIXED_SQUARE);
    }
    team_reduce(&work->run->team, model->squares, work->n_regulators * sizeof(int64_t), TEAM_SUM);
    const float least = 0.1F, most_mean = 2.5F;
    float sum = 0, count = 0;
    for (size_t i = 0; i < work->n_regulators; i++) {
        factors[i] = least + (float)model->squares[i] / FIXED_SQUARE / (float)work->n_genes;
        sum += model->replicates[i] > 0 ? factors[i] : 0;
        count += model->replicates[i] > 0 ? 1 : 0;
    }
    float scale = sum > most_mean * count ? most_mean * count / sum : 1;
    for (size_t i = 0; i < work->n_regulators; i++)
        factors[i] = model->replicates[i] > 0 ? scale * factors[i] : 1;
}

static void weigh_by_effects(const steady_model *model, float *factors, float *sizes)
{
    const inquiry *work = model->work;
    const float gain = 1.25F, odds = 0.015F, untried_effect = 1;
    weigh_by_scores(work);
    measure_reach(model, factors);
    /* Few regulators must not make each so likely that it needs no help from the regression. */
    vector_scale(factors, odds * fminf(1, (float)work->n_regulators / 100), work->n_regulators);
    for (size_t target = work->all.mine.begin; target < work->all.mine.end; target++) {
        const float *effects = effects_on(model, target);
        float *weights = work->all.weights + sheet_offset(work, &work->all, target);
        for (size_t i = 0; i < work->n_regulators; i++)
            sizes[i] =
                model->replicates[i] > 0 ? fminf(fabsf(effects[i]), clear_effect) : untried_effect;
        work->kernel->exponentiate(sizes, gain, factors, work->n_regulators, sizes);
        for (size_t i = 0; i < work->n_regulators; i++)
            weights[i] *= sizes[i];
    }
}

/* From 0 to 1, and a half where the value is `half`. */
static float rising(float value, float half)
{
    float square = value * value / (half * half);
    return square * square / (1 + square * square);
}

/* With many replicates an edge must show an effect, and an effect beyond doubt counts even if it
 * won none of the target's three places. An edge from a regulator that was never put to the test is
 * weaker evidence. */
static void take(void *state, const fitted_target *found)
{
    const steady_model *model = state;
    const inquiry *work = model->work;
    const float sure_effect = 8, screen_size = 7, seen_effect = 3, signed_effect = 2;
    const float untried_share = work->has_scores ? 1 : 0.5F;
    const float *effects = effects_on(model, found->target);
    for (size_t i = 0; i < work->n_regulators; i++) {
        float tested = rising(model->replicates[i], screen_size),
              parent = fminf(found->posterior[i], 1);
        float in_screen =
            (parent * rising(effects[i], seen_effect) + rising(effects[i], sure_effect)) / 2;
        float score = (1 - tested) * parent + tested * in_screen;
        float otherwise = work->has_scores ? found->scores[i] : found->correlations[i];
        found->scores[i] =
            copysignf(joined_score(work, model->replicates[i] > 0 ? score : untried_share * score,
                                   found->scores[i]),
                      fabsf(effects[i]) >= signed_effect ? effects[i] : otherwise);
    }
}

static void choose_pools(steady_model *model)
{
    const screen *plan = &model->plan;
    const inquiry *work = model->work;
    size_t n = plan->pools.count;
    model->n_used = choose_observations(work, "pools", n, model->is_used);
    for (size_t begin = 0, end = 0; begin < n; begin = end) {
        bool has_any = false;
        for (; end < n && plan->condition_of[end] == plan->condition_of[begin]; end++)
            has_any |= model->is_measured[end] = model->is_used[end];
        model->is_measured[begin + work->settings->round % (end - begin)] |= !has_any;
    }
    for (size_t i = 0; i < plan->n_doses; i++) {
        size_t position = work->settings->position_of[plan->doses[i].gene];
        if (position < work->n_regulators)
            model->replicates[position] += powf(plan->roots[plan->doses[i].pool], 2);
    }
}

/* Samples of a time course have been used already, unless the perturbations are all among them. */
static const bool *choose_samples(const inquiry *work, bool *is_steady)
{
    const uint32_t *point_of = work->course.points.of_sample;
    bool any_perturbed = false;
    for (size_t sample = 0; point_of && sample < work->data->n_samples; sample++)
        is_steady[sample] = point_of[sample] == NO_POOL;
    for (size_t i = 0; i < work->perturbed.count; i++)
        any_perturbed |= is_steady[work->perturbed.items[i].sample];
    return any_perturbed ? is_steady : NULL;
}

static grn_status read_pools(steady_model *model, grn_error *err)
{
    const inquiry *work = model->work;
    size_t n = model->plan.pools.count;
    GRN_OR_RETURN(shared_alloc(&work->run->team, work->n_genes * n * sizeof(float),
                               "the perturbed samples", &model->table, err));
    for (size_t at = work->all.mine.begin; at < work->all.mine.end; at++)
        screen_values(&model->plan, work->settings->gene_at[at], false,
                      (float *)model->table.data + at * n);
    exchange_rows(work->run, &model->table, n, work->all.mine);
    return GRN_OK;
}

/* Thousands of cells would make co-expression, which may run either way, outweigh any effect. */
static unsigned power_for(const steady_model *model)
{
    const screen *plan = &model->plan;
    const size_t most_replicates = 100;
    size_t n_distinct =
        size_min(plan->pools.count, plan->n_conditions + most_replicates / plan->largest_pool);
    return tempered_to(0.27, n_distinct * model->n_used / plan->pools.count);
}

grn_status score_perturbations(inquiry *work, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t m = work->data->n_samples;
    bool *is_steady = GRN_NEW(&pool, bool, m);
    float *factors = GRN_NEW(&pool, float, work->width),
          *sizes = GRN_NEW(&pool, float, work->width);
    steady_model model = {work,
                          .is_used = GRN_NEW(&pool, bool, m),
                          .is_measured = GRN_NEW(&pool, bool, m),
                          .replicates = GRN_NEW(&pool, float, work->n_regulators),
                          .values = GRN_NEW(&pool, float, m),
                          .intercept = GRN_NEW(&pool, float, m),
                          .effects = GRN_NEW(&pool, float, work->data->n_genes),
                          .by_regulator = GRN_NEW(&pool, float, work->n_regulators),
                          .squares = GRN_NEW(&pool, int64_t, work->n_regulators)};
    JOB_OR_CLEANUP(work->run, grn_pool_status(&pool, err));
    JOB_OR_CLEANUP(work->run,
                   screen_make(work->data, &work->perturbed, choose_samples(work, is_steady), &pool,
                               &model.plan, err));
    choose_pools(&model);
    GRN_OR_CLEANUP(read_pools(&model, err));
    weigh_by_effects(&model, factors, sizes);
    parent_model parents = {.name = "perturbations",
                            .length = model.plan.pools.count,
                            .power = power_for(&model),
                            .kept = 0.99F,
                            .hub_rounds = 3,
                            .least_hub = 0.5F,
                            .most_sum = 1,
                            .candidate = fill_candidate,
                            .target = fill_target,
                            .take = take,
                            .state = &model};
    status = fit_parents(work, &work->all, &parents, err);
cleanup:
    shared_free(&model.table);
    grn_pool_free(&pool);
    return status;
}
