/* Times the MI kernels through the C API, in CPU nanoseconds a pair with encoding included, beside
 * a plain scalar histogram.
 *
 * usage: bench_kernels GENES SAMPLES ZEROS MISSING CASE...
 * A case is histogram:BINS, or ESTIMATOR[:BINS[:INSTRUCTION_SET]]. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "mi/estimator.h"
#include "support/awkward.h"

static volatile double sink; /* Keeps results from being optimised away. */

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static double histogram_pair(const uint8_t *x, const uint8_t *y, size_t m, size_t bins,
                             uint32_t *table, const float *c_log_c)
{
    float sum = 0;
    for (size_t i = 0; i < m; i++)
        table[x[i] * bins + y[i]]++;
    for (size_t cell = 0; cell < bins * bins; cell++) {
        sum += c_log_c[table[cell]];
        table[cell] = 0;
    }
    return sum;
}

/* Its time a pair does not depend on the gene count, so a few hundred rows are enough. */
static double time_histogram(grn_pool *pool, const grn_expression *data, size_t bins)
{
    size_t n = data->n_genes, m = data->n_samples, pairs = 0;
    uint8_t *codes = GRN_NEW(pool, uint8_t, n * m);
    uint32_t *table = GRN_NEW(pool, uint32_t, bins * bins);
    float *c_log_c = GRN_NEW(pool, float, m + 1);
    grn_keyed *sorted = GRN_NEW(pool, grn_keyed, 2 * m);
    for (size_t gene = 0; gene < n; gene++) {
        size_t observed = grn_sort_values(data->values + gene * m, m, sorted);
        for (size_t i = 0; i < observed; i++)
            codes[gene * m + sorted[i].item] = (uint8_t)(i * bins / observed);
    }
    for (size_t c = 1; c <= m; c++)
        c_log_c[c] = (float)c * logf((float)c);
    double start = cpu_seconds();
    for (size_t x = 0; x < n && x < 200; x++)
        for (size_t y = x + 1; y < n; y++, pairs++)
            sink = histogram_pair(codes + x * m, codes + y * m, m, bins, table, c_log_c);
    return (cpu_seconds() - start) / (double)pairs * (double)n * (double)(n - 1) / 2;
}

static double time_estimator(grn_pool *pool, const grn_expression *data,
                             const grn_mim_settings *settings)
{
    uint32_t *genes = GRN_NEW(pool, uint32_t, data->n_genes);
    float *out = GRN_NEW(pool, float, GRN_TILE_ROWS *GRN_TILE_COLUMNS);
    grn_error err;
    grn_mim *mim = NULL;
    double start = cpu_seconds(), seconds = NAN;
    size_t n = grn_varying_genes(data, genes);
    if (grn_mim_create(data, genes, n, settings, &mim, &err) == GRN_OK &&
        mim_encode_all(mim, &err) == GRN_OK) {
        grn_tiling tiling = grn_tiling_of(n, n);
        GRN_EACH_TILE (tile, &tiling)
            grn_mim_tile(mim, tile, out);
        seconds = cpu_seconds() - start;
    } else {
        fprintf(stderr, "%s\n", err.message);
    }
    grn_mim_free(mim);
    return seconds;
}

static double time_case(const grn_expression *data, const char *label)
{
    static const char *const names[] = {
#define GRN_ROW(constant, name) #name,
        GRN_ESTIMATORS(GRN_ROW)
#undef GRN_ROW
    };
    const char *bins = strchr(label, ':'), *isa = bins ? strchr(bins + 1, ':') : NULL;
    grn_mim_settings settings = {.bins = bins ? strtoul(bins + 1, NULL, 10) : 0,
                                 .isa = grn_isa_best()};
    while (isa && settings.isa > 0 && strcmp(isa + 1, grn_isa_name(settings.isa)) != 0)
        settings.isa--;
    grn_pool pool = {0};
    double seconds = NAN;
    size_t length = strcspn(label, ":");
    if (strncmp(label, "histogram", length) == 0 && settings.bins > 0)
        seconds = time_histogram(&pool, data, settings.bins);
    for (; settings.estimator < sizeof names / sizeof *names; settings.estimator++)
        if (strncmp(label, names[settings.estimator], length) == 0)
            seconds = time_estimator(&pool, data, &settings);
    grn_pool_free(&pool);
    return seconds;
}

int main(int argc, char **argv)
{
    if (argc < 6) {
        fputs("usage: bench_kernels GENES SAMPLES ZEROS MISSING CASE...\n", stderr);
        return 2;
    }
    grn_pool pool = {0};
    awkward_shape shape = {.n_genes = strtoul(argv[1], NULL, 10),
                           .n_samples = strtoul(argv[2], NULL, 10),
                           .zeros = strtod(argv[3], NULL),
                           .missing = strtod(argv[4], NULL)};
    grn_expression data = awkward_data(&pool, shape);
    double pairs = (double)shape.n_genes * (double)(shape.n_genes - 1) / 2;
    for (int i = 5; i < argc; i++) {
        /* The median of three, unless one run is long enough to be steady. */
        double a = time_case(&data, argv[i]), b = a, c = a;
        if (a < 1) {
            b = time_case(&data, argv[i]);
            c = time_case(&data, argv[i]);
        }
        double seconds = fmax(fmin(a, b), fmin(fmax(a, b), c));
        printf("%-24s %9.3f s %10.1f ns a pair\n", argv[i], seconds, 1e9 * seconds / pairs);
    }
    grn_pool_free(&pool);
    return 0;
}
