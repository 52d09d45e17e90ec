/* Scores, pruning, envelopes and the exact solver, each against its plain definition. */
#include <math.h>

#include "bayes/exact.h"
#include "kernels/bayes.h"
#include "support/bayes.h"
#include "support/check.h"

static grn_space space_for(size_t n, size_t max_parents, grn_prior prior, grn_pool *pool)
{
    grn_error err;
    grn_space space;
    assert_ok(
        grn_space_init(&space, &(grn_space_plan){n, max_parents, prior, {0}, NULL, 0}, pool, &err));
    return space;
}

static void check_scores(toy_plan plan, size_t max_parents, grn_isa isa)
{
    grn_pool pool = {0};
    grn_bayes_data data = toy_data(plan, &pool);
    if (plan.seed % 2) {
        data.forced = GRN_NEW(&pool, bool, plan.n *plan.m);
        for (size_t i = 0; i < plan.n * plan.m; i++)
            data.forced[i] = i < plan.m || i % 7 == 0; /* The first variable has no sample left. */
    }
    grn_space space = space_for(plan.n, max_parents, GRN_PRIOR_UNIFORM, &pool);
    grn_table table = toy_table(&data, &space, (grn_screen){0}, isa, &pool);
    assert_int_equal(table.n_families,
                     plan.n * (size_t)grn_count_families(plan.n - 1, max_parents));
    grn_family family;
    for (size_t v = 0; v < plan.n; v++)
        for (size_t cursor = 0; grn_table_next(&table, v, &cursor, &family);)
            assert_near(family.score, plain_score(&data, v, family.set), 1e-8);
    grn_pool_free(&pool);
}

static void scores_match_their_definitions(void **state)
{
    (void)state;
    for (grn_isa isa = GRN_ISA_PORTABLE; isa <= grn_isa_best(); isa++) {
        for (uint64_t seed = 0; seed < 2; seed++) {
            check_scores((toy_plan){8, 50, 5, 0.5, 0, seed}, 6, isa);
            check_scores((toy_plan){24, 70, 30, 0.5, 0, seed}, 1,
                         isa); /* Several passes of columns. */
            check_scores((toy_plan){3, 1200, 2, 0.1, 0, seed}, 2,
                         isa); /* Rows that repeat often. */
            check_scores((toy_plan){8, 37, 0, 0.3, 0, seed}, 7, isa);
        }
    }
}

static void edge_probabilities(const grn_table *table, double edges[TOY_MOST_NODES][TOY_MOST_NODES],
                               double *best, grn_pool *pool)
{
    size_t count, n = table->space->n;
    const toy_dag *dags = enumerate_dags(table, 1, &count, pool);
    *best = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        *best = fmax(*best, dags[i].score);
        for (size_t edge = 0; edge < n * n; edge++)
            if (dags[i].parents[edge / n] & grn_set_of(edge % n))
                edges[edge / n][edge % n] += dags[i].probability;
    }
}

static void exact_solver_matches_enumeration_however_sharp(void **state)
{
    (void)state;
    grn_rule rules[] = {
        {3, 0, GRN_RULE_REQUIRE, 0}, {0, 1, GRN_RULE_FORBID, 0}, {4, 2, GRN_RULE_WEIGH, 9}};
    const toy_plan plans[] = {{5, 30, 3, 0.5, 0, 1},
                              {5, 20, 0, 0.6, 0, 2},
                              {5, 200000, 4, 0.02, 0, 3},
                              {5, 100000, 0, 0.05, 0, 4}};
    for (size_t i = 0; i < 6; i++) {
        grn_error err;
        grn_pool pool = {0};
        grn_bayes_data data = toy_data(plans[i % 4], &pool);
        grn_space space;
        grn_space_plan plan = {5,    2 + i % 3, (grn_prior)(i % 2), {rules, i < 3 ? 0 : 3, NULL},
                               NULL, 0};
        assert_ok(grn_space_init(&space, &plan, &pool, &err));
        grn_table table = toy_table(&data, &space, (grn_screen){0}, grn_isa_best(), &pool);
        double expected[TOY_MOST_NODES][TOY_MOST_NODES] = {{0}}, best, found = 0;
        edge_probabilities(&table, expected, &best, &pool);
        grn_exact exact;
        assert_ok(grn_exact_solve(&exact, &table, &pool, &err));
        for (size_t edge = 0; edge < 25; edge++)
            assert_near(exact.probability[edge], expected[edge / 5][edge % 5], 1e-8);
        for (size_t v = 0; v < 5; v++)
            found += grn_table_score(&table, v, exact.best[v]);
        assert_near(found, best, 1e-7);
        assert_near(exact.best_score, best, 1e-7);
        grn_pool_free(&pool);
    }
}

