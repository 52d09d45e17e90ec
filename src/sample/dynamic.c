#include "sample/dynamic.h"

#include <math.h>
#include <string.h>

#include "bayes/scorer.h"
#include "core/format.h"
#include "core/sort.h"
#include "evidence/perturbed.h"
#include "infer/method.h"
#include "partial/share.h"
#include "run/stage.h"
#include "sample/settings.h"

enum { USUAL_PARENTS = 3, MOST_AUTO_PARENTS = 8 };

typedef struct {
    size_t max_parents, n_candidates; /* Beside the gene's own past. */
} extent;

/* One child's sum over parent sets. Arrays are by place in `list`, which starts with its own past
 * and its required parents. */
typedef struct {
    job *run;
    const grn_problem *problem;
    const gene_set *genes;
    step_data steps;
    extent size;
    grn_scorer *scorer;
    uint32_t *list, *regulator_of;
    size_t count, n_fixed;
    double *log_weights, *scores, *sums;
    double *by_regulator; /* Log weights: -infinity forbids, and infinity requires. */
    grn_keyed *order;
    double size_prior[GRN_MAX_PARENTS + 1];
    double shift, total; /* The sums are in units of exp(shift). */
    size_t chosen[GRN_MAX_PARENTS];
    span mine;
    float *columns; /* [own genes][n_regulators] */
} enumeration;

static extent extent_of(const options *given, const gene_set *genes)
{
    double afforded = fmax(2e4, 3e7 / (double)genes->size);
    extent size = {(size_t)given->max_parents, genes->n_regulators};
    if (given->max_parents == OPTION_KEYWORD)
        for (size.max_parents = USUAL_PARENTS;
             size.max_parents < MOST_AUTO_PARENTS &&
             grn_count_families(size.n_candidates, size.max_parents + 1) < afforded / 10;)
            size.max_parents++;
    size.max_parents = size_min(size.max_parents, GRN_MAX_PARENTS - 1);
    if (given->given.candidates && given->candidates != OPTION_KEYWORD)
        size.n_candidates = size_min(size.n_candidates, (size_t)given->candidates);
    while (!given->given.candidates &&
           grn_count_families(size.n_candidates, size.max_parents) > afforded)
        size.n_candidates--;
    return size;
}

static void add_family(enumeration *work, size_t depth, double score)
{
    const double negligible = -60;
    if (score > work->shift) {
        double scale = exp(work->shift - score);
        for (size_t i = 0; i < work->count; i++)
            work->sums[i] *= scale;
        work->total *= scale;
        work->shift = score;
    }
    if (!(score - work->shift > negligible))
        return;
    double weight = exp(score - work->shift);
    work->total += weight;
    for (size_t i = 0; i < depth; i++)
        work->sums[work->chosen[i]] += weight;
}

/* Adds every set that has the first `depth` chosen and more from `first` on. */
// NOLINTNEXTLINE(misc-no-recursion): at most GRN_MAX_PARENTS deep.
static void add_families(enumeration *work, size_t depth, size_t first, double log_weight)
{
    double *scores = work->scores + depth * work->count;
    size_t end = depth < work->n_fixed ? depth + 1 : work->count;
    work->scorer->extend(work->scorer, depth, first, scores);
    for (size_t i = first; i < end; i++) {
        double with = log_weight + work->log_weights[i];
        work->chosen[depth] = i;
        if (depth + 1 >= work->n_fixed)
            add_family(work, depth + 1, scores[i] + with + work->size_prior[depth]);
        if (depth < work->size.max_parents && i + 1 < work->count) {
            work->scorer->push(work->scorer, depth, i);
            add_families(work, depth + 1, i + 1, with);
        }
    }
}

static void read_rules(const enumeration *work, size_t child)
{
    const grn_problem *problem = work->problem;
    memset(work->by_regulator, 0, work->genes->n_regulators * sizeof *work->by_regulator);
    for (const grn_rule *rule = problem->rules; rule < problem->rules + problem->n_rules; rule++) {
        size_t parent = work->genes->position_of[rule->parent];
        if (rule->child != work->genes->gene_at[child] || parent >= work->genes->n_regulators ||
            isinf(work->by_regulator[parent]))
            continue;
        work->by_regulator[parent] = rule->kind == GRN_RULE_WEIGH    ? log(rule->weight)
                                     : rule->kind == GRN_RULE_FORBID ? -INFINITY
                                                                     : INFINITY;
    }
}

static void list_parents(enumeration *work, size_t child, bool required)
{
    for (uint32_t parent = 0; parent < work->genes->n_regulators; parent++) {
        double log_weight = work->by_regulator[parent];
        if (parent == child || work->steps.before[parent] == GRN_NO_VARIABLE ||
            log_weight == -INFINITY || (log_weight == INFINITY) != required)
            continue;
        work->list[work->count] = work->steps.before[parent];
        work->log_weights[work->count] = required ? 0 : log_weight;
        work->regulator_of[work->count++] = parent;
    }
}

