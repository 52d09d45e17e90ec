#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "kernels/missing.h"
#include "mi/estimator.h"

static const estimator *const estimators[] = {
#define GRN_ROW(constant, name) &grn_estimator_##name,
    GRN_ESTIMATORS(GRN_ROW)
#undef GRN_ROW
};

bool mim_cells_vary(grn_gene_cells cells, size_t n_samples)
{
    double seen = cells.count < n_samples ? 0 : NAN;
    for (size_t i = 0; i < cells.count; i++) {
        if (isnan(seen))
            seen = cells.values[i];
        else if (cells.values[i] != seen && !isnan(cells.values[i]))
            return true;
    }
    return false;
}

/* Depth alone cannot account for all of a sparse gene. */
static bool gene_varies(const grn_expression *data, size_t gene)
{
    grn_gene_cells cells = grn_expression_cells(data, gene);
    if (!mim_cells_vary(cells, data->n_samples))
        return false;
    double coefficients[GRN_MOST_REGRESSORS];
    return !data->design || (data->row_start && !data->design->has_covariates) ||
           grn_design_fit(data->design, cells, coefficients).squares > 0;
}

size_t grn_varying_genes(const grn_expression *data, uint32_t *genes)
{
    size_t n_varying = 0;
    for (size_t gene = 0; gene < data->n_genes; gene++)
        if (gene_varies(data, gene))
            genes[n_varying++] = (uint32_t)gene;
    for (size_t gene = 0, passed = 0, next = n_varying; gene < data->n_genes; gene++) {
        if (passed < n_varying && genes[passed] == gene)
            passed++;
        else
            genes[next++] = (uint32_t)gene;
    }
    return n_varying;
}

void *mim_workspace(grn_mim *mim, size_t count, size_t size)
{
    mim->workspace_bytes += count * size;
    return grn_pool_alloc(&mim->pool, count, size);
}

/* Whether zeros are listed depends on the values alone, so that the same data gives the same bits
 * stored dense or sparse. */
static void survey_genes(grn_mim *mim)
{
    const grn_design *design = mim->data->design;
    size_t m = mim->n_samples, most_missing = 0;
    for (size_t gene = 0; gene < mim->n_genes; gene++) {
        grn_gene_cells cells = grn_expression_cells(mim->data, mim->gene_ids[gene]);
        uint32_t not_zero = 0, missing = 0;
        for (size_t i = 0; i < cells.count; i++) {
            not_zero += cells.values[i] != 0;
            missing += isnan(cells.values[i]) != 0;
        }
        uint32_t listed = grn_has_many_zeros(cells, m) ? not_zero : (uint32_t)m;
        if (design && (design->has_depth || listed < m))
            mim->rank = grn_design_rank(design);
        mim->genes[gene] = (encoded_gene){.n_missing = missing, .n_listed = listed};
        most_missing = size_max(most_missing, missing);
        mim->listed_share += listed;
    }
    mim->listed_share /= (double)(m * size_max(1, mim->n_genes));
    mim->has_missing = most_missing > 0;
    mim->fewest_shared = size_max(GRN_LEAST_SHARED_SAMPLES, m - size_min(m, 2 * most_missing));
}

static size_t missing_list_bytes(const encoded_gene *gene)
{
    return round_up(gene->n_missing, LIST_STEP) * sizeof(uint32_t);
}

static size_t profile_bytes(const grn_mim *mim)
{
    return round_up(mim->profile_length * sizeof(float), LIST_STEP * sizeof(uint32_t));
}

static grn_status plan(grn_mim *mim, const uint32_t *genes, grn_error *err)
{
    size_t n = mim->n_genes, m = mim->n_samples;
    mim->gene_ids = MIM_NEW(mim, uint32_t, n);
    mim->genes = MIM_NEW(mim, encoded_gene, n);
    mim->offsets = MIM_NEW(mim, size_t, n + 1);
    mim->sorted = MIM_NEW(mim, grn_keyed, 2 * m + 2);
    mim->cell_values = MIM_NEW(mim, double, m + 1);
    mim->cell_samples = MIM_NEW(mim, uint32_t, m + 1);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    memcpy(mim->gene_ids, genes, n * sizeof *genes);
    survey_genes(mim);
    if (mim->has_missing) {
        mim->missing_bits = mim_workspace(mim, m + 1, WIDEST_VECTOR);
        mim->shared = MIM_NEW(mim, uint32_t, GRN_TILE_ROWS * GRN_TILE_COLUMNS);
    }
    GRN_OR_RETURN(mim->estimator->start(mim, err));
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    if (mim->minds_rare_pairs)
        GRN_OR_RETURN(grn_overlap_start(GRN_BOTH_DETECTED, mim->data, genes, n, mim->settings.isa,
                                        &mim->pool, &mim->workspace_bytes, &mim->detections, err));
    for (size_t gene = 0; gene < n; gene++) {
        size_t bytes = missing_list_bytes(&mim->genes[gene]) + profile_bytes(mim) +
                       mim->estimator->record_bytes(mim, mim->genes[gene].n_listed);
        mim->offsets[gene + 1] = mim->offsets[gene] + round_up(bytes, GRN_ALIGNMENT);
    }
    return GRN_OK;
}

