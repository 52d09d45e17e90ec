/* Partial correlation against a plain inverse, and the consensus on ranks that share no memory. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "consensus/consensus.h"
#include "core/sizes.h"
#include "mi/mim.h"
#include "run/threads.h"
#include "support/awkward.h"
#include "support/check.h"
#include "support/nodes.h"

static grn_gene_list varying_genes(grn_pool *pool, const grn_expression *data)
{
    uint32_t *genes = GRN_NEW(pool, uint32_t, data->n_genes);
    return (grn_gene_list){data, genes, grn_varying_genes(data, genes)};
}

static double *plain_correlations(grn_pool *pool, grn_gene_list list)
{
    size_t n = list.n_genes, m = list.data->n_samples;
    double *rows = GRN_NEW(pool, double, n *m), *products = GRN_NEW(pool, double, n *n);
    for (size_t g = 0; g < n; g++) {
        double *row = rows + g * m, sum = 0, count = 0, squares = 0;
        grn_expression_row(list.data, list.genes[g], row);
        for (size_t i = 0; i < m; i++) {
            sum += isnan(row[i]) ? 0 : row[i];
            count += !isnan(row[i]);
        }
        for (size_t i = 0; i < m; i++) {
            row[i] = isnan(row[i]) ? 0 : row[i] - sum / count;
            squares += row[i] * row[i];
        }
        for (size_t i = 0; i < m; i++)
            row[i] /= sqrt(squares);
    }
    for (size_t at = 0; at < n * n; at++)
        for (size_t i = 0; i < m; i++)
            products[at] += rows[at / n * m + i] * rows[at % n * m + i];
    return products;
}

/* Regresses the other given genes out, one at a time. */
static double plain_partial(const double *correlations, size_t n, size_t n_given, double shrinkage,
                            size_t x, size_t y)
{
    double *left = calloc(n * n, sizeof *left);
    for (size_t at = 0; at < n * n; at++)
        left[at] = (1 - shrinkage) * correlations[at] + shrinkage * (at / n == at % n);
    for (size_t given = 0; given < n_given; given++)
        for (size_t a = 0; given != x && given != y && a < n; a++)
            for (size_t b = 0; a != given && b < n; b++)
                if (b != given)
                    left[a * n + b] -=
                        left[a * n + given] * left[given * n + b] / left[given * n + given];
    double partial = x == y ? 0 : left[x * n + y] / sqrt(left[x * n + x] * left[y * n + y]);
    free(left);
    return partial;
}

static void check_partial(awkward_shape shape, size_t one_in, double shrinkage)
{
    grn_error err;
    grn_pool pool = {0};
    job alone = {team_of_one(), .isa = grn_isa_best()};
    grn_expression data = awkward_data(&pool, shape);
    grn_gene_list list = varying_genes(&pool, &data);
    size_t n = list.n_genes, n_given = divide_up(n, one_in);
    const double *correlations = plain_correlations(&pool, list);
    grn_partial fit;
    assert_ok(grn_partial_fit(&alone, list, n_given, shrinkage, &fit, &err));
    for (size_t pair = 0; pair < 12; pair++) {
        size_t x = (n_given - 1) * pair / 11, y = (x + pair * pair * pair) % n;
        float value;
        grn_partial_block(&fit, (grn_tile){x, 1, y, 1}, &value, 1);
        assert_near(value, plain_partial(correlations, n, n_given, shrinkage, x, y), 2e-5);
    }
    grn_partial_free(&fit);
    grn_pool_free(&pool);
}

static void partial_correlation_matches_regression(void **state)
{
    (void)state;
    static const size_t shapes[][2] = {{3, 5}, {20, 600}, {40, 12}, {150, 160}, {150, 135}};
    for (uint64_t seed = 0; seed < 20; seed++) {
        const size_t *shape = shapes[seed % 5];
        check_partial((awkward_shape){shape[0], shape[1], seed % 3 ? 0 : 0.3, seed % 2 ? 0.1 : 0,
                                      shape[0] > 3, seed},
                      seed / 5 % 2 ? 3 : 1, seed < 10 ? 0.8 : 0.05);
    }
}

typedef struct {
    grn_consensus_settings settings;
    bool as_nodes;
    float *scores; /* The last rank's. */
} trial;

/* Any fixed numbers will do for the MIM. */
static grn_status run_rank(const team *threads, void *state, grn_error *err)
{
    trial *asked = state;
    job run = {asked->as_nodes ? team_of_nodes(threads) : *threads, .isa = grn_isa_best()};
    size_t stride = round_up(asked->settings.list.n_genes, 16);
    size_t cells = asked->settings.n_regulators * stride;
    shared_block rows;
    GRN_OR_RETURN(shared_alloc(&run.team, cells * sizeof(float), "the rows", &rows, err));
    for (size_t at = 0; run.team.node_rank == 0 && at < cells; at++)
        ((float *)rows.data)[at] = at / stride == at % stride ? 0 : (float)(at * at % 101) / 100;
    shared_sync(&run.team, &rows);
    float trust;
    grn_status status = grn_consensus_compute(&run, &asked->settings, &rows, stride, &trust, err);
    if (threads->rank == threads->size - 1)
        memcpy(asked->scores, rows.data, cells * sizeof(float));
    shared_free(&rows);
    return status;
}

static const float *scores_on(grn_pool *pool, grn_consensus_settings settings, int count,
                              bool as_nodes)
{
    grn_error err;
    size_t cells = settings.n_regulators * round_up(settings.list.n_genes, 16);
    trial asked = {settings, as_nodes, GRN_NEW(pool, float, cells)};
    assert_ok(threads_run(count, run_rank, &asked, &err));
    return asked.scores;
}

static void nodes_and_sparse_storage_change_no_bit(void **state)
{
    (void)state;
    static const size_t shapes[][3] = {{170, 20, 1}, {170, 600, 8}, {9, 30, 9}};
    for (size_t s = 0; s < 3; s++) {
        grn_pool pool = {0};
        grn_expression data =
            awkward_data(&pool, (awkward_shape){shapes[s][0], shapes[s][1], 0.5, 0.03, true, s});
        grn_expression sparse = sparse_copy(&pool, &data);
        grn_consensus_settings settings = {varying_genes(&pool, &data), .shrinkage = 0.8};
        size_t n = settings.list.n_genes, stride = round_up(n, 16);
        settings.n_regulators = divide_up(n, shapes[s][2]);
        const float *alone = scores_on(&pool, settings, 1, false);
        for (size_t at = 0; at < settings.n_regulators * stride; at++)
            assert_true(at / stride == at % stride || at % stride >= n ? alone[at] == 0
                                                                       : isnormal(alone[at]));
        settings.list.data = &sparse;
        for (int as_nodes = 0; as_nodes < 2; as_nodes++)
            assert_memory_equal(scores_on(&pool, settings, 3 + (int)s, as_nodes), alone,
                                settings.n_regulators * stride * sizeof *alone);
        grn_pool_free(&pool);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(partial_correlation_matches_regression),
        cmocka_unit_test(nodes_and_sparse_storage_change_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
