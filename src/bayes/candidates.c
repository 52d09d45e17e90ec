#include "bayes/candidates.h"

#include <math.h>
#include <string.h>

#include "bayes/scorer.h"
#include "core/sizes.h"
#include "core/sort.h"

/* A gene's best predictors are often its targets, so the search goes past a usual parent set. */
enum { GREEDY_STEPS = 5 };

struct grn_nominator {
    const grn_bayes_data *data;
    const grn_space_plan *plan;
    grn_scorer *scorer;
    uint32_t *eligible;
    size_t n_eligible;
    double *score, *favour, *merit; /* By place in `eligible`. */
    grn_keyed *by_merit, *by_mi;
};

size_t grn_eligible_parents(const grn_space_plan *plan, size_t child, uint32_t *eligible)
{
    size_t n_rules, next = 0, count = 0;
    const grn_rule *rules = grn_knowledge_of(&plan->knowledge, child, &n_rules);
    for (size_t v = 0; v < plan->n; v++) {
        bool forbidden =
            next < n_rules && rules[next].parent == v && rules[next++].kind == GRN_RULE_FORBID;
        if (v != child && !forbidden &&
            (!plan->knowledge.may_regulate || plan->knowledge.may_regulate[v]))
            eligible[count++] = (uint32_t)v;
    }
    return count;
}

grn_status grn_nominator_make(grn_nominator **nominator, const grn_bayes_data *data,
                              const grn_space_plan *plan, grn_isa isa, grn_pool *pool,
                              grn_error *err)
{
    size_t n = plan->n;
    *nominator = GRN_NEW(pool, grn_nominator, 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    **nominator = (grn_nominator){.data = data,
                                  .plan = plan,
                                  .scorer = grn_scorer_make(data, n, GREEDY_STEPS, isa, pool),
                                  .eligible = GRN_NEW(pool, uint32_t, n),
                                  .score = GRN_NEW(pool, double, n),
                                  .favour = GRN_NEW(pool, double, n),
                                  .merit = GRN_NEW(pool, double, n),
                                  .by_merit = GRN_NEW(pool, grn_keyed, 2 * n),
                                  .by_mi = GRN_NEW(pool, grn_keyed, 2 * n)};
    return grn_pool_status(pool, err);
}

/* The log prior weight of each eligible parent; infinite for a required one. */
static void find_favour(grn_nominator *work, size_t child)
{
    size_t n_rules, next = 0;
    const grn_rule *rules = grn_knowledge_of(&work->plan->knowledge, child, &n_rules);
    for (size_t j = 0; j < work->n_eligible; j++) {
        while (next < n_rules && rules[next].parent < work->eligible[j])
            next++;
        bool has_rule = next < n_rules && rules[next].parent == work->eligible[j];
        work->favour[j] = !has_rule                              ? 0
                          : rules[next].kind == GRN_RULE_REQUIRE ? INFINITY
                                                                 : log(rules[next].weight);
    }
}

/* Adds the best parent again and again. A variable's merit is the most that it would have added at
 * any step but the first, where only its marginal dependence shows. */
static void search_greedily(grn_nominator *work, size_t child)
{
    grn_scorer *scorer = work->scorer;
    double base = scorer->aim(scorer, work->data, child, work->eligible, work->n_eligible);
    const double chosen_merit = 1e300;
    for (size_t j = 0; j < work->n_eligible; j++)
        work->merit[j] = -INFINITY;
    for (size_t depth = 0; depth < size_min(GREEDY_STEPS, work->n_eligible); depth++) {
        scorer->extend(scorer, depth, 0, work->score);
        size_t best = 0;
        double best_gain = -INFINITY;
        for (size_t j = 0; j < work->n_eligible; j++) {
            if (work->merit[j] >= chosen_merit)
                continue;
            double gain = work->score[j] - base + work->favour[j];
            work->merit[j] = depth > 0 ? fmax(work->merit[j], gain) : -INFINITY;
            best = gain > best_gain ? j : best;
            best_gain = fmax(gain, best_gain);
        }
        work->merit[best] = chosen_merit;
        base = work->score[best];
        if (depth + 1 < GREEDY_STEPS)
            scorer->push(scorer, depth, best);
    }
}

static void add_once(uint32_t *list, size_t length, uint32_t variable)
{
    size_t at = 0;
    while (at < length && list[at] != GRN_NO_VARIABLE && list[at] != variable)
        at++;
    if (at < length)
        list[at] = variable;
}

void grn_nominate(grn_nominator *nominator, size_t child, const float *mi, uint32_t *ranked)
{
    size_t length = nominator->plan->n_candidates;
    size_t count = nominator->n_eligible =
        grn_eligible_parents(nominator->plan, child, nominator->eligible);
    find_favour(nominator, child);
    search_greedily(nominator, child);
    memset(ranked, 0xff, length * sizeof *ranked);
    for (size_t j = 0; j < count; j++) {
        uint32_t v = nominator->eligible[j];
        nominator->by_merit[j] = (grn_keyed){grn_sort_key(-nominator->merit[j]), v, 0};
        nominator->by_mi[j] = (grn_keyed){grn_sort_key(-fabsf(mi[v])), v, 0};
        if (nominator->favour[j] == INFINITY)
            add_once(ranked, length, v);
    }
    grn_sort_keyed(nominator->by_merit, count, nominator->by_merit + count);
    grn_sort_keyed(nominator->by_mi, count, nominator->by_mi + count);
    for (size_t rank = 0; rank < size_min(length, count); rank++) {
        add_once(ranked, length, nominator->by_merit[rank].item);
        add_once(ranked, length, nominator->by_mi[rank].item);
    }
}

void grn_candidates_merge(const grn_space_plan *plan, const uint32_t *ranked, uint32_t *candidates)
{
    size_t length = plan->n_candidates;
    memset(candidates, 0xff, plan->n * length * sizeof *candidates);
    /* Half of each list is the variable's own choice, or a hub would hold only its targets. */
    for (size_t i = 0; i < plan->n * length; i++)
        if (ranked[i] != GRN_NO_VARIABLE &&
            (i % length < length / 2 ||
             grn_rule_for(&plan->knowledge, ranked[i], i / length) == GRN_RULE_REQUIRE))
            candidates[i] = ranked[i];
    for (size_t rank = 0; rank < length; rank++) {
        for (uint32_t v = 0; v < plan->n; v++) {
            uint32_t other = ranked[v * length + rank];
            if (other == GRN_NO_VARIABLE)
                continue;
            add_once(candidates + v * length, length, other);
            if (grn_rule_for(&plan->knowledge, v, other) != GRN_RULE_FORBID)
                add_once(candidates + other * length, length, v);
        }
    }
}