grn_status grn_mim_create(const grn_expression *data, const uint32_t *genes, size_t n_genes,
                          const grn_mim_settings *settings, grn_mim **mim, grn_error *err)
{
    /* Counts pass through floats, which hold whole numbers up to this. */
    enum { MOST_SAMPLES = 1 << 24 };
    *mim = NULL;
    if (data->n_samples < GRN_LEAST_SHARED_SAMPLES || data->n_samples > MOST_SAMPLES)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "there are %zu samples, and mutual information needs %d to %d",
                        data->n_samples, GRN_LEAST_SHARED_SAMPLES, MOST_SAMPLES);
    if ((size_t)settings->estimator >= sizeof estimators / sizeof *estimators ||
        settings->isa > grn_isa_best())
        return GRN_FAIL(err, GRN_ERR_USAGE, "no such estimator or instruction set here");
    grn_mim *made = malloc(sizeof *made);
    if (!made)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
    *made = (grn_mim){.estimator = estimators[settings->estimator],
                      .settings = *settings,
                      .data = data,
                      .n_genes = n_genes,
                      .n_samples = data->n_samples};
    grn_status status = plan(made, genes, err);
    if (status == GRN_OK)
        *mim = made;
    else
        grn_mim_free(made);
    return status;
}

void grn_mim_free(grn_mim *mim)
{
    if (mim)
        grn_pool_free(&mim->pool);
    free(mim);
}

const grn_mim_settings *grn_mim_resolved(const grn_mim *mim)
{
    return &mim->settings;
}

size_t grn_mim_gene(const grn_mim *mim, size_t place)
{
    return mim->gene_ids[place];
}

uint64_t grn_mim_settings_hash(const grn_mim *mim)
{
    const grn_mim_settings *settings = &mim->settings;
    uint64_t parts[] = {
        settings->estimator, settings->disc,
        settings->bins,      settings->isa,
        settings->neighbors, settings->estimator == GRN_ESTIMATOR_KNN ? settings->seed : 0};
    return XXH3_64bits(parts, sizeof parts);
}

bool grn_mim_has_missing(const grn_mim *mim)
{
    return mim->has_missing;
}

size_t grn_mim_encoding_offset(const grn_mim *mim, size_t gene)
{
    return mim->offsets[gene];
}

size_t grn_mim_workspace_bytes(const grn_mim *mim)
{
    return mim->workspace_bytes;
}

double grn_mim_row_cost(const grn_mim *mim, size_t gene)
{
    /* Finishing a pair and laying out its partner cost about this many samples' worth. */
    return mim->genes[gene].n_listed + 100 + (double)mim->n_samples / 20;
}

void grn_mim_attach(grn_mim *mim, void *encodings)
{
    for (size_t gene = 0; gene < mim->n_genes; gene++) {
        char *start = (char *)encodings + mim->offsets[gene];
        mim->genes[gene].missing = (uint32_t *)start;
        start += missing_list_bytes(&mim->genes[gene]);
        mim->genes[gene].profile = (float *)start;
        mim->genes[gene].record = start + profile_bytes(mim);
    }
}

void mim_gene_row(const grn_mim *mim, const encoded_gene *gene, double *row)
{
    (gene->n_listed == mim->n_samples ? grn_adjusted_row : grn_expression_row)(
        mim->data, mim->gene_ids[gene - mim->genes], row);
}

grn_gene_cells mim_listed_cells(grn_mim *mim, size_t gene)
{
    grn_gene_cells stored = grn_expression_cells(mim->data, mim->gene_ids[gene]);
    if (mim->genes[gene].n_listed == mim->n_samples) {
        mim_gene_row(mim, &mim->genes[gene], mim->cell_values);
        return (grn_gene_cells){mim->n_samples, mim->cell_values, NULL};
    }
    size_t count = 0;
    for (size_t i = 0; i < stored.count; i++) {
        mim->cell_values[count] = stored.values[i];
        mim->cell_samples[count] = listed_sample(stored, i);
        count += stored.values[i] != 0;
    }
    return (grn_gene_cells){count, mim->cell_values, mim->cell_samples};
}

