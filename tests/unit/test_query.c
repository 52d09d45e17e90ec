/* A query from memory to memory. test_query.py holds the statistics. */
#include "grapnel/query.h"

#include "run/options.h"
#include "support/check.h"

/* A -> B -> C in one network, and A -> B alone in the other. */
static const int32_t ARCS[] = {1, 2, 0, 1, 0, 1}, SOURCE[] = {0, 1}, TARGET[] = {1, 2};
static const int64_t START[] = {0, 2, 3};
static const double PROBABILITY[] = {1, 0.5};
static const float VALUES[] = {1, 2, 3, 4, 2, 4, 7, 8, 9, 5, 3, 1};

static bool always(void *state)
{
    (void)state;
    return true;
}

static grn_status ask(const char *question, const grn_context *context, grn_result **result)
{
    grn_error err;
    grn_names genes = {0};
    for (const char *name = "ABC"; *name; name++)
        assert_ok(grn_names_add(&genes, name, 1, &err));
    grn_posterior posterior = {&genes, 2,     SOURCE, TARGET, PROBABILITY, 2,
                               3,      START, ARCS,   4,      VALUES,      NULL};
    options settings;
    options_init(&settings, QUERY);
    grn_status status = grn_query(context, &posterior, question, &settings, result, &err);
    grn_names_free(&genes);
    return status;
}

static void each_question_is_answered(void **state)
{
    (void)state;
    const char *const questions[] = {"ancestors", "blanket", "effects", "network"};
    const size_t counts[] = {3, 2, 3, 2};
    for (size_t i = 0; i < 4; i++) {
        grn_result *result;
        assert_int_equal(ask(questions[i], NULL, &result), GRN_OK);
        const grn_array *scores = grn_result_find(result, "edges/score");
        assert_int_equal(scores->dims[0], counts[i]);
        assert_true(((const float *)scores->data)[0] == 1 &&
                    ((const float *)scores->data)[1] == 0.5F);
        grn_result_free(result);
    }
}

static void a_cancelled_query_gives_nothing(void **state)
{
    (void)state;
    grn_result *result;
    assert_int_equal(ask("effects", &(grn_context){.monitor.cancelled = always}, &result),
                     GRN_STOPPED);
    assert_null(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_question_is_answered),
                                       cmocka_unit_test(a_cancelled_query_gives_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
