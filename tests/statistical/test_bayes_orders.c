/* The cubes, the chains over orders and their swaps with a network, against enumeration. */
#include <math.h>
#include <string.h>

#include "bayes/chain_state.h"
#include "bayes/elimination.h"
#include "bayes/exceptions.h"
#include "support/bayes.h"
#include "support/check.h"

enum { N = 9, SETS = 1 << N, NODES = 4, MOST_DAGS = 543, TRIALS = 20000 };

#define PASS 4.5 /* Standard deviations. */

typedef struct {
    grn_pool pool;
    grn_bayes_data data;
    grn_space space;
    grn_order_guide *guide;
    grn_random random;
} problem;

/* Tilts and leans are at random, since none may matter. */
static void make_problem(problem *p, size_t n, size_t max_parents, size_t entries, bool is_ruled)
{
    grn_rule rules[] = {
        {3, 1, GRN_RULE_REQUIRE, 0}, {0, 2, GRN_RULE_FORBID, 0}, {1, 2, GRN_RULE_WEIGH, 3}};
    grn_error err;
    *p = (problem){.random = grn_random_stream(1, "orders", 0)};
    p->data = toy_data((toy_plan){n, 25, 0, 0.6, 0, 2}, &p->pool);
    if (is_ruled) {
        p->data.forced = GRN_NEW(&p->pool, bool, n * p->data.m);
        memset(p->data.forced + p->data.m, true, 5);
    }
    grn_space_plan plan = {n, max_parents, GRN_PRIOR_FAIR, {rules, is_ruled ? 3 : 0, NULL}, NULL,
                           0};
    assert_ok(grn_space_init(&p->space, &plan, &p->pool, &err));
    p->guide = GRN_NEW(&p->pool, grn_order_guide, 1);
    grn_cubes *cubes = &p->guide->cubes;
    grn_edge_numbers merit;
    for (size_t i = 0; i < n * n; i++) {
        merit[i / n][i % n] = grn_random_uniform(&p->random);
        cubes->tilt[i / n][i % n] = 0.5 * grn_random_normal(&p->random);
    }
    grn_cubes_arrange(cubes, &p->space, p->data.m, grn_isa_best(), entries, merit);
    /* Four variables need no lanes, so they are given some. */
    if (n == NODES && entries > 8)
        cubes->cells = (grn_cube_cells){NULL, 1, GRN_CUBE_VECTOR, NULL};
    cubes->cells.entry = GRN_NEW(&p->pool, int32_t, 2 * n * entries);
    assert_ok(grn_cubes_fill(cubes, &p->data, 1, grn_isa_best(), 0, n, &err));
    p->guide->n_rungs = 3;
    p->guide->n_moves = 2;
    memcpy(p->guide->temperature, (double[]){1, 2, 5}, 3 * sizeof(double));
}

static void add_leans(problem *p)
{
    grn_cubes *cubes = &p->guide->cubes;
    for (size_t a = 1; a < p->space.n; a++) {
        for (size_t b = 0; b < a; b++) {
            cubes->lean[a][b] = (int32_t)(0.2 * grn_random_normal(&p->random) / cubes->unit);
            cubes->lean[b][a] = -cubes->lean[a][b];
        }
    }
}

static void add_exceptions(problem *p)
{
    grn_cubes *cubes = &p->guide->cubes;
    grn_findings *findings = GRN_NEW(&p->pool, grn_findings, 1);
    findings->moments = grn_moments_make(&p->data, grn_isa_best(), &p->pool);
    for (size_t i = 0; i < 200; i++) {
        grn_set best[N];
        grn_order order = grn_order_at_random(cubes, &p->random);
        grn_findings_study(findings, cubes, order.at, 1, true, best);
    }
    cubes->cells.exceptions = GRN_NEW(&p->pool, grn_cube_exceptions, p->space.n);
    grn_findings_list(findings, cubes, GRN_MOST_EXCEPTIONS);
    size_t count = 0;
    for (size_t child = 0; child < p->space.n; child++)
        count += cubes->cells.exceptions[child].count;
    assert_true(count >= p->space.n / 2);
}

/* Of a few orders at random, so that some orders are not covered. */
static grn_prefixes *add_prefixes(problem *p, size_t n_orders)
{
    grn_prefixes *prefixes = GRN_NEW(&p->pool, grn_prefixes, 1);
    grn_prefix_sums *sums = GRN_NEW(&p->pool, grn_prefix_sums, 1);
    for (size_t i = 0; i < n_orders; i++) {
        grn_order order = grn_order_at_random(&p->guide->cubes, &p->random);
        grn_prefixes_add(prefixes, order.at, p->space.n);
    }
    grn_prefixes_sum(prefixes, &p->guide->cubes, 1, sums);
    p->guide->prefixes = sums;
    return prefixes;
}

