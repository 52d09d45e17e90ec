#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "expression/columns.h"
#include "front/request.h"

const grn_array *input_named(const request *asked, const char *name)
{
    for (size_t i = 0; i < asked->n_inputs; i++)
        if (strcmp(asked->inputs[i].name, name) == 0)
            return &asked->inputs[i];
    return NULL;
}

const grn_array *input_column(const request *asked, const char *table, const grn_array *last)
{
    size_t length = strlen(table);
    for (size_t i = last ? (size_t)(last - asked->inputs) + 1 : 0; i < asked->n_inputs; i++)
        if (strncmp(asked->inputs[i].name, table, length) == 0 &&
            asked->inputs[i].name[length] == '/')
            return &asked->inputs[i];
    return NULL;
}

const char *input_heading(const grn_array *column)
{
    return strchr(column->name, '/') + 1;
}

size_t array_count(const grn_array *array)
{
    size_t count = 1;
    for (size_t i = 0; i < array->n_dims; i++)
        count *= array->dims[i];
    return count;
}

void array_numbers(const grn_array *array, size_t first, size_t count, double *numbers)
{
#define WIDEN(constant, kind)                                                                      \
    for (size_t i = 0; array->type == (constant) && i < count; i++)                                \
    numbers[i] = (double)((const kind *)array->data)[first + i]
    WIDEN(GRN_INT8, int8_t);
    WIDEN(GRN_INT32, int32_t);
    WIDEN(GRN_INT64, int64_t);
    WIDEN(GRN_GENE, uint32_t);
    WIDEN(GRN_FLOAT32, float);
    WIDEN(GRN_FLOAT64, double);
#undef WIDEN
    for (size_t i = 0; array->type == GRN_INT32 && i < count; i++)
        numbers[i] = numbers[i] == INT32_MIN ? NAN : numbers[i];
}

grn_status input_names(const request *asked, const char *name, grn_names *names, grn_error *err)
{
    const grn_array *array = input_named(asked, name);
    if (array && array->type != GRN_TEXT)
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s must be names", name);
    for (size_t i = 0, count = array ? array_count(array) : 0; i < count; i++) {
        const char *text = ((const char *const *)array->data)[i];
        GRN_OR_RETURN(grn_names_add(names, text ? text : "", SIZE_MAX, err));
    }
    return GRN_OK;
}

static grn_status add_numbers(grn_frame *frame, const grn_array *from, size_t count, grn_error *err)
{
    grn_column column = {0};
    GRN_OR_RETURN(grn_column_reserve(&column, count, true, err));
    array_numbers(from, 0, count, column.numbers);
    return grn_frame_take(frame, input_heading(from), &column, err);
}

grn_status input_frame(const request *asked, const char *table, size_t count, grn_frame *frame,
                       grn_error *err)
{
    for (const grn_array *at = NULL; (at = input_column(asked, table, at));) {
        if (array_count(at) != count)
            return GRN_FAIL(err, GRN_ERR_INPUT, "%s has %zu rows, and the data has %zu", at->name,
                            array_count(at), count);
        GRN_OR_RETURN(at->type == GRN_TEXT
                          ? grn_frame_add_labels(frame, input_heading(at), at->data, count, err)
                          : add_numbers(frame, at, count, err));
    }
    return GRN_OK;
}

/* The column of text or of numbers with the first of these headings, which end with NULL. */
static const grn_array *headed(const request *asked, const char *table, bool is_text,
                               const char *const *headings)
{
    for (; *headings; headings++)
        for (const grn_array *at = NULL; (at = input_column(asked, table, at));)
            if ((at->type == GRN_TEXT) == is_text && strcasecmp(input_heading(at), *headings) == 0)
                return at;
    return NULL;
}

