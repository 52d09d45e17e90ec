/* Scores by known edges: the prediction from like genes, plus the probability of being a parent,
 * once by the regulators' activities and once by their own expression. */
#include <string.h>

#include "evidence/fit.h"
#include "evidence/likeness.h"
#include "evidence/ridge.h"
#include "evidence/vectors.h"

typedef struct {
    const inquiry *work;
    const profiles *genes;
    const known_network *prior;
    const sheet *rows;
    likeness like;
    uint32_t *source_at; /* By regulator: its source, plus 1. */
    float *activities;   /* [n_sources][length + 1] */
    bool by_activity;
    float share; /* Of the score, for the fit in hand. */
    float *strip, *factors, *votes;
} guided_model;

/* The parents of a target that is held out are not to be seen. */
static span parents_of(const guided_model *model, size_t target)
{
    const size_t *start = model->prior->start;
    return model->rows->targets ? (span){0, 0} : (span){start[target], start[target + 1]};
}

/* Adds some targets to the normal equations of expression = weights x activities. */
static void add_targets(const guided_model *model, const ridge_system *system, span targets)
{
    const known_network *prior = model->prior;
    size_t height = targets.end - targets.begin, count = prior->n_sources;
    size_t length = model->genes->length;
    float *weights = memset(model->strip, 0, height * count * sizeof *weights);
    float *vectors = model->like.strip;
    for (size_t i = 0; i < height; i++) {
        size_t target = prior->targets[targets.begin + i];
        memcpy(vectors + i * length, profile_of(model->genes, target), length * sizeof *vectors);
        for (size_t at = prior->start[target]; at < prior->start[target + 1]; at++)
            weights[i * count + prior->parents[at].source] = prior->parents[at].weight;
    }
    grn_isa isa = model->work->run->isa;
    span rows = system->my_rows, sides = system->my_sides;
    grn_vectors all = {weights, count, true};
    grn_multiply(isa, (grn_product){rows.end - rows.begin,
                                    count,
                                    height,
                                    {weights + rows.begin, count, true},
                                    all,
                                    system->matrix + rows.begin * count,
                                    count,
                                    GRN_PRODUCT_ADD});
    grn_multiply(isa, (grn_product){sides.end - sides.begin,
                                    count,
                                    height,
                                    {vectors + sides.begin, length, true},
                                    all,
                                    system->sides + sides.begin * count,
                                    count,
                                    GRN_PRODUCT_ADD});
}

static grn_status find_activities(const guided_model *model, grn_error *err)
{
    const float ridge = 5;
    job *run = model->work->run;
    size_t n_targets = model->prior->n_targets;
    grn_status status;
    ridge_system system = {0};
    GRN_OR_CLEANUP(ridge_start(run, model->prior->n_sources, model->genes->length, &system, err));
    for (size_t first = 0; first < n_targets; first += PRODUCT_STRIP)
        add_targets(model, &system, (span){first, size_min(n_targets, first + PRODUCT_STRIP)});
    GRN_OR_CLEANUP(ridge_factor(run, &system, ridge, err));
    status = ridge_solve(run, &system, model->activities, err);
cleanup:
    ridge_free(&system);
    return status;
}

/* A regulator with no known target keeps its expression. */
static void fill_candidate(void *state, size_t regulator, float *vector)
{
    const guided_model *model = state;
    size_t length = model->genes->length, source = model->source_at[regulator];
    const float *from = model->by_activity && source > 0
                            ? model->activities + (source - 1) * (length + 1)
                            : profile_of(model->genes, regulator);
    vector_orthonormalise(memcpy(vector, from, length * sizeof *vector), NULL, 0, length);
}

static void fill_target(void *state, size_t target, float *vector)
{
    const guided_model *model = state;
    memcpy(vector, profile_of(model->genes, target), model->genes->length * sizeof *vector);
}

/* An activity has a direction only if the prior has signs. The fit by expression comes first. */
static void take(void *state, const fitted_target *found)
{
    const guided_model *model = state;
    const known_network *prior = model->prior;
    for (size_t i = 0; i < model->work->n_regulators; i++) {
        bool gives_sign = !model->by_activity || prior->has_signs;
        found->scores[i] = copysignf(fabsf(found->scores[i]) + model->share * found->posterior[i],
                                     gives_sign ? found->correlations[i] : found->scores[i]);
    }
    span known = parents_of(model, found->target);
    for (size_t at = known.begin; prior->has_signs && at < known.end; at++) {
        float *score = &found->scores[prior->regulator_of[prior->parents[at].source]];
        *score = copysignf(*score, prior->parents[at].weight);
    }
}

/* A known edge is favoured so that those of a usual target weigh as much as all its others. */
static float known_gain(const guided_model *model)
{
    float degree = 0;
    for (size_t source = 0; source < model->prior->n_sources; source++)
        degree += model->like.means[source];
    return 0.8F * logf(fmaxf((float)model->work->n_regulators / fmaxf(degree, 1), 4));
}

