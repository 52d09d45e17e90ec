/* Ranks all pairs by the evidence of a difference, then measures the best again for their columns.
 */
#include "grapnel/compare.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "compare/difference.h"
#include "core/format.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "infer/scores.h"
#include "run/result.h"
#include "run/stage.h"

enum { FEWEST_RANKED = 1000000 };
static const double usual_fdr = 0.05;

typedef struct {
    job *run;
    const grn_problem *problem;
    gene_set genes;
    grouping groups;
    difference test;
    pair_matrix matrix;
    network_scores net;
    best_edges best;
    grn_edge *edges;
    double *q_values;     /* Rank 0's. */
    size_t n_significant; /* The first edges; rank 0's. */
    size_t n_measured;
    grn_keyed *by_tile;
    size_t next;      /* In by_tile. */
    float *strengths; /* [n_measured][n_groups] */
    float *changes;
    uint32_t *standing_out; /* Which group does, for each edge. */
    grn_pool pool;
} comparison;

static double fdr_of(const options *values)
{
    return values->given.fdr ? values->fdr : usual_fdr;
}

/* A pair whose own chance is above the false discovery rate cannot pass it. */
static float least_statistic(const comparison *work)
{
    double low = 0, high = 1e4;
    for (int step = 0; work->run->options.given.fdr && step < 40; step++)
        *(difference_chance(&work->test, (low + high) / 2) > work->run->options.fdr ? &low
                                                                                    : &high) =
            (low + high) / 2;
    return (float)low;
}

/* Benjamini and Hochberg's, from the best pairs alone; the others could only lower them. */
static void find_q_values(comparison *work, double n_pairs)
{
    const grn_ranking *ranking = &work->best.ranking;
    double q = 1;
    for (size_t i = ranking->count; i-- > 0;) {
        q = fmin(q, difference_chance(&work->test, ranking->edges[i].score) * n_pairs /
                        (double)(i + 1));
        work->q_values[i] = q;
        work->n_significant += q <= fdr_of(&work->run->options);
    }
}

static size_t n_listed(const comparison *work)
{
    const options *values = &work->run->options;
    return size_min(edge_list_limit(values),
                    values->given.fdr ? work->n_significant : work->best.ranking.count);
}

static grn_status rank_pairs(comparison *work, grn_error *err)
{
    job *run = work->run;
    grn_tiling tiling = grn_tiling_of(work->genes.size, work->genes.n_regulators);
    tile_source source = difference_source(&work->test);
    GRN_OR_RETURN(pair_matrix_create(run, tiling, NOT_HELD, source, &work->matrix, err));
    GRN_OR_RETURN(pair_matrix_fill(run, &work->matrix, source, err));
    work->net =
        (network_scores){&work->genes, &work->matrix, run->isa, .least = least_statistic(work)};
    size_t limit = size_max(FEWEST_RANKED, edge_list_limit(&run->options));
    GRN_OR_RETURN(scores_rank(run, &work->net, limit, &work->best, err));
    work->q_values = GRN_NEW(&work->pool, double, work->best.ranking.count);
    JOB_OR_RETURN(run, grn_pool_status(&work->pool, err));
    if (job_is_root(run))
        find_q_values(work, grn_tiling_pairs(&tiling));
    work->n_measured = size_max(n_listed(work), work->n_significant);
    team_broadcast(&run->team, &work->n_measured, sizeof work->n_measured, 0);
    return GRN_OK;
}

static void measure_edge(comparison *work, size_t edge, size_t row, size_t column,
                         const float *statistics)
{
    size_t n_groups = work->groups.n_groups, chosen = 0;
    const group_tile *tiles = work->test.tiles;
    float *strengths = work->strengths + edge * n_groups, others = 0, weight = 0;
    for (size_t g = 1; g < work->groups.n_tested; g++)
        if (statistics[g * GRN_TILE_COLUMNS + column] >
            statistics[chosen * GRN_TILE_COLUMNS + column])
            chosen = g;
    for (size_t g = 0; g < n_groups; g++) {
        strengths[g] = group_cells(&tiles[g], row, SUM_OF_R)[column] / tiles[g].n_replicates;
        others += g == chosen ? 0 : group_weight(&tiles[g]) * strengths[g];
        weight += g == chosen ? 0 : group_weight(&tiles[g]);
    }
    work->standing_out[edge] = (uint32_t)chosen;
    work->changes[edge] = strengths[chosen] - others / weight;
}

