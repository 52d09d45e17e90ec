/* Whole jobs through the public interface: the team, the bootstrap, cancelling and the two calls.
 */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "grapnel/infer.h"
#include "grapnel/mim.h"
#include "grapnel/network.h"
#include "grapnel/run.h"
#include "mi/resample.h"
#include "run/shared.h"
#include "run/threads.h"
#include "support/awkward.h"
#include "support/check.h"
#include "support/nodes.h"

/* Names and values take turns, up to a NULL. */
static grn_settings *settings_of(const char *const *words)
{
    grn_error err;
    grn_settings *settings;
    assert_ok(grn_settings_create("infer", &settings, &err));
    for (; *words; words += 2)
        assert_ok(grn_settings_set(settings, words[0], words[1], &err));
    return settings;
}

static grn_result *inferred(const grn_problem *problem, const char *const *words)
{
    grn_error err;
    grn_result *result;
    grn_settings *settings = settings_of(words);
    assert_ok(grn_infer(NULL, problem, settings, &result, &err));
    grn_settings_free(settings);
    return result;
}

#define INFERRED(problem, ...) inferred(problem, (const char *[]){__VA_ARGS__, NULL})

static const float *floats_of(const grn_result *result, const char *name)
{
    const grn_array *array = grn_result_find(result, name);
    assert_non_null(array);
    return array->data;
}

static grn_status exercise(const team *ranks, void *state, grn_error *err)
{
    atomic_int *n_wrong = state;
    int rank = ranks->rank, size = ranks->size;
    for (int round = 0; round < 200; round++) {
        int64_t sums[19] = {[18] = rank + round};
        team_reduce(ranks, sums, sizeof sums, TEAM_SUM);
        int told = rank + round, heard[2], next = (rank + 1) % size,
            before = (rank + size - 1) % size;
        team_trade(ranks,
                   (team_parcel[]){{next, &told, sizeof told, heard, sizeof told},
                                   {before, &told, sizeof told, heard + 1, sizeof told}},
                   2);
        team_broadcast(ranks, &told, sizeof told, round % size);
        *n_wrong += sums[18] != size * (size - 1) / 2 + size * round || heard[0] != next + round ||
                    heard[1] != before + round || told != round % size + round ||
                    team_min(ranks, rank + 1) != 1;
    }
    return team_agree(ranks, rank >= 2 ? GRN_FAIL(err, GRN_ERR_INPUT, "rank %d", rank) : GRN_OK,
                      err);
}

static void threads_agree_and_trade(void **state)
{
    (void)state;
    grn_error err;
    atomic_int n_wrong = 0;
    assert_int_equal(threads_run(5, exercise, &n_wrong, &err), GRN_ERR_INPUT);
    assert_string_equal(err.message, "rank 2");
    assert_int_equal(n_wrong, 0);
}

/* An edge's support is the share of the subsamples among whose best edges it is. */
static void check_support(const char *method)
{
    enum { GENES = 14, SAMPLES = 50, KEPT = 32, ROUNDS = 4 };
    grn_error err;
    grn_pool pool = {0};
    grn_expression data = awkward_data(&pool, (awkward_shape){GENES, SAMPLES, .seed = 3});
    float expected[GENES * GENES] = {0};
    for (uint64_t round = 0; round < ROUNDS; round++) {
        grn_resample part;
        assert_ok(grn_subsample_init(&part, &data, KEPT, 1, round, &err));
        part.copy.values = GRN_NEW(&pool, double, part.n_values);
        grn_resample_fill(&part, 0, GENES);
        grn_result *alone = INFERRED(&((grn_problem){.data = &part.copy, .as_matrix = true}),
                                     "method", method, "top", "20", "threads", "1");
        for (size_t at = 0; at < GENES * GENES; at++)
            expected[at] += floats_of(alone, "network")[at] > 0 ? 1.0F / ROUNDS : 0;
        grn_result_free(alone);
        grn_resample_free(&part);
    }
    grn_result *whole = INFERRED(&((grn_problem){.data = &data}), "method", method, "top", "20",
                                 "bootstraps", "4", "threads", "3");
    const uint32_t *sources = grn_result_find(whole, "edges/source")->data;
    const uint32_t *targets = grn_result_find(whole, "edges/target")->data;
    size_t count = grn_result_find(whole, "edges/source")->dims[0], n_doubtful = 0;
    for (size_t i = 0; i < count; i++) {
        assert_near(floats_of(whole, "edges/support")[i], expected[sources[i] * GENES + targets[i]],
                    0);
        n_doubtful += floats_of(whole, "edges/support")[i] < 1;
    }
    assert_in_range(n_doubtful, 1, count - 1);
    grn_result_free(whole);
    grn_pool_free(&pool);
}

