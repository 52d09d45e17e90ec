/* The one pipeline: genes, a budget, mutual information, q-values, the method's scores, the best
 * edges and their support. */
#include "grapnel/infer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "core/sizes.h"
#include "evidence/evidence.h"
#include "expression/design.h"
#include "infer/automatic.h"
#include "infer/budget.h"
#include "infer/inference.h"

const method *method_of(const options *values)
{
#define LIST_METHOD(name) &method_##name,
    static const method *const methods[] = {METHODS(LIST_METHOD) NULL};
    return methods[values->method];
}

static bool estimates(const inference *work)
{
    return !work->problem.mim && (has_trait(work, USES_MI) || work->run->options.given.fdr);
}

static grn_tiling tiling_of(const inference *work)
{
    const gene_set *genes = &work->genes;
    bool has_few_rows = has_trait(work, READS_ROWS) || work->skips_pairs;
    return grn_tiling_of(genes->size, has_few_rows ? genes->n_regulators : genes->size);
}

/* Otherwise a whole matrix is computed in input order, so that all methods that can start from a
 * stored one see the same bits, and it is arranged afterwards. */
static bool is_arranged_first(const inference *work)
{
    return work->skips_pairs ||
           (has_trait(work, READS_ROWS) && !work->problem.mim &&
            (work->genes.n_regulators < work->genes.size || has_trait(work, USES_DATA)));
}

/* A checkpoint of 0.1.0 holds tiles of the whole matrix, and goes on with those. */
static void choose_pairs(inference *work)
{
    static const char key[] = "pairs_computed";
    work->skips_pairs = has_trait(work, PAIR_BY_PAIR) &&
                        work->genes.n_regulators < work->genes.size &&
                        !checkpoint_lacks(work->run, key);
    if (work->skips_pairs)
        job_record_text(work->run, key, "regulators");
}

static grn_status plan_estimate(inference *work, grn_error *err)
{
    const grn_expression *data = work->problem.data;
    /* Otherwise only --fdr wants it, and the method is linear. */
    grn_mim_settings linear = {grn_is_from_counts(data) ? GRN_ESTIMATOR_ROBUST
                                                        : GRN_ESTIMATOR_PEARSON,
                               .isa = work->run->isa};
    work->estimator = has_trait(work, USES_MI) ? estimator_of(work->run, data) : linear;
    GRN_OR_RETURN(estimate_plan_recorded(work->run, work->problem.data, &work->genes,
                                         &work->estimator, &work->mi, err));
    work->estimator = *grn_mim_resolved(work->mi.mim);
    return GRN_OK;
}

/* How many edges there will be is known only for the methods that keep about every pair. A job is
 * not refused for edges that it may never have, but a dry run reckons with the most. */
static double list_bytes(const inference *work, bool at_most)
{
    const options *values = &work->run->options;
    grn_tiling reported = grn_tiling_of(work->genes.size, work->genes.n_regulators);
    double most = grn_tiling_pairs(&reported) * (has_trait(work, DIRECTED) ? 2 : 1);
    if (!at_most &&
        (has_trait(work, KEEPS_FEW_PAIRS) || values->given.min_score || values->given.fdr))
        most = fmin(most, 1e6);
    if (work->problem.as_matrix && !network_is_cut(work))
        return 0;
    int n_layers = values->given.fdr + values->given.bootstraps + (work->problem.n_rules > 0);
    return ranking_bytes(&work->run->team, (double)edge_list_limit(values), most,
                         work->problem.as_matrix ? 0 : n_layers);
}

static matrix_needs needs_of(const inference *work, method_cost cost, bool at_most)
{
    const options *values = &work->run->options;
    const gene_set *genes = &work->genes;
    double data = work->problem.mim ? 0 : job_data_bytes(work->run, work->problem.data);
    double mi = estimates(work) ? estimate_bytes(&work->run->team, &work->mi) : 0;
    double list = list_bytes(work, at_most);
    /* Only streaming needs all of these at once. */
    double other =
        has_trait(work, READS_ROWS) ? fmax(mi, fmax(cost.bytes, list)) : mi + cost.bytes + list;
    bool resamples = values->given.fdr || values->given.bootstraps;
    return (matrix_needs){.tiling = tiling_of(work),
                          .needs_rows = has_trait(work, READS_ROWS),
                          .writes_rows = work->problem.as_matrix,
                          .n_matrices = 1 + values->given.fdr +
                                        (2 + has_trait(work, DIRECTED)) * values->given.bootstraps,
                          .held_bytes = data,
                          .other_bytes = other + (resamples ? SUBSAMPLE_SHARE * (data + mi) : 0),
                          .output_bytes =
                              work->problem.as_matrix
                                  ? 5.0 * (double)genes->n_regulators * (double)genes->names->count
                                  : 0};
}

