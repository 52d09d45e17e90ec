#include "results/edge_values.h"

#include <string.h>

#include "results/stored.h"

/* The cells that are wanted, chained by their row. Each link of a chain is 1 + a place in `values`.
 */
typedef struct {
    const grn_subnetwork *part;
    size_t *first, *next;
    float *values;
    grn_pool pool;
} request;

static uint32_t end_of(const request *wanted, size_t place, bool is_source)
{
    size_t count = wanted->part->count;
    grn_edge edge = wanted->part->edges[place < count ? place : place - count];
    return (place < count) == is_source ? edge.source : edge.target;
}

static grn_status chain_by_row(request *wanted, grn_error *err)
{
    wanted->first = GRN_NEW(&wanted->pool, size_t, wanted->part->genes->count);
    wanted->next = GRN_NEW(&wanted->pool, size_t, 2 * wanted->part->count);
    GRN_OR_RETURN(grn_pool_status(&wanted->pool, err));
    for (size_t place = 0; place < 2 * wanted->part->count; place++) {
        size_t *first = &wanted->first[end_of(wanted, place, true)];
        wanted->next[place] = *first;
        *first = place + 1;
        wanted->values[place] = NAN;
    }
    return GRN_OK;
}

static grn_status from_dataset(const network *net, const char *name, request *wanted,
                               grn_error *err)
{
    grn_status status;
    h5_array matrix;
    float *row = GRN_NEW(&wanted->pool, float, net->genes.count);
    GRN_OR_CLEANUP(h5_array_open(net->file, name, 2, &matrix, err));
    GRN_OR_CLEANUP(grn_pool_status(&wanted->pool, err));
    for (size_t gene = 0; gene < net->genes.count; gene++) {
        if (wanted->first[gene] == 0 || net->rows_before[gene] == net->rows_before[gene + 1])
            continue;
        GRN_OR_CLEANUP(
            h5_array_read(&matrix, net->rows_before[gene], 1, H5T_NATIVE_FLOAT, row, err));
        for (size_t at = wanted->first[gene]; at > 0; at = wanted->next[at - 1])
            wanted->values[at - 1] = row[end_of(wanted, at - 1, false)];
    }
cleanup:
    h5_array_close(&matrix);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", net->path);
    return status;
}

static void from_cells(const network *net, request *wanted)
{
    for (size_t place = 0; place < 2 * wanted->part->count; place++)
        wanted->values[place] = (float)net->cells[end_of(wanted, place, true) * net->genes.count +
                                                  end_of(wanted, place, false)];
}

/* Link i has the value column[i * stride], or its score if there is no column. Of repeated links
 * the best one counts. */
static grn_status from_links(const grn_links *links, const double *column, size_t stride,
                             request *wanted, grn_error *err)
{
    size_t n = wanted->part->genes->count;
    size_t *last = GRN_NEW(&wanted->pool, size_t, n);
    size_t *earlier = GRN_NEW(&wanted->pool, size_t, links->count);
    const grn_link **towards = GRN_NEW(&wanted->pool, const grn_link *, n);
    GRN_OR_RETURN(grn_pool_status(&wanted->pool, err));
    for (size_t i = 0; i < links->count; i++) {
        earlier[i] = last[links->items[i].source];
        last[links->items[i].source] = i + 1;
    }
    for (size_t gene = 0; gene < n; gene++) {
        for (size_t at = last[gene]; at > 0; at = earlier[at - 1]) {
            const grn_link *link = &links->items[at - 1], *rival = towards[link->target];
            if (!rival || rival->source != gene || rival->score <= link->score)
                towards[link->target] = link;
        }
        for (size_t at = wanted->first[gene]; at > 0; at = wanted->next[at - 1]) {
            const grn_link *link = towards[end_of(wanted, at - 1, false)];
            if (link && link->source == gene)
                wanted->values[at - 1] =
                    (float)(column ? column[(size_t)(link - links->items) * stride] : link->score);
        }
    }
    return GRN_OK;
}

