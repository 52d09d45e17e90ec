/* The networks, traces and diagnostics of an HDF5 result. docs/sampling.md gives the layout. */
#include <math.h>
#include <string.h>

#include "bayes/posterior.h"
#include "core/format.h"

typedef struct {
    const posterior *found;
    result *file;
    grn_pool pool;
} writer;

static void put_list(writer *w, const char *name, hid_t type, size_t count, const void *items)
{
    result_write_array(w->file, name, type, 1, (hsize_t[]){count}, items);
}

static void put_rows(writer *w, const char *name, hid_t type, size_t rows, size_t columns,
                     const void *items)
{
    result_write_array(w->file, name, type, 2, (hsize_t[]){rows, columns}, items);
}

static void put_number(writer *w, const char *name, double number)
{
    put_list(w, name, H5T_NATIVE_DOUBLE, 1, &number);
}

static void put_count(writer *w, const char *name, size_t count)
{
    put_list(w, name, H5T_NATIVE_INT64, 1, &count);
}

/* Writes a network as pairs of genes, and returns their number. */
static size_t list_network(const bayes_model *model, const grn_set *parents, uint32_t *pairs)
{
    size_t count = 0;
    for (size_t child = 0; child < model->space.n; child++) {
        for (grn_set rest = parents[child]; rest; rest &= rest - 1, count++) {
            pairs[2 * count] =
                model->data.gene[grn_space_variable(&model->space, child, grn_set_first(rest))];
            pairs[2 * count + 1] = model->data.gene[child];
        }
    }
    return count;
}

static grn_status put_best(writer *w, grn_error *err)
{
    const bayes_model *model = w->found->model;
    uint32_t *pairs = GRN_NEW(&w->pool, uint32_t, 2 * model->space.n * model->space.max_parents);
    GRN_OR_RETURN(grn_pool_status(&w->pool, err));
    put_rows(w, "best/edges", H5T_NATIVE_INT32, list_network(model, w->found->best, pairs), 2,
             pairs);
    put_number(w, "best/log_score", w->found->best_score);
    return GRN_OK;
}

static grn_status put_edges(writer *w, grn_error *err)
{
    const posterior *found = w->found;
    size_t most = found->model->space.n * found->model->space.width, count = 0;
    size_t n_cold = found->chains ? found->chains->n_cold : 0;
    uint32_t *source = GRN_NEW(&w->pool, uint32_t, most),
             *target = GRN_NEW(&w->pool, uint32_t, most);
    double *probability = GRN_NEW(&w->pool, double, most), *error = GRN_NEW(&w->pool, double, most);
    double *rhat = GRN_NEW(&w->pool, double, most), *ess = GRN_NEW(&w->pool, double, most);
    double *by_chain = GRN_NEW(&w->pool, double, most *n_cold);
    GRN_OR_RETURN(grn_pool_status(&w->pool, err));
    for (size_t edge = 0; edge < most; edge++) {
        grn_estimate estimate = found->estimate[edge];
        if (estimate.probability == 0)
            continue;
        source[count] = found->model->data.gene[posterior_parent(found, edge)];
        target[count] = found->model->data.gene[posterior_child(found, edge)];
        probability[count] = estimate.probability;
        error[count] = estimate.error;
        rhat[count] = estimate.rhat;
        ess[count] = estimate.ess;
        for (size_t cold = 0; cold < n_cold; cold++)
            by_chain[count * n_cold + cold] =
                grn_tally_chain_mean(&found->outcome->tally, cold, edge);
        count++;
    }
    put_list(w, "edges/source", H5T_NATIVE_INT32, count, source);
    put_list(w, "edges/target", H5T_NATIVE_INT32, count, target);
    put_list(w, "edges/probability", H5T_NATIVE_DOUBLE, count, probability);
    put_list(w, "edges/mc_error", H5T_NATIVE_DOUBLE, count, error);
    if (n_cold == 0)
        return GRN_OK;
    put_list(w, "edges/rhat", H5T_NATIVE_DOUBLE, count, rhat);
    put_list(w, "edges/ess", H5T_NATIVE_DOUBLE, count, ess);
    put_rows(w, "edges/by_chain", H5T_NATIVE_DOUBLE, count, n_cold, by_chain);
    return GRN_OK;
}

