#include "sample/settings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bayes/exact.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "run/store.h"

/* The default cap gives each chain about this long, and twice that past 64 genes, where none is
 * hot. It falls to the second between 100 and 256 genes, as runs cease to settle, and rises in
 * proportion past 1,000. */
#define SMALL_CAP_SECONDS 120.0
#define LARGE_CAP_SECONDS 15.0
#define HUB_CAP_SECONDS 5.0 /* A tempered likelihood mixes sooner. */
/* Only edge moves reach the families that a guiding table lacks. */
#define EDGE_SHARE_WHEN_GUIDED 0.05
#define DEFAULT_MOVES "parents=2,reversal=15,joint=1"
#define MOVES_FOR_VALUES "parents=50,reversal=150,joint=1"
#define KEPT_EDGE_COST 2.0
#define MOVES_BESIDE_ORDERS "parents=1,edge=2,reversal=8"
/* The chance that some edge is off by more than the tolerance. A run of seconds can afford less. */
#define LEAST_RISK 0.001
#define MOST_RISK 0.05
#define RISK_PER_SECOND 0.002
#define MOST_NETWORK_BYTES 5e8

enum {
    DEFAULT_JOINT_SIZE = 8,
    CELLS_PER_MOVE = 100,
    MOVES_BETWEEN_SWAPS = 256,
    FEWEST_RUNGS = 2,
    FEWEST_REPLICAS = 4,
    MOVES_PER_GENE_BESIDE_SWAPS = 4,
    MOVES_PER_GENE_BY_CUBES = 16,
    MOVES_PER_GENE_BESIDE_VALUES = 2, /* That are missing. */
    FEWEST_NETWORKS = 1000,           /* Stored by default, or as many as make STORED_FAMILIES. */
    MOST_NETWORKS = 10000,
    STORED_FAMILIES = 500000
};

/* The next item of a list with commas or spaces between its items, or NULL. */
static const char *next_item(const char **list, int *length)
{
    const char *item = *list + strspn(*list, ", ");
    *length = (int)strcspn(item, ", ");
    *list = item + *length;
    return *item ? item : NULL;
}

static grn_status parse_move(const char *item, int length, double *mix, grn_error *err)
{
    size_t name_length = strcspn(item, "=:, ");
    double weight = 1;
    if (name_length < (size_t)length) {
        char *end;
        weight = strtod(item + name_length + 1, &end);
        if (end != item + length || end == item + name_length + 1 ||
            !(weight >= 0 && weight < 1e15))
            return GRN_FAIL(err, GRN_ERR_USAGE,
                            "--moves: '%.*s' needs a weight of at least 0, as in reversal=3",
                            length, item);
    }
    for (grn_move move = 0; move <= GRN_MOVE_JOINT; move++) {
        const char *name = grn_move_name(move);
        if (strlen(name) == name_length && strncasecmp(name, item, name_length) == 0) {
            mix[move] += weight;
            return GRN_OK;
        }
    }
    return GRN_FAIL(err, GRN_ERR_USAGE,
                    "--moves: '%.*s' is not one of parents, importance, din, edge, reversal, "
                    "blanket and joint",
                    (int)name_length, item);
}

/* Whether some move can take any parent set to any other in one step. */
static bool redraws_whole_sets(const double *mix)
{
    return mix[GRN_MOVE_PARENTS] + mix[GRN_MOVE_IMPORTANCE] + mix[GRN_MOVE_DIN] +
               mix[GRN_MOVE_JOINT] + mix[GRN_MOVE_ORDER] >
           0;
}

static bool samples_values(const sample_settings *settings)
{
    const grn_bayes_data *data = settings->plan.data;
    return data && data->n_missing > 0 && !data->is_discrete && !settings->is_from_0_1;
}

/* A joint move costs ten times more among continuous genes; a ladder does its work there, and
 * with missing cells it is seldom accepted. */
static const char *moves_of(const options *given, const sample_settings *settings)
{
    if (given->moves)
        return given->moves;
    if (settings->plan.orders)
        return MOVES_BESIDE_ORDERS;
    return settings->kept_edge_cost > 0 || samples_values(settings) ? MOVES_FOR_VALUES
                                                                    : DEFAULT_MOVES;
}