/* Keeps those that add most to the gene's own past, or to that with the best other parent. */
static void keep_candidates(enumeration *work, size_t child)
{
    grn_scorer *scorer = work->scorer;
    double *alone = work->scores, *second = alone + work->count, before;
    size_t best = work->n_fixed, count = work->count - work->n_fixed;
    scorer->aim(scorer, &work->steps.data, work->steps.after[child], work->list, work->count);
    scorer->extend(scorer, 0, 0, alone);
    before = alone[0];
    scorer->push(scorer, 0, 0);
    scorer->extend(scorer, 1, 1, alone);
    for (size_t i = best; i < work->count; i++)
        best = alone[i] > alone[best] ? i : best;
    scorer->push(scorer, 1, best);
    scorer->extend(scorer, 2, 1, second);
    for (size_t i = work->n_fixed; i < work->count; i++) {
        double gain = fmax(alone[i] - before, i == best ? -INFINITY : second[i] - alone[best]);
        work->order[i - work->n_fixed] =
            (grn_keyed){grn_sort_key(-gain - work->log_weights[i]), work->regulator_of[i], 0};
    }
    grn_sort_keyed(work->order, count, work->order + count);
    for (size_t i = work->size.n_candidates; i < count; i++)
        work->by_regulator[work->order[i].item] = -INFINITY;
    work->count = work->n_fixed;
    list_parents(work, child, false);
}

/* That of the parent's covariance with the child, given the child's own past. */
static double sign_of(const enumeration *work, size_t parent, size_t child)
{
    const step_data *steps = &work->steps;
    size_t m = steps->data.m;
    const double *x = steps->values.values + parent * m, *own = steps->values.values + child * m;
    const double *y = own + work->genes->size * m;
    double n = 0, sx = 0, sy = 0, so = 0, xy = 0, xo = 0, yo = 0, oo = 0;
    for (size_t i = 0; i < m; i++) {
        if (isnan(x[i]) || grn_is_forced(&steps->data, steps->after[child], i))
            continue;
        n++;
        sx += x[i];
        sy += y[i];
        so += own[i];
        xy += x[i] * y[i];
        xo += x[i] * own[i];
        yo += y[i] * own[i];
        oo += own[i] * own[i];
    }
    double covariance =
        (n * xy - sx * sy) * (n * oo - so * so) - (n * xo - sx * so) * (n * yo - sy * so);
    return covariance < 0 ? -1 : 1;
}

static grn_status sum_child(void *state, size_t child, grn_error *err)
{
    enumeration *work = state;
    const step_data *steps = &work->steps;
    size_t gene = work->genes->gene_at[child], width = work->genes->n_regulators;
    float *column = work->columns + (child - work->mine.begin) * width;
    if (steps->before[child] == GRN_NO_VARIABLE || steps->after[child] == GRN_NO_VARIABLE ||
        is_stand_in(work->problem->data, gene))
        return GRN_OK;
    read_rules(work, child);
    work->list[0] = steps->before[child];
    work->count = 1;
    list_parents(work, child, true);
    if ((work->n_fixed = work->count) > work->size.max_parents + 1)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s has more required parents than --max-parents",
                        grn_names_at(work->genes->names, gene));
    list_parents(work, child, false);
    if (work->count - work->n_fixed > work->size.n_candidates)
        keep_candidates(work, child);
    memset(work->sums, 0, work->count * sizeof *work->sums);
    work->total = 0;
    work->shift = -INFINITY;
    work->scorer->aim(work->scorer, &steps->data, steps->after[child], work->list, work->count);
    add_families(work, 0, 0, 0);
    for (size_t i = 1; i < work->count; i++)
        column[work->regulator_of[i]] =
            (float)(sign_of(work, work->regulator_of[i], child) * work->sums[i] / work->total);
    return GRN_OK;
}

static grn_status start(enumeration *work, grn_error *err)
{
    const options *given = &work->run->options;
    grn_pool *pool = &work->steps.pool;
    GRN_OR_RETURN(
        step_data_make(work->run, work->problem, work->genes, &(grn_notes){0}, &work->steps, err));
    size_t longest = work->genes->n_regulators + 1, depth = size_max(work->size.max_parents + 1, 3);
    work->scorer = grn_scorer_make(&work->steps.data, longest, depth, work->run->isa, pool);
    work->list = GRN_NEW(pool, uint32_t, longest);
    work->regulator_of = GRN_NEW(pool, uint32_t, longest);
    work->log_weights = GRN_NEW(pool, double, longest);
    work->scores = GRN_NEW(pool, double, depth *longest);
    work->sums = GRN_NEW(pool, double, longest);
    work->by_regulator = GRN_NEW(pool, double, longest);
    work->order = GRN_NEW(pool, grn_keyed, 2 * longest);
    work->columns =
        GRN_NEW(pool, float, (work->mine.end - work->mine.begin) * work->genes->n_regulators);
    size_t n = work->genes->size;
    for (size_t k = 1; k <= work->size.max_parents && k < n && given->prior == GRN_PRIOR_FAIR; k++)
        work->size_prior[k] = work->size_prior[k - 1] - log((double)(n - k) / (double)k);
    return grn_pool_status(pool, err);
}

