#include "evidence/evidence.h"

#include <string.h>

#include "infer/method.h"
#include "partial/share.h"

static evidence_settings settings_of(const grn_problem *problem, const gene_set *genes)
{
    return (evidence_settings){problem, genes->gene_at, genes->position_of, genes->size,
                               .n_regulators = genes->n_regulators};
}

static grn_status plan(job *run, const grn_problem *problem, const gene_set *genes,
                       method_cost *cost, grn_error *err)
{
    if (!has_evidence(problem, &run->options))
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--method evidence needs --time, --interventions, --perturbed or "
                        "--known-edges");
    evidence_settings settings = settings_of(problem, genes);
    job_needs needs;
    GRN_OR_RETURN(evidence_plan(run, &settings, &needs, err));
    double marks = problem->n_rules > 0 ? (double)(genes->size * genes->n_regulators) : 0;
    *cost = (method_cost){needs.bytes_per_node + marks * sizeof(float), .seconds = needs.seconds};
    return GRN_OK;
}

static void release_marks(void *marks)
{
    pair_matrix_free(marks);
}

static grn_status mark_known(job *run, const grn_problem *problem, network_scores *net,
                             grn_error *err)
{
    pair_matrix *marks = GRN_NEW(&net->pool, pair_matrix, 1);
    JOB_OR_RETURN(run, grn_pool_status(&net->pool, err));
    net->state = marks;
    net->release = release_marks;
    GRN_OR_RETURN(pair_matrix_create_like(run, net->matrix, HELD_BY_NODE, marks, err));
    const gene_set *genes = net->genes;
    span mine = share_of(run, genes->n_regulators, LOW_STRIP);
    memset(marks->values + mine.begin * marks->stride, 0,
           (mine.end - mine.begin) * marks->stride * sizeof(float));
    for (const grn_rule *edge = problem->rules; edge < problem->rules + problem->n_rules; edge++) {
        size_t row = genes->position_of[edge->parent], column = genes->position_of[edge->child];
        if (row >= mine.begin && row < mine.end && column != NO_POSITION && edge->weight != 0)
            marks->values[row * marks->stride + column] = 1;
    }
    exchange_rows(run, &marks->block, marks->stride, mine);
    net->layers[net->n_layers++] = (score_layer){"known", {marks}, 1, 0};
    return GRN_OK;
}

static grn_status score(job *run, const grn_problem *problem, network_scores *net, grn_error *err)
{
    evidence_settings settings = settings_of(problem, net->genes);
    settings.round = net->round;
    GRN_OR_RETURN(evidence_score(run, &settings, &net->matrix->block, net->matrix->stride, err));
    return problem->n_rules > 0 && net->round == 0 ? mark_known(run, problem, net, err) : GRN_OK;
}

const method method_evidence = {
    "evidence", USES_DATA | READS_ROWS | BY_NAME | DIRECTED | KEEPS_EVERY_PAIR | RESAMPLES_ITSELF,
    "no gene can be a target", plan, score};
