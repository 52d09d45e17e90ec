#include "core/format.h"
#include "infer/budget.h"
#include "infer/estimate.h"
#include "input/input.h"
#include "job/resources.h"
#include "mi/matrix_output.h"
#include "run/store.h"

typedef struct {
    output out;
    input in;
    gene_set genes;
    estimate mi;
    pair_matrix matrix;
    result file;
} mim_job;

/* Reads the tile that it replaces. */
static void even_out_tile(void *state, grn_tile tile, float *out)
{
    mim_job *work = state;
    tile_view plain =
        pair_matrix_tile(&work->matrix, pair_matrix_index(&work->matrix, tile.row, tile.column));
    for (size_t r = 0; r < tile.n_rows; r++)
        for (size_t c = 0; c < tile.n_columns; c++)
            out[r * GRN_TILE_COLUMNS + c] = plain.values[r * plain.stride + c];
    grn_mim_even_out(work->mi.mim, tile, out, GRN_TILE_COLUMNS);
}

static grn_status write_constant_genes(mim_job *work, grn_error *err)
{
    const gene_set *genes = &work->genes;
    grn_status status = GRN_OK;
    grn_names names = {0};
    for (size_t at = genes->size; at < genes->names->count && status == GRN_OK; at++)
        status =
            grn_names_add(&names, grn_names_at(genes->names, genes->gene_at[at]), SIZE_MAX, err);
    result_write_names(&work->file, "constant_genes", &names);
    grn_names_free(&names);
    return status;
}

/* With missing cells, `infer --mim` needs the corrected values as well as the plain ones. */
static grn_status write_result(job *run, mim_job *work, network_scores *values, grn_error *err)
{
    job_record_count(run, "directed", 0);
    GRN_OR_RETURN(result_create(run, &work->out, work->genes.names, &work->file, err));
    JOB_OR_RETURN(run, write_constant_genes(work, err));
    GRN_OR_RETURN(write_score_datasets(run, &work->file, "mim", values, NULL, err));
    if (grn_mim_has_missing(work->mi.mim)) {
        GRN_OR_RETURN(estimate_even_out(run, &work->mi, err));
        GRN_OR_RETURN(pair_matrix_fill(
            run, &work->matrix, (tile_source){.compute = even_out_tile, .state = work}, err));
        values->has_signs = false;
        GRN_OR_RETURN(
            write_score_datasets(run, &work->file, "mim_for_inference", values, NULL, err));
    }
    return result_finish(run, &work->file, err);
}

static grn_status write_matrix(job *run, mim_job *work, grn_error *err)
{
    job_phase(run, "write");
    network_scores values = {&work->genes, &work->matrix, run->isa, .has_signs = true};
    if (path_is_hdf5(work->out.path)) {
        GRN_OR_RETURN(write_result(run, work, &values, err));
    } else {
        if (grn_mim_has_missing(work->mi.mim))
            grn_warn(&run->notes, "a text matrix cannot carry the correction for missing cells; to "
                                  "infer from it later, write .h5");
        GRN_OR_RETURN(write_score_table(run, &work->out, &values, err));
    }
    GRN_OR_RETURN(output_commit(run, &work->out, err));
    grn_note(&run->notes, "wrote the mutual information of %s genes to %s",
             grn_describe_count(work->genes.names->count).text, work->out.path);
    return GRN_OK;
}

static grn_status do_mim(job *run, mim_job *work, grn_error *err)
{
    const options *values = &run->options;
    if (!values->dry_run)
        GRN_OR_RETURN(output_begin(run, values->output, &work->out, err));
    grn_problem problem;
    GRN_OR_RETURN(input_problem(run, values->operands[0], &work->in, &problem, err));
    job_phase(run, "mim");
    GRN_OR_RETURN(gene_set_of_data(run, &problem, &work->genes, err));
    GRN_OR_RETURN(estimate_plan_by_options(run, &work->in.data, &work->genes, &work->mi, err));

    double cells = (double)work->in.data.n_genes * (double)work->in.data.n_genes;
    bool is_text = values->output && !path_is_hdf5(values->output);
    matrix_needs needs = {.tiling = grn_tiling_of(work->genes.size, work->genes.size),
                          .writes_rows = true,
                          .n_matrices = 1,
                          .held_bytes = (double)grn_expression_bytes(&work->in.data),
                          .other_bytes = estimate_bytes(&run->team, &work->mi),
                          .output_bytes = cells * (is_text ? 2 : 5)};
    matrix_budget budget;
    GRN_OR_RETURN(budget_matrix(run, &needs, work->out.partial, &budget, err));
    if (values->dry_run) {
        double seconds = 0;
        JOB_OR_RETURN(run, job_is_root(run) ? estimate_time(&work->mi, needs.tiling, &seconds, err)
                                            : GRN_OK);
        print_resources(run, budget.bytes_per_node,
                        (seconds + cells * (is_text ? 50e-9 : 5e-9)) / run->team.size);
        return GRN_OK;
    }

    GRN_OR_RETURN(checkpoint_begin(run, work->mi.key, err));
    GRN_OR_RETURN(estimate_encode(run, &work->mi, err));
    tile_source source = estimate_source(&work->mi);
    GRN_OR_RETURN(pair_matrix_create(run, needs.tiling, budget.held, source, &work->matrix, err));
    estimate_warn_of_thin_pairs(run, &work->mi, &work->matrix);
    GRN_OR_RETURN(pair_matrix_fill(run, &work->matrix, source, err));
    return write_matrix(run, work, err);
}

static grn_status run_mim(job *run, grn_error *err)
{
    mim_job work = {0};
    grn_status status = do_mim(run, &work, err);
    result_close(&work.file);
    output_discard(&work.out);
    pair_matrix_free(&work.matrix);
    estimate_free(&work.mi);
    gene_set_free(&work.genes);
    input_free(&work.in);
    return status;
}

const command command_mim = {
    .id = MIM,
    .name = "mim",
    .summary = "compute the mutual information of every pair of genes",
    .usage = "DATA -o OUT [OPTION...]",
    .about = "Writes the mutual information matrix, in nats: as HDF5 if OUT ends in .h5, else as a "
             "square table with names. 'grapnel infer --mim' reads either.",
    .examples = "mpirun -np 4 grapnel mim expression.tsv -o mim.h5\n"
                "grapnel mim expression.tsv --estimator mm --disc equalwidth --bins 10 -o mim.tsv",
    .min_operands = 1,
    .max_operands = 1,
    .needs_output = true,
    .run = run_mim};