static grn_status parse_moves(const options *given, sample_settings *settings, grn_error *err)
{
    int length;
    const char *list = moves_of(given, settings);
    double *mix = memset(settings->plan.mix, 0, sizeof settings->plan.mix);
    for (const char *item; (item = next_item(&list, &length));)
        GRN_OR_RETURN(parse_move(item, length, mix, err));
    if (!redraws_whole_sets(mix) && mix[GRN_MOVE_EDGE] + mix[GRN_MOVE_BLANKET] == 0)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--moves: this mix cannot reach every network; add parents or edge to it");
    if (given->given.joint_size && mix[GRN_MOVE_JOINT] == 0)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--joint-size cannot act without joint in --moves");
    if (given->given.importance && mix[GRN_MOVE_IMPORTANCE] + mix[GRN_MOVE_DIN] == 0)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--importance cannot act without importance or din in --moves");
    return GRN_OK;
}

static grn_status parse_ladder(const char *list, sample_settings *settings, grn_error *err)
{
    int length;
    for (const char *item; (item = next_item(&list, &length));) {
        char *end;
        double temperature = strtod(item, &end);
        if (end != item + length || !(temperature >= 1 && temperature <= 1e12))
            return GRN_FAIL(err, GRN_ERR_USAGE,
                            "--temperatures must be auto or numbers of at least 1, such as "
                            "1,1,3,9,30; '%.*s' is not",
                            length, item);
        if (settings->n_rungs == GRN_MAX_RUNGS)
            return GRN_FAIL(err, GRN_ERR_USAGE, "--temperatures may list at most %d",
                            GRN_MAX_RUNGS);
        settings->temperature[settings->n_rungs++] = temperature;
        settings->n_cold_rungs += temperature == 1;
    }
    if (settings->n_cold_rungs == 0)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--temperatures must include 1, since only those chains are counted");
    grn_sort_in_place(settings->temperature, settings->n_rungs);
    return GRN_OK;
}

grn_status settings_parse(const job *run, sample_settings *settings, grn_error *err)
{
    const options *given = &run->options;
    *settings =
        (sample_settings){.sampler = (sampler_kind)given->sampler,
                          .screen = {.keep_per_size = (size_t)given->keep_per_size,
                                     .lambda = given->prescreen_lambda},
                          .plan = {.seed = (uint64_t)given->seed,
                                   .isa = run->isa,
                                   .population = (size_t)given->population,
                                   .cell_proposal = (grn_cell_proposal)given->missing_proposal},
                          .linear_importance = given->importance != 0,
                          .chooses_length = !given->given.iterations,
                          .chooses_burn_in = !given->given.iterations && !given->given.burn_in,
                          .thin = (size_t)given->thin,
                          .tolerance = given->tolerance};
    if (settings->sampler == SAMPLER_EXACT)
        return GRN_OK;
    static const grn_move only_move[] = {[SAMPLER_STRUCTURE] = GRN_MOVE_EDGE,
                                         [SAMPLER_ORDER] = GRN_MOVE_ORDER,
                                         [SAMPLER_POPULATION] = GRN_MOVE_POPULATION};
    if (settings->sampler == SAMPLER_MCMCMC)
        GRN_OR_RETURN(parse_moves(given, settings, err));
    else
        settings->plan.mix[only_move[settings->sampler]] = 1;
    /* Other moves may have to pass through a hopeless parent set on the way to a good one. */
    if (redraws_whole_sets(settings->plan.mix))
        settings->screen.prune = given->tolerance / 10;
    if (given->given.prune)
        settings->screen.prune = given->prune;
    if (settings->chooses_length && given->replicas == 1)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "one replica cannot show that it has converged; give --iterations, or at "
                        "least 2 --replicas");
    settings->adapts_ladder = strcasecmp(given->temperatures, "auto") == 0;
    return settings->adapts_ladder ? GRN_OK : parse_ladder(given->temperatures, settings, err);
}

void settings_choose_release(job *run, sample_settings *settings)
{
    static const char key[] = "sampler_defaults";
    settings->is_from_0_1 = checkpoint_lacks(run, key);
    if (!settings->is_from_0_1)
        job_record_count(run, key, 2);
    else if (!run->options.given.max_parents)
        run->options.max_parents = 3;
}

grn_stopping_rule settings_stopping_rule(const sample_settings *settings, size_t iteration)
{
    double seconds = settings_iteration_seconds(settings) * (double)iteration *
                     (double)(settings->n_replicas * settings->n_rungs);
    double risk = fmin(MOST_RISK, fmax(LEAST_RISK, RISK_PER_SECOND * seconds));
    return (grn_stopping_rule){settings->tolerance, settings->is_from_0_1 ? 0 : risk};
}

size_t settings_stored_networks(const sample_settings *settings)
{
    size_t n = settings->plan.data->n, n_cold = settings->n_replicas * settings->n_cold_rungs;
    if (settings->thin > 0)
        return 1 + size_min(settings->iterations / settings->thin,
                            (size_t)(MOST_NETWORK_BYTES / (double)(n_cold * (n + 1) * 8)));
    size_t most = settings->is_from_0_1 ? 0 : size_min(STORED_FAMILIES / n, MOST_NETWORKS);
    return 1 + (size_max(most, FEWEST_NETWORKS) - 2) / n_cold / 2 * 2;
}