/* A key is a tile's number, and then a row of it. */
static grn_status measure_tile(void *state, size_t index, grn_error *err)
{
    (void)err;
    comparison *work = state;
    const grn_keyed *keys = work->by_tile;
    while (work->next < work->n_measured && keys[work->next].key >> 32 < index)
        work->next++;
    for (size_t i = work->next; i < work->n_measured && keys[i].key >> 32 == index; i++) {
        size_t row = (uint32_t)keys[i].key;
        if (i == work->next)
            difference_measure(&work->test, work->matrix.tiles[index]);
        bool is_new_row = i == work->next || keys[i].key != keys[i - 1].key;
        if (is_new_row && work->groups.n_tested > 1)
            difference_row(&work->test, row);
        measure_edge(work, keys[i].item, row, keys[i].extra, work->test.statistics);
    }
    return GRN_OK;
}

static grn_status measure_edges(comparison *work, grn_error *err)
{
    job *run = work->run;
    size_t count = work->n_measured, n_groups = work->groups.n_groups;
    work->edges =
        job_is_root(run) ? work->best.ranking.edges : GRN_NEW(&work->pool, grn_edge, count);
    work->by_tile = GRN_NEW(&work->pool, grn_keyed, 2 * count);
    work->strengths = GRN_NEW(&work->pool, float, count *n_groups);
    work->changes = GRN_NEW(&work->pool, float, count);
    work->standing_out = GRN_NEW(&work->pool, uint32_t, count);
    JOB_OR_RETURN(run, grn_pool_status(&work->pool, err));
    if (count == 0)
        return GRN_OK;
    team_broadcast(&run->team, work->edges, count * sizeof *work->edges, 0);
    for (uint32_t i = 0; i < count; i++) {
        size_t a = work->genes.position_of[work->edges[i].source];
        size_t b = work->genes.position_of[work->edges[i].target];
        size_t index = pair_matrix_index(&work->matrix, size_min(a, b), size_max(a, b));
        grn_tile tile = work->matrix.tiles[index];
        work->by_tile[i] = (grn_keyed){index << 32 | (size_min(a, b) - tile.row), i,
                                       (uint32_t)(size_max(a, b) - tile.column)};
    }
    grn_sort_keyed(work->by_tile, count, work->by_tile + count);
    stage plan = {"strengths", work->matrix.tiling.n_tiles, work->matrix.mine, .work = measure_tile,
                  .state = work};
    GRN_OR_RETURN(stage_run(run, &plan, NULL, err));
    team_reduce_to_root(&run->team, work->strengths, count * n_groups * sizeof(float), TEAM_OR);
    team_reduce_to_root(&run->team, work->changes, count * sizeof(float), TEAM_OR);
    team_reduce_to_root(&run->team, work->standing_out, count * sizeof(uint32_t), TEAM_OR);
    return GRN_OK;
}

/* Levels that differ only where a name cannot are told apart by their number. */
static float *add_strength_column(const comparison *work, size_t group, size_t count,
                                  grn_result *result)
{
    char name[128];
    int length = snprintf(name, 100, "edges/strength_%.80s", group_name(&work->groups, group));
    for (char *slash = name + strlen("edges/"); (slash = strchr(slash, '/'));)
        *slash = '_';
    if (grn_result_find(result, name))
        snprintf(name + length, sizeof name - (size_t)length, "_%zu", group + 1);
    return result_add_column(result, name, GRN_FLOAT32, count);
}

static grn_status list_edges(const comparison *work, grn_result *result, grn_error *err)
{
    size_t count = result->n_edges = n_listed(work), n_groups = work->groups.n_groups;
    uint32_t *sources = result_add_column(result, "edges/source", GRN_GENE, count);
    uint32_t *targets = result_add_column(result, "edges/target", GRN_GENE, count);
    float *scores = result_add_column(result, "edges/score", GRN_FLOAT32, count);
    result_add_column(result, "edges/directed", GRN_INT8, count);
    int8_t *signs = result_add_column(result, "edges/sign", GRN_INT8, count);
    float *q_values = result_add_column(result, "edges/q_value", GRN_FLOAT32, count);
    float *changes = result_add_column(result, "edges/change", GRN_FLOAT32, count);
    uint32_t *levels = GRN_NEW(&result->pool, uint32_t, count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t i = 0; i < count; i++) {
        const float *strengths = work->strengths + i * n_groups, *strongest = strengths;
        for (size_t g = 1; g < n_groups; g++)
            strongest = fabsf(strengths[g]) > fabsf(*strongest) ? &strengths[g] : strongest;
        sources[i] = work->edges[i].source;
        targets[i] = work->edges[i].target;
        scores[i] = work->edges[i].score;
        signs[i] = *strongest < 0 ? -1 : 1;
        q_values[i] = (float)fmax(work->q_values[i], 1e-37);
        changes[i] = work->changes[i];
        levels[i] = work->groups.level[work->standing_out[i]];
    }
    if (n_groups > 2)
        result_add_names(result, "edges/group", &work->groups.factor.levels, levels, count);
    for (size_t g = 0; g < n_groups; g++) {
        float *column = add_strength_column(work, g, count, result);
        for (size_t i = 0; column && i < count; i++)
            column[i] = work->strengths[i * n_groups + g];
    }
    const bool *is_regulator = work->problem->is_regulator;
    int8_t *regulates =
        is_regulator ? result_add_column(result, "edges/target_is_regulator", GRN_INT8, count)
                     : NULL;
    for (size_t i = 0; regulates && i < count; i++)
        regulates[i] = (int8_t)is_regulator[targets[i]];
    return grn_pool_status(&result->pool, err);
}

