#include "simulate/asked.h"

#include <stdio.h>

enum { TOPOLOGY_CIRCUIT = 1 };

grn_status simulation_check(const options *values, grn_error *err)
{
    if (values->sim_knockouts > values->sim_samples)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--knockouts cannot be more than --samples");
    if (values->sim_batches > values->sim_samples / 2)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--batches cannot be more than half of --samples");
    if (values->given.sim_time_points && values->sim_samples % values->sim_time_points != 0)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--samples must be a multiple of --time-points");
    return GRN_OK;
}

grn_status simulation_grow(const options *values, grn_names *genes, grn_links *links,
                           grn_error *err)
{
    if (values->sim_topology == TOPOLOGY_CIRCUIT)
        return grn_model_circuit(genes, links, err);
    grn_scale_free shape = {.n_genes = (size_t)values->sim_genes,
                            .regulator_share = values->sim_regulator_share,
                            .mean_parents = values->sim_parents,
                            .seed = (uint64_t)values->seed};
    return grn_grow_scale_free(&shape, genes, links, err);
}

static grn_experiment experiment_of(const options *values, size_t n_genes)
{
    return (grn_experiment){.model = (grn_model)values->sim_model,
                            .n_samples = (size_t)values->sim_samples,
                            .n_knockouts = (size_t)values->sim_knockouts,
                            .n_times = (size_t)values->sim_time_points,
                            .n_levels = (size_t)values->sim_levels,
                            .depth = values->given.sim_depth ? values->sim_depth : (double)n_genes,
                            .n_batches = (size_t)values->sim_batches,
                            .batch_effect = values->sim_batch_effect,
                            .has_conditions = values->given.sim_conditions,
                            .rewired_share = values->sim_rewired,
                            .noise = values->sim_noise,
                            .measurement_noise = values->sim_measurement_noise,
                            .missing_rate = values->sim_missing,
                            .seed = (uint64_t)values->seed};
}

grn_status simulation_start(const options *values, const grn_names *genes, const grn_links *links,
                            grn_simulation *sim, grn_names *samples, grn_error *err)
{
    grn_experiment settings = experiment_of(values, genes->count);
    GRN_OR_RETURN(grn_simulation_init(sim, &settings, genes, links, err));
    for (size_t s = 0; s < settings.n_samples; s++) {
        char name[24];
        snprintf(name, sizeof name, "S%zu", s + 1);
        GRN_OR_RETURN(grn_names_add(samples, name, sizeof name, err));
    }
    return GRN_OK;
}