static grn_status foresee(inference *work, method_cost cost, matrix_budget budget, job_needs *needs,
                          grn_error *err)
{
    job *run = work->run;
    grn_tiling tiling = tiling_of(work);
    double seconds = 0;
    if (estimates(work))
        GRN_OR_RETURN(estimate_time(run, &work->mi, tiling, &seconds, err));
    double null_share = run->options.given.fdr ? null_pairs(work) / grn_tiling_pairs(&tiling) : 0;
    seconds = seconds * (1 + null_share) + cost.seconds;
    seconds *= budget.held == NOT_HELD && cost.has_extra_pass ? 2 : 1;
    seconds =
        (seconds + 10e-9 * grn_tiling_pairs(&tiling)) * (1 + 0.8 * (double)run->options.bootstraps);
    double for_more_edges =
        needs_of(work, cost, true).other_bytes - needs_of(work, cost, false).other_bytes;
    if (for_more_edges > budget.bytes_per_node / 2)
        grn_note(&run->notes,
                 "%s of the memory is needed only if every pair is an edge; --top N bounds it",
                 grn_describe_bytes(for_more_edges).text);
    *needs = (job_needs){budget.bytes_per_node + for_more_edges, seconds / run->team.size};
    return GRN_OK;
}

/* `key` gets what tells this problem from others, for the checkpoint. */
static grn_status take_problem(inference *work, uint64_t *key, grn_error *err)
{
    job *run = work->run;
    bool resamples = run->options.given.fdr || run->options.given.bootstraps;
    if (!work->problem.mim) {
        job_phase(run, "mim");
        grn_problem problem =
            work->problem; /* Or static analysis takes all of `work` as constant. */
        GRN_OR_RETURN(gene_set_of_data(run, &problem, &work->genes, err));
        if (!has_evidence(&work->problem, &run->options))
            warn_of_few_samples(run, work->problem.data, &work->genes);
    }
    if (!work->method) {
        GRN_OR_RETURN(choose_method(run, &work->problem, &work->genes, err));
        work->method = method_of(&run->options);
    }
    if (work->problem.mim && (has_trait(work, USES_DATA) || resamples))
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s%s needs the data, not only its mutual information",
                        resamples ? "resampling" : "--method ",
                        resamples ? "" : work->method->name);
    if (work->problem.mim)
        return load_given_mim(work, key, err);
    if (run->options.given.bootstraps)
        GRN_OR_RETURN(check_subsample(work->problem.data->n_samples, err));
    choose_pairs(work);
    if (is_arranged_first(work))
        gene_set_regulators_first(&work->genes, has_trait(work, BY_NAME));
    if (estimates(work))
        GRN_OR_RETURN(plan_estimate(work, err));
    *key =
        has_trait(work, USES_MI) ? estimate_corrected_key(&work->mi) : gene_set_hash(&work->genes);
    return GRN_OK;
}

static grn_status make_matrix(inference *work, holding held, grn_error *err)
{
    job *run = work->run;
    if (!estimates(work))
        return pair_matrix_create(run, tiling_of(work), held, (tile_source){0}, &work->matrix, err);
    GRN_OR_RETURN(estimate_encode(run, &work->mi, err));
    GRN_OR_RETURN(estimate_even_out(run, &work->mi, err));
    tile_source source = estimate_source(&work->mi);
    GRN_OR_RETURN(pair_matrix_create(run, tiling_of(work), held, source, &work->matrix, err));
    if (has_trait(work, USES_MI))
        estimate_warn_of_thin_pairs(run, &work->mi, &work->matrix);
    return pair_matrix_fill(run, &work->matrix, source, err);
}

static grn_status arrange(inference *work, grn_error *err)
{
    gene_set *genes = &work->genes;
    uint32_t *was_at = GRN_NEW(&genes->pool, uint32_t, genes->names->count);
    uint32_t *from = GRN_NEW(&genes->pool, uint32_t, genes->size);
    JOB_OR_RETURN(work->run, grn_pool_status(&genes->pool, err));
    memcpy(was_at, genes->position_of, genes->names->count * sizeof *was_at);
    gene_set_regulators_first(genes, has_trait(work, BY_NAME));
    for (size_t at = 0; at < genes->size; at++)
        from[at] = was_at[genes->gene_at[at]];
    return pair_matrix_rearrange(work->run, &work->matrix, from, genes->size, genes->n_regulators,
                                 err);
}

/* Layers are read by whole rows for a matrix, and for the edges that run against a tile. */
static holding layers_held(const inference *work)
{
    return work->problem.as_matrix || has_trait(work, DIRECTED) ? HELD_BY_NODE : HELD_BY_RANK;
}

