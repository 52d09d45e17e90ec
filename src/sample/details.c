/* The networks, traces and diagnostics of a result. docs/sampling.md gives the layout. */
#include <math.h>
#include <string.h>

#include "core/format.h"
#include "expression/design.h"
#include "sample/posterior.h"

#define ADD_LIST(name, type, count) result_add_column(result, name, type, count)
#define ADD_ROWS(name, type, rows, columns)                                                        \
    result_add(result, name, type, 2, (size_t[]){rows, columns})

/* A failure shows in the result's pool, here and in the next two. */
static void add_copy(grn_result *result, const char *name, grn_type type, size_t count,
                     const void *items)
{
    void *copy = ADD_LIST(name, type, count);
    if (copy)
        memcpy(copy, items, count * type_bytes(type));
}

static void add_number(grn_result *result, const char *name, double number)
{
    add_copy(result, name, GRN_FLOAT64, 1, &number);
}

static void add_count(grn_result *result, const char *name, size_t count)
{
    add_copy(result, name, GRN_INT64, 1, &count);
}

/* Writes a network as pairs of genes, unless `pairs` is NULL, and returns their number. */
static size_t list_network(const bayes_model *model, const grn_set *parents, uint32_t *pairs)
{
    size_t count = 0;
    for (size_t child = 0; child < model->space.n; child++) {
        for (grn_set rest = parents[child]; rest; rest &= rest - 1, count++) {
            if (!pairs)
                continue;
            pairs[2 * count] =
                model->data.gene[grn_space_variable(&model->space, child, grn_set_first(rest))];
            pairs[2 * count + 1] = model->data.gene[child];
        }
    }
    return count;
}

static void add_best(const posterior *found, grn_result *result)
{
    size_t count = list_network(found->model, found->best, NULL);
    list_network(found->model, found->best, ADD_ROWS("best/edges", GRN_GENE, count, 2));
    add_number(result, "best/log_score", found->best_score);
}

static grn_status add_mixing(const posterior *found, size_t count, grn_result *result,
                             grn_error *err)
{
    const grn_tally *tally = &found->outcome->tally;
    double *rhat = ADD_LIST("edges/rhat", GRN_FLOAT64, count);
    double *ess = ADD_LIST("edges/ess", GRN_FLOAT64, count);
    int8_t *settled = ADD_LIST("edges/settled", GRN_INT8, count);
    double *by_chain = ADD_ROWS("edges/by_chain", GRN_FLOAT64, count, tally->n_chains);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t edge = 0; edge < tally->n_edges; edge++) {
        grn_estimate estimate = found->estimate[edge];
        if (estimate.probability == 0)
            continue;
        *rhat++ = estimate.rhat;
        *ess++ = estimate.ess;
        *settled++ = (int8_t)grn_is_settled(&found->outcome->verdict, estimate);
        for (size_t cold = 0; cold < tally->n_chains; cold++)
            *by_chain++ = grn_tally_chain_mean(tally, cold, edge);
    }
    return GRN_OK;
}

/* Beside matrices: every edge with a probability above 0, unranked and uncut. */
static grn_status add_estimates(const posterior *found, grn_result *result, grn_error *err)
{
    size_t n_edges = found->model->space.n * found->model->space.width, count = 0;
    for (size_t edge = 0; edge < n_edges; edge++)
        count += found->estimate[edge].probability != 0;
    uint32_t *source = ADD_LIST("edges/source", GRN_GENE, count);
    uint32_t *target = ADD_LIST("edges/target", GRN_GENE, count);
    double *probability = ADD_LIST("edges/probability", GRN_FLOAT64, count);
    double *error = ADD_LIST("edges/mc_error", GRN_FLOAT64, count);
    int8_t *sign = ADD_LIST("edges/sign", GRN_INT8, count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t edge = 0; edge < n_edges; edge++) {
        if (found->estimate[edge].probability == 0)
            continue;
        *source++ = found->model->data.gene[posterior_parent(found, edge)];
        *target++ = found->model->data.gene[posterior_child(found, edge)];
        *probability++ = found->estimate[edge].probability;
        *error++ = found->estimate[edge].error;
        *sign++ = found->sign[edge];
    }
    return found->chains ? add_mixing(found, count, result, err) : GRN_OK;
}

