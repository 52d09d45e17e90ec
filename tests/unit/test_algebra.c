/* Products against their definition, for every kernel, layout and awkward shape. */
#include <math.h>
#include <string.h>

#include "algebra/product.h"
#include "core/pool.h"
#include "core/random.h"
#include "support/check.h"

static float *random_floats(grn_pool *pool, grn_random *random, size_t count)
{
    float *values = GRN_NEW(pool, float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(grn_random_uniform(random) - 0.5);
    return values;
}

static grn_vectors random_vectors(grn_pool *pool, grn_random *random, size_t count, size_t length,
                                  bool are_columns)
{
    size_t stride = (are_columns ? count : length) + 3;
    return (grn_vectors){random_floats(pool, random, stride * (are_columns ? length : count)),
                         stride, are_columns};
}

static const float *entry(grn_vectors vectors, size_t index, size_t k)
{
    return vectors.values +
           (vectors.are_columns ? k * vectors.stride + index : index * vectors.stride + k);
}

static void check_product(grn_isa isa, const size_t shape[3], unsigned variant)
{
    grn_pool pool = {0};
    grn_random random = grn_random_stream(variant, "product", 0);
    grn_product whole = {shape[0], shape[1], shape[2], .stride = shape[1] + 1, .mode = variant / 4};
    whole.rows = random_vectors(&pool, &random, whole.n_rows, whole.length, variant & 1);
    whole.columns = random_vectors(&pool, &random, whole.n_columns, whole.length, variant & 2);
    size_t cells = whole.n_rows * whole.stride;
    const float *before = random_floats(&pool, &random, cells);
    whole.out = memcpy(GRN_NEW(&pool, float, cells), before, cells * sizeof *before);
    grn_multiply(isa, whole);
    for (size_t at = 0; at < cells; at++) {
        size_t r = at / whole.stride, c = at % whole.stride;
        if (c == whole.n_columns) {
            assert_near(whole.out[at], before[at], 0);
            continue;
        }
        double dot = 0;
        for (size_t k = 0; k < whole.length; k++)
            dot += (double)*entry(whole.rows, r, k) * *entry(whole.columns, c, k);
        double expected[] = {dot, before[at] + dot, before[at] - dot};
        assert_near(whole.out[at], expected[whole.mode], 2e-5);
    }
    /* A cell on its own has the bits that it has in the whole. */
    size_t r = whole.n_rows - 1, c = whole.n_columns / 2;
    float alone = before[r * whole.stride + c];
    grn_product cell = {1, 1, whole.length, whole.rows, whole.columns, &alone, 1, whole.mode};
    cell.rows.values = entry(whole.rows, r, 0);
    cell.columns.values = entry(whole.columns, c, 0);
    grn_multiply(isa, cell);
    assert_near(alone, whole.out[r * whole.stride + c], 0);
    grn_pool_free(&pool);
}

static void products_match_their_definition(void **state)
{
    (void)state;
    static const size_t shapes[][3] = {
        {1, 1, 1}, {3, 40, 0}, {13, 33, 321}, {270, 17, 9}, {7, 64, 1000}};
    for (grn_isa isa = GRN_ISA_PORTABLE; isa <= grn_isa_best(); isa++)
        for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++)
            for (unsigned variant = 0; variant < 12; variant++)
                check_product(isa, shapes[s], variant);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_match_their_definition)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