/* 0.1.0 stored no verdict on an edge, but all that its rule asked about. */
static grn_status settle_by_first_rule(network *net, stored_array *settled, grn_error *err)
{
    stored_array probability, error, rhat, ess;
    double tolerance = 0.02;
    h5_number_attribute(net->file, "/", "tolerance", H5T_NATIVE_DOUBLE, 1, &tolerance);
    GRN_OR_RETURN(stored_numbers(net, "edges/probability", 1, &probability, err));
    GRN_OR_RETURN(stored_numbers(net, "edges/mc_error", 1, &error, err));
    GRN_OR_RETURN(stored_numbers(net, "edges/rhat", 1, &rhat, err));
    GRN_OR_RETURN(stored_numbers(net, "edges/ess", 1, &ess, err));
    if (error.n_rows != probability.n_rows || rhat.n_rows != error.n_rows ||
        ess.n_rows != rhat.n_rows)
        return GRN_OK;
    *settled = probability;
    for (size_t i = 0; i < settled->n_rows; i++)
        settled->values[i] = error.values[i] <= tolerance / 4 && rhat.values[i] <= 1.01 &&
                             (fabs(probability.values[i] - 0.5) >= 0.45 || ess.values[i] >= 400);
    return GRN_OK;
}

static grn_status from_verdicts(network *net, request *wanted, grn_error *err)
{
    stored_array settled;
    grn_links links;
    GRN_OR_RETURN(stored_numbers(net, "edges/settled", 1, &settled, err));
    if (!settled.values)
        GRN_OR_RETURN(settle_by_first_rule(net, &settled, err));
    GRN_OR_RETURN(stored_links(net, &settled, &links, err));
    return from_links(&links, NULL, 0, wanted, err);
}

static bool is_stored_matrix(const network *net)
{
    return net->file > 0 && net->is_matrix;
}

static grn_status from_anywhere(network *net, const char *name, request *wanted, grn_error *err)
{
    bool is_score = *name == 0;
    if (is_stored_matrix(net) && strcmp(name, "settled") == 0)
        return from_verdicts(net, wanted, err);
    if (is_stored_matrix(net))
        return from_dataset(net, is_score ? net->scores.name.text : name, wanted, err);
    if (!net->cells)
        return from_links(&net->links,
                          is_score ? NULL : net->column_values + network_column(net, name),
                          net->columns.count, wanted, err);
    from_cells(net, wanted);
    return GRN_OK;
}

grn_status edge_values_read(network *net, const char *name, const grn_subnetwork *part,
                            float *values, grn_error *err)
{
    request wanted = {.part = part};
    wanted.values = values;
    grn_status status = chain_by_row(&wanted, err);
    if (status == GRN_OK)
        status = from_anywhere(net, name, &wanted, err);
    grn_pool_free(&wanted.pool);
    return status;
}

static bool is_edge_matrix(const network *net, const char *name)
{
    static const char *const others[] = {"network", "mim", "mim_for_inference", "sign",
                                         "candidates"};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (strcmp(name, others[i]) == 0)
            return false;
    h5_array matrix;
    grn_error unused;
    bool fits = h5_array_open(net->file, name, 2, &matrix, &unused) == GRN_OK &&
                matrix.n_rows == net->scores.n_rows && matrix.n_columns == net->scores.n_columns &&
                (matrix.holds == H5T_FLOAT || matrix.holds == H5T_INTEGER);
    h5_array_close(&matrix);
    return fits;
}

static grn_status add_stored_names(const network *net, grn_names *names, grn_error *err)
{
    grn_status status;
    grn_names all = {0};
    GRN_OR_CLEANUP(h5_list(net->file, "/", &all, err));
    for (size_t i = 0; i < all.count; i++)
        if (is_edge_matrix(net, grn_names_at(&all, i)))
            GRN_OR_CLEANUP(grn_names_add(names, grn_names_at(&all, i), SIZE_MAX, err));
    if (h5_kind(net->file, "edges/rhat") == H5I_DATASET)
        status = grn_names_add(names, "settled", SIZE_MAX, err);
cleanup:
    grn_names_free(&all);
    return status;
}

grn_status edge_value_names(const network *net, grn_names *names, grn_error *err)
{
    if (net->directed)
        GRN_OR_RETURN(grn_names_add(names, "", SIZE_MAX, err));
    for (size_t i = 0; i < net->columns.count; i++)
        if (*grn_names_at(&net->columns, i))
            GRN_OR_RETURN(grn_names_add(names, grn_names_at(&net->columns, i), SIZE_MAX, err));
    return is_stored_matrix(net) ? add_stored_names(net, names, err) : GRN_OK;
}
