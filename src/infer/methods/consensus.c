#include "consensus/consensus.h"

#include "infer/methods/pcor.h"

static grn_consensus_settings settings_of(const job *run, const grn_problem *problem,
                                          const gene_set *genes)
{
    grn_gene_list list = gene_list_of(problem, genes);
    return (grn_consensus_settings){list, genes->n_regulators, shrinkage_for(run, list),
                                    .seed = (uint64_t)run->options.seed};
}

static grn_status plan(job *run, const grn_problem *problem, const gene_set *genes,
                       method_cost *cost, grn_error *err)
{
    grn_consensus_settings settings = settings_of(run, problem, genes);
    cost->bytes = grn_consensus_bytes(&run->team, &settings);
    cost->seconds = grn_consensus_seconds(&settings);
    return plan_partial(run, problem, settings.list, err);
}

static grn_status score(job *run, const grn_problem *problem, network_scores *net, grn_error *err)
{
    grn_consensus_settings settings = settings_of(run, problem, net->genes);
    settings.saves = net->round == 0;
    float trust;
    GRN_OR_RETURN(grn_consensus_compute(run, &settings, &net->matrix->block, net->matrix->stride,
                                        &trust, err));
    job_record_number(run, "trust", trust);
    grn_note(&run->notes, "trust in a model of few, observed parents: %.2f of 1%s", (double)trust,
             trust < 0.5F && !problem->is_regulator
                 ? ", so directions are weak evidence; --regulators would settle most"
                 : "");
    return GRN_OK;
}

const method method_consensus = {
    "consensus", USES_MI | USES_DATA | READS_ROWS | BY_NAME | DIRECTED | KEEPS_EVERY_PAIR,
    NOTHING_STANDS_OUT, plan, score};
