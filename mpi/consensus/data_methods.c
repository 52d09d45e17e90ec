#include "consensus/data_methods.h"

#include <math.h>

#include "consensus/consensus.h"
#include "core/format.h"
#include "infer/budget.h"
#include "infer/inference.h"
#include "input/input.h"
#include "job/resources.h"
#include "mi/network_output.h"
#include "output/table.h"
#include "run/store.h"

typedef struct {
    job *run;
    output *out;
    input in;
    inference inference;
    best_edges best;
    grn_consensus_settings settings;
    grn_partial fit;
    grn_thin_pairs thin;
    grn_pool pool;
} data_job;

static grn_status read_data(data_job *work, grn_error *err)
{
    job *run = work->run;
    const options *values = &run->options;
    gene_set *genes = &work->inference.genes;
    grn_problem problem;
    GRN_OR_RETURN(input_problem(run, values->operands[0], &work->in, &problem, err));
    GRN_OR_RETURN(gene_set_of_data(run, &problem, genes, err));
    work->settings = (grn_consensus_settings){
        .list = {&work->in.data, genes->gene_at, genes->size},
        .n_regulators = genes->n_regulators,
        .shrinkage = values->shrinkage == OPTION_KEYWORD
                         ? grn_usual_shrinkage(genes->size, work->in.data.n_samples)
                         : values->shrinkage,
        .seed = (uint64_t)values->seed};
    job_record_number(run, "shrinkage", work->settings.shrinkage);
    grn_status status = grn_partial_check(work->settings.list, err);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", values->operands[0]);
    return status;
}

/* `needs` comes with the method's own part filled in. */
static grn_status plan_memory(const data_job *work, matrix_needs needs, matrix_budget *budget,
                              grn_error *err)
{
    const options *values = &work->run->options;
    const gene_set *genes = &work->inference.genes;
    needs.n_matrices = 1;
    needs.held_bytes = (double)grn_expression_bytes(&work->in.data);
    needs.writes_rows = values->output && path_is_hdf5(values->output);
    if (needs.writes_rows)
        needs.output_bytes = 5.0 * (double)genes->n_regulators * (double)genes->names->count;
    if (!needs.writes_rows || values->given.top)
        needs.other_bytes +=
            ranking_bytes(&work->run->team, fmin((double)edge_list_limit(values),
                                                 (double)(genes->n_regulators * genes->size)));
    return budget_matrix(work->run, &needs, work->out->partial, budget, err);
}

static void compute_partial_tile(void *state, grn_tile tile, float *out)
{
    const data_job *work = state;
    grn_partial_block(&work->fit, tile, out, GRN_TILE_COLUMNS);
    grn_thin_pairs_clear(&work->thin, tile, out, GRN_TILE_COLUMNS);
}

static grn_status find_thin_pairs(data_job *work, grn_error *err)
{
    job *run = work->run;
    size_t n = work->settings.list.n_genes;
    JOB_OR_RETURN(run, grn_thin_pairs_start(work->settings.list, &work->pool, &work->thin, err));
    span rows = span_part(n, run->team.rank, run->team.size);
    grn_tile block = {rows.begin, rows.end - rows.begin, rows.begin, n - rows.begin};
    warn_of_thin_pairs(run, grn_thin_pairs_clear(&work->thin, block, NULL, 0));
    return GRN_OK;
}

