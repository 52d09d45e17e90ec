#include <math.h>

#include "consensus/data_methods.h"
#include "core/sizes.h"
#include "infer/budget.h"
#include "infer/inference.h"
#include "infer/q_values.h"
#include "infer/selection.h"
#include "infer/support.h"
#include "input/input.h"
#include "job/resources.h"
#include "mi/mim_file.h"
#include "mi/network_output.h"
#include "output/table.h"
#include "run/store.h"

typedef struct {
    output out;
    input in;
    mim_file file;
    inference inference;
    pair_matrix q, support;
    best_edges best;
} infer_job;

static matrix_needs needs_of(const job *run, const gene_set *genes, grn_tiling tiling)
{
    const options *values = &run->options;
    bool selects = grn_method_selects((grn_method)values->method);
    bool writes_rows = values->output && path_is_hdf5(values->output);
    double listed = writes_rows && !values->given.top ? 0 : (double)edge_list_limit(values);
    grn_tiling reported = grn_tiling_of(genes->size, genes->n_regulators);
    /* How many edges there will be is known only for the methods that keep about every pair. */
    bool is_sparse = values->method == GRN_METHOD_ARACNE || values->given.min_score;
    double most = is_sparse ? 1e6 : grn_tiling_pairs(&reported) / 2;
    return (matrix_needs){
        .tiling = tiling,
        .needs_rows = selects,
        .writes_rows = writes_rows,
        .n_matrices = 1 + values->given.fdr + 2 * values->given.bootstraps,
        .other_bytes = fmax(ranking_bytes(&run->team, fmin(listed, most)),
                            selects ? fmin(SELECTION_BUFFER_BYTES * run->team.node_size,
                                           8 * grn_tiling_pairs(&tiling))
                                    : 0),
        .output_bytes =
            writes_rows ? 5.0 * (double)genes->n_regulators * (double)genes->names->count : 0};
}

/* From rates measured on one recent core. MRNET selects about half of the sources for a target. */
static double method_seconds(const job *run, grn_tiling tiling)
{
    double steps = (double)tiling.size * (double)tiling.n_rows * (double)tiling.n_rows;
    return 10e-9 * grn_tiling_pairs(&tiling) +
           (run->options.method == GRN_METHOD_MRNET    ? 0.05e-9 * steps
            : run->options.method == GRN_METHOD_MRNETB ? 0.1e-9 * steps
                                                       : 0);
}

static grn_status mim_from_data(job *run, infer_job *work, grn_error *err)
{
    const char *path = run->options.operands[0];
    inference *inferred = &work->inference;
    grn_problem problem;
    GRN_OR_RETURN(input_problem(run, path, &work->in, &problem, err));
    job_phase(run, "mim");
    grn_tiling tiling;
    GRN_OR_RETURN(gene_set_of_data(run, &problem, &inferred->genes, err));
    GRN_OR_RETURN(inference_plan(run, &work->in.data, inferred, &tiling, err));
    matrix_needs needs = needs_of(run, &inferred->genes, tiling);
    needs.held_bytes = (double)grn_expression_bytes(&work->in.data);
    needs.other_bytes += estimate_bytes(&run->team, &inferred->mi);
    if (run->options.given.fdr || run->options.given.bootstraps)
        needs.other_bytes +=
            SUBSAMPLE_SHARE * (needs.held_bytes + estimate_bytes(&run->team, &inferred->mi));
    if (run->options.given.bootstraps)
        GRN_OR_RETURN(check_subsample(work->in.data.n_samples, err));
    matrix_budget budget;
    GRN_OR_RETURN(budget_matrix(run, &needs, work->out.partial, &budget, err));
    if (run->options.dry_run) {
        double seconds = 0;
        JOB_OR_RETURN(run, job_is_root(run) ? estimate_time(&inferred->mi, tiling, &seconds, err)
                                            : GRN_OK);
        seconds *= budget.held == NOT_HELD && run->options.method == GRN_METHOD_CLR ? 2 : 1;
        seconds *= 1 + (run->options.given.fdr ? NULL_SHARE : 0);
        seconds =
            (seconds + method_seconds(run, tiling)) * (1 + 0.8 * (double)run->options.bootstraps);
        print_resources(run, budget.bytes_per_node, seconds / run->team.size);
        return GRN_OK;
    }
    GRN_OR_RETURN(gene_set_begin_checkpoint(run, &inferred->genes, inferred->mi.key, err));
    return inference_estimate(run, inferred, tiling, budget.held, err);
}

