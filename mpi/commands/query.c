#include "grapnel/query.h"

#include <strings.h>

#include "core/format.h"
#include "output/arrays.h"
#include "parallel/launch.h"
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

static grn_status take_listed_edges(network *net, grn_posterior *posterior, grn_error *err)
{
    size_t count = net->links.count;
    int32_t *source = GRN_NEW(&net->pool, int32_t, count),
            *target = GRN_NEW(&net->pool, int32_t, count);
    double *probability = GRN_NEW(&net->pool, double, count);
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    for (size_t i = 0; i < count; i++) {
        source[i] = (int32_t)net->links.items[i].source;
        target[i] = (int32_t)net->links.items[i].target;
        probability[i] = net->links.items[i].score;
    }
    *posterior = (grn_posterior){.genes = &net->genes,
                                 .n_edges = count,
                                 .source = source,
                                 .target = target,
                                 .probability = probability};
    return GRN_OK;
}

static grn_status read_posterior(network *net, bool with_data, grn_posterior *posterior,
                                 grn_error *err)
{
    stored_items source, target, probability, start, arcs, values = {0}, forced = {0};
    GRN_OR_RETURN(stored_as(net, "edges/source", 1, H5T_NATIVE_INT32, &source, err));
    GRN_OR_RETURN(stored_as(net, "edges/target", 1, H5T_NATIVE_INT32, &target, err));
    GRN_OR_RETURN(stored_as(net, "edges/probability", 1, H5T_NATIVE_DOUBLE, &probability, err));
    GRN_OR_RETURN(stored_as(net, "samples/start", 1, H5T_NATIVE_INT64, &start, err));
    GRN_OR_RETURN(stored_as(net, "samples/edges", 2, H5T_NATIVE_INT32, &arcs, err));
    if (with_data) {
        GRN_OR_RETURN(stored_as(net, "data/values", 2, H5T_NATIVE_FLOAT, &values, err));
        GRN_OR_RETURN(stored_as(net, "data/forced", 2, H5T_NATIVE_INT8, &forced, err));
    }
    if (source.n_rows != probability.n_rows || target.n_rows != probability.n_rows ||
        (arcs.items && arcs.n_columns != 2) ||
        (values.items && values.n_rows != net->genes.count) ||
        (forced.items && (forced.n_rows != values.n_rows || forced.n_columns != values.n_columns)))
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the sampler's records disagree in size",
                        net->path);
    *posterior = (grn_posterior){.genes = &net->genes,
                                 .n_edges = probability.n_rows,
                                 .source = source.items,
                                 .target = target.items,
                                 .probability = probability.items,
                                 .n_networks = start.n_rows ? start.n_rows - 1 : 0,
                                 .n_arcs = arcs.n_rows,
                                 .start = start.items,
                                 .arcs = arcs.items,
                                 .n_samples = values.n_columns,
                                 .values = values.items,
                                 .forced = forced.items};
    return GRN_OK;
}

static grn_status ask(job *run, network *net, grn_result **answer, grn_error *err)
{
    const char *question = run->options.operands[1];
    grn_posterior posterior;
    grn_context context = job_context(run);
    GRN_OR_RETURN(check_kind(net, err));
    GRN_OR_RETURN(net->is_matrix
                      ? read_posterior(net, strcasecmp(question, "effects") == 0, &posterior, err)
                      : take_listed_edges(net, &posterior, err));
    options settings = run->options;
    settings.threads = launch_threads(&run->options);
    settings.given.threads = true;
    grn_status status = grn_query(&context, &posterior, question, &settings, answer, err);
    if (status == GRN_ERR_INPUT)
        grn_error_prefix(err, "%s", net->path);
    return status == GRN_OK ? warn_if_unsettled(run, net, err) : status;
}

static grn_status run_query(job *run, grn_error *err)
{
    grn_status status;
    const char *path = run->options.output;
    network net = {0};
    output out = {0};
    grn_result *answer = NULL;
    if (path_is_hdf5(path))
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "%s: a query writes an edge list, such as a .tsv or .csv", path);
    GRN_OR_CLEANUP(output_begin(run, path, &out, err));
    GRN_OR_CLEANUP(network_open(run->options.operands[0], AS_PREDICTION, NULL, &net, err));
    GRN_OR_CLEANUP(ask(run, &net, &answer, err));
    grn_problem named = {.data = &(grn_expression){.genes = net.genes}};
    GRN_OR_CLEANUP(arrays_write(run, &named, answer, &out, err));
    GRN_OR_CLEANUP(output_commit(run, &out, err));
    grn_note(&run->notes, "wrote %s pairs to %s",
             grn_describe_count(grn_result_find(answer, "edges/score")->dims[0]).text, path);
cleanup:
    output_discard(&out);
    grn_result_free(answer);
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
