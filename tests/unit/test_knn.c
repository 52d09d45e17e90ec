/* The nearest-neighbour estimator, against its definition and against known values of MI. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/random.h"
#include "mi/mim.h"
#include "support/awkward.h"
#include "support/check.h"

static float *computed(grn_pool *pool, const grn_expression *data, size_t neighbors, grn_isa isa)
{
    grn_error err;
    grn_mim_settings settings = {
        .estimator = GRN_ESTIMATOR_KNN, .isa = isa, .neighbors = neighbors};
    float *mim = GRN_NEW(pool, float, data->n_genes * data->n_genes);
    assert_ok(grn_mim_compute(data, &settings, false, mim, &err));
    return mim;
}

static double deviation_of(const double *values, size_t m)
{
    double count = 0, mean = 0, squares = 0;
    for (size_t i = 0; i < m; i++) {
        if (isnan(values[i]))
            continue;
        double step = values[i] - mean;
        mean += step / ++count;
        squares += step * (values[i] - mean);
    }
    return sqrt(squares / count);
}

static double harmonic(size_t count)
{
    double sum = 0;
    for (size_t i = 1; i <= count; i++)
        sum += 1 / (double)i;
    return sum;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double plain_knn(const double *x, const double *y, size_t m, size_t k)
{
    double x_unit = deviation_of(x, m), y_unit = deviation_of(y, m), sum = 0, distances[400];
    size_t shared = 0;
    for (size_t i = 0; i < m; i++) {
        size_t count = 0, near_x = 0, near_y = 0;
        for (size_t j = 0; j < m; j++)
            if (!isnan(x[i] + y[i] + x[j] + y[j]))
                distances[count++] = fmax(fabs(x[i] - x[j]) / x_unit, fabs(y[i] - y[j]) / y_unit);
        if (count <= k)
            continue;
        qsort(distances, count, sizeof *distances, by_value);
        for (size_t j = 0; j < m; j++) {
            near_x += j != i && !isnan(y[j]) && fabs(x[i] - x[j]) / x_unit < distances[k];
            near_y += j != i && !isnan(x[j]) && fabs(y[i] - y[j]) / y_unit < distances[k];
        }
        sum += harmonic(near_x) + harmonic(near_y);
        shared++;
    }
    return shared < GRN_LEAST_SHARED_SAMPLES
               ? 0
               : fmax(0, harmonic(k - 1) + harmonic(shared - 1) - sum / (double)shared);
}

static grn_expression blank(grn_pool *pool, size_t n, size_t m)
{
    return (grn_expression){.n_genes = n, .n_samples = m, .values = GRN_NEW(pool, double, n *m)};
}

/* Heavy tails send samples down the paths that finish them one by one. */
static void matches_the_definition(void **state)
{
    (void)state;
    enum { GENES = 4 };
    for (uint64_t seed = 0; seed < 40; seed++) {
        grn_pool pool = {0};
        grn_random random = grn_random_stream(seed, "knn", 0);
        size_t m = 8 + grn_random_below(&random, seed % 4 ? 60 : 300);
        size_t k = seed % 2 ? 3 : 1 + grn_random_below(&random, 7);
        grn_expression data = blank(&pool, GENES, m);
        for (size_t i = 0; i < m; i++) {
            double common = grn_random_normal(&random);
            for (size_t g = 0; g < GENES; g++) {
                double value = common + 0.7 * grn_random_normal(&random);
                bool is_missing = seed % 3 == 0 && i > 1 && grn_random_uniform(&random) < 0.3;
                data.values[g * m + i] = is_missing ? NAN : g % 2 ? exp(value) : 1e6 + value;
            }
        }
        for (grn_isa isa = 0; isa <= grn_isa_best(); isa++) {
            const float *mim = computed(&pool, &data, k, isa);
            for (size_t a = 0; a < GENES; a++)
                for (size_t b = 0; b < a; b++)
                    assert_near(mim[a * GENES + b],
                                plain_knn(data.values + a * m, data.values + b * m, m, k), 1e-5);
        }
        grn_pool_free(&pool);
    }
}

