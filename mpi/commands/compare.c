#include "grapnel/compare.h"

#include "core/format.h"
#include "input/input.h"
#include "output/arrays.h"
#include "output/table.h"
#include "run/result.h"

static grn_status run_compare(job *run, grn_error *err)
{
    const options *values = &run->options;
    if (!values->groups_by)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--by is missing; usage: grapnel compare %s",
                        command_compare.usage);
    grn_status status;
    output out = {0}, rewired = {0};
    input in = {0};
    grn_problem problem;
    grn_result *found = NULL;
    GRN_OR_CLEANUP(output_begin(run, values->output, &out, err));
    if (values->rewired)
        GRN_OR_CLEANUP(output_begin(run, values->rewired, &rewired, err));
    GRN_OR_CLEANUP(input_problem(run, values->operands[0], &in, &problem, err));
    grn_context context = job_context(run);
    GRN_OR_CLEANUP(grn_compare(&context, &problem, values, &found, err));
    problem.as_matrix = path_is_hdf5(out.path);
    GRN_OR_CLEANUP(arrays_write(run, &problem, found, &out, err));
    if (values->rewired) {
        GRN_OR_CLEANUP(arrays_write_table(run, &problem, found, "rewiring/", &rewired, err));
        GRN_OR_CLEANUP(output_commit(run, &rewired, err));
    }
    GRN_OR_CLEANUP(output_commit(run, &out, err));
    grn_note(&run->notes, "wrote %s edge%s to %s", grn_describe_count(found->n_edges).text,
             found->n_edges == 1 ? "" : "s", out.path);
cleanup:
    output_discard(&rewired);
    output_discard(&out);
    grn_result_free(found);
    input_free(&in);
    return status;
}

const command command_compare = {
    .id = COMPARE,
    .name = "compare",
    .summary = "find the edges that differ between groups of samples",
    .usage = "DATA --by COLUMN -o OUT [OPTION...]",
    .about =
        "Tests each pair's correlation between two groups, or between each group and the rest. "
        "Writes a ranked edge list with q-values and the strength in each group. A change in a "
        "gene's mean, spread or depth does not count.",
    .examples =
        "grapnel compare cells.h5ad --by condition --fdr 0.05 -o changed.tsv\n"
        "grapnel compare cells.h5ad --by type --groups B,T --donors patient -o changed.tsv\n"
        "grapnel compare cells.h5ad --by type --regulators tfs.txt --rewired tfs.tsv -o changed.h5",
    .min_operands = 1,
    .max_operands = 1,
    .needs_output = true,
    .run = run_compare};