static size_t given_or(int64_t given, size_t otherwise)
{
    return given > 0 ? (size_t)given : otherwise;
}

/* Neighbouring temperatures must lie closer as a state has more parts. With missing cells or many
 * genes one hot chain would be barely warm, and its time is better spent on a cold one. */
static bool has_hot_networks(const sample_settings *settings)
{
    const grn_bayes_data *data = settings->plan.data;
    return settings->adapts_ladder && settings->sampler == SAMPLER_MCMCMC && data->n_missing == 0 &&
           data->n <= GRN_MAX_SLOTS && !settings->plan.orders;
}

bool settings_grow_ladder(const sample_settings *settings)
{
    return has_hot_networks(settings) && !settings->is_from_0_1;
}

static void choose_chains(const job *run, const grn_bayes_data *data, sample_settings *settings)
{
    size_t ranks = (size_t)run->team.ranks_for_defaults, fewest = settings->chooses_length ? 2 : 1;
    if (settings->adapts_ladder) {
        settings->adapts_ladder = has_hot_networks(settings);
        settings->n_rungs = settings->adapts_ladder ? size_max(settings->n_rungs, FEWEST_RUNGS) : 1;
        settings->n_cold_rungs = 1;
        grn_temperatures_guess(settings->temperature, settings->n_rungs, data->n);
        fewest = FEWEST_REPLICAS;
        /* A rank with fewer chains than the others would only wait. */
        while (settings->chooses_length && fewest * settings->n_rungs % ranks != 0)
            fewest++;
    }
    size_t filling = divide_up(ranks, settings->n_rungs);
    if (settings->n_replicas == 0)
        settings->n_replicas = given_or(run->options.replicas, size_max(filling, fewest));
}

double settings_iteration_seconds(const sample_settings *settings)
{
    const grn_bayes_data *data = settings->plan.data;
    double n = (double)data->n, move = 0.5e-6 + 4e-9 * n;
    if (settings->sampler == SAMPLER_ORDER)
        move = 0.3e-6 * fmin(n, GRN_MAX_SLOTS) + 2e-8 * n;
    else if (settings->sampler != SAMPLER_MCMCMC)
        move /= 8;
    if (data->n_missing > 0)
        move += 0.5e-9 * (double)data->m;
    const grn_order_guide *orders = settings->plan.orders;
    double hot = orders && !grn_order_sums_count(settings->plan.space)
                     ? (double)(orders->n_rungs * orders->n_moves)
                     : 0;
    if (orders)
        return 0.7e-6 * (double)settings->plan.moves_per_iteration +
               n * (double)settings->plan.order_offers * (1e-6 + 14e-9 * hot);
    return move * (double)settings->plan.moves_per_iteration +
           (double)data->n_missing * (data->is_discrete ? 1e-8 : 1e-7);
}

static void choose_lengths(const options *given, const grn_bayes_data *data,
                           sample_settings *settings)
{
    bool is_grown = settings->adapts_ladder && settings->n_rungs > FEWEST_RUNGS;
    settings->swap_every =
        given_or(given->swap_every,
                 is_grown ? 1 : divide_up(MOVES_BETWEEN_SWAPS, settings->plan.moves_per_iteration));
    double n = (double)data->n, large = given->hubs ? HUB_CAP_SECONDS : LARGE_CAP_SECONDS;
    double seconds = large * fmax(1, n / 1000);
    if (n <= GRN_MAX_SLOTS)
        seconds = SMALL_CAP_SECONDS;
    else if (!given->hubs && !settings->is_from_0_1)
        seconds = fmax(seconds, fmin(2 * SMALL_CAP_SECONDS, large * pow(256 / n, 3)));
    double cap = seconds / settings_iteration_seconds(settings),
           unit = pow(10, floor(log10(cap)) - 1);
    settings->iterations = given_or(
        given->iterations, given_or(given->max_iterations, (size_t)ceil(ceil(cap / unit) * unit)));
    settings->burn_in = given->given.burn_in       ? (size_t)given->burn_in
                        : settings->chooses_length ? settings->iterations / 2
                                                   : settings->iterations / 5;
}

