#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "simulate/response.h"

enum { RELAXATION_STEPS = 200 };
static const double REPRESSOR_SHARE = 0.35;
static const double BACKGROUND = 0.01; /* What an array shows for a silent gene. */
static const double TYPICAL_LEVEL = 0.5;
static const double DEPTH_SPREAD = 0.4;

static grn_status connect(grn_simulation *sim, const grn_links *links, size_t n_genes,
                          grn_error *err)
{
    grn_status status;
    grn_links reversed = {0};
    grn_random random = grn_random_stream(sim->settings.seed, "signs", 0);
    GRN_OR_CLEANUP(grn_graph_init(&sim->network, links, n_genes, GRN_AS_LISTED, err));
    for (size_t i = 0; i < sim->network.count; i++) {
        grn_link *link = &sim->network.links[i];
        if (link->sign == 0)
            link->sign = grn_random_uniform(&random) < REPRESSOR_SHARE ? -1 : 1;
        grn_link back = {.source = link->target, .target = link->source, .sign = link->sign};
        GRN_OR_CLEANUP(grn_links_add(&reversed, back, err));
    }
    status = grn_graph_init(&sim->parents, &reversed, n_genes, GRN_AS_LISTED, err);
cleanup:
    grn_links_free(&reversed);
    return status;
}

/* Settles each regulator after its parents. `waiting` is left with every gene's count of
 * unsettled parents, which stays above zero in a cycle and below one. */
static void settle_in_order(grn_simulation *sim, uint32_t *waiting, uint32_t *ready)
{
    const grn_graph *network = &sim->network;
    size_t n_ready = 0;
    for (size_t gene = 0; gene < network->n_genes; gene++)
        if ((waiting[gene] = (uint32_t)grn_graph_degree(&sim->parents, gene)) == 0)
            ready[n_ready++] = (uint32_t)gene;
    sim->n_feedback = sim->n_regulators;
    while (n_ready > 0) {
        uint32_t gene = ready[--n_ready];
        if (grn_graph_degree(network, gene) == 0)
            continue;
        grn_respond(sim, gene, levels_of(sim, gene));
        grn_disturb(sim, gene, levels_of(sim, gene));
        sim->n_feedback--;
        for (size_t i = network->start[gene]; i < network->start[gene + 1]; i++)
            if (--waiting[network->links[i].target] == 0)
                ready[n_ready++] = network->links[i].target;
    }
}

/* Walks up through unsettled parents until a gene comes round again. */
static grn_status refuse_cycle(const grn_simulation *sim, const grn_names *genes,
                               const uint32_t *waiting, uint32_t *path, grn_error *err)
{
    uint32_t gene = 0;
    while (waiting[gene] == 0)
        gene++;
    for (size_t step = 0, length = 0;; step++) {
        if (length > 0 && gene == path[0])
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "a Bayesian network cannot have a cycle, and there is one through %s; "
                            "--model hill allows it",
                            grn_names_examples(genes, path, length).text);
        if (step >= sim->n_regulators)
            path[length++] = gene;
        const grn_link *parent = sim->parents.links + sim->parents.start[gene];
        while (waiting[parent->target] == 0)
            parent++;
        gene = parent->target;
    }
}

/* Each step takes every unsettled regulator halfway to the level that its parents ask for. */
static grn_status relax_feedback(grn_simulation *sim, const uint32_t *waiting, uint32_t *unsettled,
                                 grn_error *err)
{
    size_t count = sim->settings.n_samples, n_unsettled = 0;
    double *factors = grn_pool_alloc(&sim->pool, sim->n_feedback, count * sizeof(double));
    double *asked = GRN_NEW(&sim->pool, double, count);
    GRN_OR_RETURN(grn_pool_status(&sim->pool, err));
    for (size_t i = 0; i < sim->n_regulators; i++) {
        uint32_t gene = sim->regulators[i];
        if (waiting[gene] == 0)
            continue;
        double *factor = factors + n_unsettled * count;
        for (size_t s = 0; s < count; s++) {
            factor[s] = 1;
            levels_of(sim, gene)[s] = TYPICAL_LEVEL;
        }
        grn_disturb(sim, gene, factor);
        unsettled[n_unsettled++] = gene;
    }
    for (size_t step = 0; step < RELAXATION_STEPS; step++) {
        for (size_t i = 0; i < n_unsettled; i++) {
            double *levels = levels_of(sim, unsettled[i]);
            grn_respond(sim, unsettled[i], asked);
            for (size_t s = 0; s < count; s++)
                levels[s] = (levels[s] + asked[s] * factors[i * count + s]) / 2;
        }
    }
    return GRN_OK;
}

