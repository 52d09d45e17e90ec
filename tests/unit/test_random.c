/* Random gammas, against the distribution's moments. */
#include <math.h>

#include "core/random.h"
#include "support/check.h"

enum { DRAWS = 100000 };

static void gammas_have_their_moments(void **state)
{
    (void)state;
    const double shapes[] = {0.3, 1, 2.5, 400};
    grn_random random = grn_random_stream(1, "gamma", 0);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        double shape = shapes[i], mean = 0, variance = 0;
        for (size_t draw = 0; draw < DRAWS; draw++) {
            double score = (grn_random_gamma(&random, shape) - shape) / sqrt(shape);
            mean += score / DRAWS;
            variance += score * score / DRAWS;
        }
        assert_near(mean, 0, 4 / sqrt(DRAWS));
        assert_near(variance, 1, 4 * sqrt((2 + 6 / shape) / DRAWS));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(gammas_have_their_moments)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