static grn_status allow_for_missing(job *run, const grn_bayes_data *data, sample_settings *settings,
                                    grn_error *err)
{
    if (settings->sampler != SAMPLER_MCMCMC && settings->sampler != SAMPLER_STRUCTURE)
        return GRN_FAIL(
            err, GRN_ERR_INPUT,
            "the data has %zu missing cells, which only --sampler mcmcmc and structure can sample",
            data->n_missing);
    if (run->options.local_scores)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--local-scores cannot act: with missing cells a family has no one score");
    if (run->options.given.missing_proposal && !data->is_discrete)
        return GRN_FAIL(
            err, GRN_ERR_USAGE,
            "--missing-proposal cannot act: it is for levels, and this data is continuous");
    double hottest = grn_hottest_temperature(data);
    if (settings->n_rungs > 0 && settings->temperature[settings->n_rungs - 1] > hottest)
        return GRN_FAIL(
            err, GRN_ERR_USAGE,
            "--temperatures may reach %.3g at most: any hotter, and this data's missing "
            "values would drift off without bound",
            floor(100 * hottest) / 100);
    return GRN_OK;
}

static void add_edge_moves(double *mix)
{
    double total = 0;
    for (size_t move = 0; move < GRN_N_MOVES; move++)
        total += mix[move];
    if (mix[GRN_MOVE_EDGE] == 0)
        mix[GRN_MOVE_EDGE] = total * EDGE_SHARE_WHEN_GUIDED;
}

static void record(job *run, const sample_settings *settings)
{
    job_record_number(run, "prune", settings->screen.prune);
    job_record_count(run, "replicas", (int64_t)settings->n_replicas);
    job_record_count(run, "moves_per_iteration", (int64_t)settings->plan.moves_per_iteration);
    if (settings->chooses_length)
        job_record_count(run, "max_iterations", (int64_t)settings->iterations);
    if (settings->sampler == SAMPLER_ORDER)
        grn_warn(&run->notes,
                 "order MCMC implies a different prior: it weighs each network by the number of "
                 "orders that it agrees with, so its probabilities are not those of --prior");
    if (settings->sampler != SAMPLER_MCMCMC)
        return;
    /* Given back as an option, these would change more than the mix. */
    if (!settings->plan.space && settings->kept_edge_cost == 0)
        job_record_text(run, "moves", moves_of(&run->options, settings));
    if (!settings->plan.orders)
        job_record_count(run, "swap_every", (int64_t)settings->swap_every);
    if (settings->plan.mix[GRN_MOVE_JOINT] > 0)
        job_record_count(run, "joint_size", (int64_t)settings->plan.joint_size);
}

grn_status settings_take_data(job *run, const grn_bayes_data *data, sample_settings *settings,
                              grn_error *err)
{
    settings->plan.data = data;
    if (data->n_missing > 0)
        GRN_OR_RETURN(allow_for_missing(run, data, settings, err));
    if (settings->sampler == SAMPLER_EXACT && data->n > GRN_EXACT_MAX_VARIABLES)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "--sampler exact takes at most %d genes, and there are %zu; choose "
                        "some with --genes or --top-variable, or use the default sampler",
                        GRN_EXACT_MAX_VARIABLES, data->n);
    return GRN_OK;
}

static size_t moves_per_gene(const sample_settings *settings)
{
    if (settings->plan.orders)
        return settings->leans_on_swaps ? MOVES_PER_GENE_BESIDE_SWAPS : MOVES_PER_GENE_BY_CUBES;
    return samples_values(settings) ? MOVES_PER_GENE_BESIDE_VALUES : 1;
}

grn_status settings_choose_moves(job *run, sample_settings *settings, grn_error *err)
{
    const options *given = &run->options;
    grn_sampler_plan *plan = &settings->plan;
    const grn_bayes_data *data = plan->data;
    if (settings_grow_ladder(settings) && !data->is_discrete && !given->moves)
        settings->kept_edge_cost = KEPT_EDGE_COST;
    if (settings->sampler == SAMPLER_MCMCMC)
        GRN_OR_RETURN(parse_moves(given, settings, err));
    if (data->n_missing > 0 || plan->space)
        add_edge_moves(plan->mix);
    plan->joint_size = given_or(given->joint_size, DEFAULT_JOINT_SIZE);
    plan->moves_per_iteration =
        given_or(given->moves_per_iteration,
                 moves_per_gene(settings) * data->n + data->n_missing / CELLS_PER_MOVE);
    /* Orders that are drawn afresh cost next to nothing. */
    if (plan->orders)
        plan->order_offers = !settings->leans_on_swaps ? 1 : plan->orders->first ? 4 : 2;
    return GRN_OK;
}

void settings_resolve(job *run, sample_settings *settings)
{
    choose_chains(run, settings->plan.data, settings);
    choose_lengths(&run->options, settings->plan.data, settings);
    record(run, settings);
}
