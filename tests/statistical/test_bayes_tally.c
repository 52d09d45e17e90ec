/* The convergence figures, on two-state chains whose true error is known. */
#include <math.h>

#include "bayes/tally.h"
#include "support/check.h"

enum { CHAINS = 4, LENGTH = 200 };

/* The edge 1 -> 0 starts as `start` says and flips with this chance at each step. */
static grn_tally run_chains(const grn_space *space, double flip, const bool *start,
                            grn_random *random, grn_pool *pool)
{
    grn_tally tally = grn_tally_make(space, CHAINS, pool);
    grn_set parents[CHAINS][2] = {{0}};
    for (size_t chain = 0; chain < CHAINS; chain++)
        parents[chain][0] = (start ? start[chain] : grn_random_bits(random) & 1) ? 2 : 0;
    for (size_t batch = 0; batch < GRN_MAX_BATCHES; batch++) {
        uint32_t counts[CHAINS][4] = {{0}};
        for (size_t step = 0; step < CHAINS * LENGTH; step++) {
            parents[step % CHAINS][0] ^= grn_random_uniform(random) < flip ? 2 : 0;
            grn_count_edges(space, parents[step % CHAINS], counts[step % CHAINS]);
        }
        grn_tally_add(&tally, counts[0], LENGTH);
    }
    return tally;
}

static grn_space two_nodes(grn_pool *pool)
{
    grn_error err;
    grn_space space;
    assert_ok(grn_space_init(&space, &(grn_space_plan){.n = 2, .max_parents = 1}, pool, &err));
    return space;
}

static void errors_follow_the_autocorrelation(void **state)
{
    (void)state;
    grn_pool pool = {0};
    grn_space space = two_nodes(&pool);
    grn_random random = grn_random_stream(1, "flips", 0);
    const double flips[] = {0.5, 0.02, 0.002}; /* The last stays correlated across batches. */
    for (size_t i = 0; i < 3; i++) {
        double variance = 0,
               truth = 0.25 * (1 / flips[i] - 1) / (CHAINS * LENGTH * GRN_MAX_BATCHES);
        for (size_t trial = 0; trial < 50; trial++) {
            grn_tally tally = run_chains(&space, flips[i], NULL, &random, &pool);
            if (trial % 2)
                grn_tally_halve(&tally);
            variance += pow(grn_tally_estimate(&tally, 1).error, 2) / 50;
        }
        assert_near(variance / truth, 1.1, 0.25);
    }
    grn_pool_free(&pool);
}

static void chains_that_disagree_are_not_settled(void **state)
{
    (void)state;
    grn_pool pool = {0};
    grn_space space = two_nodes(&pool);
    grn_random random = grn_random_stream(1, "flips", 0);
    double variance[2];
    grn_tally stuck = run_chains(&space, 0, (bool[]){true, true, true, false}, &random, &pool);
    grn_verdict verdict = grn_tally_judge(&stuck, (grn_stopping_rule){0.5, 0.05}, variance);
    assert_int_equal(verdict.n_unsettled, 1);
    assert_int_equal(verdict.worst[0], 1);
    assert_true(verdict.max_rhat > 2 && verdict.min_ess < 5 && verdict.settled_share == 0);
    assert_true(variance[0] > 0.04 && variance[1] == variance[0]);

    grn_tally mixed = run_chains(&space, 0.5, NULL, &random, &pool);
    for (size_t i = 0; i < 2; i++) {
        double risk = i ? 0.05 : 0;
        assert_int_equal(
            grn_tally_judge(&mixed, (grn_stopping_rule){0.02, risk}, variance).n_unsettled, 0);
        assert_int_equal(
            grn_tally_judge(&mixed, (grn_stopping_rule){0.004, risk}, variance).n_unsettled, 1);
    }
    grn_pool_free(&pool);
}

/* Every edge of n variables gets counts with the same error. */
static grn_tally like_edges(size_t n, grn_space *space, grn_pool *pool)
{
    grn_error err;
    assert_ok(grn_space_init(space, &(grn_space_plan){.n = n, .max_parents = 1}, pool, &err));
    grn_tally tally = grn_tally_make(space, 1, pool);
    uint32_t *counts = GRN_NEW(pool, uint32_t, n * n);
    for (size_t batch = 0; batch < GRN_MAX_BATCHES; batch++) {
        for (size_t edge = 0; edge < n * n; edge++)
            counts[edge] = edge / n == edge % n ? 0 : batch % 2 ? 450 : 550;
        grn_tally_add(&tally, counts, 1000);
    }
    return tally;
}

static void many_edges_share_one_risk(void **state)
{
    (void)state;
    grn_pool pool = {0};
    grn_space small, large;
    double variance[10];
    grn_tally few = like_edges(2, &small, &pool), many = like_edges(10, &large, &pool);
    /* Each edge is off by 2.576 errors once in 100: 0.02 in all for 2 edges, and 0.9 for 90. */
    double tolerance = 2.576 * grn_tally_estimate(&few, 1).error;
    assert_int_equal(
        grn_tally_judge(&few, (grn_stopping_rule){tolerance, 0.022}, variance).n_unsettled, 0);
    assert_int_equal(
        grn_tally_judge(&few, (grn_stopping_rule){tolerance, 0.018}, variance).n_unsettled, 2);
    assert_int_equal(
        grn_tally_judge(&many, (grn_stopping_rule){tolerance, 0.5}, variance).n_unsettled, 90);
    grn_pool_free(&pool);
}

/* The tolerance is the least at which the rule passes, so each trial stands at its very edge. */
static void the_risk_is_what_it_says(void **state)
{
    (void)state;
    enum { TRIALS = 400 };
    grn_pool pool = {0};
    grn_space space = two_nodes(&pool);
    grn_random random = grn_random_stream(2, "flips", 0);
    double variance[2], misses = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        grn_tally tally = run_chains(&space, 0.05, NULL, &random, &pool);
        grn_stopping_rule rule = {0.01, 0.04};
        while (grn_tally_judge(&tally, rule, variance).n_unsettled > 0)
            rule.tolerance *= 1.01;
        misses += fabs(grn_tally_estimate(&tally, 1).probability - 0.5) > rule.tolerance;
    }
    assert_near(misses / TRIALS, 0.04, 0.03);
    grn_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(errors_follow_the_autocorrelation),
                                       cmocka_unit_test(chains_that_disagree_are_not_settled),
                                       cmocka_unit_test(many_edges_share_one_risk),
                                       cmocka_unit_test(the_risk_is_what_it_says)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