static grn_status put_networks(writer *w, grn_error *err)
{
    const bayes_model *model = w->found->model;
    const history *book = &w->found->chains->networks;
    size_t count = book->count * book->n_chains;
    size_t *start = GRN_NEW(&w->pool, size_t, count + 1),
           *iteration = GRN_NEW(&w->pool, size_t, count);
    uint32_t *chain = GRN_NEW(&w->pool, uint32_t, count);
    double *score = GRN_NEW(&w->pool, double, count);
    uint32_t *pairs =
        GRN_NEW(&w->pool, uint32_t, 2 * count * model->space.n * model->space.max_parents);
    GRN_OR_RETURN(grn_pool_status(&w->pool, err));
    for (size_t i = 0; i < count; i++) {
        size_t entry = i / book->n_chains;
        chain[i] = (uint32_t)(i % book->n_chains);
        iteration[i] = w->found->chains->burn_in + (entry + 1) * book->stride;
        score[i] = history_score(book, entry, chain[i]);
        start[i + 1] = start[i] + list_network(model, history_words(book, entry, chain[i]),
                                               pairs + 2 * start[i]);
    }
    put_rows(w, "samples/edges", H5T_NATIVE_INT32, start[count], 2, pairs);
    put_list(w, "samples/start", H5T_NATIVE_INT64, count + 1, start);
    put_list(w, "samples/log_score", H5T_NATIVE_DOUBLE, count, score);
    put_list(w, "samples/chain", H5T_NATIVE_INT32, count, chain);
    put_list(w, "samples/iteration", H5T_NATIVE_INT64, count, iteration);
    return GRN_OK;
}

static grn_status put_trace(writer *w, grn_error *err)
{
    const history *book = &w->found->chains->trace;
    size_t *iteration = GRN_NEW(&w->pool, size_t, book->count);
    double *score = GRN_NEW(&w->pool, double, book->count * book->n_chains);
    int32_t *edges = GRN_NEW(&w->pool, int32_t, book->count * book->n_chains);
    GRN_OR_RETURN(grn_pool_status(&w->pool, err));
    for (size_t entry = 0; entry < book->count; entry++) {
        iteration[entry] = (entry + 1) * book->stride;
        for (size_t cold = 0; cold < book->n_chains; cold++) {
            score[cold * book->count + entry] = history_score(book, entry, cold);
            edges[cold * book->count + entry] = (int32_t)*history_words(book, entry, cold);
        }
    }
    put_list(w, "trace/iteration", H5T_NATIVE_INT64, book->count, iteration);
    put_rows(w, "trace/log_score", H5T_NATIVE_DOUBLE, book->n_chains, book->count, score);
    put_rows(w, "trace/edges", H5T_NATIVE_INT32, book->n_chains, book->count, edges);
    return GRN_OK;
}

static grn_status put_moves(writer *w, grn_error *err)
{
    grn_status status = GRN_OK;
    grn_names names = {0};
    const grn_move_counts *all = &w->found->chains->moves;
    grn_move_counts made = {0};
    for (grn_move move = 0; move < GRN_N_MOVES; move++) {
        if (all->proposed[move] == 0)
            continue;
        made.proposed[names.count] = all->proposed[move];
        made.accepted[names.count] = all->accepted[move];
        GRN_OR_CLEANUP(
            grn_names_add(&names, grn_move_name(move), strlen(grn_move_name(move)), err));
    }
    result_write_names(w->file, "moves/name", &names);
    put_list(w, "moves/proposed", H5T_NATIVE_INT64, names.count, made.proposed);
    put_list(w, "moves/accepted", H5T_NATIVE_INT64, names.count, made.accepted);
cleanup:
    grn_names_free(&names);
    return status;
}

static void put_ladder(writer *w)
{
    const sample_settings *settings = w->found->chains->settings;
    const course_outcome *outcome = w->found->outcome;
    double rate[GRN_MAX_RUNGS];
    for (size_t i = 0; i + 1 < settings->n_rungs; i++)
        rate[i] = outcome->pairs[i].tried == 0
                      ? 0
                      : (double)outcome->pairs[i].swapped / (double)outcome->pairs[i].tried;
    put_list(w, "ladder/temperature", H5T_NATIVE_DOUBLE, settings->n_rungs,
             w->found->chains->temperature);
    if (settings->n_rungs > 1)
        put_list(w, "ladder/swap_rate", H5T_NATIVE_DOUBLE, settings->n_rungs - 1, rate);
    put_list(w, "ladder/round_trips", H5T_NATIVE_INT64, settings->n_replicas, outcome->round_trips);
}

static void put_convergence(writer *w)
{
    const ensemble *chains = w->found->chains;
    const grn_verdict *verdict = &w->found->outcome->verdict;
    put_count(w, "convergence/converged", w->found->outcome->converged);
    put_count(w, "convergence/iterations", chains->iteration - chains->burn_in);
    put_count(w, "convergence/burn_in", chains->burn_in);
    put_number(w, "convergence/max_error", verdict->max_error);
    put_number(w, "convergence/max_rhat", verdict->max_rhat);
    put_number(w, "convergence/min_ess", verdict->min_ess);
    put_number(w, "convergence/settled_share", verdict->settled_share);
    put_number(w, "convergence/share_at_max_parents", w->found->share_at_max_parents);
}

static grn_status put_candidates(writer *w, grn_error *err)
{
    const bayes_model *model = w->found->model;
    size_t width = model->plan.n_candidates, n_genes = model->in.data.n_genes;
    uint32_t *genes = GRN_NEW(&w->pool, uint32_t, n_genes * width);
    GRN_OR_RETURN(grn_pool_status(&w->pool, err));
    memset(genes, 0xff, n_genes * width * sizeof *genes);
    for (size_t i = 0; i < model->data.n * width; i++)
        if (model->plan.candidates[i] != GRN_NO_VARIABLE)
            genes[model->data.gene[i / width] * width + i % width] =
                model->data.gene[model->plan.candidates[i]];
    put_rows(w, "candidates", H5T_NATIVE_INT32, n_genes, width, genes);
    return GRN_OK;
}

