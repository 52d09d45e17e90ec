#include "results/network.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "input/file.h"
#include "results/readers.h"

static grn_status keep_links(void *kept, const grn_link *links, size_t count, grn_error *err)
{
    for (size_t i = 0; i < count; i++)
        GRN_OR_RETURN(grn_links_add(kept, links[i], err));
    return GRN_OK;
}

static grn_status list_matrix(network *net, grn_error *err)
{
    network_view view = {.net = net, .pairing = GRN_ORDERED, .with_signs = true};
    return net->is_matrix ? scan_matrix(&view, (grn_visitor){keep_links, .state = &net->links}, err)
                          : GRN_OK;
}

static grn_status settle_weights(network *net, grn_error *err)
{
    GRN_OR_RETURN(list_matrix(net, err));
    for (size_t gene = 0; net->is_matrix && gene < net->genes.count; gene++) {
        if (net->is_regulator && !net->is_regulator[gene])
            continue;
        grn_link loop = {.source = (uint32_t)gene, .target = (uint32_t)gene};
        loop.score =
            net->directed ? net->cells[net->rows_before[gene] * net->genes.count + gene] : 0;
        GRN_OR_RETURN(grn_links_add(&net->links, loop, err));
    }
    net->is_matrix = false;
    net->has_loops = true;
    net->has_signs |= grn_take_signs(&net->links);
    for (grn_link *link = net->links.items; link < net->links.items + net->links.count; link++) {
        if (isinf(link->score))
            return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the weight from %.60s to %.60s is infinite",
                            net->path, grn_names_at(&net->genes, link->source),
                            grn_names_at(&net->genes, link->target));
        link->score = link->score == 0 ? NAN : link->score;
    }
    network_drop_unscored(net);
    return GRN_OK;
}

grn_status network_open_as(const char *path, const network_reading *reading, network *net,
                           grn_error *err)
{
    *net = (network){.path = path};
    if (input_is_hdf5(path) && reading->columns && !reading->spares_own)
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s: --%s has no effect: it is for text", path,
                        reading->option);
    if (input_is_hdf5(path))
        return open_stored_network(net, err);
    grn_status status;
    grn_records records;
    GRN_OR_CLEANUP(input_open_text(path, GRN_TEXT_TABLE, &records, err));
    GRN_OR_CLEANUP(read_text_matrix(&records, reading, net, err));
    if (!net->is_matrix)
        GRN_OR_CLEANUP(read_edge_list(&records, reading, net, err));
    if (reading->role == AS_WEIGHTS)
        status = settle_weights(net, err);
cleanup:
    grn_records_close(&records);
    return status;
}

grn_status network_open(const char *path, network_role role, const grn_notes *notes, network *net,
                        grn_error *err)
{
    return network_open_as(path, &(network_reading){.role = role, .notes = notes}, net, err);
}

network_reading network_reading_of(const job *run, network_role role)
{
    const options *values = &run->options;
    return (network_reading){.role = role,
                             .columns = values->columns,
                             .option = "columns",
                             .spares_own = values->n_operands > 1,
                             .notes = &run->notes};
}

reading_advice network_advice(const network_reading *reading)
{
    reading_advice advice = {"if not, head the right columns source and target"};
    if (reading->option)
        snprintf(advice.text, sizeof advice.text, "--%s changes that", reading->option);
    return advice;
}

size_t network_drop_unscored(network *net)
{
    size_t kept = 0, n = net->columns.count, before = net->links.count;
    for (size_t i = 0; i < before; i++) {
        if (isnan(net->links.items[i].score))
            continue;
        for (size_t column = 0; column < n; column++)
            net->column_values[kept * n + column] = net->column_values[i * n + column];
        net->links.items[kept++] = net->links.items[i];
    }
    net->links.count = kept;
    return before - kept;
}

void network_close(network *net)
{
    h5_array_close(&net->scores);
    h5_array_close(&net->signs);
    for (size_t i = 0; i < net->n_bounds; i++)
        h5_array_close(&net->bounds[i].values);
    if (net->file > 0)
        H5Fclose(net->file);
    grn_names_free(&net->genes);
    grn_links_free(&net->links);
    grn_names_free(&net->columns);
    free(net->column_values);
    free(net->cells);
    grn_pool_free(&net->pool);
    *net = (network){0};
}

static grn_status scan_list(const void *view, grn_visitor visitor, grn_error *err)
{
    return grn_graph_scan(&((const network_view *)view)->graph, visitor, err);
}

grn_status network_view_init(network_view *view, const network *net, grn_pairing pairing,
                             bool with_signs, grn_link_source *source, grn_error *err)
{
    *view = (network_view){.net = net, .pairing = pairing, .with_signs = with_signs};
    *source = (grn_link_source){net->is_matrix ? scan_matrix : scan_list, view};
    return net->is_matrix
               ? GRN_OK
               : grn_graph_init(&view->graph, &net->links, net->genes.count, pairing, err);
}

grn_status network_view_joined(network_view *view, const network *net, grn_link_source *source,
                               grn_error *err)
{
    *view = (network_view){.net = net,
                           .pairing = GRN_ORDERED,
                           .rule = {.is_regulator = net->is_regulator, .adds = net->is_posterior}};
    *source = (grn_link_source){net->is_matrix ? scan_matrix : scan_list, view};
    if (!net->is_matrix)
        return grn_graph_init_joined(&view->graph, &net->links, net->genes.count, view->rule, err);
    if (net->was_cut)
        GRN_OR_RETURN(grn_lowest_score(*source, &view->rule.unlisted, err));
    view->pairing = GRN_UNORDERED;
    view->joins = view->with_signs = true;
    return GRN_OK;
}

void network_view_free(network_view *view)
{
    grn_graph_free(&view->graph);
}

grn_status truth_read(const char *path, const network_reading *reading, truth *known,
                      grn_error *err)
{
    network *net = &known->net;
    GRN_OR_RETURN(network_open_as(path, reading, net, err));
    GRN_OR_RETURN(list_matrix(net, err));
    known->settled = (grn_truth){.net = network_named(net)};
    GRN_OR_RETURN(grn_truth_settle(&known->settled, reading->notes, err));
    net->directed = known->settled.net.directed;
    net->has_signs |= known->settled.has_signs;
    return GRN_OK;
}

static size_t without_extensions(const char *name)
{
    static const char *const extensions[] = {".gz", ".tsv", ".csv", ".txt", ".h5", ".hdf5", ".sif"};
    size_t length = strlen(name);
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        size_t tail = strlen(extensions[i]);
        if (length > tail && strncmp(name + length - tail, extensions[i], tail) == 0)
            length -= tail;
    }
    return length;
}

grn_status network_labels(const char *const *paths, size_t count, grn_names *labels, grn_error *err)
{
    bool distinct = true;
    for (size_t i = 0; i < count && distinct; i++) {
        const char *slash = strrchr(paths[i], '/'), *name = slash ? slash + 1 : paths[i];
        distinct = grn_names_find(labels, name, without_extensions(name)) == GRN_NOT_FOUND;
        GRN_OR_RETURN(grn_names_add(labels, name, without_extensions(name), err));
    }
    if (distinct)
        return GRN_OK;
    grn_names_free(labels);
    for (size_t i = 0; i < count; i++)
        GRN_OR_RETURN(grn_names_add(labels, paths[i], strlen(paths[i]), err));
    return GRN_OK;
}
