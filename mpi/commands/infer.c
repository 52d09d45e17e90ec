#include "grapnel/infer.h"

#include "core/format.h"
#include "input/input.h"
#include "input/levels.h"
#include "job/resources.h"
#include "output/arrays.h"
#include "results/mim_file.h"
#include "results/rules.h"
#include "run/result.h"

typedef struct {
    output out;
    input in;
    mim_file file;
    rule_list known;
    grn_result *result;
} infer_job;

static grn_status do_infer(job *run, infer_job *work, grn_error *err)
{
    const options *values = &run->options;
    if ((values->n_operands == 1) == (values->mim != NULL))
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "give either DATA or --mim FILE; usage: grapnel infer %s",
                        command_infer.usage);
    if (!values->dry_run)
        GRN_OR_RETURN(output_begin(run, values->output, &work->out, err));
    grn_problem problem;
    GRN_OR_RETURN(values->mim ? mim_file_open(run, values->mim, &work->file, &problem, err)
                              : input_problem(run, values->operands[0], &work->in, &problem, err));
    if (values->known_edges)
        GRN_OR_RETURN(rules_read(run, &work->known, &problem, err));
    problem.as_matrix = values->output && path_is_hdf5(values->output);
    run->store->output_file = work->out.partial;
    grn_context context = job_context(run);
    GRN_OR_RETURN(grn_infer(&context, &problem, values, &work->result, err));
    if (values->dry_run) {
        print_resources(run, work->result->needs.bytes_per_node, work->result->needs.seconds);
        return GRN_OK;
    }
    GRN_OR_RETURN(arrays_write(run, &problem, work->result, &work->out, err));
    GRN_OR_RETURN(output_commit(run, &work->out, err));
    size_t count = work->result->n_edges;
    grn_note(&run->notes, "wrote %s edge%s to %s", grn_describe_count(count).text,
             count == 1 ? "" : "s", work->out.path);
    return GRN_OK;
}

static grn_status run_infer(job *run, grn_error *err)
{
    if (run->options.by && run->options.n_operands > 0)
        return run_by_level(run, &command_infer, err);
    infer_job work = {0};
    grn_status status = do_infer(run, &work, err);
    output_discard(&work.out);
    grn_result_free(work.result);
    rules_free(&work.known);
    mim_file_close(&work.file);
    input_free(&work.in);
    return status;
}

const command command_infer = {
    .id = INFER,
    .name = "infer",
    .summary = "infer a network: a ranked list of edges",
    .usage = "(DATA | --mim FILE) -o OUT [OPTION...]",
    .about =
        "Writes a ranked edge list, or the whole network as HDF5 if OUT ends in .h5. By default "
        "it takes the most accurate method for the data, and says which.",
    .examples = "mpirun -np 4 grapnel infer expression.tsv -o network.tsv\n"
                "grapnel infer expression.tsv --method aracne --regulators tfs.txt -o network.h5\n"
                "grapnel infer expression.tsv --fdr 0.05 --bootstraps 100 -o network.tsv\n"
                "grapnel infer --mim mim.h5 --method mrnet --top 5000 -o network.tsv",
    .max_operands = 1,
    .needs_output = true,
    .run = run_infer};
