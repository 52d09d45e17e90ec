/* An HDF5 result that holds its edges as the columns of a list, as one of compare does. */
#include <string.h>

#include "results/readers.h"
#include "results/stored.h"

/* Leaves the array empty unless it has a number for each edge. */
static grn_status read_column(network *net, const char *heading, stored_array *column,
                              grn_error *err)
{
    h5_text name = h5_join("edges", heading);
    h5_array array;
    grn_error unused;
    bool fits = h5_array_open(net->file, name.text, 1, &array, &unused) == GRN_OK &&
                array.n_rows == net->links.count &&
                (array.holds == H5T_FLOAT || array.holds == H5T_INTEGER);
    h5_array_close(&array);
    *column = (stored_array){0};
    return fits ? stored_numbers(net, name.text, 1, column, err) : GRN_OK;
}

static grn_status read_links(network *net, grn_error *err)
{
    stored_array scores, signs, directed;
    grn_links links;
    GRN_OR_RETURN(stored_numbers(net, "edges/score", 1, &scores, err));
    GRN_OR_RETURN(stored_links(net, &scores, &links, err));
    for (size_t i = 0; i < links.count; i++)
        GRN_OR_RETURN(grn_links_add(&net->links, links.items[i], err));
    GRN_OR_RETURN(read_column(net, "sign", &signs, err));
    GRN_OR_RETURN(read_column(net, "directed", &directed, err));
    size_t n_directed = 0;
    for (size_t i = 0; i < links.count; i++) {
        grn_link *link = &net->links.items[i];
        if (signs.values)
            link->sign = (int8_t)((signs.values[i] > 0) - (signs.values[i] < 0));
        link->two_sided = directed.values && directed.values[i] == 0;
        n_directed += directed.values && !link->two_sided;
        net->has_signs |= link->sign != 0;
    }
    net->directed = n_directed > 0 && n_directed == links.count;
    net->partly_directed = n_directed > 0 && !net->directed;
    return GRN_OK;
}

static bool is_further(const char *heading)
{
    static const char *const own[] = {"source", "target",   "score",
                                      "sign",   "directed", "target_is_regulator"};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (strcmp(heading, own[i]) == 0)
            return false;
    return true;
}

static grn_status read_further(network *net, const grn_names *headings, grn_error *err)
{
    stored_array *columns = GRN_NEW(&net->pool, stored_array, headings->count);
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    for (size_t i = 0; i < headings->count; i++) {
        const char *heading = grn_names_at(headings, i);
        if (is_further(heading))
            GRN_OR_RETURN(read_column(net, heading, &columns[net->columns.count], err));
        if (columns[net->columns.count].values)
            GRN_OR_RETURN(grn_names_add(&net->columns, heading, SIZE_MAX, err));
    }
    size_t n = net->columns.count, capacity = 0;
    GRN_OR_RETURN(
        grn_reserve(&net->column_values, &capacity, n * net->links.count + 1, sizeof(double), err));
    for (size_t column = 0; column < n; column++)
        for (size_t i = 0; i < net->links.count; i++)
            net->column_values[i * n + column] = columns[column].values[i];
    return GRN_OK;
}

grn_status read_stored_list(network *net, grn_error *err)
{
    grn_status status;
    grn_names headings = {0};
    GRN_OR_CLEANUP(read_links(net, err));
    GRN_OR_CLEANUP(h5_list(net->file, "edges", &headings, err));
    GRN_OR_CLEANUP(read_further(net, &headings, err));
    network_drop_unscored(net);
cleanup:
    grn_names_free(&headings);
    return status;
}
