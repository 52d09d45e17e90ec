/* grn_sample as a caller of the library sees it: the ensemble and its stop, on data in memory. */
#include <string.h>

#include "core/random.h"
#include "grapnel/sample.h"
#include "run/result.h"
#include "support/check.h"

enum { GENES = 5, SAMPLES = 40 };

static int make_data(void **state)
{
    static double values[GENES * SAMPLES];
    static grn_expression data = {.n_genes = GENES, .n_samples = SAMPLES, .values = values};
    grn_error err;
    grn_random random = grn_random_stream(1, "genes", 0);
    for (size_t i = 0; i < GENES * SAMPLES; i++)
        values[i] = grn_random_normal(&random) + (i < SAMPLES ? 0 : values[i - SAMPLES]);
    for (size_t gene = 0; gene < GENES; gene++)
        assert_ok(grn_names_add(&data.genes, &"ABCDE"[gene], 1, &err));
    *state = &data;
    return 0;
}

static int free_data(void **state)
{
    grn_names_free(&((grn_expression *)*state)->genes);
    return 0;
}

/* `words` are names and values in turn, and end with NULL. */
static grn_result *sample(const grn_context *context, const grn_expression *data, grn_status wanted,
                          const char *const *words)
{
    grn_error err;
    options settings;
    options_init(&settings, SAMPLE);
    for (; *words; words += 2)
        assert_ok(
            option_set(&settings, option_find(SAMPLE, words[0], strlen(words[0])), words[1], &err));
    grn_result *result;
    grn_problem problem = {.data = data, .as_matrix = true};
    assert_int_equal(grn_sample(context, &problem, &settings, &result, &err), wanted);
    assert_true((result != NULL) == (wanted == GRN_OK || wanted == GRN_NOT_CONVERGED));
    return result;
}

#define SAMPLE_WITH(wanted, ...) sample(NULL, *state, wanted, (const char *[]){__VA_ARGS__, NULL})

static int64_t count_of(const grn_result *result, const char *name)
{
    return *(const int64_t *)grn_result_find(result, name)->data;
}

static void assert_same(const grn_result *a, const grn_result *b)
{
    const grn_array *array;
    for (size_t i = 0; (array = grn_result_at(a, i)); i++) {
        size_t bytes = array->type == GRN_TEXT ? 0 : type_bytes(array->type);
        for (size_t dim = 0; dim < array->n_dims; dim++)
            bytes *= array->dims[dim];
        const grn_array *other = grn_result_find(b, array->name);
        assert_memory_equal(array->dims, other->dims, sizeof array->dims);
        assert_memory_equal(array->data, other->data, bytes);
    }
}

/* With the given ladder, 4 threads split both replicas, so swaps go between threads. */
static void threads_do_not_change_a_bit(void **state)
{
    const char *ladders[] = {"auto", "1,1,3"};
    for (size_t i = 0; i < 2; i++) {
        grn_result *one =
            SAMPLE_WITH(GRN_OK, "temperatures", ladders[i], "tolerance", "0.1", "threads", "1");
        grn_result *four =
            SAMPLE_WITH(GRN_OK, "temperatures", ladders[i], "tolerance", "0.1", "threads", "4");
        assert_same(one, four);
        grn_result_free(one);
        grn_result_free(four);
    }
}

static void a_run_stops_when_it_is_within_its_tolerance(void **state)
{
    grn_result *exact = SAMPLE_WITH(GRN_OK, "sampler", "exact");
    grn_result *rough = SAMPLE_WITH(GRN_OK, "tolerance", "0.06");
    grn_result *fine = SAMPLE_WITH(GRN_OK, "tolerance", "0.015");
    const float *truth = grn_result_find(exact, "network")->data;
    for (size_t i = 0; i < GENES * GENES; i++) {
        assert_near(((const float *)grn_result_find(rough, "network")->data)[i], truth[i], 0.06);
        assert_near(((const float *)grn_result_find(fine, "network")->data)[i], truth[i], 0.015);
    }
    assert_int_equal(count_of(fine, "convergence/converged"), 1);
    assert_true(count_of(fine, "convergence/iterations") >
                4 * count_of(rough, "convergence/iterations"));
    grn_result_free(exact);
    grn_result_free(rough);
    grn_result_free(fine);
}

static void a_run_at_its_cap_still_gives_its_result(void **state)
{
    grn_result *result = SAMPLE_WITH(GRN_NOT_CONVERGED, "max-iterations", "20");
    assert_int_equal(count_of(result, "convergence/converged"), 0);
    assert_int_equal(count_of(result, "convergence/iterations"), 20);
    grn_result_free(result);
}

static bool at_once(void *state)
{
    (void)state;
    return true;
}

static void a_run_can_be_cancelled(void **state)
{
    grn_context context = {.monitor.cancelled = at_once};
    sample(&context, *state, GRN_STOPPED,
           (const char *[]){"iterations", "1000000000", "threads", "2", NULL});
    sample(&context, *state, GRN_STOPPED,
           (const char *[]){"iterations", "1000000000", "sampler", "structure", NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_do_not_change_a_bit),
        cmocka_unit_test(a_run_stops_when_it_is_within_its_tolerance),
        cmocka_unit_test(a_run_at_its_cap_still_gives_its_result),
        cmocka_unit_test(a_run_can_be_cancelled)};
    return cmocka_run_group_tests(tests, make_data, free_data);
}