static const grn_set *network_at(const posterior *found, size_t index)
{
    const history *book = found->networks;
    return found->chains ? history_words(book, index / book->n_chains, index % book->n_chains)
                         : found->drawn + index * found->model->space.n;
}

static void add_networks(const posterior *found, grn_result *result)
{
    size_t count =
        found->chains ? found->networks->count * found->networks->n_chains : found->n_drawn;
    size_t *start = ADD_LIST("samples/start", GRN_INT64, count + 1);
    if (!start)
        return;
    for (size_t i = 0; i < count; i++)
        start[i + 1] = start[i] + list_network(found->model, network_at(found, i), NULL);
    uint32_t *pairs = ADD_ROWS("samples/edges", GRN_GENE, start[count], 2);
    for (size_t i = 0; i < count && pairs; i++)
        list_network(found->model, network_at(found, i), pairs + 2 * start[i]);
}

static grn_status add_origins(const posterior *found, grn_result *result, grn_error *err)
{
    const history *book = found->networks;
    size_t count = book->count * book->n_chains;
    size_t *iteration = ADD_LIST("samples/iteration", GRN_INT64, count);
    uint32_t *chain = ADD_LIST("samples/chain", GRN_INT32, count);
    double *score = ADD_LIST("samples/log_score", GRN_FLOAT64, count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t i = 0; i < count; i++) {
        size_t entry = i / book->n_chains;
        chain[i] = (uint32_t)(i % book->n_chains);
        iteration[i] = found->chains->burn_in + (entry + 1) * book->stride;
        score[i] = history_score(book, entry, chain[i]);
    }
    return GRN_OK;
}

static grn_status add_trace(const history *book, grn_result *result, grn_error *err)
{
    size_t *iteration = ADD_LIST("trace/iteration", GRN_INT64, book->count);
    double *score = ADD_ROWS("trace/log_score", GRN_FLOAT64, book->n_chains, book->count);
    int32_t *edges = ADD_ROWS("trace/edges", GRN_INT32, book->n_chains, book->count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t entry = 0; entry < book->count; entry++) {
        iteration[entry] = (entry + 1) * book->stride;
        for (size_t cold = 0; cold < book->n_chains; cold++) {
            score[cold * book->count + entry] = history_score(book, entry, cold);
            edges[cold * book->count + entry] = (int32_t)*history_words(book, entry, cold);
        }
    }
    return GRN_OK;
}

static void add_moves(const grn_move_counts *all, grn_result *result)
{
    const char *names[GRN_N_MOVES];
    grn_move_counts made = {0};
    size_t count = 0;
    for (grn_move move = 0; move < GRN_N_MOVES; move++) {
        names[count] = grn_move_name(move);
        made.proposed[count] = all->proposed[move];
        made.accepted[count] = all->accepted[move];
        count += all->proposed[move] > 0;
    }
    add_copy(result, "moves/name", GRN_TEXT, count, (const void *)names);
    add_copy(result, "moves/proposed", GRN_INT64, count, made.proposed);
    add_copy(result, "moves/accepted", GRN_INT64, count, made.accepted);
}

static void add_ladder(const posterior *found, grn_result *result)
{
    const ladder_report *ladder = &found->outcome->ladder;
    double rate[GRN_MAX_RUNGS];
    for (size_t i = 0; i + 1 < ladder->n_rungs; i++)
        rate[i] = (double)ladder->pairs[i].swapped / fmax((double)ladder->pairs[i].tried, 1);
    add_copy(result, "ladder/temperature", GRN_FLOAT64, ladder->n_rungs, ladder->temperature);
    if (ladder->n_rungs > 1)
        add_copy(result, "ladder/swap_rate", GRN_FLOAT64, ladder->n_rungs - 1, rate);
    add_copy(result, "ladder/round_trips", GRN_INT64, found->chains->settings->n_replicas,
             ladder->round_trips);
}