static void support_counts_the_subsamples_networks(void **state)
{
    (void)state;
    static const char *const methods[] = {"clr", "aracne", "mrnet", "pcor", "consensus"};
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        check_support(methods[i]);
}

static void the_two_calls_agree_with_the_job_where_genes_are_constant(void **state)
{
    (void)state;
    enum { GENES = 40, SAMPLES = 30 };
    static const char *const names[] = {"clr", "aracne", "mrnet", "mrnetb", "relevance"};
    grn_error err;
    grn_pool pool = {0};
    grn_expression data =
        awkward_data(&pool, (awkward_shape){GENES, SAMPLES, .missing = 0.02, .seed = 5});
    for (size_t gene = 0; gene < GENES; gene += 3)
        memset(data.values + gene * SAMPLES, 0, SAMPLES * sizeof *data.values);
    float mim[GENES * GENES], network[GENES * GENES];
    assert_ok(grn_mim_compute(&data, &(grn_mim_settings){.isa = grn_isa_best()}, true, mim, &err));
    for (grn_method method = GRN_METHOD_CLR; method <= GRN_METHOD_RELEVANCE; method++) {
        assert_ok(grn_network_compute(
            mim, GENES, &(grn_network_settings){method, 0, grn_isa_best()}, network, &err));
        grn_result *result = INFERRED(&((grn_problem){.data = &data, .as_matrix = true}), "method",
                                      names[method], "threads", "2");
        assert_memory_equal(network, floats_of(result, "network"), sizeof network);
        grn_result_free(result);
    }
    grn_pool_free(&pool);
}

enum { SMALL = 24 };
typedef struct {
    const grn_expression *data;
    float expected[SMALL * SMALL];
    atomic_int n_wrong;
} rivalry;

static const grn_mim_settings pearson = {.estimator = GRN_ESTIMATOR_PEARSON};

static void *compute_often(void *state)
{
    rivalry *all = state;
    for (int round = 0; round < 50; round++) {
        grn_error err;
        float mim[SMALL * SMALL];
        bool is_right = grn_mim_compute(all->data, &pearson, false, mim, &err) == GRN_OK;
        for (size_t at = 0; at < SMALL * SMALL; at++)
            is_right = is_right && mim[at] == all->expected[at];
        all->n_wrong += !is_right;
    }
    return NULL;
}

static void callers_may_run_side_by_side(void **state)
{
    (void)state;
    grn_error err;
    grn_pool pool = {0};
    grn_expression data = awkward_data(&pool, (awkward_shape){SMALL, 40, .seed = 7});
    rivalry all = {.data = &data};
    assert_ok(grn_mim_compute(&data, &pearson, false, all.expected, &err));
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, compute_often, &all), 0);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(all.n_wrong, 0);
    grn_pool_free(&pool);
}

typedef struct {
    grn_problem problem;
    const grn_settings *settings;
    const float *expected;
} spread_job;

static grn_status infer_on_nodes(const team *threads, void *state, grn_error *err)
{
    const spread_job *asked = state;
    team nodes = team_of_nodes(threads);
    grn_result *result;
    GRN_OR_RETURN(
        grn_infer(&(grn_context){.team = &nodes}, &asked->problem, asked->settings, &result, err));
    const grn_array *support = grn_result_find(result, "edges/support");
    bool is_same = true;
    for (size_t i = 0; threads->rank == 0 && i < support->dims[0]; i++)
        is_same = is_same && ((const float *)support->data)[i] == asked->expected[i];
    grn_result_free(result);
    return is_same ? GRN_OK : GRN_FAIL(err, GRN_ERR_INPUT, "the support differs");
}

static void nodes_that_share_no_memory_find_the_same_support(void **state)
{
    (void)state;
    static const char *const words[] = {"method", "consensus", "fdr", "1", "bootstraps", "2", NULL};
    grn_error err;
    grn_pool pool = {0};
    grn_expression data = awkward_data(&pool, (awkward_shape){270, 20, .seed = 9});
    bool is_regulator[270] = {[1] = true, [2] = true, [100] = true, [269] = true};
    spread_job asked = {{.data = &data, .is_regulator = is_regulator}, settings_of(words), NULL};
    grn_result *alone = inferred(&asked.problem, words);
    assert_true(grn_result_find(alone, "edges/support")->dims[0] > 4);
    asked.expected = floats_of(alone, "edges/support");
    assert_ok(threads_run(3, infer_on_nodes, &asked, &err));
    grn_settings_free((grn_settings *)asked.settings);
    grn_result_free(alone);
    grn_pool_free(&pool);
}

