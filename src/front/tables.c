/* Small jobs that bindings would otherwise each write for themselves. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/edges.h"
#include "core/format.h"
#include "front/request.h"

/* R holds every score as a double. */
static char *format_cell(const grn_array *column, size_t row, char separator, char *out)
{
    if (column->type == GRN_TEXT) {
        const char *text = ((const char *const *)column->data)[row];
        return grn_format_field(out, text ? text : "NA", separator);
    }
    double number;
    array_numbers(column, row, 1, &number);
    if (fabs(number) < 10 && number == (int)number) {
        *out = '-';
        out += number < 0;
        *out = (char)('0' + (int)fabs(number));
        return out + 1;
    }
    return fabs(number) <= FLT_MAX && (float)number == number ? grn_format_float(out, (float)number)
                                                              : grn_format_double(out, number);
}

static size_t room_for(const grn_array *column)
{
    size_t count = array_count(column),
           room = 2 * strlen(column->name) + (count + 1) * GRN_NUMBER_WIDTH;
    for (size_t row = 0; column->type == GRN_TEXT && row < count; row++) {
        const char *text = ((const char *const *)column->data)[row];
        room += text ? 2 * strlen(text) : 0;
    }
    return room;
}

grn_status run_text(request *asked, grn_error *err)
{
    const grn_array **columns = GRN_NEW(&asked->pool, const grn_array *, asked->n_inputs);
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    size_t n_columns = 0, n_rows = 0, room = 0;
    for (const grn_array *at = NULL; (at = input_column(asked, "table", at));
         room += room_for(at)) {
        if (n_columns > 0 && array_count(at) != n_rows)
            return GRN_FAIL(err, GRN_ERR_INPUT, "the table's columns differ in length");
        n_rows = array_count(columns[n_columns++] = at);
    }
    char *text = GRN_NEW(&asked->pool, char, room), *end = text;
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    char separator = input_named(asked, "commas") ? ',' : '\t';
    for (size_t line = 0; line <= n_rows; line++)
        for (size_t i = 0; i < n_columns; i++) {
            end = line ? format_cell(columns[i], line - 1, separator, end)
                       : grn_format_field(end, input_heading(columns[i]), separator);
            *end++ = (char)(i + 1 < n_columns ? separator : '\n');
        }
    GRN_OR_RETURN(start_result(asked, err));
    result_add_copy(asked->result, "text", GRN_INT8, (size_t)(end - text), text);
    return GRN_OK;
}

/* A network with a row for each regulator. An edge's place is its row. */
typedef struct {
    const grn_array *scores;
    size_t n_genes, n_rows;
    bool directed, has_regulators;
    double *regulates, *row;
    grn_ranking ranking;
} stored_matrix;

static grn_status offer_rows(stored_matrix *from, grn_error *err)
{
    const uint32_t *name_rank = from->ranking.name_rank;
    for (uint32_t source = 0, row = 0; source < from->n_genes; source++) {
        if (from->regulates[source] == 0)
            continue;
        array_numbers(from->scores, row * from->n_genes, from->n_genes, from->row);
        for (uint32_t target = 0; target < from->n_genes; target++) {
            bool is_mirror = !from->directed && from->regulates[target] != 0 &&
                             name_rank[target] <= name_rank[source];
            if (from->row[target] > 0 && !is_mirror)
                GRN_OR_RETURN(grn_ranking_offer(
                    &from->ranking,
                    (grn_edge){source, target, (float)from->row[target], .place = row}, err));
        }
        row++;
    }
    return grn_ranking_sort(&from->ranking, err);
}

static void give_columns(const request *asked, const stored_matrix *from)
{
    grn_result *result = asked->result;
    const grn_edge *edges = from->ranking.edges;
    size_t count = from->ranking.count;
    uint32_t *sources = result_add_column(result, "edges/source", GRN_GENE, count);
    uint32_t *targets = result_add_column(result, "edges/target", GRN_GENE, count);
    float *scores = result_add_column(result, "edges/score", GRN_FLOAT32, count);
    int8_t *directed = result_add_column(result, "edges/directed", GRN_INT8, count);
    for (const grn_array *at = NULL; (at = input_column(asked, "beside", at));) {
        char name[128];
        snprintf(name, sizeof name, "edges/%s", input_heading(at));
        bool fits = at->type != GRN_TEXT && array_count(at) == array_count(from->scores);
        float *cells = fits ? result_add_column(result, name, GRN_FLOAT32, count) : NULL;
        for (size_t i = 0; cells && i < count; i++) {
            array_numbers(at, edges[i].place * from->n_genes + edges[i].target, 1, from->row);
            cells[i] = (float)*from->row;
        }
    }
    int8_t *regulates =
        from->has_regulators
            ? result_add_column(result, "edges/target_is_regulator", GRN_INT8, count)
            : NULL;
    for (size_t i = 0; result->pool.refused_bytes == 0 && i < count; i++) {
        sources[i] = edges[i].source;
        targets[i] = edges[i].target;
        scores[i] = edges[i].score;
        directed[i] = (int8_t)from->directed;
        if (regulates)
            regulates[i] = (int8_t)(from->regulates[edges[i].target] != 0);
    }
}

grn_status run_edges(request *asked, grn_error *err)
{
    grn_status status;
    const grn_array *marks = input_named(asked, "is_regulator");
    GRN_OR_RETURN(input_names(asked, "gene_names", &asked->data.genes, err));
    size_t n = asked->data.genes.count;
    stored_matrix from = {input_named(asked, "network"),
                          n,
                          .directed = input_named(asked, "directed") != NULL,
                          .has_regulators = marks && array_count(marks) == n,
                          .regulates = GRN_NEW(&asked->pool, double, n),
                          .row = GRN_NEW(&asked->pool, double, n)};
    GRN_OR_RETURN(grn_pool_status(&asked->pool, err));
    for (size_t gene = 0; gene < n; gene++) {
        from.regulates[gene] = 1;
        if (from.has_regulators)
            array_numbers(marks, gene, 1, from.regulates + gene);
        from.n_rows += from.regulates[gene] != 0;
    }
    if (!from.scores || from.scores->type == GRN_TEXT ||
        array_count(from.scores) != from.n_rows * n)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "the result has no network of its regulators by its genes");
    GRN_OR_CLEANUP(grn_ranking_init(&from.ranking, &asked->data.genes,
                                    edge_list_limit(&asked->run.options), err));
    GRN_OR_CLEANUP(offer_rows(&from, err));
    GRN_OR_CLEANUP(start_result(asked, err));
    give_columns(asked, &from);
cleanup:
    grn_ranking_free(&from.ranking);
    return status;
}
