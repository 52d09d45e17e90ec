/* Each move, and the swap, must leave the posterior on 4 nodes as it is.
 *
 * A chain is put at an exact draw and makes a few moves. Where it ends must then be an exact draw
 * too, and trials are independent, so a chi-squared test applies. */
#include <math.h>
#include <string.h>

#include "bayes/chain_state.h"
#include "bayes/ladder.h"
#include "support/bayes.h"
#include "support/check.h"

enum { NODES = 4, TRIALS = 25000, STEPS = 8, MOST_DAGS = 543 };

#define PASS 4.5 /* Standard deviations. */

typedef struct {
    size_t count;
    const toy_dag *dags;
    double probability[MOST_DAGS], cumulative[MOST_DAGS], observed[MOST_DAGS];
    uint16_t number[1 << NODES * NODES];
} target;

typedef struct {
    grn_pool pool;
    grn_space space;
    grn_table table;
    grn_random random;
    double kept_cost;
} problem;

static size_t code_of(const grn_set *parents)
{
    return parents[0] | parents[1] << 4 | parents[2] << 8 | parents[3] << 12;
}

static void make_problem(problem *p, bool pruned, bool constrained)
{
    grn_rule rules[] = {{3, 1, GRN_RULE_REQUIRE, 0}, {0, 2, GRN_RULE_FORBID, 0}};
    grn_error err;
    *p = (problem){.random = grn_random_stream(1, "exact draws", 0)};
    grn_bayes_data data = toy_data((toy_plan){NODES, 40, 3, 0.6, 0, 2}, &p->pool);
    grn_space_plan plan = {NODES, 3, GRN_PRIOR_FAIR, {rules, constrained ? 2 : 0, NULL}, NULL, 0};
    assert_ok(grn_space_init(&p->space, &plan, &p->pool, &err));
    p->table = toy_table(&data, &p->space, (grn_screen){.prune = pruned ? 0.02 : 0}, grn_isa_best(),
                         &p->pool);
    assert_true(constrained || pruned == (p->table.n_families < 32));
}

static double count_edges(const toy_dag *dag)
{
    double count = 0;
    for (size_t v = 0; v < NODES; v++)
        count += (double)grn_set_size(dag->parents[v]);
    return count;
}

static target *make_target(problem *p, double temperature)
{
    target *t = GRN_NEW(&p->pool, target, 1);
    t->dags = enumerate_dags(&p->table, 1 / temperature, &t->count, &p->pool);
    double total = 0, whole = 0, cost = (1 - 1 / temperature) * p->kept_cost;
    for (size_t i = 0; i < t->count; i++)
        whole += t->probability[i] = t->dags[i].probability * exp(-cost * count_edges(&t->dags[i]));
    for (size_t i = 0; i < t->count; i++) {
        t->cumulative[i] = total += t->probability[i] /= whole;
        t->number[code_of(t->dags[i].parents)] = (uint16_t)(i + 1);
    }
    return t;
}

static const toy_dag *exact_draw(problem *p, const target *t)
{
    double uniform = grn_random_uniform(&p->random);
    size_t low = 0;
    for (size_t step = 512; step > 0; step /= 2)
        if (low + step < t->count && t->cumulative[low + step - 1] <= uniform)
            low += step;
    return &t->dags[low];
}

static void place(grn_chain *chain, const toy_dag *dag)
{
    for (size_t v = 0; v < NODES; v++)
        grn_chain_set_family(chain, v, dag->parents[v]);
}

static void observe(target *t, const grn_set *parents)
{
    size_t number = t->number[code_of(parents)];
    assert_true(number > 0); /* Otherwise it has a cycle, or a family that is not allowed. */
    t->observed[number - 1]++;
}

static double posterior_ratio(const grn_chain *chain, const grn_proposal *proposal)
{
    double gain = 0;
    for (size_t i = 0; i < proposal->cut.count; i++)
        gain += proposal->family[i].score - chain->score[proposal->cut.node[i]];
    return exp(chain->heat->beta * gain);
}

typedef enum { AS_BUILT, POSTERIOR_RATIO_ONLY, ALWAYS_ACCEPT } fault;