static grn_status score(job *run, const grn_problem *problem, network_scores *net, grn_error *err)
{
    grn_status status;
    const gene_set *genes = net->genes;
    enumeration work = {run, problem, genes, .size = extent_of(&run->options, genes),
                        .mine = share_of(run, genes->size, 1)};
    JOB_OR_CLEANUP(run, start(&work, err));
    stage plan = {"parent sets", genes->size, work.mine, .work = sum_child, .state = &work};
    GRN_OR_CLEANUP(stage_run(run, &plan, NULL, err));
    transpose_to_rows(run, work.columns, genes->n_regulators, work.mine,
                      (grn_tile){0, genes->n_regulators, 0, genes->size}, &net->matrix->block,
                      net->matrix->stride);
    net->has_signs = problem->data->labels.count == 0;
cleanup:
    step_data_free(&work.steps);
    return status;
}

static grn_status plan(job *run, const grn_problem *problem, const gene_set *genes,
                       method_cost *cost, grn_error *err)
{
    step_data steps = {0};
    grn_status status = step_data_make(run, problem, genes, &run->notes, &steps, err);
    bool is_discrete = steps.data.is_discrete;
    double n = (double)genes->size, m = (double)steps.data.m, r = (double)genes->n_regulators;
    step_data_free(&steps);
    if (status == GRN_ERR_INPUT)
        grn_error_prefix(err, "%s", problem_name(problem));
    JOB_OR_RETURN(run, status);
    extent size = extent_of(&run->options, genes);
    double families = grn_count_families(size.n_candidates, size.max_parents);
    if (n * families > 1e12)
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "%.2g parent sets are too many; lower --candidates or --max-parents",
                        n * families);
    job_record_text(run, "score", is_discrete ? "bde" : "bge");
    job_record_text(run, "sampler", "exact");
    job_record_count(run, "max_parents", (int64_t)size.max_parents);
    bool is_whole = size.n_candidates == genes->n_regulators;
    grn_note(&run->notes,
             "dynamic Bayesian network: summing %s scores exactly over all sets of up to %zu "
             "parents, among %s%s regulators",
             is_discrete ? "BDeu" : "BGe", size.max_parents,
             is_whole ? "all " : "each gene's best ", grn_describe_count(size.n_candidates).text);
    *cost = (method_cost){4 * n * r + 40 * n * m * run->team.node_size,
                          .seconds = n * (families * 50e-9 + r * m * 2e-9)};
    return GRN_OK;
}

static grn_status check_options(const options *given, grn_error *err)
{
    static const char for_chains[] =
        " hubs missing-proposal population prune keep-per-size prescreen-lambda local-scores moves "
        "joint-size importance temperatures replicas burn-in iterations max-iterations "
        "moves-per-iteration swap-every thin tolerance ";
    for (const option *row = option_table; row < option_table + option_count; row++) {
        const char *at = strstr(for_chains, row->name);
        if (at && at[-1] == ' ' && at[strlen(row->name)] == ' ' && option_given(given, row))
            return GRN_FAIL(err, GRN_ERR_USAGE,
                            "--%s has no effect with --time, whose posterior is summed exactly",
                            row->name);
    }
    if (given->given.sampler && given->sampler != SAMPLER_EXACT)
        return GRN_FAIL(err, GRN_ERR_USAGE, "with --time the only --sampler is exact");
    return GRN_OK;
}

grn_status sample_dynamic(job *run, const grn_problem *problem, grn_result *result, grn_error *err)
{
    static const method dynamic = {"dynamic",
                                   USES_DATA | READS_ROWS | BY_NAME | DIRECTED | KEEPS_EVERY_PAIR,
                                   "no gene has a possible parent", plan, score};
    GRN_OR_RETURN(check_options(&run->options, err));
    for (const grn_rule *rule = problem->rules; rule < problem->rules + problem->n_rules; rule++)
        if (rule->parent >= problem->data->n_genes || rule->kind > GRN_RULE_WEIGH ||
            (rule->kind == GRN_RULE_WEIGH && !(rule->weight >= 0 && isfinite(rule->weight))))
            return GRN_FAIL(err, GRN_ERR_INPUT,
                            "a rule names no gene, or its weight is not finite and at least 0");
    return infer_by(run, problem, &dynamic, result, err);
}
