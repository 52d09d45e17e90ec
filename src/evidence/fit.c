#include "evidence/fit.h"

#include <math.h>
#include <string.h>

#include "algebra/product.h"
#include "consensus/parents.h"
#include "run/progress.h"
#include "run/stage.h"

typedef struct {
    const inquiry *work;
    const sheet *rows;
    const parent_model *model;
    size_t count, stride; /* Of the candidates. */
    shared_block candidates, correlations;
    parent_sampler sampler;
    float *vectors; /* Of one strip of targets. */
    /* Their products with the candidates: those of this rank's first n_kept strips, which all
     * rounds share, and then room for one more. */
    float *products;
    size_t n_kept;
    float *factors, *prior, *posterior;
    int64_t *sums; /* Of the posteriors, in fixed point so that their order does not matter. */
    size_t round;
} fitting;

unsigned tempered_to(double share, size_t n_observations)
{
    double m = (double)n_observations;
    return (unsigned)fmax(1, round(share * fmin(m, 200 * pow(m / 200, 0.25))));
}

static grn_status correlate_candidates(fitting *fit, grn_error *err)
{
    job *run = fit->work->run;
    size_t length = fit->model->length;
    GRN_OR_RETURN(shared_alloc(&run->team, fit->count * length * sizeof(float), "the regulators",
                               &fit->candidates, err));
    GRN_OR_RETURN(shared_alloc(&run->team, fit->count * fit->stride * sizeof(float),
                               "the regulators' correlations", &fit->correlations, err));
    float *vectors = fit->candidates.data, *correlations = fit->correlations.data;
    span mine = share_of(run, fit->count, LOW_STRIP);
    size_t height = mine.end - mine.begin;
    for (size_t i = mine.begin; i < mine.end; i++)
        fit->model->candidate(fit->model->state, i, vectors + i * length);
    exchange_rows(run, &fit->candidates, length, mine);
    memset(correlations + mine.begin * fit->stride, 0, height * fit->stride * sizeof(float));
    grn_multiply(run->isa, (grn_product){height, fit->count, length,
                                         .rows = {vectors + mine.begin * length, length, false},
                                         .columns = {vectors, length, false},
                                         .out = correlations + mine.begin * fit->stride,
                                         .stride = fit->stride});
    exchange_rows(run, &fit->correlations, fit->stride, mine);
    fit->sampler.correlations = correlations;
    return GRN_OK;
}

static size_t count_sweeps(const fitting *fit)
{
    double afforded = 2e7 / (double)fit->work->n_genes / (double)(fit->count + 100);
    size_t sweeps = size_max(32, size_min(1024, (size_t)afforded));
    return fit->round < fit->model->hub_rounds ? sweeps / 8 : sweeps;
}

static void set_prior(const fitting *fit, const float *weights)
{
    size_t n_regulators = fit->work->n_regulators;
    float *restrict prior = fit->prior, sum = 0;
    for (size_t i = 0; i < n_regulators; i++) {
        prior[i] = weights[i] * fit->factors[i];
        sum += prior[i];
    }
    float wanted = fminf(fmaxf(sum, fit->model->least_sum), fit->model->most_sum);
    float scale = fit->model->hub_rounds > 0 && sum > 0 ? wanted / sum : 1;
    for (size_t i = 0; i < n_regulators; i++)
        prior[i] *= scale;
    for (size_t i = n_regulators; i < fit->count; i++)
        prior[i] = fit->factors[i] * fit->model->inputs_weight / (float)fit->model->n_inputs;
}

static void fit_target(fitting *fit, size_t index, const float *products)
{
    const inquiry *work = fit->work;
    const parent_model *model = fit->model;
    size_t target = sheet_target(fit->rows, index), offset = sheet_offset(work, fit->rows, index);
    const float *correlations = products + model->n_given * fit->stride;
    grn_random random =
        grn_random_stream((uint64_t)work->run->options.seed + (work->settings->round << 32),
                          model->name, target * (model->hub_rounds + 1) + fit->round);
    set_prior(fit, fit->rows->weights + offset);
    fit->sampler.given = products;
    sample_parents(&fit->sampler, correlations, fit->prior, count_sweeps(fit), &random,
                   fit->posterior);
    if (fit->round == model->hub_rounds)
        model->take(model->state, &(fitted_target){target, fit->posterior, correlations,
                                                   fit->rows->scores + offset});
    for (size_t i = 0; fit->round < model->hub_rounds && i < fit->count; i++)
        fit->sums[i] += (int32_t)(fit->posterior[i] * FIXED_ONE);
}

static span targets_of(const sheet *rows, size_t strip)
{
    return (span){strip * rows->strip, size_min((strip + 1) * rows->strip, rows->count)};
}

static void correlate_targets(const fitting *fit, span targets, float *products)
{
    const parent_model *model = fit->model;
    size_t height = targets.end - targets.begin, each = model->n_given + 1;
    for (size_t i = 0; i < height; i++)
        model->target(model->state, sheet_target(fit->rows, targets.begin + i),
                      fit->vectors + i * each * model->length);
    grn_multiply(fit->work->run->isa,
                 (grn_product){height * each, fit->count, model->length,
                               .rows = {fit->vectors, model->length, false},
                               .columns = {fit->candidates.data, model->length, false},
                               .out = products, .stride = fit->stride});
}

