/* The job whose result is the matrix of mutual information itself. */
#include <string.h>

#include "expression/design.h"
#include "grapnel/infer.h"
#include "infer/budget.h"
#include "infer/estimate.h"
#include "infer/mim.h"
#include "infer/rows.h"

typedef struct {
    job *run;
    gene_set genes;
    estimate mi;
    pair_matrix matrix;
    network_scores values;
    row_maker rows;
} mim_job;

/* Reads the tile that it replaces. */
static void even_out_tile(void *state, grn_tile tile, float *out)
{
    mim_job *work = state;
    tile_view plain =
        pair_matrix_tile(&work->matrix, pair_matrix_index(&work->matrix, tile.row, tile.column));
    for (size_t r = 0; r < tile.n_rows; r++)
        memcpy(out + r * GRN_TILE_COLUMNS, plain.values + r * plain.stride,
               tile.n_columns * sizeof *out);
    grn_mim_even_out(work->mi.mim, tile, out, GRN_TILE_COLUMNS);
}

/* With missing cells, inference needs the corrected values. They take the plain ones' place. */
static grn_status go_on_to_corrected(grn_result *result, grn_error *err)
{
    mim_job *work = result->state;
    work->values.has_signs = false;
    result->rows = rows_source(&work->rows, "mim_for_inference");
    GRN_OR_RETURN(estimate_even_out(work->run, &work->mi, err));
    return pair_matrix_fill(work->run, &work->matrix,
                            (tile_source){.compute = even_out_tile, .state = work}, err);
}

static grn_status fill_matrix(mim_job *work, grn_tiling tiling, holding held, grn_error *err)
{
    job *run = work->run;
    GRN_OR_RETURN(checkpoint_begin(run, work->mi.key, err));
    GRN_OR_RETURN(estimate_encode(run, &work->mi, err));
    tile_source source = estimate_source(&work->mi);
    GRN_OR_RETURN(pair_matrix_create(run, tiling, held, source, &work->matrix, err));
    estimate_warn_of_thin_pairs(run, &work->mi, &work->matrix);
    return pair_matrix_fill(run, &work->matrix, source, err);
}

static grn_status give_rows(mim_job *work, grn_result *result, grn_error *err)
{
    job *run = work->run;
    const gene_set *genes = &work->genes;
    job_record_count(run, "directed", 0);
    work->values = (network_scores){genes, &work->matrix, run->isa, .has_signs = true};
    GRN_OR_RETURN(rows_start(run, &work->values, NULL, &work->rows, err));
    result->rows = rows_source(&work->rows, "mim");
    result->rows.then = grn_mim_has_missing(work->mi.mim) ? go_on_to_corrected : NULL;
    result_add_names(result, "constant_genes", genes->names, genes->gene_at + genes->size,
                     genes->names->count - genes->size);
    return grn_pool_status(&result->pool, err);
}

static void release(void *state)
{
    mim_job *work = state;
    rows_free(&work->rows);
    pair_matrix_free(&work->matrix);
    estimate_free(&work->mi);
    gene_set_free(&work->genes);
}

grn_status find_mim(job *run, const grn_expression *data, const char *name,
                    const grn_mim_settings *settings, grn_result *result, grn_error *err)
{
    mim_job *work = GRN_NEW(&result->pool, mim_job, 1);
    JOB_OR_RETURN(run, grn_pool_status(&result->pool, err));
    work->run = run;
    result->state = work;
    result->release = release;
    job_phase(run, "mim");
    GRN_OR_RETURN(
        gene_set_of_data(run, &(grn_problem){.name = name, .data = data}, &work->genes, err));
    GRN_OR_RETURN(estimate_plan_recorded(run, data, &work->genes, settings, &work->mi, err));

    double cells = (double)data->n_genes * (double)data->n_genes, seconds = 0;
    matrix_needs needs = {.tiling = grn_tiling_of(work->genes.size, work->genes.size),
                          .writes_rows = true,
                          .n_matrices = 1,
                          .held_bytes = job_data_bytes(run, data),
                          .other_bytes = estimate_bytes(&run->team, &work->mi),
                          .output_bytes = 5 * cells};
    matrix_budget budget;
    GRN_OR_RETURN(budget_matrix(run, &needs, &budget, err));
    if (run->options.dry_run) {
        GRN_OR_RETURN(estimate_time(run, &work->mi, needs.tiling, &seconds, err));
        result->needs =
            (job_needs){budget.bytes_per_node, (seconds + 5e-9 * cells) / run->team.size};
        return GRN_OK;
    }
    GRN_OR_RETURN(fill_matrix(work, needs.tiling, budget.held, err));
    return give_rows(work, result, err);
}

static grn_status run_job(job *run, const grn_problem *problem, grn_result *result, grn_error *err)
{
    if (grn_is_from_counts(problem->data))
        job_record_count(run, "from_counts", 1);
    grn_mim_settings settings = estimator_of(run, problem->data);
    return find_mim(run, problem->data, problem->name, &settings, result, err);
}

grn_status grn_mutual_information(const grn_context *context, const grn_problem *problem,
                                  const grn_settings *settings, grn_result **result, grn_error *err)
{
    return job_call(run_job, MIM, context, problem, settings, result, err);
}