static void add_convergence(const posterior *found, grn_result *result)
{
    const ensemble *chains = found->chains;
    const grn_verdict *verdict = &found->outcome->verdict;
    add_count(result, "convergence/converged", found->outcome->converged);
    add_count(result, "convergence/iterations", chains->iteration - chains->burn_in);
    add_count(result, "convergence/burn_in", chains->burn_in);
    add_number(result, "convergence/max_error", verdict->max_error);
    add_number(result, "convergence/max_rhat", verdict->max_rhat);
    add_number(result, "convergence/min_ess", verdict->min_ess);
    add_number(result, "convergence/settled_share", verdict->settled_share);
    add_number(result, "convergence/share_at_max_parents", found->share_at_max_parents);
}

static void add_candidates(const bayes_model *model, grn_result *result)
{
    size_t width = model->plan.n_candidates, n_genes = model->problem.data->n_genes;
    uint32_t *genes = ADD_ROWS("candidates", GRN_INT32, n_genes, width);
    if (!genes)
        return;
    memset(genes, 0xff, n_genes * width * sizeof *genes);
    for (size_t i = 0; i < model->data.n * width; i++)
        if (model->plan.candidates[i] != GRN_NO_VARIABLE)
            genes[model->data.gene[i / width] * width + i % width] =
                model->data.gene[model->plan.candidates[i]];
}

/* What questions about effects need beside the networks. */
static grn_status add_data(const grn_problem *problem, grn_result *result, grn_error *err)
{
    size_t n_genes = problem->data->n_genes, m = problem->data->n_samples;
    float *values = ADD_ROWS("data/values", GRN_FLOAT32, n_genes, m);
    int8_t *forced = problem->is_forced ? ADD_ROWS("data/forced", GRN_INT8, n_genes, m) : NULL;
    double *row = GRN_NEW(&result->pool, double, m);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t gene = 0; gene < n_genes; gene++) {
        grn_adjusted_row(problem->data, gene, row);
        for (size_t sample = 0; sample < m; sample++)
            values[gene * m + sample] = (float)row[sample];
    }
    if (forced)
        memcpy(forced, problem->is_forced, n_genes * m);
    return GRN_OK;
}