/* The base-2 logarithm of a gene's signal at full level. */
static double log_abundance(const grn_simulation *sim, size_t gene)
{
    grn_random random = grn_random_stream(sim->settings.seed, "abundance", gene);
    return 9 + 1.5 * grn_random_normal(&random);
}

static void draw_depths(grn_simulation *sim)
{
    for (size_t gene = 0; gene < sim->network.n_genes; gene++)
        sim->total_abundance += TYPICAL_LEVEL * exp2(log_abundance(sim, gene));
    grn_random random = grn_random_stream(sim->settings.seed, "depth", 0);
    for (size_t s = 0; s < sim->settings.n_samples; s++)
        sim->cell_depth[s] = sim->settings.depth * exp(DEPTH_SPREAD * grn_random_normal(&random));
}

grn_status grn_simulation_init(grn_simulation *sim, const grn_experiment *settings,
                               const grn_names *genes, const grn_links *links, grn_error *err)
{
    *sim = (grn_simulation){.settings = *settings};
    GRN_OR_RETURN(connect(sim, links, genes->count, err));
    if (sim->network.count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the network has no edge between two genes");
    uint32_t *waiting = GRN_NEW(&sim->pool, uint32_t, genes->count);
    uint32_t *queue = GRN_NEW(&sim->pool, uint32_t, genes->count);
    sim->regulators = GRN_NEW(&sim->pool, uint32_t, genes->count);
    sim->slot = GRN_NEW(&sim->pool, uint32_t, genes->count);
    sim->stand_in = GRN_NEW(&sim->pool, double, settings->n_samples);
    sim->cell_depth = GRN_NEW(&sim->pool, double, settings->n_samples);
    GRN_OR_RETURN(grn_pool_status(&sim->pool, err));
    for (size_t gene = 0; gene < genes->count; gene++) {
        sim->slot[gene] = (uint32_t)sim->n_regulators;
        if (grn_graph_degree(&sim->network, gene) > 0)
            sim->regulators[sim->n_regulators++] = (uint32_t)gene;
    }
    sim->levels = GRN_NEW(&sim->pool, double, sim->n_regulators * settings->n_samples);
    GRN_OR_RETURN(grn_pool_status(&sim->pool, err));

    if (settings->model == GRN_MODEL_COUNTS)
        draw_depths(sim);
    settle_in_order(sim, waiting, queue);
    if (sim->n_feedback == 0)
        return GRN_OK;
    return settings->model == GRN_MODEL_DISCRETE ? refuse_cycle(sim, genes, waiting, queue, err)
                                                 : relax_feedback(sim, waiting, queue, err);
}

void grn_simulation_free(grn_simulation *sim)
{
    grn_graph_free(&sim->network);
    grn_graph_free(&sim->parents);
    grn_pool_free(&sim->pool);
}

static void measure(const grn_simulation *sim, size_t gene, double *values)
{
    const grn_experiment *settings = &sim->settings;
    grn_random random = grn_random_stream(settings->seed, "measurement", gene);
    double offset = log_abundance(sim, gene);
    grn_random batches = grn_random_stream(settings->seed, "batches", gene);
    double *batch_shift = sim->stand_in;
    for (size_t batch = 0; batch < size_max(settings->n_batches, 1); batch++)
        batch_shift[batch] = settings->n_batches > 1
                                 ? M_LOG2E * settings->batch_effect * grn_random_normal(&batches)
                                 : 0;
    for (size_t s = 0; s < settings->n_samples; s++) {
        double shift = offset + batch_shift[grn_simulation_batch(sim, s)] +
                       M_LOG2E * settings->measurement_noise * grn_random_normal(&random);
        if (settings->model == GRN_MODEL_HILL)
            values[s] = log2(values[s] + BACKGROUND) + shift;
        else
            values[s] = grn_random_poisson(&random, values[s] * exp2(shift) * sim->cell_depth[s] /
                                                        sim->total_abundance);
    }
}

void grn_simulation_observe(const grn_simulation *sim, size_t gene, double *values)
{
    const grn_experiment *settings = &sim->settings;
    if (grn_graph_degree(&sim->network, gene) > 0) {
        memcpy(values, levels_of(sim, gene), settings->n_samples * sizeof *values);
    } else {
        grn_respond(sim, gene, values);
        grn_disturb(sim, gene, values);
    }
    if (settings->model != GRN_MODEL_DISCRETE)
        measure(sim, gene, values);
    grn_random random = grn_random_stream(settings->seed, "missing", gene);
    for (size_t s = 0; s < settings->n_samples && settings->missing_rate > 0; s++)
        if (grn_random_uniform(&random) < settings->missing_rate)
            values[s] = NAN;
}
