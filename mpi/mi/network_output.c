#include "mi/network_output.h"

#include <math.h>

#include "core/format.h"
#include "core/sizes.h"
#include "mi/matrix_output.h"
#include "output/table.h"

bool output_is_cut(const options *values)
{
    return values->given.top ? values->top != OPTION_KEYWORD : !path_is_hdf5(values->output);
}

grn_status choose_edges(job *run, network_scores *net, best_edges *best, grn_error *err)
{
    const options *values = &run->options;
    if (values->normalize) {
        GRN_OR_RETURN(scores_rank(run, net, 1, best, err));
        net->divisor = best->last.score;
        grn_ranking_free(&best->ranking);
    }
    net->least = (float)values->min_score;
    bool needs_list = output_is_cut(values) || !path_is_hdf5(values->output);
    return scores_rank(run, net, needs_list ? edge_list_limit(values) : 1, best, err);
}

typedef struct {
    const network_scores *net;
    const float *layers[MOST_LAYERS]; /* By place in the list. */
    size_t next;
} column_writer;

static char *format_columns(const void *source, grn_edge edge, char separator, char *out)
{
    column_writer *writer = (column_writer *)source;
    const network_scores *net = writer->net;
    *out++ = separator;
    *out++ = net->directed ? '1' : '0';
    if (net->has_signs) {
        *out++ = separator;
        *out = '-';
        out += edge.tag & EDGE_IS_NEGATIVE;
        *out++ = '1';
    }
    for (size_t layer = 0; layer < net->n_layers; layer++) {
        *out++ = separator;
        out = grn_format_float(out, writer->layers[layer][writer->next]);
    }
    writer->next++;
    return out;
}

/* Each edge's value comes from the rank that holds its tile. */
static void look_up(const team *ranks, const gene_set *genes, const pair_matrix *layer,
                    const grn_edge *edges, size_t count, float *values)
{
    for (size_t i = 0; i < count; i++) {
        size_t a = genes->position_of[edges[i].source], b = genes->position_of[edges[i].target];
        size_t row = size_min(a, b), column = size_max(a, b), stride;
        size_t index = pair_matrix_index(layer, row, column);
        if (index < layer->mine.begin || index >= layer->mine.end)
            continue;
        const float *slot = pair_matrix_slot(layer, index, &stride);
        values[i] =
            slot[(row - layer->tiles[index].row) * stride + column - layer->tiles[index].column];
    }
    team_reduce(ranks, values, count * sizeof(float), TEAM_OR);
}

static grn_status write_list(job *run, output *out, const network_scores *net,
                             const best_edges *best, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t count = size_min(best->n_edges, best->ranking.limit), n_headings = 0;
    const char *headings[3 + MOST_LAYERS] = {0};
    headings[n_headings++] = "directed";
    if (net->has_signs)
        headings[n_headings++] = "sign";
    column_writer writer = {.net = net};
    grn_edge *edges = job_is_root(run) ? best->ranking.edges : GRN_NEW(&pool, grn_edge, count);
    float *values = GRN_NEW(&pool, float, net->n_layers *count);
    JOB_OR_CLEANUP(run, grn_pool_status(&pool, err));
    if (net->n_layers > 0)
        team_broadcast(&run->team, edges, count * sizeof *edges, 0);
    for (size_t layer = 0; layer < net->n_layers; layer++, values += count) {
        look_up(&run->team, net->genes, net->layers[layer].matrix, edges, count, values);
        writer.layers[layer] = values;
        headings[n_headings++] = net->layers[layer].name;
    }
    edge_columns columns = {headings, format_columns, &writer,
                            run->options.regulators ? net->genes->is_regulator : NULL};
    JOB_OR_CLEANUP(run, job_is_root(run)
                            ? edge_list_write(out, net->genes->names, edges, count, &columns, err)
                            : GRN_OK);
cleanup:
    grn_pool_free(&pool);
    return status;
}

static grn_status write_regulators(result *file, const gene_set *genes, grn_error *err)
{
    grn_status status = GRN_OK;
    grn_names names = {0};
    for (size_t gene = 0; gene < genes->names->count && status == GRN_OK; gene++)
        if (genes->is_regulator[gene])
            status = grn_names_add(&names, grn_names_at(genes->names, gene), SIZE_MAX, err);
    result_write_names(file, "regulators", &names);
    grn_names_free(&names);
    return status;
}

static grn_status write_result(job *run, output *out, network_scores *net, const best_edges *best,
                               grn_error *err)
{
    grn_status status;
    result file = {0};
    job_record_count(run, "directed", net->directed);
    GRN_OR_CLEANUP(result_create(run, out, net->genes->names, &file, err));
    if (run->options.regulators)
        JOB_OR_CLEANUP(run, write_regulators(&file, net->genes, err));
    GRN_OR_CLEANUP(write_score_datasets(run, &file, "network", net,
                                        output_is_cut(&run->options) ? best : NULL, err));
    status = result_finish(run, &file, err);
cleanup:
    result_close(&file);
    return status;
}

static void warn_of_empty(job *run, const char *if_empty)
{
    if (run->options.min_score > 0)
        grn_warn(&run->notes, "the network is empty: no edge reaches --min-score %g",
                 run->options.min_score);
    else
        grn_warn(&run->notes, "the network is empty: %s", if_empty);
}

grn_status write_network(job *run, output *out, network_scores *net, const best_edges *best,
                         const char *if_empty, grn_error *err)
{
    job_phase(run, "write");
    bool was_cut = output_is_cut(&run->options) && best->n_edges > best->ranking.limit;
    if (best->n_edges == 0)
        warn_of_empty(run, if_empty);
    else if (was_cut)
        grn_note(&run->notes, "cut to the best %s of %s edges; --top changes that",
                 grn_describe_count(best->ranking.limit).text,
                 grn_describe_count(best->n_edges).text);
    GRN_OR_RETURN(path_is_hdf5(out->path) ? write_result(run, out, net, best, err)
                                          : write_list(run, out, net, best, err));
    GRN_OR_RETURN(output_commit(run, out, err));
    size_t count = was_cut ? best->ranking.limit : best->n_edges;
    grn_note(&run->notes, "wrote %s edge%s to %s", grn_describe_count(count).text,
             count == 1 ? "" : "s", out->path);
    return GRN_OK;
}
