#include "sample/needs.h"

#include <math.h>

#include "bayes/exact.h"
#include "bayes/tally.h"
#include "sample/score_table.h"

job_needs needs_of_sampling(const job *run, const bayes_model *model,
                            const sample_settings *settings)
{
    const grn_bayes_data *data = &model->data;
    const grn_space *space = &model->space;
    double families = score_table_count(space), cells = (double)(data->n * data->m);
    double lists = 1 + (double)space->max_parents,
           pairs = model->picks_candidates ? (double)(data->n * data->n) : 0;
    double bytes =
        families * (32 + lists * (24 + 10 * (double)(settings->n_rungs + (data->n_missing > 0)))) +
        4 * pairs + 8 * cells +
        run->team.node_size * (RANK_BASE_BYTES + grn_family_finder_bytes(space) + 8 * cells);
    double per_family = data->is_discrete ? 1e-7 + 2e-10 * (double)data->m : 2e-7;
    double seconds =
        (families * per_family * (data->n_missing ? 7 : 1) + pairs * (double)data->m * 3e-9) /
        run->team.size;
    if (settings->sampler == SAMPLER_EXACT) {
        bytes += grn_exact_bytes(data->n);
        seconds += 5e-9 * pow(3, (double)data->n);
    } else {
        double chains_per_rank =
            ceil((double)(settings->n_replicas * settings->n_rungs) / run->team.size);
        bytes += 4.0 * GRN_MAX_BATCHES *
                 (double)(settings->n_replicas * settings->n_cold_rungs * space->n * space->width);
        seconds += chains_per_rank * settings_iteration_seconds(settings) *
                   (double)(settings->iterations + settings->burn_in);
    }
    return (job_needs){bytes, seconds};
}