double mim_rank_cells(grn_mim *mim, grn_gene_cells cells, double *ranks)
{
    double n_zeros = (double)(mim->n_samples - cells.count), n_negative = 0;
    for (size_t i = 0; i < cells.count; i++) {
        n_negative += cells.values[i] < 0;
        ranks[i] = cells.values[i];
    }
    grn_midranks(ranks, cells.count, mim->sorted);
    for (size_t i = 0; n_zeros > 0 && i < cells.count; i++)
        ranks[i] += ranks[i] > n_negative ? n_zeros : 0;
    return n_negative + (n_zeros + 1) / 2;
}

grn_status grn_mim_encode(grn_mim *mim, size_t begin, size_t end, grn_error *err)
{
    for (size_t gene = begin; gene < end; gene++) {
        const encoded_gene *encoded = &mim->genes[gene];
        grn_gene_cells cells = mim_listed_cells(mim, gene);
        for (size_t i = 0, found = 0; found < encoded->n_missing; i++)
            if (isnan(cells.values[i]))
                encoded->missing[found++] = listed_sample(cells, i);
        pad_list(encoded->missing, encoded->n_missing, mim->n_samples);
        memset(encoded->profile, 0, profile_bytes(mim));
        grn_status status = mim->estimator->encode(mim, cells, encoded, err);
        if (status != GRN_OK) {
            if (mim->data->genes.count)
                grn_error_prefix(err, "gene %s",
                                 grn_names_at(&mim->data->genes, mim->gene_ids[gene]));
            return status;
        }
    }
    return GRN_OK;
}

grn_status mim_encode_all(grn_mim *mim, grn_error *err)
{
    void *encodings = grn_pool_alloc(&mim->pool, mim->offsets[mim->n_genes], 1);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    grn_mim_attach(mim, encodings);
    return grn_mim_encode(mim, 0, mim->n_genes, err);
}

tile_task mim_task(grn_mim *mim, grn_tile tile, float *out)
{
    tile_task task = {.rows = mim->genes + tile.row,
                      .columns = mim->genes + tile.column,
                      .n_rows = tile.n_rows,
                      .n_columns = tile.n_columns,
                      .n_samples = mim->n_samples,
                      .on_diagonal = tile.row == tile.column,
                      .keeps_correlation = mim->rank > 0,
                      .out = out};
    if (any_missing(task.rows, task.n_rows) || any_missing(task.columns, task.n_columns)) {
        KERNEL_PICK(grn_missing, mim->settings.isa)
            ->count_shared(&task, mim->missing_bits, mim->shared);
        task.shared = mim->shared;
    }
    return task;
}

void grn_mim_tile(grn_mim *mim, grn_tile tile, float *out)
{
    tile_task task = mim_task(mim, tile, out);
    mim->estimator->tile(mim, &task);
    grn_overlap_apply(mim->detections, tile, out, GRN_TILE_COLUMNS);
    bool may_be_thin = task.shared && mim->fewest_shared == GRN_LEAST_SHARED_SAMPLES;
    for (size_t r = 0; r < tile.n_rows; r++) {
        float *row = out + r * GRN_TILE_COLUMNS;
        size_t skipped = grn_tile_skipped(tile, r);
        memset(row, 0, skipped * sizeof *row);
        memset(row + tile.n_columns, 0, (GRN_TILE_COLUMNS - tile.n_columns) * sizeof *row);
        for (size_t c = skipped; may_be_thin && c < tile.n_columns; c++)
            if (task.shared[r * GRN_TILE_COLUMNS + c] < GRN_LEAST_SHARED_SAMPLES)
                row[c] = 0;
    }
}

size_t grn_mim_thin_pairs(grn_mim *mim, grn_tile tile)
{
    if (mim->fewest_shared > GRN_LEAST_SHARED_SAMPLES)
        return 0;
    const uint32_t *shared = mim_task(mim, tile, NULL).shared;
    size_t count = 0;
    for (size_t r = 0; shared && r < tile.n_rows; r++)
        for (size_t c = grn_tile_skipped(tile, r); c < tile.n_columns; c++)
            count += shared[r * GRN_TILE_COLUMNS + c] < GRN_LEAST_SHARED_SAMPLES;
    return count;
}
