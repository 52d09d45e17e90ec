#include <math.h>

#include "simulate/simulate.h"
#include "support/check.h"

enum { DRAWS = 200000, MOST_COUNT = 1000 };

/* Chi-squared over the counts that are expected at least 10 times, within 4 standard deviations. */
static void check_mean(double mean)
{
    double seen[MOST_COUNT + 1] = {0}, statistic = 0, cells = 0;
    grn_random random = grn_random_stream(1, "test", (uint64_t)mean);
    for (size_t i = 0; i < DRAWS; i++)
        seen[(size_t)fmin(MOST_COUNT, grn_random_poisson(&random, mean))]++;
    double expected = DRAWS * exp(-mean);
    for (size_t count = 0; count < MOST_COUNT; expected *= mean / (double)++count) {
        if (expected < 10)
            continue;
        statistic += (seen[count] - expected) * (seen[count] - expected) / expected;
        cells++;
    }
    assert_true(cells >= 3);
    assert_near(statistic, cells, 4 * sqrt(2 * cells));
}

static void counts_follow_the_distribution(void **state)
{
    (void)state;
    static const double means[] = {0.05, 1, 9.9, 10, 37.5, 500};
    for (size_t i = 0; i < sizeof means / sizeof *means; i++)
        check_mean(means[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_follow_the_distribution)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
