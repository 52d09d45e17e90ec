/* Every estimator on every instruction set, against its plain definition. */
#include <math.h>
#include <string.h>

#include "core/random.h"
#include "mi/mim.h"
#include "support/awkward.h"
#include "support/check.h"
#include "support/plain_mi.h"

enum { N_ESTIMATORS = GRN_ESTIMATOR_KENDALL + 1 };
#define TOLERANCE 1e-5

static float *computed(grn_pool *pool, const grn_expression *data, grn_mim_settings settings)
{
    grn_error err;
    float *mim = GRN_NEW(pool, float, data->n_genes * data->n_genes);
    assert_ok(grn_mim_compute(data, &settings, false, mim, &err));
    return mim;
}

/* Checks up to `most_pairs` pairs: neighbours, which depend on each other, and random ones. */
static void check_shape(awkward_shape shape, grn_mim_settings settings, size_t most_pairs)
{
    grn_pool pool = {0};
    grn_expression data = awkward_data(&pool, shape), sparse = sparse_copy(&pool, &data);
    size_t n = shape.n_genes, n_isas = (size_t)grn_isa_best() + 1;
    float *mims[GRN_ISA_AVX512 + 1] = {0};
    for (size_t isa = 0; isa < n_isas; isa++) {
        settings.isa = (grn_isa)isa;
        mims[isa] = computed(&pool, &data, settings);
    }
    assert_memory_equal(computed(&pool, &sparse, settings), mims[settings.isa],
                        n * n * sizeof(float));

    grn_random random = grn_random_stream(shape.seed, "pairs", 0);
    for (size_t pair = 0; pair < n * n && pair < most_pairs; pair++) {
        size_t x = n * n <= most_pairs ? pair / n : grn_random_below(&random, n);
        size_t y = n * n <= most_pairs ? pair % n
                   : pair % 2          ? (x + 1) % n
                                       : grn_random_below(&random, n);
        double expected = plain_mi(&data, &settings, x, y);
        for (size_t isa = 0; isa < n_isas; isa++)
            if (!(fabs(mims[isa][x * n + y] - expected) <= TOLERANCE))
                fail_msg("estimator %d, disc %d, %zu bins, %s, %zu x %zu, zeros %g, missing %g, "
                         "pair %zu %zu: %.8g, not %.8g",
                         settings.estimator, settings.disc, settings.bins,
                         grn_isa_name((grn_isa)isa), n, shape.n_samples, shape.zeros, shape.missing,
                         x, y, mims[isa][x * n + y], expected);
    }
    grn_pool_free(&pool);
}

static grn_mim_settings settings_for(size_t estimator, size_t disc, size_t bins)
{
    bool has_disc = estimator != GRN_ESTIMATOR_BSPLINE && estimator < GRN_ESTIMATOR_PEARSON;
    return (grn_mim_settings){.estimator = (grn_estimator)estimator,
                              .disc = has_disc ? (grn_disc)disc : GRN_DISC_EQUALFREQ,
                              .bins = bins + (estimator == GRN_ESTIMATOR_BSPLINE && bins == 2)};
}

static void random_shapes_match_the_definitions(void **state)
{
    (void)state;
    static const double zeros[] = {0, 0, 0.4, 0.93}, missing[] = {0, 0, 0.05, 0.4};
    for (uint64_t seed = 0; seed < 40 * N_ESTIMATORS; seed++) {
        grn_random random = grn_random_stream(seed, "shape", 0);
        awkward_shape shape = {.n_genes = 2 + grn_random_below(&random, 40),
                               .n_samples = 5 + grn_random_below(&random, seed % 3 ? 60 : 300),
                               .zeros = zeros[grn_random_below(&random, 4)],
                               .missing = missing[grn_random_below(&random, 4)],
                               .odd_genes = true,
                               .seed = seed};
        size_t disc = grn_random_below(&random, 4), bins = 2 + grn_random_below(&random, 24);
        check_shape(shape, settings_for(seed % N_ESTIMATORS, disc, bins), 60);
    }
}

static void matrices_of_many_tiles_match(void **state)
{
    (void)state;
    for (size_t estimator = 0; estimator < N_ESTIMATORS; estimator++)
        check_shape((awkward_shape){620, 30, 0, estimator % 2 ? 0.03 : 0, true, estimator},
                    settings_for(estimator, GRN_DISC_EQUALFREQ, 4), 1500);
}