grn_status input_edges(const request *asked, const char *name, edge_table *edges, grn_error *err)
{
    const grn_array *first[3] = {input_column(asked, name, NULL)};
    for (size_t i = 1; i < 3 && first[i - 1]; i++)
        first[i] = input_column(asked, name, first[i - 1]);
    const grn_array *source =
        headed(asked, name, true, (const char *[]){"source", "regulator", "tf", "from", NULL});
    const grn_array *target = headed(asked, name, true, (const char *[]){"target", "to", NULL});
    const grn_array *scores = headed(
        asked, name, false, (const char *[]){"score", "weight", "mor", "importance", "sign", NULL});
    if (!source || !target) {
        source = first[0];
        target = first[1];
    }
    if (!source || !target || source->type != GRN_TEXT || target->type != GRN_TEXT)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s needs the columns source and target, with the genes' names", name);
    if (!scores && first[2] && first[2]->type != GRN_TEXT && !input_column(asked, name, first[2]))
        scores = first[2];
    *edges = (edge_table){name, array_count(source), source->data, target->data, scores};
    for (const grn_array *at = NULL; (at = input_column(asked, name, at));)
        if (array_count(at) != edges->count)
            return GRN_FAIL(err, GRN_ERR_INPUT, "the columns of %s differ in length", name);
    for (size_t i = 0; i < edges->count; i++) {
        double score = 1;
        if (scores)
            array_numbers(scores, i, 1, &score);
        if (!edges->sources[i] || !edges->targets[i] || !isfinite(score))
            return GRN_FAIL(err, GRN_ERR_INPUT, "%s: edge %zu lacks a gene or a finite score", name,
                            i + 1);
    }
    return GRN_OK;
}

const double *edge_column(request *asked, const edge_table *edges, const char *heading)
{
    const grn_array *column = headed(asked, edges->name, false, (const char *[]){heading, NULL});
    double *numbers = column ? GRN_NEW(&asked->pool, double, edges->count) : NULL;
    if (numbers)
        array_numbers(column, 0, edges->count, numbers);
    return numbers;
}

static grn_status number_gene(grn_names *genes, const char *name, uint32_t *gene, grn_error *err)
{
    size_t found = grn_names_find(genes, name, SIZE_MAX);
    *gene = (uint32_t)(found == GRN_NOT_FOUND ? genes->count : found);
    return found == GRN_NOT_FOUND ? grn_names_add(genes, name, SIZE_MAX, err) : GRN_OK;
}

grn_status input_network(request *asked, const char *name, grn_named *net, grn_error *err)
{
    edge_table edges;
    *net = (grn_named){.path = name};
    GRN_OR_RETURN(input_edges(asked, name, &edges, err));
    const double *directed = edge_column(asked, &edges, "directed"),
                 *signs = edge_column(asked, &edges, "sign");
    const double *regulates = edge_column(asked, &edges, "target_is_regulator");
    bool *is_regulator = regulates ? GRN_NEW(&asked->pool, bool, 2 * edges.count) : NULL;
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    net->directed = directed != NULL;
    net->is_regulator = is_regulator;
    for (size_t i = 0; i < edges.count; i++) {
        grn_link link = {.score = 1,
                         .two_sided = directed && directed[i] == 0,
                         .sign = (int8_t)(signs ? (signs[i] > 0) - (signs[i] < 0) : 0)};
        if (edges.scores)
            array_numbers(edges.scores, i, 1, &link.score);
        GRN_OR_RETURN(number_gene(&net->genes, edges.sources[i], &link.source, err));
        GRN_OR_RETURN(number_gene(&net->genes, edges.targets[i], &link.target, err));
        GRN_OR_RETURN(grn_links_add(&net->links, link, err));
        net->directed &= !link.two_sided;
        if (is_regulator) {
            is_regulator[link.source] = true;
            is_regulator[link.target] |= regulates[i] == 1;
        }
    }
    return GRN_OK;
}

void network_release(grn_named *net)
{
    grn_names_free(&net->genes);
    grn_links_free(&net->links);
}