static double tilted_weight(const problem *p, size_t child, grn_set parents)
{
    double log_weight = grn_space_log_prior(&p->space, child, parents);
    if (log_weight == -INFINITY)
        return 0;
    for (grn_set rest = parents; rest; rest &= rest - 1)
        log_weight += p->guide->cubes.tilt[child][grn_set_first(rest)];
    return exp(log_weight + plain_score(&p->data, child, parents) -
               plain_score(&p->data, child, 0));
}

static void assert_draws_follow(problem *p, const grn_cube_query *query, const double *chance)
{
    double observed[SETS] = {0};
    for (size_t trial = 0; trial < TRIALS; trial++) {
        grn_set drawn;
        double told = grn_cubes_draw(&p->guide->cubes, query, &p->random, &drawn);
        assert_true(told == chance[drawn]);
        observed[drawn]++;
    }
    assert_near(chi_squared_excess(chance, observed, SETS), 0, PASS);
}

/* Of the parents that have lanes, keeps only the one whose lane weighs most. */
static grn_set without_idlers(const grn_cubes *cubes, size_t child, grn_set set,
                              const double *in_lane)
{
    grn_set leader = 0;
    double most = -1;
    for (grn_set rest = set; rest; rest &= rest - 1) {
        uint64_t lane = cubes->bit[child][grn_set_first(rest)] >> cubes->cells.n_bits;
        if (!lane)
            continue;
        set ^= rest & -rest;
        if (in_lane[grn_set_first(lane) + 1] > most) {
            most = in_lane[grn_set_first(lane) + 1];
            leader = rest & -rest;
        }
    }
    return set | leader;
}

static void a_cube_sums_and_draws_its_families(void **state)
{
    (void)state;
    for (size_t variant = 0; variant < 2; variant++) {
        problem p;
        make_problem(&p, N, 4, variant ? 64 : 256, variant);
        const grn_cubes *cubes = &p.guide->cubes;
        assert_int_equal(cubes->cells.n_lanes, variant ? GRN_CUBE_VECTOR : 1);
        for (uint8_t child = 0; child < 3; child++) {
            grn_set within = p.space.allowed[child] & ~grn_set_of(4 + child);
            uint64_t key = grn_cubes_key(cubes, child, within);
            double weight[SETS] = {0}, chance[SETS] = {0}, total = 0, whole = 0;
            for (grn_set set = 0; set < SETS; set++) {
                if (set & ~within)
                    continue;
                bool is_held =
                    grn_set_size(grn_cubes_key(cubes, child, set) >> cubes->cells.n_bits) < 2;
                total += weight[set] = is_held ? tilted_weight(&p, child, set) : 0;
                whole += chance[set] = grn_cubes_draw(cubes, &(grn_cube_query){child, key, 0, NULL},
                                                      NULL, &(grn_set){set});
            }
            assert_near(whole, 1, 1e-12);
            double in_lane[GRN_CUBE_VECTOR] = {0}, of_core[SETS] = {0}, best = 0;
            for (grn_set set = 0; set < SETS; set++) {
                uint64_t others = grn_cubes_key(cubes, child, set) >> cubes->cells.n_bits;
                best = fmax(best, in_lane[others ? grn_set_first(others) + 1 : 0] += weight[set]);
            }
            for (grn_set set = 0; set < SETS; set++)
                of_core[without_idlers(cubes, child, set, in_lane)] += chance[set];
            for (grn_set set = 0; set < SETS; set++)
                assert_near(of_core[set], weight[set] / total, 1e-3);
            const float favour[N] = {2, 1, 3, 0.5F, 1, 2, 4, 1, 3};
            grn_cube_query query = {child, key, 0, favour};
            for (grn_set set = 0; set < SETS; set++)
                chance[set] =
                    set & ~within ? 0 : grn_cubes_draw(cubes, &query, NULL, &(grn_set){set});
            assert_draws_follow(&p, &query, chance);
            int32_t found[2];
            cubes->kernel->look_up(&cubes->cells, &child, &key, 1, found);
            grn_cubes_portable.look_up(&cubes->cells, &child, &key, 1, found + 1);
            assert_int_equal(found[0], found[1]);
            assert_near(found[0] * cubes->unit, log(best), 1e-4);
        }
        grn_pool_free(&p.pool);
    }
}

