#include "results/report_data.h"

#include <string.h>

#include "results/figures.h"
#include "results/report_json.h"
#include "results/stored.h"

enum { MOST_RUNGS = 64 };

static grn_status add_lines(const network *net, const char *name, size_t *room, cJSON *entry,
                            grn_error *err)
{
    grn_names lines = {0};
    grn_status status = stored_names(net, name, &lines, err);
    page_add_lines(entry, name, &lines, room);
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
    page_add_if_room(entry, "diagnostics", found, room);
    return status;
}

/* This is said however little room there is. */
static grn_status add_verdict(network *net, cJSON *entry, grn_error *err)
{
    stored_array converged;
    GRN_OR_RETURN(stored_numbers(net, "convergence/converged", 1, &converged, err));
    if (converged.n_rows > 0)
        cJSON_AddBoolToObject(entry, "converged", *converged.values != 0);
    return GRN_OK;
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
        page_add_if_room(entry, "trace", figure_as_json(&figure), room);
    grn_figure_free(&figure);
    return status;
}

grn_status describe_result(network *net, size_t *room, cJSON *entry, grn_error *err)
{
    page_add_if_room(entry, "path", cJSON_CreateString(net->path), room);
    cJSON_AddStringToObject(entry, "form",
                            net->file > 0    ? "result"
                            : net->is_matrix ? "matrix"
                                             : "edge list");
    cJSON_AddNumberToObject(entry, "genes", (double)net->genes.count);
    cJSON_AddBoolToObject(entry, "directed", net->directed);
    cJSON_AddBoolToObject(entry, "posterior", net->is_posterior);
    GRN_OR_RETURN(add_verdict(net, entry, err));
    GRN_OR_RETURN(add_lines(net, "warnings", room, entry, err));
    GRN_OR_RETURN(add_diagnostics(net, room, entry, err));
    page_add_if_room(entry, "record", stored_record(net), room);
    GRN_OR_RETURN(add_lines(net, "notes", room, entry, err));
    return add_chain_figure(net, room, entry, err);
}
