/* Edge probabilities as an edge list, or as the matrices of an HDF5 result. */
#include <math.h>
#include <string.h>

#include "bayes/posterior.h"
#include "core/format.h"
#include "output/table.h"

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

static char *format_columns(const void *source, grn_edge edge, char separator, char *out)
{
    const posterior *found = source;
    *out++ = separator;
    *out++ = '1';
    *out++ = separator;
    out = grn_format_float(out, adjacency(found, edge.tag));
    *out++ = separator;
    return grn_format_float(out, (float)found->estimate[edge.tag].error);
}

/* An edge's tag is its number in the posterior. */
static grn_status rank_edges(job *run, const posterior *found, size_t limit, grn_ranking *ranking,
                             grn_error *err)
{
    const bayes_model *model = found->model;
    size_t offered = 0;
    GRN_OR_RETURN(grn_ranking_init(ranking, &model->in.data.genes, limit, err));
    for (size_t edge = 0; edge < model->space.n * model->space.width; edge++) {
        float score = (float)fmin(1, found->estimate[edge].probability);
        if (score == 0 || (run->options.given.min_score && score < (float)run->options.min_score))
            continue;
        offered++;
        GRN_OR_RETURN(grn_ranking_offer(ranking,
                                        (grn_edge){model->data.gene[posterior_parent(found, edge)],
                                                   model->data.gene[posterior_child(found, edge)],
                                                   score, (uint32_t)edge},
                                        err));
    }
    if (offered > limit)
        grn_note(&run->notes, "kept the best %s of %s edges; --top all keeps every one",
                 grn_describe_count(limit).text, grn_describe_count(offered).text);
    return grn_ranking_sort(ranking, err);
}

static grn_status write_edge_list(job *run, const posterior *found, output *out, grn_error *err)
{
    static const char *const headings[] = {"directed", "adjacency", "mc_error", NULL};
    grn_status status;
    grn_ranking ranking = {0};
    edge_columns columns = {headings, format_columns, found,
                            run->options.regulators ? found->model->is_regulator : NULL};
    GRN_OR_CLEANUP(rank_edges(run, found, edge_list_limit(&run->options), &ranking, err));
    GRN_OR_CLEANUP(edge_list_write(out, &found->model->in.data.genes, ranking.edges, ranking.count,
                                   &columns, err));
cleanup:
    grn_ranking_free(&ranking);
    return status;
}

typedef struct {
    const posterior *found;
    size_t n_matrices, n_rows;
    uint32_t *row_variable; /* GRN_NO_VARIABLE for a constant gene. */
    float *kept;            /* By edge: its probability, unless --top or --min-score cut it. */
    grn_names regulators;
} matrix_source;

static void fill_row(const matrix_source *source, size_t v, float *const *row)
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
        if (source->n_matrices > MC_ERROR)
            row[MC_ERROR][gene[child]] = (float)found->estimate[edge].error;
    }
}

static void fill_rows(void *state, span rows, void *const *strips)
{
    const matrix_source *source = state;
    size_t n_genes = source->found->model->in.data.n_genes;
    for (size_t i = rows.begin; i < rows.end; i++) {
        float *row[MC_ERROR + 1];
        for (size_t matrix = 0; matrix < source->n_matrices; matrix++)
            row[matrix] = memset((float *)strips[matrix] + (i - rows.begin) * n_genes, 0,
                                 n_genes * sizeof(float));
        if (source->row_variable[i] != GRN_NO_VARIABLE)
            fill_row(source, source->row_variable[i], row);
    }
}

static grn_status list_rows(matrix_source *source, grn_pool *pool, grn_error *err)
{
    const bayes_model *model = source->found->model;
    source->row_variable = GRN_NEW(pool, uint32_t, model->in.data.n_genes);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t gene = 0; gene < model->in.data.n_genes; gene++) {
        if (model->is_regulator[gene]) {
            const char *name = grn_names_at(&model->in.data.genes, gene);
            GRN_OR_RETURN(grn_names_add(&source->regulators, name, strlen(name), err));
            source->row_variable[source->n_rows++] = model->variable_of[gene];
        }
    }
    return GRN_OK;
}

static grn_status choose_kept(job *run, matrix_source *source, grn_pool *pool, grn_error *err)
{
    grn_status status;
    grn_ranking ranking = {0};
    const grn_space *space = &source->found->model->space;
    size_t limit = run->options.given.top ? edge_list_limit(&run->options) : SIZE_MAX;
    source->kept = GRN_NEW(pool, float, space->n * space->width);
    GRN_OR_CLEANUP(grn_pool_status(pool, err));
    GRN_OR_CLEANUP(rank_edges(run, source->found, limit, &ranking, err));
    for (size_t i = 0; i < ranking.count; i++)
        source->kept[ranking.edges[i].tag] = ranking.edges[i].score;
cleanup:
    grn_ranking_free(&ranking);
    return status;
}

static grn_status write_result(job *run, const posterior *found, output *out, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    result file = {0};
    bool is_root = job_is_root(run);
    matrix_source source = {.found = found, .n_matrices = found->chains ? 3 : 2};
    JOB_OR_CLEANUP(run, list_rows(&source, &pool, err));
    JOB_OR_CLEANUP(run, is_root ? choose_kept(run, &source, &pool, err) : GRN_OK);
    GRN_OR_CLEANUP(result_create(run, out, &found->model->in.data.genes, &file, err));
    if (run->options.regulators)
        result_write_names(&file, "regulators", &source.regulators);
    JOB_OR_CLEANUP(run, is_root ? posterior_write_details(found, &file, err) : GRN_OK);
    result_matrices matrices = {.n_matrices = source.n_matrices,
                                .names = {"network", "adjacency", "mc_error"},
                                .types = {H5T_NATIVE_FLOAT, H5T_NATIVE_FLOAT, H5T_NATIVE_FLOAT},
                                .n_rows = source.n_rows,
                                .n_columns = found->model->in.data.n_genes,
                                .mine = {0, is_root ? source.n_rows : 0},
                                .fill = fill_rows,
                                .source = &source};
    GRN_OR_CLEANUP(result_write_matrices(run, &file, &matrices, err));
    GRN_OR_CLEANUP(result_finish(run, &file, err));
cleanup:
    result_close(&file);
    grn_names_free(&source.regulators);
    grn_pool_free(&pool);
    return status;
}

grn_status posterior_write(job *run, const posterior *found, output *out, grn_error *err)
{
    job_phase(run, "write");
    job_record_count(run, "directed", 1);
    if (path_is_hdf5(out->path))
        return write_result(run, found, out, err);
    return team_agree(&run->team, job_is_root(run) ? write_edge_list(run, found, out, err) : GRN_OK,
                      err);
}
