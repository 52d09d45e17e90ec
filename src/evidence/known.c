#include "evidence/known.h"

#include <math.h>

#include "core/format.h"
#include "core/sort.h"

static bool can_be_used(const inquiry *work, grn_rule edge)
{
    const uint32_t *position_of = work->settings->position_of;
    return edge.weight != 0 && edge.parent != edge.child &&
           position_of[edge.parent] < work->n_regulators && position_of[edge.child] < work->n_genes;
}

grn_status known_check(inquiry *work, grn_error *err)
{
    const grn_problem *problem = work->settings->problem;
    size_t count = 0;
    for (const grn_rule *edge = problem->rules; edge < problem->rules + problem->n_rules; edge++) {
        if (edge->parent >= work->data->n_genes || edge->child >= work->data->n_genes ||
            !isfinite(edge->weight) || edge->kind != GRN_RULE_KNOWN)
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "a rule is not a known edge between genes, with a finite weight");
        count += can_be_used(work, *edge);
    }
    if (count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "no known edge runs from a regulator to another gene that varies; are "
                        "the regulators in its first column?");
    (2 * count < problem->n_rules ? grn_warn : grn_note)(
        &work->run->notes, "using %s known edges%s", grn_describe_count(count).text,
        count < problem->n_rules
            ? "; the others do not run from a regulator to another gene that varies"
            : "");
    return GRN_OK;
}

job_needs known_needs(const inquiry *work)
{
    double n_known = (double)work->settings->problem->n_rules;
    double n = (double)work->n_genes, m = (double)work->data->n_samples;
    double length = fmin(m, MOST_DIMENSIONS), trained = fmin(fmin(n, n_known), MOST_TRAINED);
    double sources = fmin(fmin((double)work->n_regulators, n_known), 2000 + n_known / 100);
    double each_rank = (trained + length) * (sources + length) + 12 * n_known + 128 * m;
    double floats = (n + m + (double)work->n_regulators) * length +
                    (trained + sources) * (trained + sources) +
                    each_rank * work->run->team.node_size;
    double operations = 2 * trained * trained * (trained + sources) +
                        3 * n * (trained + sources) * (sources + length) + 2 * n * m * length;
    return n_known > 0 ? (job_needs){floats * sizeof(float), operations / 70e9} : (job_needs){0};
}

/* Sorts the usable edges by target and then regulator. Of repeats the heaviest stays. */
static size_t sort_edges(const inquiry *work, grn_keyed *sorted, double *full_weight)
{
    const grn_problem *problem = work->settings->problem;
    const uint32_t *position_of = work->settings->position_of;
    size_t count = 0, n_kept = 0;
    for (uint32_t i = 0; i < problem->n_rules; i++)
        if (can_be_used(work, problem->rules[i]))
            sorted[count++] = (grn_keyed){grn_sort_key(-fabs(problem->rules[i].weight)), i, 0};
    grn_sort_keyed(sorted, count, sorted + count);
    *full_weight = fabs(problem->rules[sorted[count / 10].item].weight);
    for (size_t i = 0; i < count; i++) {
        grn_rule edge = problem->rules[sorted[i].item];
        sorted[i].key = (uint64_t)position_of[edge.child] << 32 | position_of[edge.parent];
    }
    grn_sort_keyed(sorted, count, sorted + count);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || sorted[i].key != sorted[n_kept - 1].key)
            sorted[n_kept++] = sorted[i];
    return n_kept;
}

static void order_targets(const inquiry *work, known_network *prior, grn_keyed *order)
{
    for (uint32_t at = 0; at < work->n_genes; at++) {
        if (prior->start[at + 1] > 0) {
            uint64_t seed = (uint64_t)work->run->options.seed;
            grn_random random = grn_random_stream(seed, "targets", at);
            order[prior->n_targets++] = (grn_keyed){grn_random_bits(&random), at, 0};
        }
        prior->start[at + 1] += prior->start[at];
    }
    grn_sort_keyed(order, prior->n_targets, order + prior->n_targets);
    for (size_t i = 0; i < prior->n_targets; i++)
        prior->targets[i] = order[i].item;
}

/* The heaviest tenth of the edges count in full. */
static grn_status gather(const inquiry *work, grn_pool *pool, known_network *prior, grn_error *err)
{
    const grn_problem *problem = work->settings->problem;
    grn_keyed *sorted = GRN_NEW(pool, grn_keyed, 2 * problem->n_rules);
    uint32_t *source_at = GRN_NEW(pool, uint32_t, work->n_regulators);
    *prior = (known_network){.regulator_of = GRN_NEW(pool, uint32_t, work->n_regulators),
                             .targets = GRN_NEW(pool, uint32_t, work->n_genes),
                             .start = GRN_NEW(pool, size_t, work->n_genes + 1),
                             .parents = GRN_NEW(pool, known_parent, problem->n_rules)};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    double full_weight;
    size_t count = sort_edges(work, sorted, &full_weight), n_repressing = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t regulator = (uint32_t)sorted[i].key;
        if (source_at[regulator] == 0) {
            prior->regulator_of[prior->n_sources++] = regulator;
            source_at[regulator] = (uint32_t)prior->n_sources;
        }
        float weight = (float)(problem->rules[sorted[i].item].weight / full_weight);
        prior->parents[i] = (known_parent){source_at[regulator] - 1, fmaxf(-1, fminf(weight, 1))};
        n_repressing += weight < 0;
        prior->start[(sorted[i].key >> 32) + 1]++;
    }
    prior->has_signs = n_repressing > 0;
    prior->often_represses = n_repressing > count / 20;
    order_targets(work, prior, sorted);
    return GRN_OK;
}

grn_status score_known_edges(inquiry *work, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    known_network prior;
    profiles genes = {0};
    JOB_OR_CLEANUP(work->run, gather(work, &pool, &prior, err));
    GRN_OR_CLEANUP(profiles_make(work, &genes, err));
    if (work->settings->round == 0)
        GRN_OR_CLEANUP(judge_known_edges(work, &genes, &prior, err));
    status = score_guided(work, &genes, &prior, &work->all, err);
cleanup:
    shared_free(&genes.block);
    grn_pool_free(&pool);
    return status;
}
