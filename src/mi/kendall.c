/* Kendall's tau-b: by bit counting for few samples, and by a tree of counts for many. Both count
 * the same whole numbers, so the choice changes no result. */
#include <math.h>

#include "kernels/kendall.h"
#include "mi/ordinal.h"
#include "mi/products.h"
#include "mi/profile.h"

typedef struct {
    bool counts_bits;
    kendall_workspace kernel;
    ordinal_pair pair;
} workspace;

static grn_status start(grn_mim *mim, grn_error *err)
{
    /* Measured crossovers for dense data. The tree's cost follows the listed cells. */
    static const double most_samples[] = {
        [GRN_ISA_PORTABLE] = 2000, [GRN_ISA_AVX2] = 4000, [GRN_ISA_AVX512] = 8000};
    size_t m = mim->n_samples;
    mim->settings.bins = 0;
    mim->sees_ranks = true;
    workspace *work = mim->workspace = MIM_NEW(mim, workspace, 1);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    profile_start_scores(mim);
    work->counts_bits = (double)m <= most_samples[mim->settings.isa] * sqrt(mim->listed_share) &&
                        m <= 16 * mim->n_genes;
    if (!work->counts_bits) {
        ordinal_start(mim, &work->pair);
        return GRN_OK;
    }
    work->kernel.levels = MIM_NEW(mim, float, m *GRN_TILE_COLUMNS);
    work->kernel.bit_rows = mim_workspace(mim, 3 * (m + 1), WIDEST_VECTOR);
    work->kernel.higher = MIM_NEW(mim, uint32_t, m * GRN_TILE_ROWS);
    for (int kind = 0; kind < KENDALL_COUNTS; kind++)
        work->kernel.counts[kind] = MIM_NEW(mim, uint32_t, GRN_TILE_ROWS * GRN_TILE_COLUMNS);
    return GRN_OK;
}

static size_t record_bytes(const grn_mim *mim, size_t n_listed)
{
    return ordinal_record_bytes(((workspace *)mim->workspace)->counts_bits ? mim->n_samples
                                                                           : n_listed);
}

static grn_status encode(grn_mim *mim, grn_gene_cells cells, const encoded_gene *gene,
                         grn_error *err)
{
    (void)err;
    ordinal_encode(mim, cells, ((workspace *)mim->workspace)->counts_bits, gene->record);
    if (mim->rank > 0) /* Listing the zeros has spoilt the cells. */
        profile_signs(mim, mim_listed_cells(mim, (size_t)(gene - mim->genes)), gene->profile);
    return GRN_OK;
}

static void tile_by_bits(const grn_mim *mim, const kendall_workspace *work, const tile_task *task)
{
    KERNEL_PICK(grn_kendall, mim->settings.isa)->count(work, task);
    uint32_t *const *counts = work->counts;
    for (size_t r = 0; r < task->n_rows; r++) {
        for (size_t c = task->on_diagonal ? r + 1 : 0; c < task->n_columns; c++) {
            size_t at = r * GRN_TILE_COLUMNS + c;
            task->out[at] = correlation_outcome(
                task, ratio_or_zero((double)counts[CONCORDANT][at] - counts[DISCORDANT][at],
                                    counts[ANCHOR_UNTIED][at], counts[PARTNER_UNTIED][at]));
        }
    }
}

static void tile_by_tree(const grn_mim *mim, workspace *work, const tile_task *task)
{
    for (size_t c = 0; c < task->n_columns; c++) {
        ordinal_set_partner(&work->pair, task->columns[c].record, &task->columns[c],
                            mim->n_samples);
        for (size_t r = 0; r < rows_wanted(task, c); r++) {
            ordinal_set_anchor(&work->pair, task->rows[r].record, &task->rows[r]);
            task->out[r * GRN_TILE_COLUMNS + c] =
                correlation_outcome(task, ordinal_kendall(&work->pair));
        }
    }
}

static void tile(grn_mim *mim, const tile_task *task)
{
    workspace *work = mim->workspace;
    if (work->counts_bits)
        tile_by_bits(mim, &work->kernel, task);
    else
        tile_by_tree(mim, work, task);
    profile_finish_correlations(mim, task);
}

const estimator grn_estimator_kendall = {start, record_bytes, encode, tile};
