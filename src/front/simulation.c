/* A simulation's data, with its truth and its samples' labels. */
#include <stdio.h>

#include "front/request.h"
#include "run/memory.h"
#include "run/store.h"
#include "simulate/asked.h"

static grn_status take_network(request *asked, grn_links *links, grn_error *err)
{
    grn_status status;
    grn_truth known = {0};
    GRN_OR_CLEANUP(input_network(asked, "network", &known.net, err));
    GRN_OR_CLEANUP(grn_truth_settle(&known, &asked->run.notes, err));
    for (size_t i = 0; i < known.net.links.count; i++)
        if (known.net.links.items[i].score != 0)
            GRN_OR_CLEANUP(grn_links_add(links, known.net.links.items[i], err));
    asked->data.genes = known.net.genes;
    known.net.genes = (grn_names){0};
cleanup:
    network_release(&known.net);
    return status;
}

static void give_truth(const grn_simulation *sim, grn_result *result)
{
    size_t count = sim->network.count;
    uint32_t *sources = result_add_column(result, "edges/source", GRN_GENE, count);
    uint32_t *targets = result_add_column(result, "edges/target", GRN_GENE, count);
    int8_t *signs = result_add_column(result, "edges/sign", GRN_INT8, count);
    int8_t *rewired = sim->settings.has_conditions
                          ? result_add_column(result, "edges/rewired", GRN_INT8, count)
                          : NULL;
    for (size_t i = 0; sources && targets && signs && i < count; i++) {
        grn_link link = sim->network.links[i];
        sources[i] = link.source;
        targets[i] = link.target;
        signs[i] = link.sign;
        if (rewired)
            rewired[i] = (int8_t)grn_simulation_is_rewired(sim, link.source, link.target);
    }
    result_add_copy(result, "regulators", GRN_GENE, sim->n_regulators, sim->regulators);
}

static void give_times(const grn_experiment *settings, grn_result *result)
{
    size_t count = settings->n_samples;
    int32_t *series = result_add_column(result, "sample_table/series", GRN_INT32, count);
    int32_t *times = result_add_column(result, "sample_table/time", GRN_INT32, count);
    for (size_t s = 0; series && times && s < count; s++) {
        series[s] = (int32_t)(s / settings->n_times + 1);
        times[s] = (int32_t)(s % settings->n_times);
    }
}

static void give_samples(const grn_simulation *sim, const grn_names *genes, grn_result *result,
                         uint32_t *knocked_out)
{
    enum { LABEL = 32 };
    const grn_experiment *settings = &sim->settings;
    size_t count = settings->n_samples;
    if (settings->n_times > 0)
        give_times(settings, result);
    char *labels = GRN_NEW(&result->pool, char, LABEL * settings->n_batches);
    for (size_t batch = 0; labels && batch < settings->n_batches; batch++)
        snprintf(labels + LABEL * batch, LABEL, "batch%zu", batch + 1);
    const char **batches = settings->n_batches
                               ? result_add_column(result, "sample_table/batch", GRN_TEXT, count)
                               : NULL;
    const char **conditions =
        settings->has_conditions
            ? result_add_column(result, "sample_table/condition", GRN_TEXT, count)
            : NULL;
    for (size_t s = 0; s < count; s++) {
        if (batches && labels)
            batches[s] = labels + LABEL * grn_simulation_batch(sim, s);
        if (conditions)
            conditions[s] = s % 2 ? "treated" : "control";
        knocked_out[s] = (uint32_t)grn_simulation_knockout(sim, s);
    }
    if (settings->n_knockouts > 0)
        result_add_names(result, "sample_table/knockout", genes, knocked_out, count);
}

grn_status run_simulate(request *asked, grn_error *err)
{
    grn_status status;
    const options *values = &asked->run.options;
    grn_names *genes = &asked->data.genes;
    grn_links links = {0};
    grn_simulation sim = {0};
    size_t m = (size_t)values->sim_samples;
    GRN_OR_CLEANUP(simulation_check(values, err));
    GRN_OR_CLEANUP(values->sim_network ? take_network(asked, &links, err)
                                       : simulation_grow(values, genes, &links, err));
    if (3.0 * sizeof(double) * (double)(genes->count * m) > memory_available())
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_MEMORY,
                                "%zu genes in %zu samples do not fit in memory", genes->count, m));
    GRN_OR_CLEANUP(simulation_start(values, genes, &links, &sim, &asked->data.samples, err));
    GRN_OR_CLEANUP(start_result(asked, err));
    double *rows =
        result_add(asked->result, "expression", GRN_FLOAT64, 2, (size_t[]){genes->count, m});
    uint32_t *knocked_out = GRN_NEW(&asked->result->pool, uint32_t, m);
    GRN_OR_CLEANUP(grn_pool_status(&asked->result->pool, err));
    for (size_t gene = 0; gene < genes->count; gene++) {
        if (gene % 64 == 0 && job_is_cancelled(&asked->run))
            GRN_OR_CLEANUP(checkpoint_stopped(&asked->run, err));
        grn_simulation_observe(&sim, gene, rows + gene * m);
    }
    give_truth(&sim, asked->result);
    give_samples(&sim, genes, asked->result, knocked_out);
cleanup:
    grn_simulation_free(&sim);
    grn_links_free(&links);
    return status;
}
