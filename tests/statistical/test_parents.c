/* The sampler of parent sets, against the sum over every way to fill its three places. */
#include <math.h>

#include "consensus/parents.h"
#include "support/check.h"

/* Most regulators have no prior weight; the rest lie in two groups of weights. */
enum { LIVE = 7, SPACING = 23, TARGET = LIVE * SPACING, STRIDE = 176, SAMPLES = 12 };

typedef struct {
    float correlations[TARGET + 1][STRIDE], prior[STRIDE];
} problem;

static void draw_problem(uint64_t seed, problem *made)
{
    grn_random random = grn_random_stream(seed, "problem", 0);
    double vectors[LIVE + 1][SAMPLES], lengths[LIVE + 1] = {0};
    for (size_t g = 0; g <= LIVE; g++) {
        for (size_t i = 0; i < SAMPLES; i++) {
            vectors[g][i] =
                g == 1 ? vectors[0][i] : grn_random_normal(&random) + (g ? vectors[g / 2][i] : 0);
            lengths[g] = hypot(lengths[g], vectors[g][i]);
        }
        made->prior[g * SPACING] = g < LIVE ? (float)grn_random_uniform(&random) / LIVE : 0;
    }
    for (size_t a = 0; a <= LIVE; a++)
        for (size_t b = 0; b <= LIVE; b++)
            for (size_t i = 0; i < SAMPLES; i++)
                made->correlations[a * SPACING][b * SPACING] +=
                    (float)(vectors[a][i] * vectors[b][i] / lengths[a] / lengths[b]);
}

/* A place that holds LIVE is empty. */
static double weight_of(const problem *given, const size_t *places, unsigned power)
{
    double left[LIVE + 1][LIVE + 1], weight = 1;
    for (size_t a = 0; a <= LIVE; a++)
        for (size_t b = 0; b <= LIVE; b++)
            left[a][b] = a == b ? 1 : 0.9 * given->correlations[a * SPACING][b * SPACING];
    for (size_t place = 0; place < 3; place++) {
        size_t p = places[place];
        if (p == LIVE)
            continue;
        if (p == places[(place + 1) % 3])
            return 0;
        weight *= given->prior[p * SPACING];
        for (size_t a = 0; a <= LIVE; a++)
            for (size_t b = 0; b <= LIVE; b++)
                left[a][b] -= a != p && b != p ? left[a][p] * left[p][b] / left[p][p] : 0;
    }
    return weight * pow(left[LIVE][LIVE], -(double)power);
}

static void enumerate(const problem *given, unsigned power, double *exact)
{
    enum { CHOICES = LIVE + 1 };
    double total = 0;
    for (size_t way = 0; way < CHOICES * CHOICES * CHOICES; way++) {
        size_t places[] = {way % CHOICES, way / CHOICES % CHOICES, way / CHOICES / CHOICES};
        double weight = weight_of(given, places, power);
        total += weight;
        for (size_t place = 0; place < 3; place++)
            exact[places[place]] += weight;
    }
    for (size_t g = 0; g < LIVE; g++)
        exact[g] /= total;
}

static void posteriors_match_enumeration(void **state)
{
    (void)state;
    static const unsigned powers[] = {1, 3, 6, 13, 20, 32, 250};
    for (uint64_t seed = 0; seed < 7; seed++) {
        grn_pool pool = {0};
        problem *given = GRN_NEW(&pool, problem, 1);
        draw_problem(seed, given);
        double exact[LIVE + 1] = {0};
        enumerate(given, powers[seed], exact);
        for (grn_isa isa = 0; isa <= grn_isa_best(); isa++) {
            parent_sampler sampler = {KERNEL_PICK(grn_consensus, isa), TARGET,
                                      given->correlations[0],          STRIDE,
                                      .power = powers[seed],           .kept = 0.9F};
            parent_sampler_start(&sampler, &pool);
            grn_random random = grn_random_stream(seed, "chain", 0);
            float posterior[STRIDE];
            sample_parents(&sampler, given->correlations[TARGET], given->prior, 20000, &random,
                           posterior);
            for (size_t g = 0; g < TARGET; g++)
                assert_near(posterior[g], g % SPACING ? 0 : exact[g / SPACING], 0.015);
        }
        grn_pool_free(&pool);
    }
}

/* Mixing a further vector into every regulator, and then giving it, must change nothing. */
static void what_is_given_is_regressed_out(void **state)
{
    (void)state;
    grn_pool pool = {0};
    problem *mixed = GRN_NEW(&pool, problem, 1);
    draw_problem(1, mixed);
    double exact[LIVE + 1] = {0};
    enumerate(mixed, 6, exact);
    float along[STRIDE] = {0}, left[STRIDE] = {0}, posterior[STRIDE];
    for (size_t g = 0; g < TARGET; g++) {
        along[g] = 0.8F * sinf((float)g + 1);
        left[g] = sqrtf(1 - along[g] * along[g]);
    }
    left[TARGET] = 1;
    for (size_t a = 0; a <= TARGET; a++)
        for (size_t b = 0; b < TARGET; b++)
            mixed->correlations[a][b] =
                mixed->correlations[a][b] * left[a] * left[b] + along[a] * along[b];
    parent_sampler sampler = {KERNEL_PICK(grn_consensus, grn_isa_best()),
                              TARGET,
                              mixed->correlations[0],
                              STRIDE,
                              .power = 6,
                              .kept = 0.9F,
                              .given = along,
                              .n_given = 1};
    parent_sampler_start(&sampler, &pool);
    grn_random random = grn_random_stream(1, "chain", 0);
    sample_parents(&sampler, mixed->correlations[TARGET], mixed->prior, 20000, &random, posterior);
    for (size_t g = 0; g < LIVE; g++)
        assert_near(posterior[g * SPACING], exact[g], 0.015);
    grn_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(posteriors_match_enumeration),
                                       cmocka_unit_test(what_is_given_is_regressed_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
