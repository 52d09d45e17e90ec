/* The bucket sort, against a count of what must come before each value. */
#include <float.h>
#include <math.h>

#include "core/pool.h"
#include "core/random.h"
#include "core/sort.h"
#include "support/check.h"

enum { KINDS = 7, MOST = 700 };

static double value_of_kind(size_t kind, grn_random *random)
{
    double normal = grn_random_normal(random);
    switch (kind) {
    case 0:
        return round(2 * normal); /* Ties, and zeros of both signs. */
    case 1:
        return sinh(20 * normal);
    case 2:
        return (2 * grn_random_uniform(random) - 1) * DBL_MAX; /* The range overflows. */
    case 3:
        return normal * 1e-320; /* So does its reciprocal. */
    case 4:
        return normal > 2 ? INFINITY : normal < -2 ? NAN : normal;
    case 5:
        return 8 + normal;
    default:
        return normal;
    }
}

static void values_come_out_in_stable_order(void **state)
{
    (void)state;
    grn_pool pool = {0};
    double *values = GRN_NEW(&pool, double, MOST);
    grn_keyed *sorted = GRN_NEW(&pool, grn_keyed, 2 * MOST);
    for (uint64_t seed = 0; seed < 10 * KINDS; seed++) {
        grn_random random = grn_random_stream(seed, "sort", 0);
        size_t count = 1 + grn_random_below(&random, MOST), observed = 0;
        for (size_t i = 0; i < count; i++) {
            values[i] = value_of_kind(seed % KINDS, &random);
            observed += isnan(values[i]) == 0;
        }
        assert_int_equal(grn_sort_values(values, count, sorted), observed);
        for (size_t i = 0; i < count; i++) {
            size_t before = 0;
            for (size_t j = 0; j < count; j++)
                before += values[j] < values[i] || (values[j] == values[i] && j < i);
            assert_true(isnan(values[i]) || sorted[before].item == i);
        }
    }
    grn_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_come_out_in_stable_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
