/* Partial correlation against a plain inverse, and the consensus on workers that share no memory.
 */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "consensus/consensus.h"
#include "core/sizes.h"
#include "mi/mim.h"
#include "support/awkward.h"
#include "support/check.h"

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
    grn_workers alone = grn_lone_worker(&pool);
    grn_expression data = awkward_data(&pool, shape);
    grn_gene_list list = varying_genes(&pool, &data);
    size_t n = list.n_genes, n_given = divide_up(n, one_in);
    const double *correlations = plain_correlations(&pool, list);
    grn_partial fit;
    assert_ok(grn_partial_fit(list, n_given, shrinkage, &alone, &fit, &err));
    for (size_t pair = 0; pair < 12; pair++) {
        size_t x = (n_given - 1) * pair / 11, y = (x + pair * pair * pair) % n;
        float value;
        grn_partial_block(&fit, (grn_tile){x, 1, y, 1}, &value, 1);
        assert_near(value, plain_partial(correlations, n, n_given, shrinkage, x, y), 2e-5);
    }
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

/* Threads stand in for nodes. They take turns, since the BLAS need not be thread-safe. */
enum { MOST_NODES = 5 };
typedef struct node node;
typedef struct {
    pthread_mutex_t turn;
    pthread_barrier_t barrier;
    size_t count;
    node *nodes;
} cluster;

struct node {
    cluster *all;
    grn_consensus_settings settings;
    grn_workers workers;
    grn_pool pool;
    float *rows;
    size_t stride;
    grn_status status;
    const void *offer;
    size_t begin, end;
};

static void meet(const node *self)
{
    pthread_mutex_unlock(&self->all->turn);
    pthread_barrier_wait(&self->all->barrier);
    pthread_mutex_lock(&self->all->turn);
}

static grn_status allocate_spoiled(void *state, size_t bytes, const char *what, void **block,
                                   grn_error *err)
{
    (void)what, (void)err;
    *block = memset(grn_pool_alloc(&((node *)state)->pool, bytes, 1), 0xff, bytes);
    return GRN_OK;
}

static void exchange(void *state, void *block, size_t begin, size_t end)
{
    node *self = state;
    self->offer = block, self->begin = begin, self->end = end;
    meet(self);
    for (const node *from = self->all->nodes; from < self->all->nodes + self->all->count; from++)
        memmove((char *)block + from->begin, (const char *)from->offer + from->begin,
                from->end - from->begin);
    meet(self);
}

static void add_up(void *state, int64_t *numbers, size_t count)
{
    node *self = state;
    self->offer = memcpy(GRN_NEW(&self->pool, int64_t, count), numbers, count * sizeof *numbers);
    meet(self);
    for (const node *from = self->all->nodes; from < self->all->nodes + self->all->count; from++)
        for (size_t i = 0; from != self && i < count; i++)
            numbers[i] += ((const int64_t *)from->offer)[i];
    meet(self);
}

static void *run_node(void *state)
{
    node *self = state;
    grn_error err;
    float trust;
    pthread_mutex_lock(&self->all->turn);
    self->status = grn_consensus_compute(&self->settings, &self->workers, self->rows, self->stride,
                                         &trust, &err);
    pthread_mutex_unlock(&self->all->turn);
    return NULL;
}

/* Returns the last node's scores. Any fixed numbers will do for the MIM. */
static const float *scores_on(grn_pool *pool, grn_consensus_settings settings, size_t count)
{
    node nodes[MOST_NODES];
    pthread_t threads[MOST_NODES];
    cluster all = {.turn = PTHREAD_MUTEX_INITIALIZER, .count = count, .nodes = nodes};
    pthread_barrier_init(&all.barrier, NULL, (unsigned)count);
    size_t stride = round_up(settings.list.n_genes, 16), cells = settings.n_regulators * stride;
    for (size_t i = 0; i < count; i++) {
        nodes[i] = (node){&all, settings, grn_lone_worker(NULL), .stride = stride,
                          .rows = GRN_NEW(pool, float, cells)};
        grn_workers *workers = &nodes[i].workers;
        workers->index = i, workers->count = count, workers->state = &nodes[i];
        workers->allocate = allocate_spoiled, workers->exchange = exchange,
        workers->add_up = add_up;
        for (size_t at = 0; at < cells; at++)
            nodes[i].rows[at] = at / stride == at % stride ? 0 : (float)(at * at % 101) / 100;
        assert_int_equal(pthread_create(&threads[i], NULL, run_node, &nodes[i]), 0);
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(nodes[i].status, GRN_OK);
        grn_pool_free(&nodes[i].pool);
    }
    pthread_barrier_destroy(&all.barrier);
    return nodes[count - 1].rows;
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
        grn_consensus_settings settings = {varying_genes(&pool, &data), .shrinkage = 0.8,
                                           .isa = grn_isa_best()};
        size_t n = settings.list.n_genes, stride = round_up(n, 16);
        settings.n_regulators = divide_up(n, shapes[s][2]);
        const float *alone = scores_on(&pool, settings, 1);
        for (size_t at = 0; at < settings.n_regulators * stride; at++)
            assert_true(at / stride == at % stride || at % stride >= n ? alone[at] == 0
                                                                       : isnormal(alone[at]));
        settings.list.data = &sparse;
        assert_memory_equal(scores_on(&pool, settings, 3 + s), alone,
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