static double excess_after(problem *p, grn_move move, double temperature, bool linear, fault broken)
{
    grn_error err;
    target *t = make_target(p, temperature);
    grn_heat heat = toy_heat(&p->table, 1 / temperature, false, &p->pool);
    grn_heat_set(&heat, temperature, p->kept_cost);
    for (size_t v = 0; v < NODES; v++)
        grn_heat_fill(&heat, &p->table, v);
    grn_heat importance = toy_heat(&p->table, 1, true, &p->pool);
    grn_sampler_plan plan = {
        .joint_size = 4, .importance = linear ? &importance : NULL, .isa = grn_isa_best()};
    plan.mix[move] = 1;
    grn_sampler *sampler;
    grn_chain *chain;
    assert_ok(grn_sampler_make(&sampler, &plan, &p->table, &heat, &p->pool, &err));
    grn_sampler_focus(sampler, (double[]){1, 0, 4, 2});
    assert_ok(grn_chain_make(&chain, sampler, move, &p->pool, &err));
    size_t changes = 0;
    for (size_t trial = 0; trial < TRIALS; trial++) {
        place(chain, exact_draw(p, t));
        for (size_t step = 0; step < STEPS; step++) {
            grn_proposal proposal;
            double bar = grn_random_uniform(&chain->random);
            if (!grn_propose(chain, move, broken ? 0 : bar, &proposal))
                continue;
            proposal.bar = bar;
            if (broken)
                proposal.ratio = broken == ALWAYS_ACCEPT ? 1 : posterior_ratio(chain, &proposal);
            changes += grn_chain_settle(chain, &proposal);
        }
        observe(t, grn_chain_parents(chain));
    }
    assert_true(changes > TRIALS / 10); /* Standing still would pass. */
    return chi_squared_excess(t->probability, t->observed, t->count);
}

static void each_move_keeps_the_posterior(void **state)
{
    (void)state;
    for (size_t variant = 0; variant < 5; variant++) {
        problem p;
        make_problem(&p, variant & 1, variant == 4);
        double temperature = variant < 2 ? 1 : 3;
        for (grn_move move = 0; move <= GRN_MOVE_JOINT; move++)
            assert_near(excess_after(&p, move, temperature, false, AS_BUILT), 0, PASS);
        assert_near(excess_after(&p, GRN_MOVE_IMPORTANCE, temperature, true, AS_BUILT), 0, PASS);
        assert_near(excess_after(&p, GRN_MOVE_DIN, temperature, true, AS_BUILT), 0, PASS);
        grn_pool_free(&p.pool);
    }
}

static void default_moves_keep_a_heat_with_an_edge_cost(void **state)
{
    (void)state;
    const grn_move used[] = {GRN_MOVE_PARENTS, GRN_MOVE_EDGE, GRN_MOVE_REVERSAL, GRN_MOVE_JOINT};
    problem p;
    make_problem(&p, false, false);
    p.kept_cost = 2;
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        assert_near(excess_after(&p, used[i], 3, false, AS_BUILT), 0, PASS);
    grn_pool_free(&p.pool);
}

static void a_dropped_hastings_ratio_is_caught(void **state)
{
    (void)state;
    problem p;
    make_problem(&p, false, false);
    for (grn_move move = 0; move <= GRN_MOVE_JOINT; move++) {
        /* The edge move is symmetric, and the parents move is a Gibbs draw. */
        if (move != GRN_MOVE_EDGE)
            assert_true(excess_after(&p, move, 3, false, POSTERIOR_RATIO_ONLY) > 2 * PASS);
        if (move != GRN_MOVE_PARENTS)
            assert_true(excess_after(&p, move, 1, false, ALWAYS_ACCEPT) > 2 * PASS);
    }
    grn_pool_free(&p.pool);
}

/* The worst rung, when the swaps are told that the temperatures are `told`. */
static double excess_after_swaps(bool pruned, const double *told)
{
    problem p;
    make_problem(&p, pruned, false);
    target *rung[] = {make_target(&p, 1), make_target(&p, 3), make_target(&p, 9)};
    grn_ladder ladder;
    grn_ladder_init(&ladder, 3, 1, 0);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        const toy_dag *held[3];
        double score[3];
        for (size_t chain = 0; chain < 3; chain++) {
            held[chain] = exact_draw(&p, rung[ladder.rung_of[chain]]);
            score[chain] = held[chain]->score;
        }
        for (size_t round = 0; round < 3; round++)
            grn_ladder_swap(&ladder, told, score);
        for (size_t i = 0; i < 3; i++)
            observe(rung[i], held[ladder.chain_on[i]]->parents);
    }
    assert_true(ladder.round_trips > TRIALS / 20);
    double worst = 0;
    for (size_t i = 0; i < 3; i++)
        worst = fmax(worst,
                     chi_squared_excess(rung[i]->probability, rung[i]->observed, rung[i]->count));
    grn_pool_free(&p.pool);
    return worst;
}

static void swaps_keep_every_temperature(void **state)
{
    (void)state;
    assert_true(excess_after_swaps(false, (double[]){1, 3, 9}) < PASS);
    assert_true(excess_after_swaps(true, (double[]){1, 3, 9}) < PASS);
    assert_true(excess_after_swaps(false, (double[]){1, 2, 9}) > 2 * PASS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_move_keeps_the_posterior),
        cmocka_unit_test(default_moves_keep_a_heat_with_an_edge_cost),
        cmocka_unit_test(a_dropped_hastings_ratio_is_caught),
        cmocka_unit_test(swaps_keep_every_temperature)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
