#include "results/report_data.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/format.h"
#include "results/excerpt.h"
#include "results/figures.h"
#include "results/stored.h"

enum { MOST_EDGES = 50000, EDGE_BYTES = 34, MOST_RUNGS = 64 };

/* No less than the text takes in the page, as a JSON string with its < escaped. */
static size_t cost_of(const char *text)
{
    size_t bytes = 3;
    for (; *text; text++)
        bytes += *text == '<' || (unsigned char)*text < ' ' ? 6 : strchr("\"\\", *text) ? 2 : 1;
    return bytes;
}

static bool spend(size_t *room, size_t bytes)
{
    if (bytes > *room)
        return false;
    *room -= bytes;
    return true;
}

/* Takes over the item, and drops it unless it fits. */
static void add_if_room(cJSON *entry, const char *key, cJSON *item, size_t *room)
{
    char *text = cJSON_PrintUnformatted(item);
    if (!text || !spend(room, cost_of(text)) || !cJSON_AddItemToObject(entry, key, item))
        cJSON_Delete(item);
    free(text);
}

void describe_lines(const grn_names *lines, const char *key, size_t *room, cJSON *entry)
{
    cJSON *array = cJSON_AddArrayToObject(entry, key);
    size_t count = 0;
    for (; count < lines->count && spend(room, cost_of(grn_names_at(lines, count))); count++)
        cJSON_AddItemToArray(array, cJSON_CreateString(grn_names_at(lines, count)));
    char more[64];
    snprintf(more, sizeof more, "%zu more %s did not fit on this page", lines->count - count, key);
    if (count < lines->count)
        cJSON_AddItemToArray(array, cJSON_CreateString(more));
}

static grn_status add_lines(const network *net, const char *name, size_t *room, cJSON *entry,
                            grn_error *err)
{
    grn_names lines = {0};
    grn_status status = stored_names(net, name, &lines, err);
    describe_lines(&lines, name, room, entry);
    grn_names_free(&lines);
    return status;
}

/* Each is an array under the last part of its name, or is left out if the result lacks it. */
static grn_status add_diagnostics(network *net, size_t *room, cJSON *entry, grn_error *err)
{
    static const char *const names[] = {
        "convergence/converged",     "convergence/iterations", "convergence/burn_in",
        "convergence/max_error",     "convergence/max_rhat",   "convergence/min_ess",
        "convergence/settled_share", "ladder/temperature",     "convergence/share_at_max_parents",
        "ladder/swap_rate",          "ladder/round_trips"};
    grn_status status = GRN_OK;
    cJSON *found = cJSON_CreateObject();
    for (size_t i = 0; i < sizeof names / sizeof *names && status == GRN_OK; i++) {
        stored_array array;
        status = stored_numbers(net, names[i], 1, &array, err);
        size_t count = array.n_rows;
        if (count > 0 && count <= MOST_RUNGS)
            cJSON_AddItemToObject(found, strchr(names[i], '/') + 1,
                                  cJSON_CreateDoubleArray(array.values, (int)count));
    }
    add_if_room(entry, "diagnostics", found, room);
    return status;
}

/* The SVG is the library's own, so the page may take it as markup. */
static grn_status add_chain_figure(network *net, size_t *room, cJSON *entry, grn_error *err)
{
    grn_chain_record record;
    GRN_OR_RETURN(read_chain_record(net, &record, err));
    if (record.n_points == 0)
        return GRN_OK;
    cJSON_AddNumberToObject(entry, "chains", (double)record.n_chains);
    grn_figure figure = {0};
    grn_plot_chains(&figure, NULL, &record);
    grn_status status = grn_figure_status(&figure, err);
    if (status == GRN_OK)
        add_if_room(entry, "trace", figure_as_json(&figure), room);
    grn_figure_free(&figure);
    return status;
}

typedef struct {
    const grn_subnetwork *part;
    uint32_t *number; /* 1 + each gene's place in `names`, or 0. */
    cJSON *names, *regulators;
    uint32_t count;
} roster;

static size_t cost_to_list(const roster *genes, uint32_t gene)
{
    return genes->number[gene] ? 0 : cost_of(grn_names_at(genes->part->genes, gene)) + 7;
}

static uint32_t listed(roster *genes, uint32_t gene)
{
    if (genes->number[gene] == 0) {
        cJSON_AddItemToArray(genes->names,
                             cJSON_CreateString(grn_names_at(genes->part->genes, gene)));
        if (genes->regulators && genes->part->is_regulator[gene])
            cJSON_AddItemToArray(genes->regulators, cJSON_CreateNumber(genes->count));
        genes->number[gene] = ++genes->count;
    }
    return genes->number[gene] - 1;
}

/* Four numbers an edge, in one flat array. Returns how many edges fit. */
static size_t format_edges(roster *genes, size_t room, char *out)
{
    size_t count = 0;
    for (*out++ = '['; count < genes->part->count; count++) {
        grn_edge edge = genes->part->edges[count];
        if (!spend(&room, EDGE_BYTES + cost_to_list(genes, edge.source) +
                              cost_to_list(genes, edge.target)))
            break;
        uint32_t source = listed(genes, edge.source), target = listed(genes, edge.target);
        out += snprintf(out, EDGE_BYTES, "%s%u,%u,%u,", count ? "," : "", source, target, edge.tag);
        out = isinf(edge.score) ? stpcpy(out, edge.score > 0 ? "1e999" : "-1e999")
                                : grn_format_float(out, edge.score);
    }
    memcpy(out, "]", 2);
    return count;
}

static grn_status add_edges(network *net, size_t room, cJSON *entry, grn_error *err)
{
    grn_status status;
    excerpt chosen = {0};
    grn_selection selection = grn_select_all();
    selection.top = room / EDGE_BYTES < MOST_EDGES ? room / EDGE_BYTES + 1 : MOST_EDGES;
    roster genes = {.part = &chosen.part,
                    .number = GRN_NEW(&net->pool, uint32_t, net->genes.count),
                    .names = cJSON_AddArrayToObject(entry, "names"),
                    .regulators =
                        net->is_regulator ? cJSON_AddArrayToObject(entry, "regulators") : NULL};
    char *text = GRN_NEW(&net->pool, char, (selection.top + 2) * EDGE_BYTES);
    GRN_OR_CLEANUP(grn_pool_status(&net->pool, err));
    GRN_OR_CLEANUP(excerpt_take(net, &selection, GRN_EACH_SCORE, &chosen, err));
    size_t count = format_edges(&genes, room, text);
    cJSON_AddRawToObject(entry, "edges", text);
    cJSON_AddBoolToObject(entry, "cut", chosen.cut || count < chosen.part.count);
cleanup:
    excerpt_free(&chosen);
    return status;
}

grn_status describe_result(network *net, size_t room, cJSON *entry, grn_error *err)
{
    add_if_room(entry, "path", cJSON_CreateString(net->path), &room);
    cJSON_AddStringToObject(entry, "form",
                            net->file > 0    ? "result"
                            : net->is_matrix ? "matrix"
                                             : "edge list");
    cJSON_AddNumberToObject(entry, "genes", (double)net->genes.count);
    cJSON_AddBoolToObject(entry, "directed", net->directed);
    GRN_OR_RETURN(add_lines(net, "warnings", &room, entry, err));
    GRN_OR_RETURN(add_diagnostics(net, &room, entry, err));
    add_if_room(entry, "record", stored_record(net), &room);
    GRN_OR_RETURN(add_lines(net, "notes", &room, entry, err));
    GRN_OR_RETURN(add_chain_figure(net, &room, entry, err));
    return add_edges(net, room, entry, err);
}
