#include <string.h>
#include <strings.h>

#include "core/format.h"
#include "output/output.h"
#include "results/excerpt.h"
#include "results/figures.h"
#include "results/marker_file.h"
#include "results/plugins.h"

enum { USUAL_EDGES = 100, USUAL_PARTNERS = 20, MOST_EDGES = 2000 };

static grn_status draw_curves(job *run, bool is_pr, grn_figure *figure, grn_error *err)
{
    if (!run->options.truth)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--truth is missing: a curve needs the true network");
    contest all = {0};
    grn_curve curves[GRN_MOST_CURVES];
    grn_status status = contest_run(run, NULL, &all, err);
    if (status == GRN_OK)
        (is_pr ? grn_plot_pr : grn_plot_roc)(figure, curves, contest_curves(run, &all, curves));
    contest_free(&all);
    return status;
}

static grn_status draw_pr(job *run, grn_figure *figure, grn_error *err)
{
    return draw_curves(run, true, figure, err);
}

static grn_status draw_roc(job *run, grn_figure *figure, grn_error *err)
{
    return draw_curves(run, false, figure, err);
}

static grn_status find_gene(const network *net, const char *name, size_t *gene, grn_error *err)
{
    *gene = grn_names_find_any_case(&net->genes, name);
    if (*gene != GRN_NOT_FOUND)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "%s has no gene '%s'; its genes are %s", net->path, name,
                    grn_names_examples(&net->genes, NULL, net->genes.count).text);
}

/* Adds the edges among a gene's partners that are no weaker than its own weakest. */
static grn_status close_neighbourhood(network *net, grn_selection selection, excerpt *chosen,
                                      grn_error *err)
{
    bool *among = GRN_NEW(&net->pool, bool, net->genes.count);
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    size_t n_own = chosen->part.count;
    for (size_t i = 0; i < n_own; i++) {
        among[chosen->part.edges[i].source] = among[chosen->part.edges[i].target] = true;
        selection.min_score = chosen->part.edges[i].score;
    }
    among[selection.around] = false;
    selection.among = among;
    selection.top = 2 * n_own < MOST_EDGES ? n_own : MOST_EDGES - n_own;
    if (selection.top == 0)
        return GRN_OK;
    excerpt others = {0};
    grn_status status = excerpt_take(net, &selection, GRN_EACH_PAIR, &others, err);
    chosen->ranking.limit = SIZE_MAX;
    for (size_t i = 0; i < others.part.count && status == GRN_OK; i++)
        status = grn_ranking_offer(&chosen->ranking, others.part.edges[i], err);
    chosen->part.edges = chosen->ranking.edges;
    chosen->part.count = chosen->ranking.count;
    excerpt_free(&others);
    return status;
}

static grn_status choose_edges(job *run, network *net, size_t *focus, excerpt *chosen,
                               grn_error *err)
{
    const options *values = &run->options;
    bool is_filtered = values->given.min_score || values->given.per_target;
    size_t usual = values->around ? USUAL_PARTNERS : net->genes.count * 3 / 2;
    usual = usual < USUAL_EDGES ? usual : USUAL_EDGES;
    grn_selection selection = selection_of(values, is_filtered ? SIZE_MAX : usual);
    bool is_capped = selection.top > MOST_EDGES;
    selection.top = is_capped ? MOST_EDGES : selection.top;
    if (values->around)
        GRN_OR_RETURN(find_gene(net, values->around, &selection.around, err));
    *focus = selection.around;
    GRN_OR_RETURN(excerpt_take(net, &selection, GRN_EACH_PAIR, chosen, err));
    if (chosen->cut && is_capped)
        grn_warn(&run->notes,
                 "only the best %s edges are drawn; export more for Cytoscape or Gephi",
                 grn_describe_count(MOST_EDGES).text);
    else if (chosen->cut && !values->given.top)
        grn_note(&run->notes, "drawing the best %zu edges; --top draws more", selection.top);
    return values->around ? close_neighbourhood(net, selection, chosen, err) : GRN_OK;
}

static grn_status draw_network(job *run, grn_figure *figure, grn_error *err)
{
    if (run->options.n_operands > 1)
        return GRN_FAIL(err, GRN_ERR_USAGE, "plot network draws one result at a time");
    grn_status status;
    network net = {0};
    excerpt chosen = {0};
    grn_arranger arrange;
    size_t focus;
    GRN_OR_CLEANUP(load_arranger(&arrange, err));
    network_reading reading = network_reading_of(run, AS_PREDICTION);
    GRN_OR_CLEANUP(network_open_as(run->options.operands[0], &reading, &net, err));
    GRN_OR_CLEANUP(adopt_regulators(run, &net, err));
    GRN_OR_CLEANUP(choose_edges(run, &net, &focus, &chosen, err));
    status = grn_plot_network(figure, &chosen.part, focus, arrange, err);
cleanup:
    excerpt_free(&chosen);
    network_close(&net);
    return status;
}

