#include "bayes/moments.h"

#include "kernels/bayes.h"

enum { SIZES = GRN_MAX_PARENTS + 1 };

/* `used` is 1 for each sample that counts, and `masked` is scratch of the same size. */
static void fill_scatter(const grn_bayes_data *data, const grn_bayes_kernel *kernel,
                         const double *used, double *masked, double *r)
{
    size_t n = data->n, m = data->m;
    double sum[GRN_MAX_SLOTS], weight = kernel->dot(used, used, m) + GRN_BGE_MEAN_WEIGHT;
    for (size_t a = 0; a < n; a++) {
        for (size_t s = 0; s < m; s++)
            masked[s] = used[s] * data->value[a * m + s];
        sum[a] = kernel->dot(used, masked, m);
        for (size_t b = 0; b <= a; b++)
            r[a * n + b] = r[b * n + a] =
                kernel->dot(masked, data->value + b * m, m) - sum[a] * sum[b] / weight;
        r[a * n + a] += GRN_BGE_T;
    }
}

grn_moments grn_moments_make(const grn_bayes_data *data, grn_isa isa, grn_pool *pool)
{
    size_t n = data->n, m = data->m;
    grn_moments moments = {n, GRN_NEW(pool, const double *, n),
                           GRN_NEW(pool, grn_bge_terms, n * SIZES)};
    double *used = GRN_NEW(pool, double, 2 * m), *r = GRN_NEW(pool, double, n *n *n);
    const double *of_all = NULL;
    for (size_t child = 0; child < n && moments.r && moments.terms && used && r; child++) {
        size_t n_used = 0;
        for (size_t s = 0; s < m; s++) {
            used[s] = !grn_is_forced(data, child, s);
            n_used += used[s] != 0;
        }
        for (size_t size = 0; size < SIZES; size++)
            moments.terms[child * SIZES + size] = grn_bge_terms_for(n_used, size);
        moments.r[child] = n_used == m && of_all ? of_all : r;
        if (moments.r[child] != r)
            continue;
        fill_scatter(data, KERNEL_PICK(grn_bayes, isa), used, used + m, r);
        of_all = n_used == m ? r : of_all;
        r += n * n;
    }
    return moments;
}

/* Eliminates one parent after another from the lower triangle. */
double grn_moments_score(const grn_moments *moments, size_t child, grn_set parents)
{
    size_t member[SIZES], size = 0;
    for (; parents; parents &= parents - 1)
        member[size++] = grn_set_first(parents);
    member[size] = child;
    double r[SIZES][SIZES], determinant = 1;
    for (size_t i = 0; i <= size; i++)
        for (size_t j = 0; j <= i; j++)
            r[i][j] = moments->r[child][member[i] * moments->n + member[j]];
    for (size_t k = 0; k < size; k++) {
        double scale = 1 / r[k][k];
        determinant *= r[k][k];
        for (size_t i = k + 1; i <= size; i++)
            for (size_t j = k + 1; j <= i; j++)
                r[i][j] -= r[i][k] * scale * r[j][k];
    }
    grn_bge_terms terms = grn_moments_terms(moments, child)[size];
    return terms.constant - log(determinant) / 2 - terms.power * log(r[size][size]);
}
