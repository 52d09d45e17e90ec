/* Z holds the given genes as unit rows, s is the shrinkage, and z is any gene.
 *
 * By genes, L L' = (1 - s) Z Z' + s I. A given gene's vector is its column of 1/L, and another's is
 * (1 - s) Z z / L. By samples, L L' = (1 - s) Z' Z + s I, and every gene's is sqrt(1 - s) z / L.
 * Once scaled, two given genes' vectors multiply to their partial correlation r (by genes, to -r),
 * and a given gene's and another's to r / sqrt(1 - r^2). */
#include "consensus/partial.h"

#include <cblas.h>
#include <f77blas.h>
#include <math.h>
#include <string.h>

#include "consensus/unit_genes.h"
#include "core/format.h"
#include "mi/mim.h"

typedef struct {
    grn_partial *fit;
    const grn_workers *workers;
    share mine; /* Of all genes. */
    float shrinkage;
    float *factor; /* [length][length]; the lower triangle. */
} fitting;

double grn_usual_shrinkage(size_t n_genes, size_t n_samples)
{
    /* As if ten samples a gene had shown no correlation. */
    double imagined = 10 * (double)n_genes;
    return fmin(0.85, fmax(0.01, imagined / (imagined + (double)n_samples)));
}

grn_status grn_partial_check(grn_gene_list list, grn_error *err)
{
    size_t m = list.data->n_samples;
    if (m < GRN_LEAST_SHARED_SAMPLES)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "there are %zu samples, and partial correlation needs %d", m,
                        GRN_LEAST_SHARED_SAMPLES);
    if (size_min(list.n_genes, m) > GRN_MOST_FACTORED)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "there are %s genes and %s samples, and partial correlation needs one of "
                        "the two to be at most %s; use fewer genes (--top-variable)",
                        grn_describe_count(list.n_genes).text, grn_describe_count(m).text,
                        grn_describe_count(GRN_MOST_FACTORED).text);
    return GRN_OK;
}

double grn_partial_bytes(grn_gene_list list)
{
    double length = (double)size_min(list.n_genes, list.data->n_samples);
    return (double)list.n_genes * length * sizeof(float) +
           fmax(unit_genes_bytes(list), length * length * sizeof(float));
}

double grn_partial_operations(grn_gene_list list, size_t n_given, size_t n_rows)
{
    double m = (double)list.data->n_samples, length = fmin((double)n_given, m);
    return (double)list.n_genes * length * (2 * m + 1.5 * length + 2 * (double)n_rows);
}

/* Leaves each gene's samples, or its correlations with the given genes, in place of its vector. */
static grn_status start_vectors(const fitting *work, grn_gene_list list, grn_error *err)
{
    grn_status status;
    grn_partial *fit = work->fit;
    unit_genes units = {0};
    GRN_OR_CLEANUP(unit_genes_make(list, OF_VALUES, work->workers, &units, err));
    GRN_OR_CLEANUP(allocate_floats(work->workers, list.n_genes * fit->length, "partial correlation",
                                   &fit->vectors, err));
    if (fit->by_samples)
        for (size_t gene = work->mine.begin; gene < work->mine.end; gene++)
            unit_samples(&units, gene, 0, fit->length, fit->vectors + gene * fit->length);
    else
        unit_correlate(&units, work->workers, work->mine, fit->length, fit->vectors, fit->length);
    exchange_rows(work->workers, fit->vectors, fit->length, work->mine);
cleanup:
    unit_genes_free(&units, work->workers);
    return status;
}

static void fill_shrunk_matrix(const fitting *work)
{
    const grn_partial *fit = work->fit;
    size_t length = fit->length;
    share mine = share_of(work->workers, length, PRODUCT_STRIP);
    for (size_t row = mine.begin; row < mine.end; row += PRODUCT_STRIP) {
        size_t height = size_min(PRODUCT_STRIP, length - row);
        float *strip = work->factor + row * length;
        if (fit->by_samples)
            cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)height, (int)(row + height),
                        (int)fit->n_given, 1, fit->vectors + row, (int)length, fit->vectors,
                        (int)length, 0, strip, (int)length);
        else
            memcpy(strip, fit->vectors + row * length, height * length * sizeof *strip);
        for (size_t r = 0; r < height; r++) {
            cblas_sscal((int)(row + r + 1), 1 - work->shrinkage, strip + r * length, 1);
            strip[r * length + row + r] += work->shrinkage;
        }
    }
    exchange_rows(work->workers, work->factor, length, mine);
}

