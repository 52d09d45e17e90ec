#include "simulate/response.h"

#include <math.h>
#include <string.h>

static const double BASAL_LEVEL = 0.05;

static double uniform_between(grn_random *random, double low, double high)
{
    return low + (high - low) * grn_random_uniform(random);
}

static grn_random rewiring_of(const grn_simulation *sim, size_t source, size_t target)
{
    return grn_random_stream(sim->settings.seed, "rewiring", (uint64_t)source << 32 | target);
}

bool grn_simulation_is_rewired(const grn_simulation *sim, size_t source, size_t target)
{
    if (!sim->settings.has_conditions)
        return false;
    grn_random random = rewiring_of(sim, source, target);
    return grn_random_uniform(&random) < sim->settings.rewired_share;
}

/* Along a rewired edge, a treated sample gets the regulator's level in a random other one. So the
 * target loses the dependence, but keeps its mean and spread. */
static const double *levels_heard(const grn_simulation *sim, size_t source, size_t target)
{
    const double *levels = levels_of(sim, source);
    size_t count = sim->settings.n_samples;
    if (!grn_simulation_is_rewired(sim, source, target))
        return levels;
    grn_random random = rewiring_of(sim, source, target);
    grn_random_uniform(&random);
    for (size_t s = 0; s < count; s++)
        sim->stand_in[s] = levels[s % 2 ? 2 * grn_random_below(&random, count / 2) + 1 : s];
    return sim->stand_in;
}

/* Adds weight * h or weight * (1 - h), where h = x^n / (K^n + x^n) for n of 2, 3 or 4. */
static void add_hill_term(grn_random *kinetics, const double *parent, int sign, double weight,
                          size_t count, double *drive)
{
    double per_half = 1 / uniform_between(kinetics, 0.35, 0.65);
    size_t exponent = 2 + grn_random_below(kinetics, 3);
    double offset = sign > 0 ? weight : 0, slope = sign > 0 ? -weight : weight;
    for (size_t s = 0; s < count; s++) {
        double x = parent[s] * per_half;
        double power = x * x * (exponent > 2 ? x : 1) * (exponent > 3 ? x : 1);
        drive[s] += offset + slope / (1 + power);
    }
}

static void respond_by_hill(const grn_simulation *sim, size_t gene, double *levels)
{
    size_t count = sim->settings.n_samples;
    grn_random kinetics = grn_random_stream(sim->settings.seed, "kinetics", gene);
    double total = 0;
    for (size_t i = sim->parents.start[gene]; i < sim->parents.start[gene + 1]; i++) {
        grn_link link = sim->parents.links[i];
        double weight = uniform_between(&kinetics, 0.5, 1);
        add_hill_term(&kinetics, levels_heard(sim, link.target, gene), link.sign, weight, count,
                      levels);
        total += weight;
    }
    for (size_t s = 0; s < count; s++)
        levels[s] = BASAL_LEVEL + (1 - BASAL_LEVEL) / total * levels[s];
}

/* The mean of the parents' levels, a repressor's turned over. Halves go up in some genes and down
 * in the others, which with two levels and two parents is OR or AND. */
static void respond_by_vote(const grn_simulation *sim, size_t gene, double *levels)
{
    size_t count = sim->settings.n_samples;
    double top = (double)sim->settings.n_levels - 1;
    for (size_t i = sim->parents.start[gene]; i < sim->parents.start[gene + 1]; i++) {
        const double *parent = levels_heard(sim, sim->parents.links[i].target, gene);
        for (size_t s = 0; s < count; s++)
            levels[s] += sim->parents.links[i].sign > 0 ? parent[s] : top - parent[s];
    }
    grn_random kinetics = grn_random_stream(sim->settings.seed, "kinetics", gene);
    double half = grn_random_below(&kinetics, 2) ? 0.5 + 1e-9 : 0.5 - 1e-9;
    for (size_t s = 0; s < count; s++)
        levels[s] = floor(levels[s] / (double)grn_graph_degree(&sim->parents, gene) + half);
}

static void find_steady_levels(const grn_simulation *sim, size_t gene, double *levels)
{
    const grn_experiment *settings = &sim->settings;
    bool discrete = settings->model == GRN_MODEL_DISCRETE;
    if (grn_graph_degree(&sim->parents, gene) > 0) {
        memset(levels, 0, settings->n_samples * sizeof *levels);
        (discrete ? respond_by_vote : respond_by_hill)(sim, gene, levels);
        return;
    }
    grn_random conditions = grn_random_stream(settings->seed, "conditions", gene);
    for (size_t s = 0; s < settings->n_samples; s++)
        levels[s] = discrete ? (double)grn_random_below(&conditions, settings->n_levels)
                             : uniform_between(&conditions, BASAL_LEVEL, 1);
}

/* A series starts at random. In each step the gene goes half of the way to the level that was asked
 * of it when the step began. */
static void follow_in_time(const grn_simulation *sim, size_t gene, double *levels)
{
    grn_random starts = grn_random_stream(sim->settings.seed, "starts", gene);
    double level = 0;
    for (size_t s = 0; s < sim->settings.n_samples; s++) {
        double asked = levels[s];
        levels[s] = s % sim->settings.n_times ? level : uniform_between(&starts, BASAL_LEVEL, 1);
        level = (levels[s] + asked) / 2;
    }
}

void grn_respond(const grn_simulation *sim, size_t gene, double *levels)
{
    find_steady_levels(sim, gene, levels);
    if (sim->settings.n_times > 0)
        follow_in_time(sim, gene, levels);
}

void grn_disturb(const grn_simulation *sim, size_t gene, double *levels)
{
    const grn_experiment *settings = &sim->settings;
    size_t count = settings->n_samples;
    grn_random random = grn_random_stream(settings->seed, "biology", gene);
    for (size_t s = 0; s < count && settings->noise > 0; s++) {
        if (settings->model != GRN_MODEL_DISCRETE)
            levels[s] *= exp(settings->noise * grn_random_normal(&random));
        else if (grn_random_uniform(&random) < settings->noise)
            levels[s] = (double)grn_random_below(&random, settings->n_levels);
    }
    if (grn_graph_degree(&sim->network, gene) == 0)
        return;
    for (size_t s = count - settings->n_knockouts + sim->slot[gene]; s < count;
         s += sim->n_regulators)
        levels[s] = 0;
}

size_t grn_simulation_knockout(const grn_simulation *sim, size_t sample)
{
    size_t first = sim->settings.n_samples - sim->settings.n_knockouts;
    return sample < first ? GRN_NOT_FOUND : sim->regulators[(sample - first) % sim->n_regulators];
}
