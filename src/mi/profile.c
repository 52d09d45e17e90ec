#include "mi/profile.h"

#include <math.h>

#include "algebra/product.h"
#include "kernels/correlation.h"

typedef struct {
    double mean, squares, n_observed;
} moments;

/* Projects the scores less their mean, which missing cells count as. The products are scaled to a
 * variance per sample, and the scores are spoilt. */
static moments project_centred(const grn_mim *mim, grn_gene_cells scores, double zero,
                               double *products)
{
    const grn_design *design = mim->data->design;
    double *values = (double *)scores.values, m = (double)mim->n_samples;
    moments found = {.n_observed = m};
    if (scores.count == mim->n_samples)
        zero = 0;
    for (size_t i = 0; i < scores.count; i++) {
        values[i] -= zero;
        found.n_observed -= isnan(values[i]) != 0;
        found.mean += isnan(values[i]) ? 0 : values[i];
    }
    found.mean /= found.n_observed;
    found.squares = (m - (double)scores.count) * found.mean * found.mean;
    for (size_t i = 0; i < scores.count; i++) {
        values[i] = isnan(values[i]) ? found.mean : values[i];
        found.squares += pow(values[i] - found.mean, 2);
    }
    grn_design_project(design, scores, products);
    for (size_t group = 0; group < design->n_groups; group++)
        products[group] -= found.mean / grn_design_weights(design)[group];
    for (size_t k = 0; k < mim->rank; k++)
        products[k] *= sqrt(m) / found.n_observed;
    found.mean += zero;
    return found;
}

/* After the coefficients come the slope that the gene keeps, and what restores its unit length. */
enum { KEPT, RESTORING, EXTRAS };

void profile_start_scores(grn_mim *mim)
{
    if (mim->rank == 0)
        return;
    mim->minds_rare_pairs = true;
    mim->profile_length = mim->rank + EXTRAS;
    mim->profiles = MIM_NEW(mim, float, (GRN_TILE_ROWS + GRN_TILE_COLUMNS) * mim->profile_length);
    mim->explained = MIM_NEW(mim, float, GRN_TILE_ROWS *GRN_TILE_COLUMNS);
}

static double share_kept(const grn_mim *mim, grn_gene_cells cells)
{
    const grn_design *design = mim->data->design;
    if (cells.count == mim->n_samples) /* Residuals have only that much of the slope left. */
        return design->kept > 0;
    double sum = 0, n_observed = (double)mim->n_samples;
    for (size_t i = 0; i < cells.count; i++) {
        n_observed -= isnan(cells.values[i]) != 0;
        sum += isnan(cells.values[i]) ? 0 : cells.values[i];
    }
    return sum / n_observed < design->abundant ? design->kept : 0;
}

/* `variance` replaces the scores' own, unless it is 0. */
static void profile_scores(const grn_mim *mim, grn_gene_cells scores, double zero, double variance,
                           double kept, float *profile)
{
    const grn_design *design = mim->data->design;
    double products[GRN_MOST_REGRESSORS], explained = 0;
    moments own = project_centred(mim, scores, zero, products);
    variance = variance > 0 ? variance : own.squares / own.n_observed;
    for (size_t k = 0; k < mim->rank; k++)
        explained += products[k] * products[k];
    /* With missing cells the estimate can pass the whole. */
    double scale = 1 / sqrt(fmax(fmax(variance, explained / 0.999), 1e-300));
    for (size_t k = 0; k < mim->rank; k++)
        profile[k] = (float)(products[k] * scale);
    kept = kept > 0 ? kept * profile[design->n_groups + design->size_column] : 0;
    profile[mim->rank + KEPT] = (float)kept;
    profile[mim->rank + RESTORING] = (float)(1 / sqrt(1 - explained * scale * scale + kept * kept));
}

void profile_values(grn_mim *mim, grn_gene_cells cells, float *profile)
{
    if (mim->rank > 0)
        profile_scores(mim, cells, 0, 0, share_kept(mim, cells), profile);
}

void profile_ranks(grn_mim *mim, grn_gene_cells cells, float *profile)
{
    if (mim->rank == 0)
        return;
    double kept = share_kept(mim, cells), zero = mim_rank_cells(mim, cells, mim->cell_values);
    profile_scores(mim, cells, zero, 0, kept, profile);
}

/* Summed over its partners, a sample's signs are twice its centred rank. */
void profile_signs(grn_mim *mim, grn_gene_cells cells, float *profile)
{
    double kept = share_kept(mim, cells), zero = mim_rank_cells(mim, cells, mim->cell_values);
    size_t count = grn_sort_values(cells.values, cells.count, mim->sorted);
    double n_zeros = (double)(mim->n_samples - cells.count);
    double untied = pow((double)count + n_zeros, 2) - n_zeros * n_zeros;
    for (size_t start = 0, end; start < count; start = end) {
        end = grn_tie_end(mim->sorted, count, start);
        untied -= pow((double)(end - start), 2);
    }
    profile_scores(mim, cells, zero, untied / 8, kept, profile);
}

void profile_explain(grn_mim *mim, const tile_task *task)
{
    size_t length = mim->profile_length;
    float *rows = mim->profiles, *columns = rows + GRN_TILE_ROWS * length;
    for (size_t r = 0; r < task->n_rows; r++) {
        memcpy(rows + r * length, task->rows[r].profile, length * sizeof *rows);
        rows[r * length + mim->rank + KEPT] *= -1;
    }
    for (size_t c = 0; c < task->n_columns; c++)
        memcpy(columns + c * length, task->columns[c].profile, length * sizeof *columns);
    grn_multiply(mim->settings.isa,
                 (grn_product){task->n_rows, task->n_columns, mim->rank + 1,
                               .rows = {rows, length, false}, .columns = {columns, length, false},
                               .out = mim->explained, .stride = GRN_TILE_COLUMNS});
}

void profile_finish_correlations(grn_mim *mim, const tile_task *task)
{
    if (mim->rank == 0)
        return;
    float of_rows[GRN_TILE_ROWS], of_columns[GRN_TILE_COLUMNS] = {0};
    for (size_t r = 0; r < task->n_rows; r++)
        of_rows[r] = task->rows[r].profile[mim->rank + RESTORING];
    for (size_t c = 0; c < task->n_columns; c++)
        of_columns[c] = task->columns[c].profile[mim->rank + RESTORING];
    profile_explain(mim, task);
    KERNEL_PICK(grn_correlation, mim->settings.isa)
        ->partial_information(task, mim->explained, of_rows, of_columns);
}

void profile_start_bins(grn_mim *mim, size_t n_bins)
{
    mim->profile_length = (n_bins + 1) * mim->rank;
    mim->cell_weights = MIM_NEW(mim, double, mim->rank ? mim->n_samples : 0);
}

void profile_bin(const grn_mim *mim, grn_gene_cells weights, double weight_of_zeros, size_t bin,
                 double centre, float *profile)
{
    double products[GRN_MOST_REGRESSORS];
    double share = project_centred(mim, weights, weight_of_zeros, products).mean;
    for (size_t k = 0; share > 1e-12 && k < mim->rank; k++) {
        profile[k] += (float)(centre * products[k]);
        profile[(bin + 1) * mim->rank + k] = (float)(products[k] / share);
    }
}