static grn_status by_partial_correlation(data_job *work, grn_error *err)
{
    job *run = work->run;
    inference *inferred = &work->inference;
    grn_gene_list list = work->settings.list;
    size_t n = list.n_genes;
    matrix_needs needs = {.tiling = grn_tiling_of(n, n), .other_bytes = grn_partial_bytes(list)};
    matrix_budget budget;
    GRN_OR_RETURN(plan_memory(work, needs, &budget, err));
    if (run->options.dry_run) {
        /* From rates measured on one recent core. */
        double seconds = grn_partial_operations(list, n, n / 2) / 100e9 + 5e-9 * (double)(n * n);
        print_resources(run, budget.bytes_per_node, seconds / run->team.size);
        return GRN_OK;
    }
    GRN_OR_RETURN(
        gene_set_begin_checkpoint(run, &inferred->genes, gene_set_hash(&inferred->genes), err));
    job_phase(run, "network");
    GRN_OR_RETURN(find_thin_pairs(work, err));
    GRN_OR_RETURN(grn_partial_fit(run, list, n, work->settings.shrinkage, &work->fit, err));
    tile_source source = {compute_partial_tile, .state = work, .task = "partial correlation"};
    GRN_OR_RETURN(
        pair_matrix_create(run, needs.tiling, budget.held, source, &inferred->matrix, err));
    GRN_OR_RETURN(pair_matrix_fill(run, &inferred->matrix, source, err));
    return scores_use_clr(run, &inferred->net, err);
}

static grn_status by_consensus(data_job *work, grn_error *err)
{
    job *run = work->run;
    inference *inferred = &work->inference;
    /* In order of name, so that the sampler's draws do not depend on the order of the input. */
    gene_set_regulators_first(&inferred->genes, true);
    GRN_OR_RETURN(
        estimate_plan_by_options(run, &work->in.data, &inferred->genes, &inferred->mi, err));
    matrix_needs needs = {
        .tiling = grn_tiling_of(inferred->genes.size, work->settings.n_regulators),
        .needs_rows = true,
        .other_bytes =
            fmax(estimate_bytes(&run->team, &inferred->mi), grn_consensus_bytes(&work->settings))};
    matrix_budget budget;
    GRN_OR_RETURN(plan_memory(work, needs, &budget, err));
    if (run->options.dry_run) {
        double seconds = 0;
        JOB_OR_RETURN(run, job_is_root(run)
                               ? estimate_time(&inferred->mi, needs.tiling, &seconds, err)
                               : GRN_OK);
        print_resources(run, budget.bytes_per_node,
                        (seconds + grn_consensus_seconds(&work->settings)) / run->team.size);
        return GRN_OK;
    }
    GRN_OR_RETURN(gene_set_begin_checkpoint(run, &inferred->genes, inferred->mi.key, err));
    job_phase(run, "mim");
    GRN_OR_RETURN(inference_estimate(run, inferred, needs.tiling, HELD_BY_NODE, err));
    estimate_free(&inferred->mi);
    job_phase(run, "network");
    inferred->net.directed = true;
    float trust;
    GRN_OR_RETURN(grn_consensus_compute(run, &work->settings, &inferred->matrix.block,
                                        inferred->matrix.stride, &trust, err));
    job_record_number(run, "trust", trust);
    grn_note(&run->notes, "trust in a model of few, observed parents: %.2f of 1%s", (double)trust,
             trust < 0.5F && !run->options.regulators
                 ? ", so directions are weak evidence; --regulators would settle most"
                 : "");
    return GRN_OK;
}

static grn_status infer(data_job *work, grn_error *err)
{
    job *run = work->run;
    inference *inferred = &work->inference;
    GRN_OR_RETURN(read_data(work, err));
    inferred->net =
        (network_scores){&inferred->genes, &inferred->matrix, run->isa, .has_signs = true};
    GRN_OR_RETURN(run->options.method == METHOD_PCOR ? by_partial_correlation(work, err)
                                                     : by_consensus(work, err));
    if (run->options.dry_run)
        return GRN_OK;
    job_phase(run, "rank");
    GRN_OR_RETURN(choose_edges(run, &inferred->net, &work->best, err));
    return write_network(run, work->out, &inferred->net, &work->best,
                         "no pair stands out from its genes' backgrounds, which need 3 genes", err);
}

grn_status infer_by_data_method(job *run, output *out, grn_error *err)
{
    data_job work = {.run = run, .out = out};
    grn_status status = infer(&work, err);
    grn_ranking_free(&work.best.ranking);
    grn_partial_free(&work.fit);
    grn_pool_free(&work.pool);
    inference_free(&work.inference);
    input_free(&work.in);
    return status;
}