static bool cancel_on_own_thread(void *state)
{
    return pthread_equal(*(pthread_t *)state, pthread_self());
}

static void a_cancelled_job_stops(void **state)
{
    (void)state;
    grn_error err;
    grn_pool pool = {0};
    grn_expression data = awkward_data(&pool, (awkward_shape){60, 30, .seed = 1});
    grn_settings *settings =
        settings_of((const char *[]){"bootstraps", "1000000", "threads", "3", NULL});
    pthread_t caller = pthread_self();
    grn_context context = {.monitor = {.cancelled = cancel_on_own_thread, .state = &caller}};
    grn_result *result;
    assert_int_equal(grn_infer(&context, &(grn_problem){.data = &data}, settings, &result, &err),
                     GRN_STOPPED);
    assert_null(result);
    grn_settings_free(settings);
    grn_pool_free(&pool);
}

static void a_sparse_matrix_gives_what_the_dense_one_gives(void **state)
{
    (void)state;
    enum { GENES = 12, SAMPLES = 40, CELLS = GENES * SAMPLES };
    grn_error err;
    grn_pool pool = {0};
    grn_expression data =
        awkward_data(&pool, (awkward_shape){GENES, SAMPLES, .zeros = 0.6, .seed = 2});
    double values[CELLS];
    int32_t shape[] = {GENES, SAMPLES}, starts[SAMPLES + 1] = {0}, places[CELLS], count = 0;
    for (int32_t sample = 0; sample < SAMPLES; starts[++sample] = count)
        for (int32_t gene = GENES - 1; gene >= 0; gene--) {
            values[count] = data.values[gene * SAMPLES + sample];
            places[count] = gene;
            count += values[count] != 0;
        }
    const grn_array dense[] = {{"shape", GRN_INT32, 1, {2}, shape},
                               {"values", GRN_FLOAT64, 1, {CELLS}, data.values}};
    const grn_array sparse[] = {dense[0],
                                {"values", GRN_FLOAT64, 1, {(size_t)count}, values},
                                {"starts", GRN_INT32, 1, {SAMPLES + 1}, starts},
                                {"places", GRN_INT32, 1, {(size_t)count}, places},
                                {"by_sample", GRN_INT32, 1, {1}, shape}};
    grn_settings *settings = settings_of((const char *[]){"top", "20", NULL});
    grn_result *one, *other;
    assert_ok(grn_run(NULL, "infer", dense, 2, settings, &one, &err));
    assert_ok(grn_run(NULL, "infer", sparse, 5, settings, &other, &err));
    assert_memory_equal(floats_of(one, "edges/score"), floats_of(other, "edges/score"),
                        20 * sizeof(float));
    grn_result_free(one);
    grn_result_free(other);
    places[count - 1] = GENES;
    assert_int_equal(grn_run(NULL, "infer", sparse, 5, settings, &other, &err), GRN_ERR_INPUT);
    grn_settings_free(settings);
    grn_pool_free(&pool);
}

static void bad_settings_are_named(void **state)
{
    (void)state;
    grn_error err;
    grn_settings *settings = settings_of((const char *[]){"method", "clr", "eps", "0.1", NULL});
    assert_int_equal(grn_settings_set(settings, "metod", "clr", &err), GRN_ERR_USAGE);
    assert_non_null(strstr(err.message, "did you mean method"));
    assert_int_equal(grn_settings_set(settings, "top", "0", &err), GRN_ERR_USAGE);
    assert_int_equal(grn_settings_set(settings, "cache", "folder", &err), GRN_ERR_USAGE);
    grn_result *result;
    assert_int_equal(
        grn_infer(NULL, &(grn_problem){.data = &(grn_expression){0}}, settings, &result, &err),
        GRN_ERR_USAGE);
    assert_non_null(strstr(err.message, "--eps has no effect"));
    grn_settings_free(settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_agree_and_trade),
        cmocka_unit_test(support_counts_the_subsamples_networks),
        cmocka_unit_test(the_two_calls_agree_with_the_job_where_genes_are_constant),
        cmocka_unit_test(callers_may_run_side_by_side),
        cmocka_unit_test(nodes_that_share_no_memory_find_the_same_support),
        cmocka_unit_test(a_cancelled_job_stops),
        cmocka_unit_test(a_sparse_matrix_gives_what_the_dense_one_gives),
        cmocka_unit_test(bad_settings_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
