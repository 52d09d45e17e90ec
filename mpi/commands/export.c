#include <string.h>

#include "core/format.h"
#include "output/table.h"
#include "results/cut.h"
#include "results/matrix_export.h"

/* The choices of --format are auto, then the library's formats, then the matrix. */
enum { MATRIX_FORMAT = GRN_DOT + 1 };

/* Whether the name ends so, before any .gz. */
static bool is_named(const char *path, const char *extension)
{
    char zipped[16];
    snprintf(zipped, sizeof zipped, "%s.gz", extension);
    return path_has_extension(path, extension) || path_has_extension(path, zipped);
}

static grn_status choose_format(const options *values, int *format, grn_error *err)
{
    static const char *const extensions[] = {".gmt", ".sif", ".graphml", ".dot", ".gv"};
    static const int formats[] = {GRN_GMT, GRN_SIF, GRN_GRAPHML, GRN_DOT, GRN_DOT};
    *format = values->export_format - 1;
    for (size_t i = 0; i < sizeof formats / sizeof *formats && *format < 0; i++)
        *format = is_named(values->output, extensions[i]) ? formats[i] : -1;
    return *format >= 0 ? GRN_OK
                        : GRN_FAIL(err, GRN_ERR_USAGE, "--format is missing: one of %s",
                                   strchr(option_find(EXPORT, "format", 6)->choices, '|') + 1);
}

static bool has_signed_weights(int format)
{
    return format == GRN_DECOUPLER || format == GRN_PYVIPER || format == GRN_GMT;
}

static void tell_outcome(job *run, const network *net, grn_export_format format,
                         const excerpt *chosen, size_t min_targets)
{
    if ((format == GRN_DECOUPLER || format == GRN_PYVIPER) && !net->has_signs)
        grn_warn(&run->notes, "%s holds no signs, so %s", net->path,
                 format == GRN_PYVIPER ? "every mor is 0"
                                       : "decoupler will take every edge to activate");
    if (min_targets > 1)
        grn_note(&run->notes, "keeping regulators with at least %zu targets%s", min_targets,
                 run->options.given.min_targets ? "" : "; --min-targets changes that");
    if (chosen->part.count == 0)
        grn_warn(&run->notes, "no edge is left to export");
    else if (chosen->cut && !run->options.given.top)
        grn_warn(&run->notes, "only the best %s edges are exported; --top all keeps every one",
                 grn_describe_count(chosen->part.count).text);
    else
        grn_note(&run->notes, "exported %s edges", grn_describe_count(chosen->part.count).text);
}

static grn_status export_edges(job *run, const network *net, grn_export_format format,
                               grn_selection selection, output *out, grn_error *err)
{
    grn_status status;
    excerpt chosen = {0};
    FILE *stream;
    if ((format == GRN_PYVIPER || format == GRN_GMT) && net->is_own &&
        select_regulons(run, net->path, &selection) && !run->options.given.min_targets)
        selection.min_targets = GRN_USUAL_MIN_TARGETS;
    GRN_OR_CLEANUP(excerpt_take(net, &selection, grn_export_form(format), &chosen, err));
    if (has_signed_weights((int)format) || format == GRN_VIPER)
        GRN_OR_CLEANUP(cut_check_regulons(run, net, &chosen.part, err));
    GRN_OR_CLEANUP(output_stream(out, &stream, err));
    GRN_OR_CLEANUP(
        grn_export(&chosen.part, format, is_named(out->path, ".tsv") ? '\t' : ',', stream, err));
    tell_outcome(run, net, format, &chosen, selection.min_targets);
cleanup:
    excerpt_free(&chosen);
    return status;
}

static grn_status run_export(job *run, grn_error *err)
{
    grn_status status;
    const options *values = &run->options;
    network net = {0};
    output out = {0};
    grn_selection selection;
    int format;
    GRN_OR_CLEANUP(choose_format(values, &format, err));
    GRN_OR_CLEANUP(output_begin(run, values->output, &out, err));
    GRN_OR_CLEANUP(cut_open(run, values->operands[0],
                            has_signed_weights(format) ? AS_WEIGHTS : AS_PREDICTION, &net, err));
    GRN_OR_CLEANUP(cut_selection(
        run, &net, format == MATRIX_FORMAT ? SIZE_MAX : edge_list_limit(values), &selection, err));
    GRN_OR_CLEANUP(format == MATRIX_FORMAT
                       ? export_matrix(run, &net, &selection, &out, err)
                       : export_edges(run, &net, (grn_export_format)format, selection, &out, err));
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
    .about = "Takes a result, an edge list or a matrix. Formats that go from regulator to "
             "target get both directions of an undirected pair, or only those from a regulator "
             "if the result has a list of them. Unless told otherwise, gmt and pyviper keep each "
             "inferred target's best 3 regulators.",
    .examples = "grapnel export network.h5 --format viper --per-target 10 -o regulons.txt\n"
                "grapnel export network.h5 --top 500 -o network.graphml",
    .min_operands = 1,
    .max_operands = 1,
    .needs_output = true,
    .serial = true,
    .run = run_export,
};