static grn_status factorize(const fitting *work, grn_error *err)
{
    size_t length = work->fit->length;
    bool is_first = work->workers->index == 0;
    blasint side = (blasint)length, failure = 0;
    char triangle = 'U'; /* Fortran sees the transpose. */
    if (is_first)
        BLASFUNC(spotrf)(&triangle, &side, work->factor, &side, &failure);
    exchange_rows(work->workers, work->factor, length, (share){0, is_first ? length : 0});
    grn_status status = GRN_OK;
    if (failure)
        status = GRN_FAIL(err, GRN_ERR_INPUT,
                          "the genes are too collinear for a shrinkage of %g; raise --shrinkage",
                          (double)work->shrinkage);
    return agree_on(work->workers, status, err);
}

static void scale_vector(const fitting *work, bool is_given, float *vector)
{
    const grn_partial *fit = work->fit;
    double squares = cblas_dsdot((int)fit->length, vector, 1, vector, 1);
    double square = fit->by_samples ? (is_given ? 1 - squares : 1 + squares)
                                    : (is_given ? squares : 1 - squares);
    /* Only rounding can take it below the shrinkage. */
    cblas_sscal((int)fit->length, (float)(1 / sqrt(fmax(square, work->shrinkage))), vector, 1);
}

static void solve_strip(const fitting *work, size_t row, size_t height)
{
    const grn_partial *fit = work->fit;
    size_t length = fit->length;
    float *strip = fit->vectors + row * length, kept = 1 - work->shrinkage;
    for (size_t r = 0; !fit->by_samples && r < height && row + r < fit->n_given; r++) {
        memset(strip + r * length, 0, length * sizeof *strip);
        strip[r * length + row + r] = 1 / kept;
    }
    /* What lies left of the ones stays zero. */
    size_t skipped = !fit->by_samples && row + height <= fit->n_given ? row : 0;
    cblas_strsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, (int)height,
                (int)(length - skipped), fit->by_samples ? sqrtf(kept) : kept,
                work->factor + skipped * (length + 1), (int)length, strip + skipped, (int)length);
    for (size_t r = 0; r < height; r++)
        scale_vector(work, row + r < fit->n_given, strip + r * length);
}

grn_status grn_partial_fit(grn_gene_list list, size_t n_given, double shrinkage,
                           const grn_workers *workers, grn_partial *fit, grn_error *err)
{
    grn_status status;
    size_t m = list.data->n_samples, length = size_min(n_given, m);
    *fit = (grn_partial){.n_given = n_given, .length = length, .by_samples = m < n_given};
    fitting work = {fit, workers, share_of(workers, list.n_genes, PRODUCT_STRIP), (float)shrinkage,
                    NULL};
    GRN_OR_CLEANUP(grn_partial_check(list, err));
    GRN_OR_CLEANUP(start_vectors(&work, list, err));
    GRN_OR_CLEANUP(
        allocate_floats(workers, length * length, "partial correlation", &work.factor, err));
    fill_shrunk_matrix(&work);
    GRN_OR_CLEANUP(factorize(&work, err));
    for (size_t row = work.mine.begin; row < work.mine.end; row += PRODUCT_STRIP) {
        workers->advance(workers->state, "conditioning", share_done(work.mine, row));
        solve_strip(&work, row, size_min(PRODUCT_STRIP, work.mine.end - row));
    }
    exchange_rows(workers, fit->vectors, length, work.mine);
cleanup:
    workers->release(workers->state, work.factor);
    return status;
}

void grn_partial_free(grn_partial *fit, const grn_workers *workers)
{
    workers->release(workers->state, fit->vectors);
    *fit = (grn_partial){0};
}

void grn_partial_block(const grn_partial *fit, grn_tile block, float *out, size_t stride)
{
    size_t length = fit->length;
    /* By genes, a given gene's vector is zero before its own place. */
    size_t skipped = fit->by_samples ? 0 : block.row;
    size_t n_given = size_min(block.n_columns, fit->n_given - size_min(fit->n_given, block.column));
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)block.n_rows, (int)block.n_columns,
                (int)(length - skipped), 1, fit->vectors + block.row * length + skipped,
                (int)length, fit->vectors + block.column * length + skipped, (int)length, 0, out,
                (int)stride);
    for (size_t r = 0; r < block.n_rows; r++) {
        float *row = out + r * stride;
        for (size_t c = 0; !fit->by_samples && c < n_given; c++)
            row[c] = -row[c];
        for (size_t c = n_given; c < block.n_columns; c++)
            row[c] /= sqrtf(1 + row[c] * row[c]);
        if (block.row + r >= block.column && block.row + r < block.column + block.n_columns)
            row[block.row + r - block.column] = 0;
    }
}
