#include "support/awkward.h"

#include <math.h>

#include "core/random.h"

static double odd_value(size_t kind, double value, double previous)
{
    switch (kind) {
    case 0:
        return round(value);
    case 1:
        return 3;
    case 2:
        return exp(2 * value);
    case 3:
        return 1e6 + value;
    case 4:
        return -previous + 0.02 * value;
    case 5:
        return previous;
    case 6:
        return fabs(round(4 * value));
    default:
        return value;
    }
}

grn_expression awkward_data(grn_pool *pool, awkward_shape shape)
{
    size_t m = shape.n_samples;
    grn_expression data = {.n_genes = shape.n_genes,
                           .n_samples = m,
                           .values = GRN_NEW(pool, double, shape.n_genes *m)};
    double *latent = GRN_NEW(pool, double, m);
    grn_random random = grn_random_stream(shape.seed, "awkward", 0);
    for (size_t gene = 0; gene < shape.n_genes; gene++) {
        size_t kind = shape.odd_genes && gene > 0 ? grn_random_below(&random, 12) : SIZE_MAX;
        double link = 1.8 * grn_random_uniform(&random) - 0.9, *row = data.values + gene * m;
        for (size_t i = 0; i < m; i++) {
            latent[i] = link * latent[i] + sqrt(1 - link * link) * grn_random_normal(&random);
            row[i] = odd_value(kind, latent[i], gene > 0 ? (row - m)[i] : 0);
        }
    }
    for (size_t gene = 0; gene < shape.n_genes; gene++) {
        double unevenness = shape.odd_genes ? (double)grn_random_below(&random, 3) : 1;
        double zeros = unevenness == 0 && gene % 8 == 0 ? 0 : shape.zeros;
        for (double *cell = data.values + gene * m; cell < data.values + (gene + 1) * m; cell++) {
            *cell = grn_random_uniform(&random) < zeros ? 0 : *cell;
            *cell = grn_random_uniform(&random) < shape.missing * unevenness ? NAN : *cell;
        }
    }
    return data;
}

grn_expression sparse_copy(grn_pool *pool, const grn_expression *dense)
{
    grn_expression sparse = *dense;
    size_t cells = dense->n_genes * dense->n_samples, stored = 0;
    sparse.values = GRN_NEW(pool, double, cells);
    sparse.sample_of = GRN_NEW(pool, uint32_t, cells);
    sparse.row_start = GRN_NEW(pool, size_t, dense->n_genes + 1);
    for (size_t at = 0; at < cells; at++) {
        sparse.values[stored] = dense->values[at];
        sparse.sample_of[stored] = (uint32_t)(at % dense->n_samples);
        stored += dense->values[at] != 0;
        sparse.row_start[at / dense->n_samples + 1] = stored;
    }
    return sparse;
}
