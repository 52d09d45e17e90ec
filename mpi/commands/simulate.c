#include "results/simulation.h"

static grn_status run_simulate(job *run, grn_error *err)
{
    return simulate_into(run, run->options.output, err);
}

const command command_simulate = {
    .id = SIMULATE,
    .name = "simulate",
    .summary = "make expression data from a known network",
    .usage = "[options] -o DIR",
    .about = "Writes expression.tsv, the true edges (truth.tsv, and signs.tsv with their signs), "
             "regulators.txt and, as options ask, interventions.tsv, samples.tsv and rewired.tsv. "
             "The same options and seed "
             "give the same files.",
    .examples = "grapnel simulate --genes 200 --samples 300 --seed 7 -o sim\n"
                "grapnel simulate --topology circuit --model discrete --missing 0.1 -o small",
    .needs_output = true,
    .run = run_simulate,
};
