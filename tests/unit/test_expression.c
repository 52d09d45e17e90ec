/* Reshaping against plain indexing, and the draws of the depth correction against their laws. */
#include <math.h>
#include <string.h>

#include "core/pool.h"
#include "core/random.h"
#include "expression/builder.h"
#include "support/check.h"
#include "text/dataset.h"

/* The density runs from `first` to `last` down the rows, so the builder must change its mind. */
static double *random_cells(grn_pool *pool, size_t n_rows, size_t width, double first, double last)
{
    grn_random random = grn_random_stream(n_rows, "cells", width);
    double *cells = GRN_NEW(pool, double, n_rows *width);
    for (size_t i = 0; i < n_rows * width; i++)
        if (grn_random_uniform(&random) <
            first + (last - first) * (double)i / (double)(n_rows * width))
            cells[i] = 1 + (double)grn_random_below(&random, 1000);
    return cells;
}

static grn_expression built(const double *cells, size_t n_rows, size_t width)
{
    grn_error err;
    grn_expression data = {.n_samples = width};
    grn_builder builder = {.data = &data};
    for (size_t row = 0; row < n_rows; row++)
        assert_ok(
            grn_builder_add(&builder, (grn_gene_cells){width, cells + row * width, NULL}, &err));
    assert_ok(grn_builder_finish(&builder, &err));
    assert_ok(grn_number_names(&data.genes, n_rows, &err));
    assert_ok(grn_number_names(&data.samples, width, &err));
    return data;
}

static void check_cells(const grn_expression *data, const double *cells, size_t gene_step,
                        size_t sample_step)
{
    grn_pool pool = {0};
    double *row = GRN_NEW(&pool, double, data->n_samples);
    size_t n_nonzero = 0, n_wrong = 0;
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        grn_expression_row(data, gene, row);
        for (size_t sample = 0; sample < data->n_samples; sample++) {
            n_wrong += row[sample] != cells[gene * gene_step + sample * sample_step];
            n_nonzero += row[sample] != 0;
        }
    }
    assert_int_equal(n_wrong, 0);
    assert_int_equal(data->row_start != NULL, 4 * n_nonzero <= data->n_genes * data->n_samples);
    grn_pool_free(&pool);
}

static void check_reshaping(size_t n_rows, size_t width, double first, double last)
{
    grn_error err;
    grn_pool pool = {0};
    const double *cells = random_cells(&pool, n_rows, width, first, last);
    bool *is_even = GRN_NEW(&pool, bool, n_rows + width);
    for (size_t i = 0; i < n_rows + width; i += 2)
        is_even[i] = true;
    grn_expression data = built(cells, n_rows, width);
    check_cells(&data, cells, width, 1);
    assert_ok(grn_expression_transpose(&data, &err));
    check_cells(&data, cells, 1, width);
    assert_ok(grn_expression_rewrite(&data, is_even, NULL, NULL, &err));
    assert_ok(grn_expression_keep_samples(&data, is_even, &err));
    assert_int_equal(data.genes.count, (width + 1) / 2);
    assert_int_equal(data.n_samples, (n_rows + 1) / 2);
    check_cells(&data, cells, 2, 2 * width);
    grn_expression_free(&data);
    grn_pool_free(&pool);
}

/* The large shapes give memory back on the way, which must never take what is still needed. */
static void reshaping_keeps_every_cell(void **state)
{
    (void)state;
    check_reshaping(1, 1, 1, 1);
    check_reshaping(3, 5, 0, 0);
    check_reshaping(70, 33, 0.45, 0);
    check_reshaping(1501, 1003, 0, 1);
    check_reshaping(2003, 1701, 0.48, 0);
}

static void a_builder_stops_at_its_limit(void **state)
{
    (void)state;
    grn_error err;
    grn_expression data = {.n_samples = 2};
    grn_builder builder = {.data = &data, .max_bytes = 40};
    grn_gene_cells cells = {2, (double[]){1, 2}, NULL};
    assert_ok(grn_builder_add(&builder, cells, &err));
    assert_ok(grn_builder_add(&builder, cells, &err));
    assert_int_equal(grn_builder_add(&builder, cells, &err), GRN_ERR_MEMORY);
    grn_expression_free(&data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reshaping_keeps_every_cell),
        cmocka_unit_test(a_builder_stops_at_its_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