static void a_draw_can_need_a_parent(void **state)
{
    (void)state;
    problem p;
    make_problem(&p, N, 4, 64, false);
    add_exceptions(&p);
    const grn_cubes *cubes = &p.guide->cubes;
    for (size_t parent = 1; parent < N; parent++) {
        grn_cube_query query = {0, cubes->whole_key[0], cubes->bit[0][parent], NULL};
        double chance[SETS] = {0}, whole = 0;
        for (grn_set set = 0; set < SETS; set += 2) {
            whole += chance[set] = grn_cubes_draw(cubes, &query, NULL, &(grn_set){set});
            assert_true(chance[set] == 0 || set & grn_set_of(parent));
        }
        assert_near(whole, 1, 1e-12);
        assert_draws_follow(&p, &query, chance);
    }
    grn_pool_free(&p.pool);
}

static void exceptions_are_looked_up_and_drawn(void **state)
{
    (void)state;
    problem p;
    make_problem(&p, N, 4, 16, true);
    add_exceptions(&p);
    const grn_cubes *cubes = &p.guide->cubes;
    grn_cube_cells without = cubes->cells;
    without.exceptions = NULL;
    size_t n_raised = 0;
    for (uint8_t child = 0; child < (uint8_t)N; child++) {
        const grn_cube_exceptions *listed = &cubes->cells.exceptions[child];
        double chance[SETS] = {0}, whole = 0;
        grn_cube_query query = {child, cubes->whole_key[child], 0, NULL};
        for (grn_set set = 0; set < SETS; set++) {
            if (set & ~p.space.allowed[child])
                continue;
            whole += chance[set] = grn_cubes_draw(cubes, &query, NULL, &(grn_set){set});
            uint64_t key = grn_cubes_key(cubes, child, set);
            int32_t found, best;
            grn_cubes_look_up(cubes, &child, &key, 1, &found);
            grn_cubes_portable.look_up(&without, &child, &key, 1, &best);
            n_raised += found > best;
            for (size_t i = 0; i < listed->count; i++) {
                if (listed->key[i] == key)
                    assert_near(listed->entry[i] * cubes->unit, log(tilted_weight(&p, child, set)),
                                1e-4);
                if (!(listed->key[i] & ~key) && listed->entry[i] > best)
                    best = listed->entry[i];
            }
            assert_int_equal(found, best);
        }
        assert_near(whole, 1, 1e-7);
        assert_draws_follow(&p, &query, chance);
    }
    assert_true(n_raised > 100);
    grn_pool_free(&p.pool);
}

static double plain_weight(const problem *p, size_t child, grn_set parents)
{
    return p->space.size_prior[grn_set_size(parents)] + plain_score(&p->data, child, parents);
}

static void elimination_keeps_the_rules_and_nears_the_best_family(void **state)
{
    (void)state;
    problem p;
    make_problem(&p, N, 4, 64, true);
    grn_moments moments = grn_moments_make(&p.data, grn_isa_best(), &p.pool);
    double gained = 0, possible = 0;
    for (size_t trial = 0; trial < 20; trial++) {
        grn_order order = grn_order_at_random(&p.guide->cubes, &p.random);
        grn_set best[N], earlier = 0;
        grn_eliminate(&moments, &p.space, order.at, best);
        for (size_t place = 0; place < N; earlier |= grn_set_of(order.at[place++])) {
            size_t v = order.at[place];
            assert_false(best[v] & ~earlier);
            assert_true(grn_space_log_prior(&p.space, v, best[v]) > -INFINITY);
            double least = plain_weight(&p, v, p.space.required[v]), top = least;
            for (grn_set set = earlier; set; set = (set - 1) & earlier)
                if (grn_space_log_prior(&p.space, v, set) > -INFINITY)
                    top = fmax(top, plain_weight(&p, v, set));
            gained += plain_weight(&p, v, best[v]) - least;
            possible += top - least;
        }
    }
    assert_true(gained > 0.95 * possible && possible > 100);
    grn_pool_free(&p.pool);
}