static void start_target(const guided_model *model, size_t index, const float *predicted,
                         float gain)
{
    const inquiry *work = model->work;
    const known_network *prior = model->prior;
    const likeness *like = &model->like;
    const float likeness_gain = 0.7F, most_deviations = 6, odds = 0.5F;
    const float trust = 1.2F * like->reliability * like->reliability, known_share = 0.3F;
    size_t target = sheet_target(model->rows, index),
           offset = sheet_offset(work, model->rows, index);
    float *weights = model->rows->weights + offset, *scores = model->rows->scores + offset;
    memset(model->votes, 0, work->width * sizeof *model->votes);
    for (size_t source = 0; source < prior->n_sources; source++) {
        float z = (predicted[source] - like->means[source]) / (like->spreads[source] + 1e-6F);
        z = z > most_deviations ? most_deviations : z < -most_deviations ? -most_deviations : z;
        model->votes[prior->regulator_of[source]] = likeness_gain * z;
        scores[prior->regulator_of[source]] = predicted[source] > 0 ? trust * predicted[source] : 0;
    }
    span known = parents_of(model, target);
    for (const known_parent *parent = prior->parents + known.begin;
         parent < prior->parents + known.end; parent++) {
        model->votes[prior->regulator_of[parent->source]] += gain * fabsf(parent->weight);
        scores[prior->regulator_of[parent->source]] += known_share * trust * fabsf(parent->weight);
    }
    float *own = model->factors + size_min(target, work->width), kept = *own;
    *own = 0;
    float sum =
        work->kernel->exponentiate(model->votes, 1, model->factors, work->n_regulators, weights);
    *own = kept;
    vector_scale(weights, sum > 0 ? odds / sum : 0, work->n_regulators);
}

/* Regulators whose known targets are expressed alike are the ones that these samples show. */
static void start_sheet(const guided_model *model)
{
    const inquiry *work = model->work;
    const float least_reliability = 0.03F, gain = known_gain(model);
    span mine = model->rows->mine;
    for (size_t i = 0; i < work->n_regulators; i++) {
        size_t source = model->source_at[i];
        float reliability =
            source > 0 ? model->like.reliabilities[source - 1] : model->like.reliability / 2;
        model->factors[i] = powf(least_reliability + reliability, 2);
    }
    for (size_t first = mine.begin; first < mine.end; first += PRODUCT_STRIP) {
        span targets = {first, size_min(mine.end, first + PRODUCT_STRIP)};
        likeness_predict(&model->like, model->rows, targets, model->strip);
        for (size_t index = first; index < targets.end; index++)
            if (!work->is_stand_in[sheet_target(model->rows, index)])
                start_target(model, index, model->strip + (index - first) * model->prior->n_sources,
                             gain);
    }
}

static grn_status fit(guided_model *model, bool by_activity, grn_error *err)
{
    const float fit_share = 0.15F, reliability = model->like.reliability;
    model->by_activity = by_activity;
    model->share = by_activity ? fit_share : fit_share * fminf(1, 1.3F * reliability);
    parent_model parents = {.name = by_activity ? "activities" : "known",
                            .length = model->genes->length,
                            .power = tempered_to(by_activity ? 0.09 : 0.12, model->genes->length),
                            .kept = 0.96F,
                            .candidate = fill_candidate,
                            .target = fill_target,
                            .take = take,
                            .state = model};
    return fit_parents(model->work, model->rows, &parents, err);
}

grn_status score_guided(const inquiry *work, const profiles *genes, const known_network *prior,
                        const sheet *rows, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t count = prior->n_sources;
    guided_model model = {work,
                          genes,
                          prior,
                          rows,
                          .source_at = GRN_NEW(&pool, uint32_t, work->n_regulators),
                          .activities = GRN_NEW(&pool, float, count *(genes->length + 1)),
                          .strip = GRN_NEW(&pool, float, PRODUCT_STRIP *count),
                          .factors = GRN_NEW(&pool, float, work->width + 1),
                          .votes = GRN_NEW(&pool, float, work->width)};
    JOB_OR_CLEANUP(work->run, grn_pool_status(&pool, err));
    for (size_t i = 0; i < prior->n_targets; i++)
        for (size_t at = prior->start[prior->targets[i]]; at < prior->start[prior->targets[i] + 1];
             at++)
            model.source_at[prior->regulator_of[prior->parents[at].source]] =
                prior->parents[at].source + 1;
    GRN_OR_CLEANUP(likeness_train(work, genes, prior, &model.like, err));
    GRN_OR_CLEANUP(find_activities(&model, err));
    start_sheet(&model);
    GRN_OR_CLEANUP(fit(&model, false, err));
    status = fit(&model, true, err);
cleanup:
    grn_pool_free(&model.like.pool);
    grn_pool_free(&pool);
    return status;
}
