/* Relevance networks keep the mutual information as it is. CLR and contrast set it against the two
 * genes' backgrounds. */
#include "infer/method.h"

static grn_status plan_clr(job *run, const grn_problem *problem, const gene_set *genes,
                           method_cost *cost, grn_error *err)
{
    (void)run, (void)problem, (void)genes, (void)err;
    cost->has_extra_pass = true;
    return GRN_OK;
}

static grn_status score_clr(job *run, const grn_problem *problem, network_scores *net,
                            grn_error *err)
{
    return scores_use_clr(run, clr_yardstick(problem), net, err);
}

static grn_status score_contrast(job *run, const grn_problem *problem, network_scores *net,
                                 grn_error *err)
{
    (void)problem;
    return scores_use_clr(run, GRN_BY_MEANS, net, err);
}

const method method_relevance = {"relevance", USES_MI | PAIR_BY_PAIR, .if_empty = NO_INFORMATION};
const method method_clr = {"clr", USES_MI, NOTHING_STANDS_OUT, plan_clr, score_clr};
const method method_contrast = {"contrast", USES_MI, NO_INFORMATION, plan_clr, score_contrast};