static void prefix_sums_draw_the_covered_orders_by_weight(void **state)
{
    (void)state;
    enum { SIZE = 5, CODES = 3125 };
    problem p;
    make_problem(&p, SIZE, 3, 64, false);
    add_leans(&p);
    const grn_prefixes *prefixes = add_prefixes(&p, 10);
    bool is_listed[1 << SIZE] = {false};
    for (size_t i = 1; i <= prefixes->count; i++)
        is_listed[prefixes->set[i]] = true;
    double chance[CODES] = {0}, observed[CODES] = {0}, total = 0;
    size_t n_covered = 0;
    for (size_t code = 0; code < CODES; code++) {
        grn_order order = {0};
        grn_set set = 0;
        bool is_covered = true;
        for (size_t place = 0, rest = code; place < SIZE; place++, rest /= SIZE)
            is_covered &= is_listed[set |= grn_set_of(order.at[place] = (uint8_t)(rest % SIZE))];
        if (grn_set_size(set) < SIZE)
            continue;
        assert_int_equal(grn_prefixes_cover(p.guide->prefixes, order.at, SIZE), is_covered);
        grn_order_weigh(&order, &p.guide->cubes);
        total += chance[code] = is_covered * exp(grn_order_score(&order, &p.guide->cubes));
        n_covered += is_covered;
    }
    assert_in_range(n_covered, 20, 110);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        uint8_t at[SIZE];
        size_t code = 0;
        grn_prefixes_draw(p.guide->prefixes, &p.random, at, SIZE);
        for (size_t place = SIZE; place-- > 0;)
            code = code * SIZE + at[place];
        assert_true(chance[code] > 0);
        observed[code]++;
    }
    for (size_t code = 0; code < CODES; code++)
        chance[code] /= total;
    assert_near(chi_squared_excess(chance, observed, CODES), 0, PASS);
    grn_pool_free(&p.pool);
}

static void any_number_of_lanes_is_looked_up(void **state)
{
    (void)state;
    grn_random random = grn_random_stream(1, "lanes", 0);
    const grn_cubes_kernel *kernel = KERNEL_PICK(grn_cubes, grn_isa_best());
    for (size_t trial = 0; trial < 800; trial++) {
        int32_t entry[GRN_MAX_SLOTS], found, best = INT32_MIN;
        grn_cube_cells cells = {entry, 0, (1 + trial % 8) * GRN_CUBE_VECTOR, NULL};
        uint64_t key = grn_random_bits(&random) >> (GRN_MAX_SLOTS + 1 - cells.n_lanes);
        for (size_t lane = 0; lane < cells.n_lanes; lane++) {
            entry[lane] = (int32_t)grn_random_below(&random, 2000) - 1000;
            if ((lane == 0 || key >> (lane - 1) & 1) && entry[lane] > best)
                best = entry[lane];
        }
        kernel->look_up(&cells, &(uint8_t){0}, &key, 1, &found);
        assert_int_equal(found, best);
    }
}

static void direct_scores_match_the_definition(void **state)
{
    (void)state;
    problem p;
    make_problem(&p, 9, 8, 256, true);
    grn_moments moments = grn_moments_make(&p.data, grn_isa_best(), &p.pool);
    for (size_t child = 0; child < 3; child++)
        for (grn_set set = 0; set < 512; set++)
            if (!(set & grn_set_of(child)))
                assert_near(grn_moments_score(&moments, child, set),
                            plain_score(&p.data, child, set), 1e-8);
    grn_pool_free(&p.pool);
}

/* In a chain of 3 beside 3 free variables, the 6 can be ordered in 6! / 3! ways. */
static void orders_are_counted_without_bias(void **state)
{
    (void)state;
    grn_random random = grn_random_stream(1, "count", 0);
    const grn_set chain[] = {0, 1, 2, 0, 0, 0}, collider[] = {0, 0, 3, 1, 0, 0};
    uint8_t at[6];
    double mean = 0;
    assert_near(exp(grn_count_orders_roughly(6, chain, false, at, &random)), 120, 1e-9);
    for (size_t trial = 0; trial < TRIALS; trial++)
        mean += exp(grn_count_orders_roughly(6, collider, false, at, &random)) / TRIALS;
    assert_near(mean, 5 * 30, 1); /* 0 -> 2 <- 1 and 0 -> 3 have 5 orders. */
}

static size_t code_of(const grn_set *parents)
{
    return parents[0] | parents[1] << 4 | parents[2] << 8 | parents[3] << 12;
}

/* What moves a chain; or, for OFFERS, what its coldest order offers in place of its networks. */
typedef enum { SWAPS, REVERSALS, OFFERS } mover;
typedef enum { NO_AID, SUMS, ATLAS } order_aid;

/* Chi-squared for the networks that a chain visits, thinned until they are as good as independent.
 */