static void gaussian_pairs_match_the_closed_form(void **state)
{
    (void)state;
    enum { SAMPLES = 20000 };
    static const double correlations[] = {1, 0, 0.3, -0.6, 0.9, 0.99};
    grn_pool pool = {0};
    grn_expression data = blank(&pool, 6, SAMPLES);
    grn_random random = grn_random_stream(1, "gaussian", 0);
    for (size_t at = 0; at < 6 * SAMPLES; at++) {
        double r = at < SAMPLES ? 0 : correlations[at / SAMPLES];
        data.values[at] =
            r * data.values[at % SAMPLES] + sqrt(1 - r * r) * grn_random_normal(&random);
    }
    const float *mim = computed(&pool, &data, 0, grn_isa_best());
    /* Three standard errors. */
    for (size_t g = 1; g < 6; g++)
        assert_near(mim[g], -0.5 * log(1 - correlations[g] * correlations[g]), 0.025);
    grn_pool_free(&pool);
}

static void ties_neither_make_nor_hide_dependence(void **state)
{
    (void)state;
    enum { GENES = 12, SAMPLES = 3000 };
    grn_pool pool = {0};
    grn_expression data = blank(&pool, GENES, SAMPLES);
    grn_random random = grn_random_stream(2, "ties", 0);
    for (size_t at = 0; at < GENES * SAMPLES; at++) {
        double value = grn_random_normal(&random);
        double kinds[] = {value > 0, round(value), value > 1.3 ? value : 0, round(30 * value)};
        data.values[at] = at / SAMPLES == 4 ? data.values[at % SAMPLES] : kinds[at / SAMPLES % 4];
    }
    const float *mim = computed(&pool, &data, 0, grn_isa_best());
    for (size_t a = 0; a < GENES; a++)
        for (size_t b = 0; b < a; b++)
            assert_near(mim[a * GENES + b], a == 4 && b == 0 ? log(2) : 0, 0.045);
    grn_pool_free(&pool);
}

static void name_all(grn_names *names, size_t count, bool reversed)
{
    grn_error err;
    for (size_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "n%zu", reversed ? count - 1 - i : i);
        assert_ok(grn_names_add(names, name, SIZE_MAX, &err));
    }
}

static void storage_order_and_instruction_set_change_nothing(void **state)
{
    (void)state;
    enum { GENES = 24, SAMPLES = 300, CELLS = GENES * SAMPLES, PAIRS = GENES * GENES };
    grn_pool pool = {0};
    grn_expression data = awkward_data(&pool, (awkward_shape){GENES, SAMPLES, 0.7, 0.05, true, 3});
    grn_expression reversed = blank(&pool, GENES, SAMPLES), sparse = sparse_copy(&pool, &data);
    const float *first = computed(&pool, &data, 0, GRN_ISA_PORTABLE);
    for (grn_isa isa = 0; isa <= grn_isa_best(); isa++)
        assert_memory_equal(computed(&pool, &sparse, 0, isa), first, PAIRS * sizeof(float));

    for (size_t at = 0; at < CELLS; at++)
        reversed.values[CELLS - 1 - at] = data.values[at];
    grn_names *lists[] = {&data.genes, &reversed.genes, &data.samples, &reversed.samples};
    for (size_t i = 0; i < 4; i++)
        name_all(lists[i], i < 2 ? GENES : SAMPLES, i % 2);
    const float *a = computed(&pool, &data, 0, grn_isa_best());
    const float *b = computed(&pool, &reversed, 0, grn_isa_best());
    for (size_t at = 0; at < PAIRS; at++)
        assert_near(b[PAIRS - 1 - at], a[at], 1e-6);
    for (size_t i = 0; i < 4; i++)
        grn_names_free(lists[i]);
    grn_pool_free(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_the_definition),
        cmocka_unit_test(gaussian_pairs_match_the_closed_form),
        cmocka_unit_test(ties_neither_make_nor_hide_dependence),
        cmocka_unit_test(storage_order_and_instruction_set_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