static grn_status score_pairs(inference *work, grn_error *err)
{
    job *run = work->run;
    network_scores *net = &work->net;
    job_phase(run, "network");
    if (has_trait(work, READS_ROWS) && !is_arranged_first(work))
        GRN_OR_RETURN(arrange(work, err));
    *net = (network_scores){&work->genes, &work->matrix, run->isa,
                            .has_signs = !work->problem.mim || work->problem.mim->has_signs,
                            .directed = has_trait(work, DIRECTED)};
    if (run->options.given.fdr) {
        job_phase(run, "fdr");
        GRN_OR_RETURN(find_q_values(work, layers_held(work), err));
        net->layers[net->n_layers++] =
            (score_layer){"q_value", {&work->q}, (float)run->options.fdr, 1};
        job_phase(run, "network");
    }
    if (work->matrix.held != NOT_HELD)
        estimate_free(&work->mi);
    return work->method->score ? work->method->score(run, &work->problem, net, err) : GRN_OK;
}

/* How many edges each subsample's network keeps. */
static size_t support_limit(const inference *work)
{
    enum { EDGES_A_GENE = 3 };
    const options *values = &work->run->options;
    size_t limit = network_is_cut(work) ? work->best.ranking.limit : SIZE_MAX;
    if (values->given.fdr || values->given.min_score)
        limit = size_min(limit, work->best.n_edges);
    bool is_chosen = values->given.min_score || (values->given.top && limit < work->best.n_edges);
    if (!has_trait(work, KEEPS_EVERY_PAIR) || is_chosen)
        return limit;
    grn_note(&work->run->notes,
             "%s scores every pair, so an edge's support is how often it is among the "
             "best %d a gene; --top changes that",
             work->method->name, EDGES_A_GENE);
    return size_min(limit, EDGES_A_GENE * work->genes.size);
}

static grn_status add_support(inference *work, grn_error *err)
{
    network_scores *net = &work->net;
    job_phase(work->run, "bootstraps");
    GRN_OR_RETURN(find_support(work, support_limit(work), layers_held(work), err));
    net->layers[net->n_layers++] = (score_layer){
        "support", {work->support, net->directed ? work->support + 1 : NULL}, INFINITY, 0};
    return GRN_OK;
}

static grn_status infer(inference *work, grn_result *result, grn_error *err)
{
    job *run = work->run;
    uint64_t key = 0;
    method_cost cost = {0};
    GRN_OR_RETURN(take_problem(work, &key, err));
    if (work->method->plan)
        GRN_OR_RETURN(work->method->plan(run, &work->problem, &work->genes, &cost, err));
    matrix_needs needs = needs_of(work, cost, false);
    matrix_budget budget = {HELD_BY_NODE,
                            job_base_bytes(run) + needs.other_bytes +
                                pair_matrix_bytes(&run->team, work->matrix.tiling, HELD_BY_NODE)};
    if (!work->problem.mim)
        GRN_OR_RETURN(budget_matrix(run, &needs, &budget, err));
    if (run->options.dry_run)
        return foresee(work, cost, budget, &result->needs, err);

    GRN_OR_RETURN(gene_set_begin_checkpoint(run, &work->genes, key, err));
    if (!work->problem.mim)
        GRN_OR_RETURN(make_matrix(work, budget.held, err));
    GRN_OR_RETURN(score_pairs(work, err));
    job_phase(run, "rank");
    GRN_OR_RETURN(choose_edges(work, err));
    if (run->options.given.bootstraps)
        GRN_OR_RETURN(add_support(work, err));
    return report_network(work, result, err);
}

static void release(void *state)
{
    inference *work = state;
    rows_free(&work->rows);
    grn_ranking_free(&work->best.ranking);
    pair_matrix_free(&work->q);
    pair_matrix_free(&work->support[0]);
    pair_matrix_free(&work->support[1]);
    scores_free(&work->net);
    pair_matrix_free(&work->matrix);
    estimate_free(&work->mi);
    gene_set_free(&work->genes);
}

grn_status infer_by(job *run, const grn_problem *problem, const method *chosen, grn_result *result,
                    grn_error *err)
{
    inference *work = GRN_NEW(&result->pool, inference, 1);
    JOB_OR_RETURN(run, grn_pool_status(&result->pool, err));
    *work = (inference){run, *problem, .method = chosen};
    result->state = work;
    result->release = release;
    return infer(work, result, err);
}

static grn_status run_job(job *run, const grn_problem *problem, grn_result *result, grn_error *err)
{
    return infer_by(run, problem, NULL, result, err);
}

grn_status grn_infer(const grn_context *context, const grn_problem *problem,
                     const grn_settings *settings, grn_result **result, grn_error *err)
{
    return job_call(run_job, INFER, context, problem, settings, result, err);
}