static grn_status draw_traces(job *run, grn_figure *figure, grn_error *err)
{
    grn_status status;
    const options *values = &run->options;
    network net = {0};
    grn_names labels = {0};
    GRN_OR_CLEANUP(network_labels(values->operands, values->n_operands, &labels, err));
    for (size_t i = 0; i < labels.count; i++) {
        grn_chain_record record;
        GRN_OR_CLEANUP(network_open(values->operands[i], AS_PREDICTION, NULL, &net, err));
        GRN_OR_CLEANUP(read_chain_record(&net, &record, err));
        if (record.n_points == 0)
            GRN_OR_CLEANUP(GRN_FAIL(
                err, GRN_ERR_INPUT,
                "%s holds no traces; give an .h5 that a Markov chain of sample wrote", net.path));
        grn_plot_chains(figure, labels.count > 1 ? grn_names_at(&labels, i) : NULL, &record);
        network_close(&net);
    }
cleanup:
    network_close(&net);
    grn_names_free(&labels);
    return status;
}

typedef struct {
    const char *name;
    const char *takes; /* Which of OWN_OPTIONS act on it. */
    grn_status (*draw)(job *run, grn_figure *figure, grn_error *err);
} figure_kind;

static const char *const OWN_OPTIONS[] = {"truth",     "regulators", "top",
                                          "min-score", "per-target", "around"};
static const figure_kind kinds[] = {
    {"pr", "truth regulators", draw_pr},
    {"roc", "truth regulators", draw_roc},
    {"network", "regulators top min-score per-target around", draw_network},
    {"activity", "top", draw_activity},
    {"trace", "", draw_traces}};

static grn_status choose_kind(const options *values, const figure_kind **kind, grn_error *err)
{
    const figure_kind *end = kinds + sizeof kinds / sizeof *kinds;
    for (*kind = kinds; *kind < end && strcasecmp((*kind)->name, values->operands[0]) != 0;)
        ++*kind;
    if (*kind == end)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "plot draws pr, roc, network, activity or trace, not '%s'",
                        values->operands[0]);
    for (size_t i = 0; i < sizeof OWN_OPTIONS / sizeof *OWN_OPTIONS; i++) {
        const char *name = OWN_OPTIONS[i];
        if (option_given(values, option_find(PLOT, name, strlen(name))) &&
            !strstr((*kind)->takes, name))
            return GRN_FAIL(err, GRN_ERR_USAGE, "--%s has no effect on plot %s", name,
                            (*kind)->name);
    }
    return GRN_OK;
}

/* *paint stays NULL for SVG. */
static grn_status choose_painter(const char *path, painter *paint, grn_error *err)
{
    if (path_has_extension(path, ".png") || path_has_extension(path, ".pdf"))
        return load_painter(paint, err);
    if (path_has_extension(path, ".svg") || strcmp(path, "-") == 0)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_USAGE, "%s: a figure's name must end in .svg, .png or .pdf", path);
}

static grn_status write_figure(const grn_figure *figure, painter paint, output *out, grn_error *err)
{
    FILE *stream;
    GRN_OR_RETURN(grn_figure_status(figure, err));
    GRN_OR_RETURN(output_stream(out, &stream, err));
    if (!paint) {
        grn_figure_write_svg(figure, stream);
        return GRN_OK;
    }
    const char *fault = paint(figure, path_has_extension(out->path, ".pdf"), stream);
    return fault ? GRN_FAIL(err, GRN_ERR_SYSTEM, "%s: cannot draw: %s", out->path, fault) : GRN_OK;
}

static grn_status run_plot(job *run, grn_error *err)
{
    grn_status status;
    grn_figure figure = {0};
    output out = {0};
    const figure_kind *kind;
    painter paint = NULL;
    GRN_OR_CLEANUP(choose_kind(&run->options, &kind, err));
    run->options.operands++;
    run->options.n_operands--;
    GRN_OR_CLEANUP(choose_painter(run->options.output, &paint, err));
    GRN_OR_CLEANUP(output_begin(run, run->options.output, &out, err));
    GRN_OR_CLEANUP(kind->draw(run, &figure, err));
    GRN_OR_CLEANUP(write_figure(&figure, paint, &out, err));
    GRN_OR_CLEANUP(output_commit(run, &out, err));
    grn_note(&run->notes, "wrote %s", out.path);
cleanup:
    output_discard(&out);
    grn_figure_free(&figure);
    return status;
}

const command command_plot = {
    .id = PLOT,
    .name = "plot",
    .summary = "draw curves, a network, activities or the sampler's traces",
    .usage = "pr|roc|network|activity|trace RESULT... [options] -o OUT",
    .about = "Writes one figure as SVG, PNG or PDF, by the extension of OUT. pr and roc overlay "
             "several networks and need --truth. network draws up to 100 of the best edges unless "
             "told. activity is a heat map of a result of activity --by. trace shows the chains of "
             "a result of sample.",
    .examples = "grapnel plot pr clr.h5 aracne.h5 --truth sim/truth.tsv -o pr.pdf\n"
                "grapnel plot network clr.h5 --around TP53 -o tp53.png\n"
                "grapnel plot trace posterior.h5 -o trace.svg",
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .needs_output = true,
    .serial = true,
    .run = run_plot,
};