static grn_status mim_from_file(job *run, infer_job *work, grn_error *err)
{
    inference *inferred = &work->inference;
    GRN_OR_RETURN(mim_file_load(run, run->options.mim, &work->file, &inferred->genes,
                                &inferred->matrix, err));
    if (!run->options.dry_run)
        return gene_set_begin_checkpoint(run, &inferred->genes, work->file.hash, err);
    grn_tiling tiling = inferred->matrix.tiling;
    print_resources(run,
                    pair_matrix_bytes(&run->team, tiling, HELD_BY_NODE) +
                        needs_of(run, &inferred->genes, tiling).other_bytes + job_base_bytes(run),
                    method_seconds(run, tiling) / run->team.size);
    return GRN_OK;
}

static const char *reason_if_empty(const job *run, const gene_set *genes)
{
    if (run->options.given.fdr)
        return "no edge's dependence is significant at this --fdr";
    if (run->options.method != GRN_METHOD_CLR)
        return "no pair of genes has any mutual information by this estimator";
    return genes->size < 3 ? "CLR needs at least 3 genes for a background; try --method relevance"
                           : "no pair stands out from its genes' backgrounds, as CLR requires";
}

static grn_status add_support(job *run, infer_job *work, holding held, grn_error *err)
{
    const options *values = &run->options;
    network_scores *net = &work->inference.net;
    size_t limit = output_is_cut(values) ? work->best.ranking.limit : SIZE_MAX;
    if (values->given.fdr || values->given.min_score)
        limit = size_min(limit, work->best.n_edges);
    job_phase(run, "bootstraps");
    GRN_OR_RETURN(find_support(run, &work->inference, limit, held, &work->support, err));
    net->layers[net->n_layers++] = (score_layer){"support", &work->support, INFINITY, 0};
    return GRN_OK;
}

static grn_status make_network(job *run, infer_job *work, grn_error *err)
{
    const options *values = &run->options;
    inference *inferred = &work->inference;
    network_scores *net = &inferred->net;
    holding layers_held = path_is_hdf5(values->output) ? HELD_BY_NODE : HELD_BY_RANK;
    job_phase(run, "network");
    GRN_OR_RETURN(inference_arrange(run, inferred, err));
    *net = (network_scores){&inferred->genes, &inferred->matrix, run->isa,
                            .has_signs = !values->mim || work->file.has_signs};
    if (values->given.fdr) {
        job_phase(run, "fdr");
        GRN_OR_RETURN(find_q_values(run, inferred, layers_held, &work->q, err));
        net->layers[net->n_layers++] = (score_layer){"q_value", &work->q, (float)values->fdr, 1};
        job_phase(run, "network");
    }
    GRN_OR_RETURN(apply_method(run, net, 0, err));
    job_phase(run, "rank");
    GRN_OR_RETURN(choose_edges(run, net, &work->best, err));
    return values->given.bootstraps ? add_support(run, work, layers_held, err) : GRN_OK;
}

static grn_status do_infer(job *run, infer_job *work, grn_error *err)
{
    const options *values = &run->options;
    inference *inferred = &work->inference;
    if ((values->n_operands == 1) == (values->mim != NULL))
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "give either DATA or --mim FILE; usage: grapnel infer %s",
                        command_infer.usage);
    if (!values->dry_run)
        GRN_OR_RETURN(output_begin(run, values->output, &work->out, err));
    if (method_needs_data(values))
        return infer_by_data_method(run, &work->out, err);
    GRN_OR_RETURN(values->mim ? mim_from_file(run, work, err) : mim_from_data(run, work, err));
    if (values->dry_run)
        return GRN_OK;
    GRN_OR_RETURN(make_network(run, work, err));
    return write_network(run, &work->out, &inferred->net, &work->best,
                         reason_if_empty(run, &inferred->genes), err);
}

static grn_status run_infer(job *run, grn_error *err)
{
    infer_job work = {0};
    grn_status status = do_infer(run, &work, err);
    output_discard(&work.out);
    grn_ranking_free(&work.best.ranking);
    pair_matrix_free(&work.q);
    pair_matrix_free(&work.support);
    inference_free(&work.inference);
    grn_names_free(&work.file.names);
    input_free(&work.in);
    return status;
}

const command command_infer = {
    .id = INFER,
    .name = "infer",
    .summary = "infer a network from mutual information",
    .usage = "(DATA | --mim FILE) -o OUT [OPTION...]",
    .about =
        "Writes a ranked edge list, or the whole network as HDF5 if OUT ends in .h5. By default "
        "it scores B-spline mutual information against each gene's background (CLR).",
    .examples = "mpirun -np 4 grapnel infer expression.tsv -o network.tsv\n"
                "grapnel infer expression.tsv --method aracne --regulators tfs.txt -o network.h5\n"
                "grapnel infer expression.tsv --fdr 0.05 --bootstraps 100 -o network.tsv\n"
                "grapnel infer --mim mim.h5 --method mrnet --top 5000 -o network.tsv",
    .max_operands = 1,
    .needs_output = true,
    .run = run_infer};
