/* Edge probabilities as a result's ranked list, or as its matrices. */
#include <math.h>
#include <string.h>

#include "core/edges.h"
#include "core/format.h"
#include "sample/posterior.h"

enum { NETWORK, ADJACENCY, MC_ERROR };

static double reverse_probability(const posterior *found, size_t edge)
{
    const grn_space *space = &found->model->space;
    if (space->mirror[edge] == GRN_NO_SLOT)
        return 0;
    size_t reverse = posterior_parent(found, edge) * space->width + space->mirror[edge];
    return found->estimate[reverse].probability;
}

static float adjacency(const posterior *found, size_t edge)
{
    return (float)fmin(1, found->estimate[edge].probability + reverse_probability(found, edge));
}

static size_t most_edges(const options *given, bool as_matrix)
{
    return as_matrix && !given->given.top ? SIZE_MAX : edge_list_limit(given);
}

/* An edge's place is its number in the posterior. */
static grn_status rank_edges(job *run, const posterior *found, grn_ranking *ranking, grn_error *err)
{
    const bayes_model *model = found->model;
    size_t offered = 0, limit = most_edges(&run->options, model->problem.as_matrix);
    GRN_OR_RETURN(grn_ranking_init(ranking, &model->problem.data->genes, limit, err));
    for (size_t edge = 0; edge < model->space.n * model->space.width; edge++) {
        float score = (float)fmin(1, found->estimate[edge].probability);
        if (score == 0 || (run->options.given.min_score && score < (float)run->options.min_score))
            continue;
        offered++;
        GRN_OR_RETURN(grn_ranking_offer(ranking,
                                        (grn_edge){model->data.gene[posterior_parent(found, edge)],
                                                   model->data.gene[posterior_child(found, edge)],
                                                   score, .place = (uint32_t)edge},
                                        err));
    }
    if (offered > limit)
        grn_note(&run->notes, "kept the best %s of %s edges; --top all keeps every one",
                 grn_describe_count(limit).text, grn_describe_count(offered).text);
    return grn_ranking_sort(ranking, err);
}

static grn_status add_list(const posterior *found, const grn_ranking *ranking, grn_result *result,
                           grn_error *err)
{
    size_t count = ranking->count;
    const bool *is_regulator = found->model->problem.is_regulator;
    uint32_t *source = result_add_column(result, "edges/source", GRN_GENE, count);
    uint32_t *target = result_add_column(result, "edges/target", GRN_GENE, count);
    float *score = result_add_column(result, "edges/score", GRN_FLOAT32, count);
    int8_t *directed = result_add_column(result, "edges/directed", GRN_INT8, count);
    float *either = result_add_column(result, "edges/adjacency", GRN_FLOAT32, count);
    float *error = result_add_column(result, "edges/mc_error", GRN_FLOAT32, count);
    int8_t *sign = posterior_has_signs(found)
                       ? result_add_column(result, "edges/sign", GRN_INT8, count)
                       : NULL;
    int8_t *regulates =
        is_regulator ? result_add_column(result, "edges/target_is_regulator", GRN_INT8, count)
                     : NULL;
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t i = 0; i < count; i++) {
        grn_edge edge = ranking->edges[i];
        source[i] = edge.source;
        target[i] = edge.target;
        score[i] = edge.score;
        directed[i] = 1;
        either[i] = adjacency(found, edge.place);
        error[i] = (float)found->estimate[edge.place].error;
        if (sign)
            sign[i] = found->sign[edge.place];
        if (regulates)
            regulates[i] = (int8_t)is_regulator[edge.target];
    }
    return GRN_OK;
}

typedef struct {
    const posterior *found;
    size_t n_numbers;       /* Matrices of floats. The signs come after them. */
    uint32_t *row_variable; /* GRN_NO_VARIABLE for a constant gene. */
    float *kept;            /* By edge: its probability, unless --top or --min-score cut it. */
} matrix_source;

static void fill_row(const matrix_source *source, size_t v, float *const *row, int8_t *signs)
{
    const posterior *found = source->found;
    const grn_space *space = &found->model->space;
    const uint32_t *gene = found->model->data.gene;
    for (grn_set rest = space->allowed[v]; rest; rest &= rest - 1) {
        size_t edge = v * space->width + grn_set_first(rest);
        row[ADJACENCY][gene[posterior_parent(found, edge)]] = adjacency(found, edge);
    }
    for (size_t i = space->first_taker[v]; i < space->first_taker[v + 1]; i++) {
        size_t child = space->taker[i].child, edge = child * space->width + space->taker[i].slot;
        row[NETWORK][gene[child]] = source->kept[edge];
        row[ADJACENCY][gene[child]] = adjacency(found, edge);
        if (source->n_numbers > MC_ERROR)
            row[MC_ERROR][gene[child]] = (float)found->estimate[edge].error;
        if (signs && source->kept[edge] > 0)
            signs[gene[child]] = found->sign[edge];
    }
}

static void fill_rows(void *state, span rows, void *const *strips)
{
    const matrix_source *source = state;
    size_t n_genes = source->found->model->problem.data->n_genes;
    for (size_t i = rows.begin, at = 0; i < rows.end; i++, at += n_genes) {
        float *row[MC_ERROR + 1];
        for (size_t matrix = 0; matrix < source->n_numbers; matrix++)
            row[matrix] = memset((float *)strips[matrix] + at, 0, n_genes * sizeof(float));
        int8_t *signs = posterior_has_signs(source->found)
                            ? memset((int8_t *)strips[source->n_numbers] + at, 0, n_genes)
                            : NULL;
        if (source->row_variable[i] != GRN_NO_VARIABLE)
            fill_row(source, source->row_variable[i], row, signs);
    }
}

static grn_status add_matrices(const posterior *found, const grn_ranking *ranking,
                               grn_result *result, grn_error *err)
{
    const bayes_model *model = found->model;
    size_t n_genes = model->problem.data->n_genes, n_numbers = found->chains ? 3 : 2;
    matrix_source *source = GRN_NEW(&result->pool, matrix_source, 1);
    uint32_t *row_variable = GRN_NEW(&result->pool, uint32_t, n_genes);
    float *kept = GRN_NEW(&result->pool, float, model->space.n * model->space.width);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    *source = (matrix_source){found, n_numbers, row_variable, kept};
    row_source *rows = &result->rows;
    *rows = (row_source){.n_matrices = n_numbers + posterior_has_signs(found),
                         .names = {"network", "adjacency", "mc_error"},
                         .types = {GRN_FLOAT32, GRN_FLOAT32, GRN_FLOAT32},
                         .n_columns = n_genes,
                         .fill = fill_rows,
                         .source = source};
    rows->names[n_numbers] = "sign";
    rows->types[n_numbers] = GRN_INT8;
    for (size_t gene = 0; gene < n_genes; gene++)
        if (model->is_regulator[gene])
            row_variable[rows->n_rows++] = model->variable_of[gene];
    for (size_t i = 0; i < ranking->count; i++)
        kept[ranking->edges[i].place] = ranking->edges[i].score;
    return GRN_OK;
}

grn_status posterior_add_edges(job *run, const posterior *found, grn_result *result, grn_error *err)
{
    grn_ranking ranking = {0};
    grn_status status = rank_edges(run, found, &ranking, err);
    if (status == GRN_OK)
        status = (found->model->problem.as_matrix ? add_matrices : add_list)(found, &ranking,
                                                                             result, err);
    grn_ranking_free(&ranking);
    return status;
}
