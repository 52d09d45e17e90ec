#include "core/format.h"
#include "output/table.h"
#include "results/matrix_export.h"

/* The choices of --format are auto, then the library's formats, then the matrix. */
enum { MATRIX_FORMAT = GRN_DOT + 1 };

static grn_status choose_format(const options *values, int *format, grn_error *err)
{
    if (values->export_format > 0)
        *format = values->export_format - 1;
    else if (path_has_extension(values->output, ".sif"))
        *format = GRN_SIF;
    else if (path_has_extension(values->output, ".graphml"))
        *format = GRN_GRAPHML;
    else if (path_has_extension(values->output, ".dot") ||
             path_has_extension(values->output, ".gv"))
        *format = GRN_DOT;
    else
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "--format is missing: viper, scenic, beeline, dream, decoupler, sif, "
                        "graphml, dot or matrix");
    return GRN_OK;
}

static grn_status export_edges(job *run, const network *net, grn_export_format format, output *out,
                               grn_error *err)
{
    grn_status status;
    excerpt chosen = {0};
    FILE *stream;
    grn_selection selection = selection_of(&run->options, edge_list_limit(&run->options));
    GRN_OR_CLEANUP(excerpt_take(net, &selection, grn_export_form(format), &chosen, err));
    GRN_OR_CLEANUP(output_stream(out, &stream, err));
    GRN_OR_CLEANUP(grn_export(&chosen.part, format, stream, err));
    if (format == GRN_DECOUPLER && !net->has_signs)
        grn_warn(&run->notes, "%s holds no signs, so decoupler will take every edge to activate",
                 net->path);
    if (chosen.part.count == 0)
        grn_warn(&run->notes, "no edge is left to export");
    else if (chosen.cut && !run->options.given.top)
        grn_warn(&run->notes, "only the best %s edges are exported; --top all keeps every one",
                 grn_describe_count(chosen.part.count).text);
    else
        grn_note(&run->notes, "exported %s edges", grn_describe_count(chosen.part.count).text);
cleanup:
    excerpt_free(&chosen);
    return status;
}

static grn_status run_export(job *run, grn_error *err)
{
    grn_status status;
    network net = {0};
    output out = {0};
    int format;
    GRN_OR_CLEANUP(choose_format(&run->options, &format, err));
    GRN_OR_CLEANUP(output_begin(run, run->options.output, &out, err));
    network_reading reading = network_reading_of(run, AS_PREDICTION);
    GRN_OR_CLEANUP(network_open_as(run->options.operands[0], &reading, &net, err));
    GRN_OR_CLEANUP(adopt_regulators(run, &net, err));
    grn_selection whole = selection_of(&run->options, SIZE_MAX);
    GRN_OR_CLEANUP(format == MATRIX_FORMAT
                       ? export_matrix(run, &net, &whole, &out, err)
                       : export_edges(run, &net, (grn_export_format)format, &out, err));
    status = output_commit(run, &out, err);
cleanup:
    output_discard(&out);
    network_close(&net);
    return status;
}

const command command_export = {
    .id = EXPORT,
    .name = "export",
    .summary = "write a network in another tool's format",
    .usage = "RESULT --format F [options] -o OUT",
    .about = "Takes a result, an edge list or a square matrix. Formats that go from regulator to "
             "target get both directions of an undirected pair, or only those from a regulator "
             "if the result has a list of them.",
    .examples = "grapnel export network.h5 --format viper --per-target 10 -o regulons.txt\n"
                "grapnel export network.h5 --top 500 -o network.graphml",
    .min_operands = 1,
    .max_operands = 1,
    .needs_output = true,
    .serial = true,
    .run = run_export,
};
