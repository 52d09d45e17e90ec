/* The work of `simulate`. */
#ifndef RESULTS_SIMULATION_H
#define RESULTS_SIMULATION_H

#include "job/job.h"

/* Collective. Simulates what the job's options describe, and writes expression.tsv, truth.tsv,
 * signs.tsv, regulators.txt and any interventions.tsv into `folder`, which is made if need be. */
grn_status simulate_into(job *run, const char *folder, grn_error *err);

/* Whether a simulation with these options writes samples.tsv. */
static inline bool simulation_has_samples(const options *values)
{
    return values->given.sim_batches || values->given.sim_conditions ||
           values->given.sim_time_points;
}

#endif
