#include "core/format.h"
#include "grapnel/infer.h"
#include "input/input.h"
#include "job/resources.h"
#include "output/arrays.h"
#include "output/table.h"
#include "run/result.h"

typedef struct {
    output out;
    input in;
    grn_result *result;
    table_fields names;
    char separator;
    void *strips[2]; /* One row, and its signs. */
    grn_pool pool;
} mim_job;

static char *format_rows(void *source, span rows, char *out)
{
    mim_job *work = source;
    const row_source *matrix = &work->result->rows;
    for (size_t row = rows.begin; row < rows.end; row++) {
        matrix->fill(matrix->source, (span){row, row + 1}, work->strips);
        out = table_fields_put(&work->names, row, out);
        for (size_t i = 0; i < matrix->n_columns; i++) {
            *out++ = work->separator;
            out = grn_format_float(out, ((const float *)work->strips[0])[i]);
        }
        *out++ = '\n';
    }
    return out;
}

static grn_status write_table(job *run, mim_job *work, grn_error *err)
{
    const grn_names *genes = &work->in.data.genes;
    const row_source *matrix = &work->result->rows;
    job_phase(run, "write");
    if (matrix->then)
        grn_warn(&run->notes, "a text matrix cannot carry the correction for missing cells; to "
                              "infer from it later, write .h5");
    work->separator = path_separator(work->out.path);
    work->names = table_fields_make(&work->pool, genes, work->separator);
    work->strips[0] = GRN_NEW(&work->pool, float, genes->count);
    work->strips[1] = GRN_NEW(&work->pool, int8_t, genes->count);
    JOB_OR_RETURN(run, grn_pool_status(&work->pool, err));
    JOB_OR_RETURN(run,
                  job_is_root(run) ? table_write_header(&work->out, "gene", genes, err) : GRN_OK);
    table_lines lines = {.n_lines = genes->count,
                         .longest_line = work->names.longest + 1 + genes->count * GRN_NUMBER_WIDTH,
                         .format = format_rows,
                         .source = work};
    GRN_OR_RETURN(table_write_lines(run, &work->out, &lines, err));
    return matrix->check(matrix->source, err);
}

static grn_status do_mim(job *run, mim_job *work, grn_error *err)
{
    const options *values = &run->options;
    if (!values->dry_run)
        GRN_OR_RETURN(output_begin(run, values->output, &work->out, err));
    grn_problem problem;
    GRN_OR_RETURN(input_problem(run, values->operands[0], &work->in, &problem, err));
    problem.as_matrix = true;
    run->store->output_file = work->out.partial;
    grn_context context = job_context(run);
    GRN_OR_RETURN(grn_mutual_information(&context, &problem, values, &work->result, err));
    bool is_text = values->output && !path_is_hdf5(values->output);
    size_t n_genes = work->in.data.n_genes;
    if (values->dry_run) {
        double formatting = is_text ? 45e-9 * (double)(n_genes * n_genes) / run->team.size : 0;
        print_resources(run, work->result->needs.bytes_per_node,
                        work->result->needs.seconds + formatting);
        return GRN_OK;
    }
    GRN_OR_RETURN(is_text ? write_table(run, work, err)
                          : arrays_write(run, &problem, work->result, &work->out, err));
    GRN_OR_RETURN(output_commit(run, &work->out, err));
    grn_note(&run->notes, "wrote the mutual information of %s genes to %s",
             grn_describe_count(n_genes).text, work->out.path);
    return GRN_OK;
}

static grn_status run_mim(job *run, grn_error *err)
{
    mim_job work = {0};
    grn_status status = do_mim(run, &work, err);
    output_discard(&work.out);
    grn_result_free(work.result);
    grn_pool_free(&work.pool);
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