static void several_chunks_of_samples_match(void **state)
{
    (void)state;
    for (size_t estimator = 0; estimator < N_ESTIMATORS; estimator++) {
        grn_mim_settings settings = settings_for(estimator, GRN_DISC_EQUALWIDTH, 10);
        check_shape((awkward_shape){20, 2100, 0, 0.1, true, 1}, settings, 8);
        check_shape((awkward_shape){20, 2100, 0.9, 0.02, true, 2}, settings, 8);
    }
}

static void several_panels_of_sparse_genes_match(void **state)
{
    (void)state;
    check_shape((awkward_shape){170, 1100, 0.85, 0, true, 6},
                settings_for(GRN_ESTIMATOR_BSPLINE, 0, 10), 300);
}

static void many_bins_match(void **state)
{
    (void)state;
    for (size_t estimator = 0; estimator < GRN_ESTIMATOR_PEARSON; estimator++)
        check_shape((awkward_shape){9, 6000, 0, 0.02, true, 3},
                    settings_for(estimator, GRN_DISC_EQUALFREQ, 200), 10);
}

static void counts_do_not_overflow_at_70000_samples(void **state)
{
    (void)state;
    for (size_t estimator = 0; estimator <= GRN_ESTIMATOR_PEARSON; estimator++) {
        grn_mim_settings settings = settings_for(estimator, GRN_DISC_EQUALWIDTH, 10);
        check_shape((awkward_shape){6, 70000, 0, 0, true, 4}, settings, 6);
        check_shape((awkward_shape){4, 70000, 0.97, 0, false, 5}, settings, 4);
    }
}

/* The plain rank statistics take quadratic time, so these have closed forms: a gene and itself
 * with its lowest k values moved to the top. */
static void rank_statistics_do_not_overflow_at_70000_samples(void **state)
{
    (void)state;
    enum { SAMPLES = 70000, MOVED = 5000 };
    grn_pool pool = {0};
    grn_expression data =
        awkward_data(&pool, (awkward_shape){.n_genes = 2, .n_samples = SAMPLES + 1});
    for (size_t i = 0; i <= SAMPLES; i++) {
        data.values[i] = (double)i + 1;
        data.values[SAMPLES + 1 + i] = i == SAMPLES ? NAN : (double)((i + MOVED) % SAMPLES + 1);
    }
    double m = SAMPLES, crossed = MOVED * (m - MOVED);
    double tau = 1 - 4 * crossed / (m * (m - 1)), rho = 1 - 6 * crossed / (m * m - 1);
    assert_near(computed(&pool, &data, settings_for(GRN_ESTIMATOR_KENDALL, 0, 0))[1],
                -log(1 - tau * tau) / 2, 1e-6);
    assert_near(computed(&pool, &data, settings_for(GRN_ESTIMATOR_SPEARMAN, 0, 0))[1],
                -log(1 - rho * rho) / 2, 1e-6);
    grn_pool_free(&pool);
}

static void reordering_changes_nothing_beyond_rounding(void **state)
{
    (void)state;
    enum { GENES = 40, SAMPLES = 90 };
    grn_pool pool = {0};
    awkward_shape shape = {GENES, SAMPLES, 0.3, 0.05, true, 6};
    grn_expression data = awkward_data(&pool, shape), reversed = awkward_data(&pool, shape);
    for (size_t at = 0; at < GENES * SAMPLES; at++)
        reversed.values[GENES * SAMPLES - 1 - at] = data.values[at];
    for (size_t estimator = 0; estimator < N_ESTIMATORS; estimator++) {
        grn_mim_settings settings = settings_for(estimator, GRN_DISC_EQUALFREQ, 5);
        settings.isa = grn_isa_best();
        const float *a = computed(&pool, &data, settings),
                    *b = computed(&pool, &reversed, settings);
        /* Counting is exact, so that ARACNE sees the same ties. */
        bool is_exact = estimator == GRN_ESTIMATOR_EMPIRICAL || estimator == GRN_ESTIMATOR_MM;
        for (size_t at = 0; at < GENES * GENES; at++)
            assert_near(b[GENES * GENES - 1 - at], a[at], is_exact ? 0 : TOLERANCE);
    }
    grn_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_shapes_match_the_definitions),
        cmocka_unit_test(matrices_of_many_tiles_match),
        cmocka_unit_test(several_chunks_of_samples_match),
        cmocka_unit_test(several_panels_of_sparse_genes_match),
        cmocka_unit_test(many_bins_match),
        cmocka_unit_test(counts_do_not_overflow_at_70000_samples),
        cmocka_unit_test(rank_statistics_do_not_overflow_at_70000_samples),
        cmocka_unit_test(reordering_changes_nothing_beyond_rounding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
