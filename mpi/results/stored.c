#include "results/stored.h"

#include <string.h>

#include "output/result.h"
#include "results/readers.h"

static grn_status damaged(const char *name, grn_error *err)
{
    return GRN_FAIL(err, GRN_ERR_INPUT, "/%s is damaged, or is not as grapnel writes it", name);
}

static bool holds(const network *net, const char *name)
{
    return net->file > 0 && H5Lexists(net->file, name, H5P_DEFAULT) > 0;
}

static bool has_setting(const network *net, const char *name)
{
    return H5Aexists(net->file, name) > 0;
}

static grn_status naming_the_file(const network *net, grn_status status, grn_error *err)
{
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", net->path);
    return status;
}

grn_status stored_as(network *net, const char *name, int n_dims, hid_t type, stored_items *array,
                     grn_error *err)
{
    *array = (stored_items){0};
    if (!holds(net, name))
        return GRN_OK;
    grn_status status;
    h5_array stored;
    GRN_OR_CLEANUP(h5_array_open(net->file, name, n_dims, &stored, err));
    void *items = grn_pool_alloc(&net->pool, stored.n_rows * stored.n_columns, H5Tget_size(type));
    GRN_OR_CLEANUP(grn_pool_status(&net->pool, err));
    GRN_OR_CLEANUP(h5_array_read(&stored, 0, stored.n_rows, type, items, err));
    *array = (stored_items){stored.n_rows, stored.n_columns, items};
cleanup:
    h5_array_close(&stored);
    return naming_the_file(net, status, err);
}

grn_status stored_numbers(network *net, const char *name, int n_dims, stored_array *array,
                          grn_error *err)
{
    stored_items read;
    grn_status status = stored_as(net, name, n_dims, H5T_NATIVE_DOUBLE, &read, err);
    *array = (stored_array){read.n_rows, read.n_columns, read.items};
    return status;
}

grn_status stored_links(network *net, const stored_array *scores, grn_links *links, grn_error *err)
{
    stored_array source, target;
    GRN_OR_RETURN(stored_numbers(net, "edges/source", 1, &source, err));
    GRN_OR_RETURN(stored_numbers(net, "edges/target", 1, &target, err));
    *links = (grn_links){.items = GRN_NEW(&net->pool, grn_link, scores->n_rows)};
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    double n = (double)net->genes.count;
    if (!source.values || source.n_rows != scores->n_rows || target.n_rows != scores->n_rows)
        return naming_the_file(net, damaged("edges", err), err);
    for (; links->count < scores->n_rows; links->count++) {
        double from = source.values[links->count], to = target.values[links->count];
        if (!(from >= 0 && from < n && to >= 0 && to < n))
            return naming_the_file(net, damaged("edges", err), err);
        links->items[links->count] = (grn_link){.source = (uint32_t)from,
                                                .target = (uint32_t)to,
                                                .score = scores->values[links->count]};
    }
    return GRN_OK;
}

grn_status stored_names(const network *net, const char *name, grn_names *names, grn_error *err)
{
    return holds(net, name) ? naming_the_file(net, h5_read_names(net->file, name, names, err), err)
                            : GRN_OK;
}

/* A page's script would round the longest whole numbers, such as a seed, so they become text. */
cJSON *stored_record(const network *net)
{
    cJSON *record = net->file > 0 ? h5_attributes(net->file) : NULL;
    for (cJSON *item = record ? record->child : NULL; item; item = item->next)
        if (cJSON_IsRaw(item))
            item->type = cJSON_String;
    return record;
}

static grn_status mark_regulators(network *net, const grn_names *regulators, grn_error *err)
{
    net->is_regulator = GRN_NEW(&net->pool, bool, net->genes.count);
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    for (size_t i = 0, least = 0; i < regulators->count; i++) {
        size_t gene = grn_names_find(&net->genes, grn_names_at(regulators, i), SIZE_MAX);
        if (gene == GRN_NOT_FOUND || gene < least)
            return damaged("regulators", err);
        net->is_regulator[gene] = true;
        least = gene + 1;
    }
    return GRN_OK;
}

static grn_status find_rows(network *net, grn_error *err)
{
    grn_names regulators = {0};
    grn_status status = holds(net, "regulators")
                            ? h5_read_names(net->file, "regulators", &regulators, err)
                            : GRN_OK;
    if (status == GRN_OK && regulators.count > 0)
        status = mark_regulators(net, &regulators, err);
    grn_names_free(&regulators);
    GRN_OR_RETURN(status);
    net->rows_before = GRN_NEW(&net->pool, size_t, net->genes.count + 1);
    GRN_OR_RETURN(grn_pool_status(&net->pool, err));
    for (size_t gene = 0; gene < net->genes.count; gene++)
        net->rows_before[gene + 1] =
            net->rows_before[gene] + (!net->is_regulator || net->is_regulator[gene]);
    return GRN_OK;
}

static grn_status open_matrix(const network *net, const char *name, h5_array *matrix,
                              grn_error *err)
{
    GRN_OR_RETURN(h5_array_open(net->file, name, 2, matrix, err));
    bool fits = matrix->n_rows == net->rows_before[net->genes.count] &&
                matrix->n_columns == net->genes.count;
    return fits ? GRN_OK : damaged(name, err);
}

static grn_status open_parts(network *net, grn_error *err)
{
    GRN_OR_RETURN(h5_open(net->path, &net->file, err));
    int version = 0, directed = holds(net, "network");
    h5_number_attribute(net->file, "/", "format_version", H5T_NATIVE_INT, 1, &version);
    h5_number_attribute(net->file, "/", "directed", H5T_NATIVE_INT, 1, &directed);
    if (version > RESULT_FORMAT_VERSION)
        return GRN_FAIL(err, GRN_ERR_INPUT, "a later release of grapnel wrote this (format %d)",
                        version);
    const char *name = holds(net, "network") ? "network" : "mim";
    if (!holds(net, name) && !holds(net, "edges/score"))
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "holds no network; give a result of infer, sample, compare or mim");
    net->is_matrix = holds(net, name);
    net->is_own = true;
    net->directed = directed;
    net->has_signs = holds(net, "sign");
    net->was_cut = has_setting(net, "top") || has_setting(net, "min_score");
    net->is_posterior = strcmp(h5_text_attribute(net->file, "/", "command").text, "sample") == 0;
    GRN_OR_RETURN(h5_read_names(net->file, "genes", &net->genes, err));
    GRN_OR_RETURN(find_rows(net, err));
    if (!net->is_matrix)
        return GRN_OK;
    GRN_OR_RETURN(open_matrix(net, name, &net->scores, err));
    return net->has_signs ? open_matrix(net, "sign", &net->signs, err) : GRN_OK;
}

grn_status open_stored_network(network *net, grn_error *err)
{
    GRN_OR_RETURN(naming_the_file(net, open_parts(net, err), err));
    return net->is_matrix ? GRN_OK : read_stored_list(net, err);
}

grn_status bound_stored_network(network *net, const char *name, float least, float most,
                                grn_error *err)
{
    stored_bound *bound = &net->bounds[net->n_bounds++];
    *bound = (stored_bound){.least = least, .most = most};
    return naming_the_file(net, open_matrix(net, name, &bound->values, err), err);
}
