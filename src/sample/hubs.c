#include "sample/hubs.h"

#include <math.h>
#include <string.h>

#include "core/format.h"
#include "grapnel/infer.h"
#include "run/result.h"
#include "sample/pilot.h"

#define POWER 0.2
#define LEAST_WEIGHT 0.1 /* Of a gene with no targets, where the mean gene has 1 more. */

#define CLOSE_MI 0.1F /* In nats: a correlation of 0.43. */
#define CROWDED 0.2

enum { CROWD = 10, MANY_GENES = 150, PILOTS = 3, PILOT_BURN_IN = 20, PILOT_ITERATIONS = 30 };

grn_status hubs_take_data(job *run, bayes_model *model, grn_error *err)
{
    grn_bayes_data *data = &model->data;
    if (data->is_discrete)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--hubs cannot act: it is for continuous data, and %s holds levels",
                        model->problem.name);
    if (data->n_missing > 0)
        grn_note(&run->notes, "--hubs gives the %s missing cells their gene's middle rank",
                 grn_describe_count(data->n_missing).text);
    data->power = POWER;
    job_record_number(run, "likelihood_power", data->power);
    return grn_bayes_data_rank(data, err);
}

static grn_status find_consensus(job *run, const bayes_model *model, grn_result **scores,
                                 grn_error *err)
{
    options settings;
    options_init(&settings, INFER);
    GRN_OR_RETURN(
        option_set(&settings, option_find(INFER, "method", strlen("method")), "consensus", err));
    settings.seed = run->options.seed;
    settings.kernel = (int)run->isa + 1;
    settings.given.kernel = true;
    grn_monitor monitor = {.progress = run->monitor.progress, .state = run->monitor.state};
    grn_problem problem = {.name = model->problem.name,
                           .data = model->problem.data,
                           .is_regulator = model->problem.is_regulator,
                           .as_matrix = true};
    return grn_infer(&(grn_context){.monitor = monitor, .team = &run->team}, &problem, &settings,
                     scores, err);
}

/* Keeps a child's best parents so far, best first. */
static void offer(uint32_t *list, float *merit, size_t length, uint32_t parent, float score)
{
    size_t at = length;
    for (; at > 0 && (list[at - 1] == GRN_NO_VARIABLE || merit[at - 1] < score); at--) {
        if (at < length) {
            list[at] = list[at - 1];
            merit[at] = merit[at - 1];
        }
    }
    if (at < length) {
        list[at] = parent;
        merit[at] = score;
    }
}

static void offer_row(const bayes_model *model, uint32_t parent, const float *row,
                      uint32_t *candidates, float *merit)
{
    size_t length = model->plan.n_candidates;
    for (size_t child = 0; child < model->data.n; child++) {
        grn_rule_kind rule = grn_rule_for(&model->plan.knowledge, parent, child);
        if (child != parent && rule != GRN_RULE_FORBID)
            offer(candidates + child * length, merit + child * length, length, parent,
                  rule == GRN_RULE_REQUIRE ? INFINITY : row[model->data.gene[child]]);
    }
}

grn_status hubs_pick(job *run, bayes_model *model, uint32_t *candidates, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_result *scores = NULL;
    size_t n_genes = model->problem.data->n_genes, count = model->plan.n * model->plan.n_candidates;
    float *merit = GRN_NEW(&pool, float, count);
    void *strips[MOST_MATRICES];
    for (size_t i = 0; i < MOST_MATRICES; i++)
        strips[i] = GRN_NEW(&pool, float, n_genes);
    JOB_OR_CLEANUP(run, grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(find_consensus(run, model, &scores, err));
    memset(candidates, 0xff, count * sizeof *candidates);
    for (size_t gene = 0, row = 0; gene < n_genes; row += model->is_regulator[gene++]) {
        if (!model->is_regulator[gene] || model->variable_of[gene] == GRN_NO_VARIABLE)
            continue;
        scores->rows.fill(scores->rows.source, (span){row, row + 1}, strips);
        offer_row(model, model->variable_of[gene], strips[0], candidates, merit);
    }
cleanup:
    grn_result_free(scores);
    grn_pool_free(&pool);
    return status;
}

typedef struct {
    const grn_space *space;
    double *targets;
} target_counts;

static void count_targets(void *state, const grn_chain *chain, size_t index)
{
    (void)index;
    const target_counts *counts = state;
    for (size_t child = 0; child < counts->space->n; child++)
        for (grn_set rest = grn_chain_parents(chain)[child]; rest; rest &= rest - 1)
            counts->targets[grn_space_variable(counts->space, child, grn_set_first(rest))]++;
}

static grn_status run_pilot(job *run, const bayes_model *model, const sample_settings *settings,
                            size_t round, double *targets, grn_error *err)
{
    target_counts counts = {&model->space, memset(targets, 0, model->space.n * sizeof *targets)};
    pilot_plan pilot = {.space = &model->space,
                        .fillings = &model->data,
                        .n_fillings = 1,
                        .screen = settings->screen,
                        .mix = {[GRN_MOVE_PARENTS] = 1, [GRN_MOVE_REVERSAL] = 3},
                        .n_chains = 1,
                        .burn_in = PILOT_BURN_IN,
                        .iterations = PILOT_ITERATIONS,
                        .observe = count_targets,
                        .state = &counts};
    return pilot_run(run, settings, &pilot, round, err);
}

grn_status hubs_learn(job *run, bayes_model *model, const sample_settings *settings, grn_error *err)
{
    const grn_space *space = &model->space;
    size_t n = space->n, n_regulators = 0;
    double *targets = GRN_NEW(&model->pool, double, n),
           *log_weight = GRN_NEW(&model->pool, double, n);
    JOB_OR_RETURN(run, grn_pool_status(&model->pool, err));
    for (size_t v = 0; v < n; v++)
        n_regulators += model->plan.knowledge.may_regulate[v];
    for (size_t round = 0; round < PILOTS; round++) {
        GRN_OR_RETURN(run_pilot(run, model, settings, round, targets, err));
        double mean = 0;
        for (size_t v = 0; v < n; v++)
            mean += targets[v] / (double)n_regulators;
        for (size_t v = 0; v < n && mean > 0; v++) {
            double change = log(LEAST_WEIGHT + targets[v] / mean) - log_weight[v];
            log_weight[v] += change;
            for (size_t i = space->first_taker[v]; i < space->first_taker[v + 1]; i++)
                space->log_weight[space->taker[i].child * space->width + space->taker[i].slot] +=
                    change;
        }
    }
    return GRN_OK;
}

bool hubs_is_in_crowd(const float *mi, size_t n, size_t variable)
{
    float closest = 0;
    size_t near = 0;
    for (size_t v = 0; v < n; v++)
        closest = v == variable ? closest : fmaxf(closest, fabsf(mi[v]));
    for (size_t v = 0; v < n; v++)
        near += v != variable && fabsf(mi[v]) > fmaxf(closest / 2, CLOSE_MI);
    return near >= CROWD;
}

void hubs_suggest(job *run, const bayes_model *model, size_t in_crowds)
{
    const grn_bayes_data *data = &model->data;
    double share = (double)in_crowds / (double)data->n;
    if (!data->is_discrete && data->n >= MANY_GENES && share > CROWDED)
        grn_note(&run->notes,
                 "%.0f%% of the genes resemble %d or more others nearly alike, as the targets of "
                 "strong regulators do; --hubs is the model for such data",
                 100 * share, CROWD);
}