static grn_status fit_strip(void *state, size_t strip, grn_error *err)
{
    (void)err;
    fitting *fit = state;
    span targets = targets_of(fit->rows, strip);
    size_t height = targets.end - targets.begin, each = fit->model->n_given + 1;
    size_t place =
        size_min((targets.begin - fit->rows->mine.begin) / fit->rows->strip, fit->n_kept);
    float *products = fit->products + place * fit->rows->strip * each * fit->stride;
    if (fit->round == 0 || place == fit->n_kept)
        correlate_targets(fit, targets, products);
    for (size_t i = 0; i < height; i++)
        if (!fit->work->is_stand_in[sheet_target(fit->rows, targets.begin + i)])
            fit_target(fit, targets.begin + i, products + i * each * fit->stride);
    return GRN_OK;
}

/* Each factor is `least` plus the sum over the mean of the sums. */
static void weigh_hubs(const int64_t *sums, size_t count, float least, float *factors)
{
    double total = 1;
    for (size_t i = 0; i < count; i++)
        total += (double)sums[i];
    for (size_t i = 0; i < count; i++)
        factors[i] = (least + (float)((double)sums[i] * (double)count / total)) / (least + 1);
}

static void learn_from_round(fitting *fit)
{
    const parent_model *model = fit->model;
    const float least_input = 0.05F;
    size_t first = fit->work->n_regulators;
    int64_t *inputs = fit->sums + first, *kinds = fit->sums + fit->count;
    team_reduce(&fit->work->run->team, fit->sums, fit->count * sizeof *fit->sums, TEAM_SUM);
    weigh_hubs(fit->sums, first, model->least_hub, fit->factors);
    for (size_t i = 0; i < model->n_inputs; i++)
        kinds[model->kind_of_input[i]] += inputs[i];
    for (size_t i = 0; i < model->n_inputs; i++)
        inputs[i] = kinds[model->kind_of_input[i]];
    weigh_hubs(inputs, model->n_inputs, least_input, fit->factors + first);
    memset(fit->sums, 0, (fit->count + model->n_inputs) * sizeof *fit->sums);
}

static float *scores_of_strip(const fitting *fit, size_t strip, size_t *bytes)
{
    span targets = targets_of(fit->rows, strip);
    *bytes = (targets.end - targets.begin) * fit->work->width * sizeof(float);
    return fit->rows->scores + sheet_offset(fit->work, fit->rows, targets.begin);
}

static grn_status save_strips(void *state, journal *log, span strips, grn_error *err)
{
    for (size_t strip = strips.begin, bytes; strip < strips.end; strip++) {
        const float *scores = scores_of_strip(state, strip, &bytes);
        GRN_OR_RETURN(journal_add(log, (span){strip, strip + 1}, scores, bytes, err));
    }
    return GRN_OK;
}

static grn_status restore_strip(void *state, const journal_record *record, const void *payload,
                                grn_error *err)
{
    size_t bytes;
    float *scores = scores_of_strip(state, record->units.begin, &bytes);
    if (record->bytes != bytes)
        return checkpoint_damaged("a record of scores", err);
    memcpy(scores, payload, bytes);
    return GRN_OK;
}

/* Only the last round is saved. The others are short, and come out the same when done again. */
static grn_status run_rounds(fitting *fit, grn_error *err)
{
    job *run = fit->work->run;
    size_t n_strips = divide_up(fit->rows->count, fit->rows->strip);
    stage plan = {.task = "learning hubs",
                  .n_units = n_strips,
                  .mine = span_part(n_strips, run->team.rank, run->team.size),
                  .work = fit_strip,
                  .save = save_strips,
                  .restore = restore_strip,
                  .state = fit};
    for (size_t i = 0; i < fit->count; i++)
        fit->factors[i] = 1;
    for (; fit->round < fit->model->hub_rounds; fit->round++) {
        GRN_OR_RETURN(checkpoint_pause(run, stage_run(run, &plan, NULL, err), err));
        learn_from_round(fit);
    }
    plan.task = "parent sets";
    journal log;
    journal_init(&log, run, fit->model->name, 0, false);
    bool saves = fit->work->settings->round == 0 && !fit->rows->targets;
    grn_status status = stage_run(run, &plan, saves ? &log : NULL, err);
    journal_free(&log);
    return status;
}

grn_status fit_parents(const inquiry *work, const sheet *rows, const parent_model *model,
                       grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t count = work->n_regulators + model->n_inputs, stride = parents_stride(count);
    size_t n_vectors = rows->strip * (model->n_given + 1);
    double afforded =
        FIT_KEPT_BYTES / work->run->team.node_size / (double)(n_vectors * stride * sizeof(float));
    size_t n_kept =
        model->hub_rounds > 0
            ? size_min(divide_up(rows->mine.end - rows->mine.begin, rows->strip), (size_t)afforded)
            : 0;
    fitting fit = {work,
                   rows,
                   model,
                   count,
                   stride,
                   .sampler = {work->kernel, count, .stride = stride, .power = model->power,
                               .kept = model->kept, .n_given = model->n_given},
                   .vectors = GRN_NEW(&pool, float, n_vectors * model->length),
                   .products = GRN_NEW(&pool, float, (n_kept + 1) * n_vectors * stride),
                   .n_kept = n_kept,
                   .factors = GRN_NEW(&pool, float, stride),
                   .prior = GRN_NEW(&pool, float, stride),
                   .posterior = GRN_NEW(&pool, float, stride),
                   .sums = GRN_NEW(&pool, int64_t, count + model->n_inputs)};
    parent_sampler_start(&fit.sampler, &pool);
    GRN_OR_CLEANUP(checkpoint_pause(work->run, grn_pool_status(&pool, err), err));
    GRN_OR_CLEANUP(correlate_candidates(&fit, err));
    status = run_rounds(&fit, err);
cleanup:
    shared_free(&fit.correlations);
    shared_free(&fit.candidates);
    grn_pool_free(&pool);
    return status;
}