/* A level's label, its value, or else the number of its bin from 1. */
static grn_status add_level_name(const bayes_model *model, size_t v, size_t level, grn_names *names,
                                 grn_error *err)
{
    const grn_expression *given = &model->in.data;
    double value = model->data.level_value[v * GRN_MAX_LEVELS + level];
    char number[GRN_NUMBER_WIDTH + 1] = "";
    if (level >= model->data.n_levels[v])
        return grn_names_add(names, "", 0, err);
    *grn_format_double(number, given->is_levels ? value : value + 1) = '\0';
    return grn_names_add(names,
                         given->labels.count ? grn_names_at(&given->labels, (size_t)value) : number,
                         SIZE_MAX, err);
}

static grn_status put_missing_levels(writer *w, double draws, grn_error *err)
{
    grn_status status;
    grn_names names = {0};
    const grn_bayes_data *data = &w->found->model->data;
    const ensemble *chains = w->found->chains;
    size_t width = grn_cell_sums_width(data);
    double *probability = GRN_NEW(&w->pool, double, chains->n_cell_sums);
    GRN_OR_CLEANUP(grn_pool_status(&w->pool, err));
    for (size_t i = 0; i < chains->n_cell_sums; i++) {
        probability[i] = (double)chains->cell_sums[i] / draws;
        GRN_OR_CLEANUP(add_level_name(w->found->model, data->missing[i / width].variable, i % width,
                                      &names, err));
    }
    put_rows(w, "missing/probability", H5T_NATIVE_DOUBLE, data->n_missing, width, probability);
    result_write_names(w->file, "missing/level", &names);
cleanup:
    grn_names_free(&names);
    return status;
}

static grn_status put_missing_values(writer *w, double draws, grn_error *err)
{
    const grn_bayes_data *data = &w->found->model->data;
    const int64_t *sums = w->found->chains->cell_sums;
    double *mean = GRN_NEW(&w->pool, double, data->n_missing),
           *sd = GRN_NEW(&w->pool, double, data->n_missing);
    GRN_OR_RETURN(grn_pool_status(&w->pool, err));
    for (size_t i = 0; i < data->n_missing; i++) {
        size_t v = data->missing[i].variable;
        double first = (double)sums[2 * i] / GRN_CELL_UNIT / draws,
               second = (double)sums[2 * i + 1] / GRN_CELL_UNIT / draws;
        mean[i] = data->centre[v] + data->spread[v] * first;
        sd[i] = data->spread[v] * sqrt(fmax(0, second - first * first));
    }
    put_list(w, "missing/mean", H5T_NATIVE_DOUBLE, data->n_missing, mean);
    put_list(w, "missing/sd", H5T_NATIVE_DOUBLE, data->n_missing, sd);
    return GRN_OK;
}

static grn_status put_missing(writer *w, grn_error *err)
{
    const grn_bayes_data *data = &w->found->model->data;
    const ensemble *chains = w->found->chains;
    uint32_t *gene = GRN_NEW(&w->pool, uint32_t, data->n_missing),
             *sample = GRN_NEW(&w->pool, uint32_t, data->n_missing);
    GRN_OR_RETURN(grn_pool_status(&w->pool, err));
    for (size_t i = 0; i < data->n_missing; i++) {
        gene[i] = data->gene[data->missing[i].variable];
        sample[i] = data->missing[i].sample;
    }
    put_list(w, "missing/gene", H5T_NATIVE_INT32, data->n_missing, gene);
    put_list(w, "missing/sample", H5T_NATIVE_INT32, data->n_missing, sample);
    result_write_names(w->file, "missing/sample_names", &w->found->model->in.data.samples);
    double draws = (double)(chains->iteration - chains->burn_in) * (double)chains->n_cold;
    return (data->is_discrete ? put_missing_levels : put_missing_values)(w, draws, err);
}

grn_status posterior_write_details(const posterior *found, result *file, grn_error *err)
{
    grn_status status;
    writer w = {.found = found, .file = file};
    GRN_OR_CLEANUP(put_best(&w, err));
    GRN_OR_CLEANUP(put_edges(&w, err));
    if (found->model->picks_candidates)
        GRN_OR_CLEANUP(put_candidates(&w, err));
    if (found->model->data.n_missing > 0)
        GRN_OR_CLEANUP(put_missing(&w, err));
    if (found->chains) {
        GRN_OR_CLEANUP(put_networks(&w, err));
        GRN_OR_CLEANUP(put_trace(&w, err));
        GRN_OR_CLEANUP(put_moves(&w, err));
        put_ladder(&w);
        put_convergence(&w);
    }
cleanup:
    grn_pool_free(&w.pool);
    return status;
}
