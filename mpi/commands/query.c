#include "query/query.h"

#include "core/format.h"
#include "output/table.h"
#include "parallel/launch.h"
#include "results/cut.h"
#include "results/stored.h"

static grn_status check_kind(const network *net, grn_error *err)
{
    if (net->is_posterior)
        return GRN_OK;
    h5_text maker = net->file > 0 ? h5_text_attribute(net->file, "/", "command") : (h5_text){""};
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "%s is %s%s; a query needs the posterior that sample writes", net->path,
                    *maker.text ? "a result of " : "not a result of sample", maker.text);
}

static grn_status warn_if_unsettled(const job *run, network *net, grn_error *err)
{
    stored_array converged;
    GRN_OR_RETURN(stored_numbers(net, "convergence/converged", 1, &converged, err));
    if (converged.n_rows > 0 && *converged.values == 0)
        grn_warn(&run->notes, "%s: the sampler did not converge, so these answers may be wrong",
                 net->path);
    return GRN_OK;
}

/* /network may have been cut, but /edges is whole. */
static grn_status read_edges(network *net, grn_links *edges, grn_posterior *posterior,
                             grn_error *err)
{
    if (!net->is_matrix)
        return GRN_OK;
    stored_array probability;
    posterior->edges = edges;
    GRN_OR_RETURN(stored_numbers(net, "edges/probability", 1, &probability, err));
    return stored_links(net, &probability, edges, err);
}

static grn_status read_samples(network *net, bool with_data, grn_posterior *posterior,
                               grn_error *err)
{
    stored_items start, arcs, values = {0}, forced = {0};
    GRN_OR_RETURN(stored_as(net, "samples/start", 1, H5T_NATIVE_INT64, &start, err));
    GRN_OR_RETURN(stored_as(net, "samples/edges", 2, H5T_NATIVE_INT32, &arcs, err));
    if (with_data) {
        GRN_OR_RETURN(stored_as(net, "data/values", 2, H5T_NATIVE_FLOAT, &values, err));
        GRN_OR_RETURN(stored_as(net, "data/forced", 2, H5T_NATIVE_INT8, &forced, err));
    }
    if ((arcs.items && arcs.n_columns != 2) ||
        (values.items && values.n_rows != net->genes.count) ||
        (forced.items && (forced.n_rows != values.n_rows || forced.n_columns != values.n_columns)))
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the sampler's records disagree in size",
                        net->path);
    *posterior = (grn_posterior){.genes = &net->genes,
                                 .n_networks = start.n_rows ? start.n_rows - 1 : 0,
                                 .n_arcs = arcs.n_rows,
                                 .start = start.items,
                                 .arcs = arcs.items,
                                 .n_samples = values.n_columns,
                                 .values = values.items,
                                 .forced = forced.items};
    return GRN_OK;
}

static grn_status read_question(const options *values, network *net, grn_question *question,
                                grn_error *err)
{
    question->min_score = values->given.min_score ? values->min_score : NAN;
    question->top = edge_list_limit(values);
    question->seed = (uint64_t)values->seed;
    question->threads = launch_threads(values);
    GRN_OR_RETURN(cut_named_genes(net, values->query_from, &question->from, err));
    return cut_named_genes(net, values->query_to, &question->to, err);
}

/* An edge's tag is twice its rank, plus 1 if it has a direction. */
static char *format_columns(const void *source, grn_edge edge, char separator, char *out)
{
    const grn_effect *effects = source;
    *out++ = separator;
    *out++ = edge.tag % 2 ? '1' : '0';
    if (!effects)
        return out;
    grn_effect effect = effects[edge.tag / 2];
    const float values[] = {effect.mean, effect.lower, effect.upper};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        *out++ = separator;
        out = grn_format_float(out, values[i]);
    }
    return out;
}

static grn_status write_answer(output *out, const network *net, grn_query_kind kind,
                               grn_answer *answer, grn_error *err)
{
    const char *const headings[] = {"directed", kind == GRN_EFFECTS ? "effect" : NULL, "lower",
                                    "upper", NULL};
    for (size_t i = 0; i < answer->ranking.count; i++)
        answer->ranking.edges[i].tag += 2 * (uint32_t)i;
    return edge_list_write(
        out, &net->genes, answer->ranking.edges, answer->ranking.count,
        &(edge_columns){.headings = headings, .format = format_columns, .source = answer->effects},
        err);
}

static grn_status run_query(job *run, grn_error *err)
{
    grn_status status;
    const options *values = &run->options;
    network net = {0};
    output out = {0};
    grn_question question;
    grn_answer answer = {0};
    grn_context context = job_context(run);
    GRN_OR_CLEANUP(grn_query_kind_of(values->operands[1], &question.kind, err));
    if (path_is_hdf5(values->output))
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "%s: a query writes an edge list, such as a .tsv or .csv", values->output);
    GRN_OR_CLEANUP(output_begin(run, values->output, &out, err));
    GRN_OR_CLEANUP(network_open(values->operands[0], AS_PREDICTION, NULL, &net, err));
    GRN_OR_CLEANUP(check_kind(&net, err));
    GRN_OR_CLEANUP(read_question(values, &net, &question, err));
    GRN_OR_CLEANUP(warn_if_unsettled(run, &net, err));
    grn_links edges;
    grn_posterior posterior = {.genes = &net.genes, .edges = &net.links};
    GRN_OR_CLEANUP(question.kind == GRN_CONSENSUS_NETWORK
                       ? read_edges(&net, &edges, &posterior, err)
                       : read_samples(&net, question.kind == GRN_EFFECTS, &posterior, err));
    if ((status = grn_query(&context, &posterior, &question, &answer, err)) != GRN_OK) {
        grn_error_prefix(err, "%s", net.path);
        goto cleanup;
    }
    GRN_OR_CLEANUP(write_answer(&out, &net, question.kind, &answer, err));
    GRN_OR_CLEANUP(output_commit(run, &out, err));
    grn_note(&run->notes, "wrote %s pairs to %s", grn_describe_count(answer.ranking.count).text,
             values->output);
cleanup:
    output_discard(&out);
    grn_answer_free(&answer);
    network_close(&net);
    return status;
}

const command command_query = {
    .id = QUERY,
    .name = "query",
    .summary = "ask a posterior for paths, blankets, causal effects or one network",
    .usage = "RESULT ancestors|blanket|effects|network [options] -o OUT",
    .about = "Takes a result of sample, and writes an edge list whose score is a probability: of a "
             "directed path (ancestors), or of being in a gene's Markov blanket (blanket). effects "
             "adds to each path the total causal effect under BGe, with a 90% interval. network is "
             "one acyclic network of the pairs that reach --min-score (0.5), where `directed` is 0 "
             "if the data leaves the direction open.",
    .examples = "grapnel query posterior.h5 effects --from TP53 -o effects.tsv\n"
                "grapnel query posterior.h5 network -o network.tsv",
    .min_operands = 2,
    .max_operands = 2,
    .needs_output = true,
    .serial = true,
    .run = run_query,
};