static double excess_of_run(size_t entries, bool is_ruled, order_aid aid, mover by)
{
    bool orders_only = by == OFFERS, is_summed = aid == SUMS;
    problem p;
    grn_error err;
    make_problem(&p, NODES, 3, entries, is_ruled);
    grn_cubes *cubes = &p.guide->cubes;
    if (!is_summed && !orders_only)
        add_leans(&p);
    if (aid == ATLAS) {
        add_exceptions(&p);
        add_prefixes(&p, 4);
    }
    if (is_summed)
        grn_order_guide_sum(p.guide, GRN_NEW(&p.pool, double, 1 << NODES));
    grn_table whole = toy_table(&p.data, &p.space, (grn_screen){0}, grn_isa_best(), &p.pool);
    grn_space small = p.space;
    small.max_parents = 2;
    grn_table table = toy_table(&p.data, &small, (grn_screen){0}, grn_isa_best(), &p.pool);
    grn_heat heat = toy_heat(&table, 1, false, &p.pool);
    size_t count;
    const toy_dag *dags = enumerate_dags(&whole, 1, &count, &p.pool);
    double probability[MOST_DAGS], observed[MOST_DAGS] = {0};
    uint16_t *number = GRN_NEW(&p.pool, uint16_t, 1 << NODES * NODES);
    for (size_t i = 0; i < count; i++) {
        probability[i] = dags[i].probability;
        number[code_of(dags[i].parents)] = (uint16_t)(i + 1);
    }
    grn_sampler_plan plan = {
        .mix = {[GRN_MOVE_PARENTS] = 1, [GRN_MOVE_EDGE] = 4, [GRN_MOVE_REVERSAL] = 1},
        .moves_per_iteration = cubes->cells.n_lanes > 1 ? 24 : 1,
        .data = &p.data,
        .space = &p.space,
        .orders = p.guide,
        .order_offers = by == REVERSALS ? 0 : 4,
        .isa = grn_isa_best()};
    if (by == REVERSALS) {
        plan.mix[GRN_MOVE_REVERSAL] = 20;
        plan.moves_per_iteration = 50;
    }
    grn_sampler *sampler;
    grn_chain *chain;
    grn_move_counts counts = {0};
    assert_ok(grn_sampler_make(&sampler, &plan, &table, &heat, &p.pool, &err));
    grn_sampler_focus(sampler, (double[]){1, 8, 0, 2});
    assert_ok(grn_chain_make(&chain, sampler, 0, &p.pool, &err));
    for (size_t trial = 0; trial < TRIALS / 2; trial++) {
        for (size_t i = 0; i < 6; i++)
            grn_chain_iterate(chain, &heat, &counts);
        grn_set parents[NODES];
        memcpy(parents, grn_chain_parents(chain), sizeof parents);
        if (orders_only)
            grn_order_draw_network(grn_order_on(chain->orders, 0), cubes, &p.random, parents);
        assert_true(number[code_of(parents)] > 0 || orders_only);
        observed[number[code_of(parents)] ? number[code_of(parents)] - 1 : 0]++;
    }
    assert_true(counts.accepted[by == REVERSALS ? GRN_MOVE_REVERSAL : GRN_MOVE_ORDER] >
                TRIALS); /* Or other moves would be all that is tested. */
    double excess = chi_squared_excess(probability, observed, count);
    grn_pool_free(&p.pool);
    return excess;
}

static void swaps_with_orders_keep_the_posterior(void **state)
{
    (void)state;
    assert_near(excess_of_run(8, false, SUMS, SWAPS), 0, PASS);
    assert_near(excess_of_run(8, true, NO_AID, SWAPS), 0, PASS);
    assert_near(excess_of_run(16, false, NO_AID, SWAPS), 0, PASS);
    assert_near(excess_of_run(16, false, ATLAS, SWAPS), 0, PASS);
}

static void moves_by_cube_keep_the_posterior(void **state)
{
    (void)state;
    assert_near(excess_of_run(8, true, NO_AID, REVERSALS), 0, PASS);
    assert_near(excess_of_run(16, false, NO_AID, REVERSALS), 0, PASS);
    assert_near(excess_of_run(16, false, ATLAS, REVERSALS), 0, PASS);
}

static void the_offers_alone_would_not(void **state)
{
    (void)state;
    assert_true(excess_of_run(8, false, SUMS, OFFERS) > 2 * PASS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cube_sums_and_draws_its_families),
        cmocka_unit_test(a_draw_can_need_a_parent),
        cmocka_unit_test(exceptions_are_looked_up_and_drawn),
        cmocka_unit_test(elimination_keeps_the_rules_and_nears_the_best_family),
        cmocka_unit_test(prefix_sums_draw_the_covered_orders_by_weight),
        cmocka_unit_test(any_number_of_lanes_is_looked_up),
        cmocka_unit_test(direct_scores_match_the_definition),
        cmocka_unit_test(orders_are_counted_without_bias),
        cmocka_unit_test(swaps_with_orders_keep_the_posterior),
        cmocka_unit_test(moves_by_cube_keep_the_posterior),
        cmocka_unit_test(the_offers_alone_would_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
