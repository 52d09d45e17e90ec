/* Whitening keeps the few large programmes of expression from making every gene look like every
 * other. With very many samples, genes are first projected on the space that they mostly span. */
#include <string.h>

#include "algebra/cholesky.h"
#include "evidence/known.h"
#include "evidence/ridge.h"
#include "evidence/vectors.h"

typedef struct {
    const inquiry *work;
    pooling samples; /* Those that this round uses. */
    double *scratch;
    float *strip; /* [PRODUCT_STRIP][samples.count] */
    shared_block basis;
    profiles *made;
} profiling;

static void read_gene(const profiling *from, size_t position, float *vector)
{
    const inquiry *work = from->work;
    size_t m = from->samples.count;
    pool_gene(work->data, work->settings->gene_at[position], &from->samples, false, from->scratch,
              vector);
    vector_standardise(vector, m);
    vector_fill_missing(vector, m);
    vector_orthonormalise(vector, NULL, 0, m);
}

static float *own_profiles(const profiling *from)
{
    return (float *)from->made->block.data + from->work->all.mine.begin * from->made->length;
}

/* Divides the profiles by the root of the products of these vectors, one for each dimension. */
static grn_status divide_profiles(const profiling *from, grn_vectors vectors, size_t length,
                                  float ridge, grn_error *err)
{
    job *run = from->work->run;
    grn_status status;
    ridge_system system = {0};
    size_t size = from->made->length;
    span mine = from->work->all.mine;
    GRN_OR_CLEANUP(ridge_start(run, size, 0, &system, err));
    span rows = system.my_rows;
    grn_vectors own = vectors;
    own.values += rows.begin * (vectors.are_columns ? 1 : vectors.stride);
    grn_multiply(run->isa, (grn_product){rows.end - rows.begin, size, length, own, vectors,
                                         system.matrix + rows.begin * size, size, GRN_PRODUCT_SET});
    GRN_OR_CLEANUP(ridge_factor(run, &system, ridge, err));
    grn_cholesky_divide(run->isa, system.matrix, size, 0, own_profiles(from),
                        mine.end - mine.begin);
    for (size_t i = 0; i < mine.end - mine.begin; i++)
        vector_orthonormalise(own_profiles(from) + i * size, NULL, 0, size);
    exchange_rows(run, &from->made->block, size, mine);
cleanup:
    ridge_free(&system);
    return status;
}

/* Each vector of the basis is a sum of genes with random signs, so it leans to what many share. */
static void sum_genes(const profiling *from)
{
    const inquiry *work = from->work;
    size_t m = from->samples.count, size = from->made->length;
    span mine = share_of(work->run, size, LOW_STRIP);
    for (size_t index = mine.begin; index < mine.end; index++) {
        float *sum = memset((float *)from->basis.data + index * m, 0, m * sizeof *sum);
        grn_random random = grn_random_stream((uint64_t)work->run->options.seed, "basis", index);
        for (size_t position = index; position < work->n_genes; position += size) {
            float sign = grn_random_bits(&random) & 1 ? 1 : -1;
            read_gene(from, position, from->strip);
            for (size_t i = 0; i < m; i++)
                sum[i] += sign * from->strip[i];
        }
        vector_orthonormalise(sum, NULL, 0, m);
    }
    exchange_rows(work->run, &from->basis, m, mine);
}

static grn_status project_genes(profiling *from, grn_error *err)
{
    const inquiry *work = from->work;
    size_t m = from->samples.count, size = from->made->length;
    span mine = work->all.mine;
    GRN_OR_RETURN(shared_alloc(&work->run->team, size * m * sizeof(float),
                               "the samples' main directions", &from->basis, err));
    sum_genes(from);
    grn_vectors basis = {from->basis.data, m, false};
    for (size_t first = mine.begin; first < mine.end; first += PRODUCT_STRIP) {
        size_t height = size_min(PRODUCT_STRIP, mine.end - first);
        for (size_t i = 0; i < height; i++)
            read_gene(from, first + i, from->strip + i * m);
        grn_multiply(work->run->isa, (grn_product){height,
                                                   size,
                                                   m,
                                                   {from->strip, m, false},
                                                   basis,
                                                   own_profiles(from) + (first - mine.begin) * size,
                                                   size,
                                                   GRN_PRODUCT_SET});
    }
    return divide_profiles(from, basis, m, 1e-2F, err);
}

grn_status profiles_make(const inquiry *work, profiles *made, grn_error *err)
{
    const float ridge_share = 0.4F; /* Of the mean eigenvalue. */
    grn_status status;
    grn_pool pool = {0};
    size_t m = work->data->n_samples, n = work->n_genes;
    bool *is_used = GRN_NEW(&pool, bool, m);
    profiling from = {work,
                      {0, GRN_NEW(&pool, uint32_t, m)},
                      GRN_NEW(&pool, double, 3 * m),
                      GRN_NEW(&pool, float, PRODUCT_STRIP *m),
                      .made = made};
    JOB_OR_CLEANUP(work->run, grn_pool_status(&pool, err));
    choose_observations(work, "samples", m, is_used);
    for (size_t sample = 0; sample < m; sample++)
        from.samples.of_sample[sample] = is_used[sample] ? (uint32_t)from.samples.count++ : NO_POOL;
    bool projects = from.samples.count > MOST_DIMENSIONS;
    size_t size = made->length = projects ? size_min(n, MOST_DIMENSIONS) : from.samples.count;
    GRN_OR_CLEANUP(shared_alloc(&work->run->team, n * size * sizeof(float), "the genes' profiles",
                                &made->block, err));
    if (projects)
        GRN_OR_CLEANUP(project_genes(&from, err));
    for (size_t at = work->all.mine.begin; !projects && at < work->all.mine.end; at++)
        read_gene(&from, at, (float *)made->block.data + at * size);
    exchange_rows(work->run, &made->block, size, work->all.mine);
    /* With few genes, whitening would remove the very correlations that are sought. */
    const float least_ridge = 4;
    float ridge = fmaxf(ridge_share * (float)n / (float)size, least_ridge);
    status = divide_profiles(&from, (grn_vectors){made->block.data, size, true}, n, ridge, err);
cleanup:
    shared_free(&from.basis);
    grn_pool_free(&pool);
    return status;
}