static void pruning_keeps_its_bound(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        grn_error err;
        grn_pool pool = {0};
        grn_bayes_data data = toy_data((toy_plan){9, 150, seed % 2 * 3, 0.4, 0, seed}, &pool);
        grn_space space = space_for(9, 4, GRN_PRIOR_FAIR, &pool);
        double allowed = seed < 10 ? 0.2 : 0.002;
        grn_table whole = toy_table(&data, &space, (grn_screen){0}, grn_isa_best(), &pool);
        grn_table pruned =
            toy_table(&data, &space, (grn_screen){.prune = allowed}, grn_isa_best(), &pool);
        assert_true(pruned.n_families < whole.n_families && pruned.pruned <= allowed);
        grn_exact before, after;
        assert_ok(grn_exact_solve(&before, &whole, &pool, &err));
        assert_ok(grn_exact_solve(&after, &pruned, &pool, &err));
        for (size_t edge = 0; edge < 81; edge++)
            assert_near(after.probability[edge], before.probability[edge], pruned.pruned);
        grn_pool_free(&pool);
    }
}

static void prescreening_keeps_the_best_of_each_size(void **state)
{
    (void)state;
    grn_pool pool = {0};
    grn_bayes_data data = toy_data((toy_plan){8, 60, 0, 0.5, 0, 5}, &pool);
    grn_space space = space_for(8, 3, GRN_PRIOR_FAIR, &pool);
    grn_table whole = toy_table(&data, &space, (grn_screen){0}, grn_isa_best(), &pool);
    grn_table screened = toy_table(&data, &space, (grn_screen){0, 5, 0.7}, grn_isa_best(), &pool);
    for (size_t v = 0; v < 8; v++) {
        double best[4] = {0}, worst[4] = {0};
        size_t seen[4] = {0};
        grn_family family;
        for (size_t cursor = 0; grn_table_next(&whole, v, &cursor, &family);)
            worst[grn_set_size(family.set)] = family.score;
        for (size_t cursor = 0; grn_table_next(&whole, v, &cursor, &family);) {
            size_t size = grn_set_size(family.set);
            best[size] = seen[size]++ ? best[size] : family.score;
            bool stays =
                seen[size] <= 5 && family.score >= worst[size] + 0.7 * (best[size] - worst[size]);
            assert_int_equal(grn_table_score(&screened, v, family.set) > -INFINITY, stays);
        }
    }
    grn_pool_free(&pool);
}

/* An even grid of uniform numbers must give each family its weight's share of the envelope. */
static void check_envelope(const grn_table *table, const grn_heat *heat, size_t child, size_t need,
                           grn_set blocked, grn_isa isa)
{
    enum { GRID = 2000, SETS = 1 << 14 };
    const grn_bayes_kernel *kernel = KERNEL_PICK(grn_bayes, isa);
    grn_query query = {grn_list_of(table, heat, child, need), blocked, GRN_NO_FAMILY};
    grn_envelope envelope;
    kernel->envelop(&query, &(grn_search){.slack = 0.2}, &envelope);
    uint16_t drawn[SETS] = {0};
    grn_family family;
    for (size_t i = 0; i < GRID; i++)
        if (kernel->draw(&query, &envelope, ((double)i + 0.5) / GRID, &family))
            drawn[family.set]++;
    double covered = 0;
    for (size_t cursor = 0; grn_table_next(table, child, &cursor, &family);) {
        bool answers = !(family.set & blocked) && (need == GRN_NO_SLOT || family.set >> need & 1);
        double share =
            answers ? grn_wide_ratio(grn_wide_exp(heat->beta * family.score), envelope.total) : 0;
        assert_near(drawn[family.set], share * GRID, answers ? 1.001 : 0);
        covered += share;
    }
    assert_near(covered, 0.917, 0.084); /* From 1 / 1.2 to 1. */
}