static grn_status rank_regulators(comparison *work, grn_result *result, grn_error *err)
{
    size_t n = work->genes.names->count, count = 0;
    double *sums = GRN_NEW(&work->pool, double, n);
    int64_t *degrees = GRN_NEW(&work->pool, int64_t, n);
    uint32_t *order = GRN_NEW(&work->pool, uint32_t, n);
    grn_keyed *ranked = GRN_NEW(&work->pool, grn_keyed, 2 * n);
    GRN_OR_RETURN(grn_pool_status(&work->pool, err));
    for (size_t i = 0; i < 2 * work->n_significant; i++) {
        size_t gene = i % 2 ? work->edges[i / 2].target : work->edges[i / 2].source;
        sums[gene] += fabsf(work->changes[i / 2]);
        degrees[gene]++;
    }
    grn_names_sort(work->genes.names, order);
    for (size_t i = 0; i < n; i++)
        if (degrees[order[i]] > 0 && work->genes.is_regulator[order[i]])
            ranked[count++] = (grn_keyed){grn_sort_key(-sums[order[i]]), order[i], 0};
    grn_sort_keyed(ranked, count, ranked + count);
    for (size_t i = 0; i < count; i++)
        order[i] = ranked[i].item;
    result_add_names(result, "rewiring/regulator", work->genes.names, order, count);
    int64_t *edges = result_add_column(result, "rewiring/edges", GRN_INT64, count);
    float *changes = result_add_column(result, "rewiring/change", GRN_FLOAT32, count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    for (size_t i = 0; i < count; i++) {
        edges[i] = degrees[order[i]];
        changes[i] = (float)sums[order[i]];
    }
    if (count > 0)
        grn_note(&work->run->notes,
                 "%s edges differ at a false discovery rate of %g; most rewired: %s",
                 grn_describe_count(work->n_significant).text, fdr_of(&work->run->options),
                 grn_names_examples(work->genes.names, order, count).text);
    else
        grn_note(&work->run->notes, "no edge differs at a false discovery rate of %g%s",
                 fdr_of(&work->run->options),
                 work->groups.has_donors && work->test.n_replicates < 4 * work->groups.n_groups
                     ? "; among this many pairs, that takes about 5 donors a group"
                     : "");
    return GRN_OK;
}

static grn_status report(comparison *work, grn_result *result, grn_error *err)
{
    GRN_OR_RETURN(list_edges(work, result, err));
    return rank_regulators(work, result, err);
}

static grn_status compare(comparison *work, grn_result *result, grn_error *err)
{
    job *run = work->run;
    const grn_expression *data = work->problem->data;
    const grouping *groups = &work->groups;
    if (!run->options.groups_by)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--by is missing: it names the column of groups");
    job_phase(run, "groups");
    JOB_OR_RETURN(run, grouping_make(run, data, &work->groups, err));
    if (groups->n_tested == 1)
        grn_note(&run->notes, "change is the correlation in %.60s less that in %.60s",
                 group_name(groups, 0), groups->n_groups == 2 ? group_name(groups, 1) : "the rest");
    else
        grn_note(&run->notes, "setting each of %zu groups against the rest", groups->n_groups);
    GRN_OR_RETURN(gene_set_of_data(run, work->problem, &work->genes, err));
    gene_set_regulators_first(&work->genes, false);
    GRN_OR_RETURN(difference_start(run, data, &work->genes, groups, &work->test, err));
    job_phase(run, "rank");
    GRN_OR_RETURN(rank_pairs(work, err));
    job_phase(run, "strengths");
    GRN_OR_RETURN(measure_edges(work, err));
    job_record_count(run, "directed", 0);
    return team_agree(&run->team, job_is_root(run) ? report(work, result, err) : GRN_OK, err);
}

static grn_status run_job(job *run, const grn_problem *problem, grn_result *result, grn_error *err)
{
    comparison work = {run, .problem = problem};
    grn_status status = compare(&work, result, err);
    grn_ranking_free(&work.best.ranking);
    scores_free(&work.net);
    pair_matrix_free(&work.matrix);
    difference_free(&work.test);
    grouping_free(&work.groups);
    gene_set_free(&work.genes);
    grn_pool_free(&work.pool);
    return status;
}

grn_status grn_compare(const grn_context *context, const grn_problem *problem,
                       const grn_settings *settings, grn_result **result, grn_error *err)
{
    return job_call(run_job, COMPARE, context, problem, settings, result, err);
}
