#include "sample/needs.h"

#include <math.h>

#include "bayes/exact.h"
#include "kernels/bayes_lists.h"
#include "sample/ensemble.h"
#include "sample/guide.h"
#include "sample/hot_end.h"
#include "sample/hot_orders.h"

/* The families as they are found, their lists, and the lists' weights at each temperature. */
static double table_bytes(const job *run, const grn_space *space, const sample_settings *settings)
{
    double lists = 1 + (double)space->max_parents,
           n_lists = (double)(space->n * (space->width + 1));
    size_t n_rungs = settings->plan.orders || settings->kept_edge_cost > 0 ? MOST_GROWN_RUNGS
                                                                           : settings->n_rungs;
    double heats =
        (double)(n_rungs + (settings->plan.data->n_missing > 0) + settings->linear_importance);
    double places = score_table_count(space) * lists + GRN_BLOCK * n_lists;
    size_t n_sets = grn_count_shared_sets(settings->plan.data, space);
    return 32 * score_table_count(space) + places * (24 + 10 * heats) +
           run->team.node_size * (grn_family_finder_bytes(space) + 8 * (double)n_sets);
}

/* With missing cells, that is mostly its own filling and each family's counts. */
static double chain_bytes(const bayes_model *model, const sample_settings *settings)
{
    const grn_bayes_data *data = &model->data;
    double n = (double)data->n, cells = n * (double)data->m, slots = n * (double)model->space.width;
    double bytes = 3e5 + 150 * n + 8 * slots + 64 * n * (double)model->space.max_parents +
                   8 * n * (double)settings->plan.population;
    if (data->n_missing == 0)
        return bytes;
    if (!data->is_discrete)
        return bytes + 8 * (cells + (double)data->n_missing) + 3000 * n;
    double levels = (double)grn_bayes_data_most_levels(data);
    double counts = fmin(4e6, (levels + 1) * pow(levels, (double)model->space.max_parents));
    return bytes + 2 * cells + 4 * (n + 1) * counts + 8 * GRN_GAMMA_TABLES * (double)data->m +
           4 * levels * (double)data->n_missing;
}

/* What is counted and stored. Every rank has its own histories; rank 0 also has the tally, a
 * checkpoint's image of both, and the result. */
static double record_bytes(const job *run, const bayes_model *model,
                           const sample_settings *settings)
{
    const grn_space *space = &model->space;
    double n = (double)space->n, n_cold = (double)(settings->n_replicas * settings->n_cold_rungs);
    double batch = 4 * n_cold * n * (double)space->width;
    double networks = n_cold * (double)(settings_stored_networks(settings) + 1);
    double cell_sums = 8 * (double)(model->data.n_missing * grn_cell_sums_width(&model->data));
    double histories = 8 * networks * (n + 1) + 16 * n_cold * TRACE_POINTS + cell_sums;
    double result =
        networks * (32 + 8 * n * (double)space->max_parents) + 2 * batch + 3 * cell_sums;
    return (run->team.node_size + 1) * histories + 2 * (GRN_MAX_BATCHES + 2) * batch + result;
}

/* Each filling has a chain of its own. Orders have their cubes to fill, and modes to find if they
 * need heat. */
static double pilot_seconds(const bayes_model *model, const sample_settings *settings,
                            double n_fillings)
{
    double n = (double)model->data.n, cubes = 0;
    if (settings->plan.orders)
        cubes = 0.3 * n * fmin(1, ldexp(1, (int)n - 21)) * (n_fillings > 0 ? 2 : 1);
    if (settings->plan.orders && settings->plan.orders->n_rungs > 1 &&
        !grn_order_sums_count(&model->space))
        cubes = 0.05 * n * n;
    return cubes + 100 * n_fillings * settings_iteration_seconds(settings);
}

job_needs needs_of_sampling(const job *run, const bayes_model *model, const grn_space *in_table,
                            const sample_settings *settings)
{
    const grn_bayes_data *data = &model->data;
    double n = (double)data->n, m = (double)data->m, slots = n * (double)in_table->width;
    double pairs = model->picks_candidates ? n * n : 0;
    double copies = 1 + (data->n_missing ? (double)guide_count_fillings(data, in_table) : 0);
    double own = 8 * copies * n * m + 100 * slots + (sizeof(grn_memo_entry) << GRN_MEMO_BITS);
    double bytes = job_base_bytes(run) + job_data_bytes(run, model->problem.data) +
                   run->team.node_size * own + 4 * pairs + 12 * n * m + 60 * slots +
                   table_bytes(run, in_table, settings);
    double per_family =
        (data->is_discrete ? 1e-7 + 2e-10 * m : 2e-7) * (copies + (data->n_missing ? 3 : 0));
    double seconds = (score_table_count(in_table) * per_family + pairs * m * 3e-9) / run->team.size;
    if (settings->sampler == SAMPLER_EXACT)
        return (job_needs){bytes + grn_exact_bytes(data->n), seconds + 5e-9 * pow(3, n)};

    double chains = (double)(settings->n_replicas * settings->n_rungs);
    double per_rank = ceil(chains / run->team.size);
    bytes += fmin(chains, per_rank * run->team.node_size) * chain_bytes(model, settings) +
             record_bytes(run, model, settings);
    if (run->options.hubs) { /* Candidates come from a few matrices of all pairs. */
        bytes += 16 * pairs;
        seconds += 2e-6 * pairs / run->team.size;
    }
    if (hot_orders_are_possible(run, model, settings) || settings->plan.orders)
        bytes += hot_orders_bytes(run, &model->space);
    seconds += pilot_seconds(model, settings, copies - 1);
    seconds += per_rank * settings_iteration_seconds(settings) *
               (double)(settings->iterations + settings->burn_in);
    return (job_needs){bytes, seconds};
}