static void envelopes_draw_by_weight(void **state)
{
    (void)state;
    const size_t samples[] = {15, 300, 30000};
    for (size_t i = 0; i < 3; i++) {
        grn_pool pool = {0};
        grn_bayes_data data = toy_data((toy_plan){14, samples[i], 0, 0.3, 0, i}, &pool);
        grn_space space = space_for(14, 5, GRN_PRIOR_UNIFORM, &pool);
        grn_table table = toy_table(&data, &space, (grn_screen){0}, grn_isa_best(), &pool);
        grn_heat heat = toy_heat(&table, i == 1 ? 0.3 : 1, false, &pool);
        grn_random random = grn_random_stream(i, "blocked", 0);
        for (size_t trial = 0; trial < 90; trial++) {
            size_t child = trial % 14, need = trial % 4 ? GRN_NO_SLOT : (child + 1) % 14;
            grn_set blocked = grn_random_bits(&random);
            blocked |= trial % 5 ? 0 : grn_random_bits(&random);
            check_envelope(&table, &heat, child, need, blocked & ~grn_set_of((child + 1) % 14),
                           (grn_isa)(trial % (grn_isa_best() + 1)));
        }
        grn_pool_free(&pool);
    }
}

static grn_wide total_of(const grn_query *query, grn_memo_entry *memo, grn_wide least)
{
    grn_envelope envelope;
    KERNEL_PICK(grn_bayes, grn_isa_best())
        ->envelop(query, &(grn_search){0.05, memo, least}, &envelope);
    return envelope.total;
}

static void shortcuts_change_no_envelope_that_matters(void **state)
{
    (void)state;
    grn_pool pool = {0};
    grn_bayes_data data = toy_data((toy_plan){14, 300, 0, 0.3, 0, 1}, &pool);
    grn_space space = space_for(14, 5, GRN_PRIOR_UNIFORM, &pool);
    grn_table table = toy_table(&data, &space, (grn_screen){0}, grn_isa_best(), &pool);
    grn_heat heat = toy_heat(&table, 1, false, &pool);
    grn_memo_entry *memo = GRN_NEW(&pool, grn_memo_entry, 1 << GRN_MEMO_BITS);
    size_t given_up = 0;
    /* The same queries come again, and again once the weights have changed in place. */
    for (size_t round = 0; round < 4; round++) {
        heat.beta = round < 2 ? 1 : 0.5;
        for (size_t child = 0; child < 14; child++)
            grn_heat_fill(&heat, &table, child);
        grn_random random = grn_random_stream(1, "blocked", 0);
        for (size_t trial = 0; trial < 300; trial++) {
            grn_query query = {grn_list_of(&table, &heat, trial % 14, GRN_NO_SLOT),
                               grn_random_bits(&random), GRN_NO_FAMILY};
            grn_wide plain = total_of(&query, NULL, GRN_WIDE_ZERO);
            grn_wide high = total_of(&query, memo, (grn_wide){plain.mantissa, plain.exponent + 9});
            given_up += high.mantissa == 0;
            assert_true(high.mantissa == 0 || grn_wide_ratio(high, plain) == 1);
            assert_true(grn_wide_ratio(total_of(&query, memo, plain), plain) == 1);
        }
    }
    assert_true(given_up > 20);
    grn_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_match_their_definitions),
        cmocka_unit_test(exact_solver_matches_enumeration_however_sharp),
        cmocka_unit_test(pruning_keeps_its_bound),
        cmocka_unit_test(prescreening_keeps_the_best_of_each_size),
        cmocka_unit_test(envelopes_draw_by_weight),
        cmocka_unit_test(shortcuts_change_no_envelope_that_matters)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
