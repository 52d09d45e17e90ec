/* Z holds the given genes as unit rows, s is the shrinkage, and z is any gene.
 *
 * By genes, L L' = (1 - s) Z Z' + s I. A given gene's vector is its column of 1/L, and another's is
 * (1 - s) Z z / L. By samples, L L' = (1 - s) Z' Z + s I, and every gene's is sqrt(1 - s) z / L.
 * Once scaled, two given genes' vectors multiply to their partial correlation r (by genes, to -r),
 * and a given gene's and another's to r / sqrt(1 - r^2). */
#include "partial/partial.h"

#include <math.h>
#include <string.h>

#include "algebra/cholesky.h"
#include "algebra/product.h"
#include "core/format.h"
#include "mi/mim.h"
#include "partial/unit_genes.h"
#include "run/progress.h"
#include "run/store.h"

typedef struct {
    grn_partial *fit;
    job *run;
    span mine; /* Of all genes. */
    float shrinkage;
    shared_block factor; /* [length][length]; the lower triangle. */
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

double grn_partial_bytes(const team *ranks, grn_gene_list list)
{
    double length = (double)size_min(list.n_genes, list.data->n_samples);
    return (double)list.n_genes * length * sizeof(float) +
           fmax(unit_genes_bytes(list) + ranks->node_size * unit_genes_rank_bytes(list),
                length * length * sizeof(float));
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
    GRN_OR_CLEANUP(unit_genes_make(work->run, list, OF_VALUES, &units, err));
    GRN_OR_CLEANUP(shared_alloc(&work->run->team, list.n_genes * fit->length * sizeof(float),
                                "partial correlation", &fit->block, err));
    fit->vectors = fit->block.data;
    if (fit->by_samples)
        for (size_t gene = work->mine.begin; gene < work->mine.end; gene++)
            unit_samples(&units, gene, 0, fit->length, fit->vectors + gene * fit->length);
    else
        unit_correlate(work->run, &units, work->mine, fit->length, fit->vectors, fit->length);
    exchange_rows(work->run, &fit->block, fit->length, work->mine);
cleanup:
    unit_genes_free(&units);
    return status;
}

static void scale(float *values, size_t count, float factor)
{
    for (size_t i = 0; i < count; i++)
        values[i] *= factor;
}

static void fill_shrunk_matrix(const fitting *work)
{
    const grn_partial *fit = work->fit;
    size_t length = fit->length;
    /* Rows grow longer down the triangle, so the later ranks get fewer. */
    const team *ranks = &work->run->team;
    span mine = {(size_t)((double)length * sqrt((double)ranks->rank / ranks->size)),
                 (size_t)((double)length * sqrt((ranks->rank + 1.0) / ranks->size))};
    for (size_t row = mine.begin; row < mine.end && !job_gives_up(work->run);
         row += PRODUCT_STRIP) {
        size_t height = size_min(PRODUCT_STRIP, mine.end - row);
        float *strip = (float *)work->factor.data + row * length;
        if (fit->by_samples)
            grn_multiply(fit->isa, (grn_product){height, row + height, fit->n_given,
                                                 .rows = {fit->vectors + row, length, true},
                                                 .columns = {fit->vectors, length, true},
                                                 .out = strip, .stride = length});
        else
            memcpy(strip, fit->vectors + row * length, height * length * sizeof *strip);
        for (size_t r = 0; r < height; r++) {
            scale(strip + r * length, row + r + 1, 1 - work->shrinkage);
            strip[r * length + row + r] += work->shrinkage;
        }
    }
    exchange_rows(work->run, &work->factor, length, mine);
}

static grn_status factorize(const fitting *work, grn_error *err)
{
    grn_status status = GRN_OK;
    if (!grn_cholesky(work->run, &work->factor, work->fit->length))
        status = GRN_FAIL(err, GRN_ERR_INPUT,
                          "the genes are too collinear for a shrinkage of %g; raise --shrinkage",
                          (double)work->shrinkage);
    return checkpoint_pause(work->run, status, err);
}

static double sum_of_squares(const float *values, size_t count)
{
    double sums[4] = {0};
    for (size_t i = 0; i < count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += i + lane < count ? (double)values[i + lane] * values[i + lane] : 0;
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* The vector is yet to be multiplied by `factor`. */
static void scale_vector(const fitting *work, bool is_given, double factor, float *vector)
{
    const grn_partial *fit = work->fit;
    double squares = factor * factor * sum_of_squares(vector, fit->length);
    double square = fit->by_samples ? (is_given ? 1 - squares : 1 + squares)
                                    : (is_given ? squares : 1 - squares);
    /* Only rounding can take it below the shrinkage. */
    scale(vector, fit->length, (float)(factor / sqrt(fmax(square, work->shrinkage))));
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
    grn_cholesky_divide(fit->isa, work->factor.data, length, skipped, strip, height);
    for (size_t r = 0; r < height; r++)
        scale_vector(work, row + r < fit->n_given, fit->by_samples ? sqrtf(kept) : kept,
                     strip + r * length);
}

grn_status grn_partial_fit(job *run, grn_gene_list list, size_t n_given, double shrinkage,
                           grn_partial *fit, grn_error *err)
{
    grn_status status;
    size_t m = list.data->n_samples, length = size_min(n_given, m);
    *fit = (grn_partial){
        .n_given = n_given, .length = length, .by_samples = m < n_given, .isa = run->isa};
    fitting work = {fit, run, share_of(run, list.n_genes, PRODUCT_STRIP),
                    .shrinkage = (float)shrinkage};
    GRN_OR_CLEANUP(grn_partial_check(list, err));
    GRN_OR_CLEANUP(start_vectors(&work, list, err));
    GRN_OR_CLEANUP(shared_alloc(&run->team, length * length * sizeof(float), "partial correlation",
                                &work.factor, err));
    fill_shrunk_matrix(&work);
    GRN_OR_CLEANUP(checkpoint_pause(run, GRN_OK, err));
    GRN_OR_CLEANUP(factorize(&work, err));
    progress meter = progress_start(run, "conditioning");
    for (size_t row = work.mine.begin; row < work.mine.end && !job_gives_up(run);
         row += PRODUCT_STRIP) {
        progress_update(&meter, share_done(work.mine, row));
        solve_strip(&work, row, size_min(PRODUCT_STRIP, work.mine.end - row));
    }
    progress_end(&meter);
    exchange_rows(run, &fit->block, length, work.mine);
cleanup:
    shared_free(&work.factor);
    return status;
}

void grn_partial_free(grn_partial *fit)
{
    shared_free(&fit->block);
    *fit = (grn_partial){0};
}

void grn_partial_block(const grn_partial *fit, grn_tile block, float *out, size_t stride)
{
    size_t length = fit->length;
    /* By genes, a given gene's vector is zero before its own place. */
    size_t skipped = fit->by_samples ? 0 : block.row;
    size_t n_given = size_min(block.n_columns, fit->n_given - size_min(fit->n_given, block.column));
    grn_multiply(
        fit->isa,
        (grn_product){block.n_rows, block.n_columns, length - skipped,
                      .rows = {fit->vectors + block.row * length + skipped, length, false},
                      .columns = {fit->vectors + block.column * length + skipped, length, false},
                      .out = out, .stride = stride});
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