static const char *kept_text(grn_result *result, const char *text)
{
    char *copy = GRN_NEW(&result->pool, char, strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

/* A level's label, its value, or else the number of its bin from 1. */
static const char *level_name(const bayes_model *model, size_t v, size_t level, grn_result *result)
{
    const grn_expression *given = model->problem.data;
    double value = model->data.level_value[v * GRN_MAX_LEVELS + level];
    char number[GRN_NUMBER_WIDTH + 1] = "";
    if (level >= model->data.n_levels[v])
        return "";
    *grn_format_double(number, given->is_levels ? value : value + 1) = '\0';
    return kept_text(result,
                     given->labels.count ? grn_names_at(&given->labels, (size_t)value) : number);
}

static grn_status add_missing_levels(const posterior *found, double draws, grn_result *result,
                                     grn_error *err)
{
    const grn_bayes_data *data = &found->model->data;
    size_t width = grn_cell_sums_width(data), count = data->n_missing * width;
    double *probability = ADD_ROWS("missing/probability", GRN_FLOAT64, data->n_missing, width);
    const char **name = (const char **)ADD_LIST("missing/level", GRN_TEXT, count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t i = 0; i < count; i++) {
        uint32_t v = data->missing[i / width].variable;
        probability[i] = (double)found->chains->cell_sums[i] / draws;
        name[i] = i >= width && data->missing[i / width - 1].variable == v
                      ? name[i - width]
                      : level_name(found->model, v, i % width, result);
    }
    return GRN_OK;
}

static grn_status add_missing_values(const posterior *found, double draws, grn_result *result,
                                     grn_error *err)
{
    const grn_bayes_data *data = &found->model->data;
    const int64_t *sums = found->chains->cell_sums;
    double *mean = ADD_LIST("missing/mean", GRN_FLOAT64, data->n_missing);
    double *sd = ADD_LIST("missing/sd", GRN_FLOAT64, data->n_missing);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t i = 0; i < data->n_missing; i++) {
        size_t v = data->missing[i].variable;
        double first = (double)sums[2 * i] / GRN_CELL_UNIT / draws,
               second = (double)sums[2 * i + 1] / GRN_CELL_UNIT / draws;
        mean[i] = data->centre[v] + data->spread[v] * first;
        sd[i] = data->spread[v] * sqrt(fmax(0, second - first * first));
    }
    return GRN_OK;
}

static grn_status add_missing(const posterior *found, grn_result *result, grn_error *err)
{
    const grn_bayes_data *data = &found->model->data;
    const grn_names *samples = &found->model->problem.data->samples;
    const ensemble *chains = found->chains;
    uint32_t *gene = ADD_LIST("missing/gene", GRN_GENE, data->n_missing);
    uint32_t *sample = ADD_LIST("missing/sample", GRN_INT32, data->n_missing);
    const char **name = (const char **)ADD_LIST("missing/sample_names", GRN_TEXT, samples->count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t i = 0; i < data->n_missing; i++) {
        gene[i] = data->gene[data->missing[i].variable];
        sample[i] = data->missing[i].sample;
    }
    for (size_t s = 0; s < samples->count; s++)
        name[s] = kept_text(result, grn_names_at(samples, s));
    double draws = (double)(chains->iteration - chains->burn_in) * (double)chains->n_cold;
    return (data->is_discrete ? add_missing_levels : add_missing_values)(found, draws, result, err);
}

static grn_status add_families(const posterior *found, grn_result *result, grn_error *err)
{
    const bayes_model *model = found->model;
    size_t count = found->table->n_families, width = model->space.max_parents;
    uint32_t *gene = ADD_LIST("families/child", GRN_GENE, count);
    uint32_t *parents = ADD_ROWS("families/parents", GRN_INT32, count, width);
    double *score = ADD_LIST("families/log_score", GRN_FLOAT64, count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    memset(parents, 0xff, count * width * sizeof *parents);
    for (size_t child = 0; child < model->space.n; child++) {
        grn_family family;
        for (size_t cursor = 0; grn_table_next(found->table, child, &cursor, &family);) {
            *gene++ = model->data.gene[child];
            *score++ = family.score - grn_space_log_prior(&model->space, child, family.set);
            for (size_t i = 0; family.set; family.set &= family.set - 1)
                parents[i++] =
                    model->data
                        .gene[grn_space_variable(&model->space, child, grn_set_first(family.set))];
            parents += width;
        }
    }
    return GRN_OK;
}

grn_status posterior_add_details(const job *run, const posterior *found, grn_result *result,
                                 grn_error *err)
{
    const bayes_model *model = found->model;
    add_best(found, result);
    if (model->problem.as_matrix)
        GRN_OR_RETURN(add_estimates(found, result, err));
    if (!model->data.is_discrete)
        GRN_OR_RETURN(add_data(&model->problem, result, err));
    if (model->picks_candidates)
        add_candidates(model, result);
    if (model->data.n_missing > 0)
        GRN_OR_RETURN(add_missing(found, result, err));
    if (run->options.local_scores)
        GRN_OR_RETURN(add_families(found, result, err));
    add_networks(found, result);
    if (found->chains) {
        GRN_OR_RETURN(add_origins(found, result, err));
        GRN_OR_RETURN(add_trace(&found->chains->trace, result, err));
        add_moves(&found->chains->moves, result);
        add_ladder(found, result);
        add_convergence(found, result);
    }
    return grn_pool_status(&result->pool, err);
}
