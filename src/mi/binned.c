/* The estimators that count bins: empirical, Miller-Madow, Schurmann-Grassberger and shrinkage. */
#include <math.h>
#include <string.h>

#include "kernels/binned.h"
#include "mi/profile.h"

typedef struct {
    binned_workspace kernel;
    grn_binning binning;
    size_t most_levels;
    uint16_t *bins;
} workspace;

/* Each filled cell is off by up to 2^-29, and a pair with n shared samples scales that by m / n. */
static bool needs_fine_terms(const grn_mim *mim, size_t levels)
{
    size_t fewest = mim->fewest_shared;
    return size_min(levels * levels, fewest) * mim->n_samples > 1100 * fewest;
}

static grn_status start(grn_mim *mim, entropy_rule rule, grn_error *err)
{
    enum { MOST_COLUMN_BYTES = 32 << 20 };
    if (mim->settings.bins == 1 || mim->settings.bins > GRN_MAX_BINS)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--bins must be 2 to %d", GRN_MAX_BINS);
    workspace *work = mim->workspace = MIM_NEW(mim, workspace, 1);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    bool unbinned = mim->settings.disc == GRN_DISC_NONE;
    work->binning = grn_binning_for(mim->data, mim->settings.disc, mim->settings.bins);
    if (mim->settings.range.low < mim->settings.range.high)
        work->binning.range = mim->settings.range;
    mim->settings.range = work->binning.range;
    mim->sees_ranks = unbinned || mim->settings.disc == GRN_DISC_EQUALFREQ;
    mim->settings.bins = unbinned ? 0 : work->binning.bins;
    work->most_levels = size_min(unbinned ? GRN_MAX_BINS : work->binning.bins, mim->n_samples);
    work->bins = MIM_NEW(mim, uint16_t, mim->n_samples);

    size_t column_bytes = (mim->n_samples + BINNED_COLUMN_EXTRA) * WIDEST_VECTOR;
    size_t held = size_min(work->most_levels + 1, divide_up(MOST_COLUMN_BYTES, column_bytes));
    profile_start_bins(mim, work->most_levels);
    work->kernel =
        (binned_workspace){.rule = rule,
                           .n_samples = mim->n_samples,
                           .fine = needs_fine_terms(mim, work->most_levels),
                           .held_columns = held,
                           .rank = mim->rank,
                           .profiles = MIM_NEW(mim, float, mim->rank *GRN_TILE_COLUMNS),
                           .columns = mim_workspace(mim, held, column_bytes),
                           .counts = mim_workspace(mim, work->most_levels + 1, BINNED_LEVEL_BYTES),
                           .anchors = mim_workspace(mim, GRN_TILE_ROWS, BINNED_ANCHOR_BYTES)};
    return GRN_OK;
}

static size_t record_bytes(const grn_mim *mim, size_t n_listed)
{
    const workspace *work = mim->workspace;
    size_t levels = size_min(work->most_levels, n_listed + 1);
    return sizeof(binned_record) + levels * sizeof(struct binned_level) +
           (n_listed + levels * (LIST_STEP - 1)) * sizeof(uint32_t);
}

/* Turns the bins' sizes into levels, and leaves each listed bin's start in `next`. */
static void lay_out_levels(binned_record *record, uint32_t *next, size_t n_bins, size_t unlisted)
{
    uint32_t start = 0;
    *record = (binned_record){0};
    for (size_t bin = 0; bin < n_bins; bin++) {
        uint32_t size = next[bin];
        if (size == 0)
            continue;
        if (bin == unlisted)
            record->unlisted = record->n_levels;
        else if (size > record->longest_list)
            record->longest_list = size;
        record->levels[record->n_levels++] = (struct binned_level){size, start};
        next[bin] = start;
        start += bin == unlisted ? 0 : (uint32_t)round_up(size, LIST_STEP);
    }
}

static void profile_levels(const grn_mim *mim, grn_gene_cells cells, uint16_t zero_bin,
                           const uint32_t *sizes, size_t n_bins, float *profile)
{
    const uint16_t *bins = ((const workspace *)mim->workspace)->bins;
    for (size_t bin = 0, level = 0; bin<n_bins; level += sizes[bin++]> 0) {
        if (sizes[bin] == 0)
            continue;
        for (size_t i = 0; i < cells.count; i++)
            mim->cell_weights[i] = bins[i] == GRN_MISSING_BIN ? NAN : (double)(bins[i] == bin);
        profile_bin(mim, (grn_gene_cells){cells.count, mim->cell_weights, cells.sample_of},
                    bin == zero_bin, level, (double)level, profile);
    }
}

static grn_status encode(grn_mim *mim, grn_gene_cells cells, const encoded_gene *gene,
                         grn_error *err)
{
    const workspace *work = mim->workspace;
    const uint16_t *bins = work->bins;
    uint16_t unlisted;
    GRN_OR_RETURN(grn_discretize(&work->binning, cells, mim->n_samples, work->bins, &unlisted,
                                 mim->sorted, err));
    uint32_t next[GRN_MAX_BINS];
    size_t n_bins = mim->settings.bins ? mim->settings.bins : GRN_MAX_BINS;
    memset(next, 0, n_bins * sizeof *next);
    next[unlisted] = (uint32_t)(mim->n_samples - cells.count);
    for (size_t i = 0; i < cells.count; i++)
        if (bins[i] != GRN_MISSING_BIN)
            next[bins[i]]++;
    if (mim->rank > 0)
        profile_levels(mim, cells, unlisted, next, n_bins, gene->profile);
    for (uint16_t bin = 0; cells.count == mim->n_samples && bin < n_bins; bin++)
        unlisted = next[bin] > next[unlisted] ? bin : unlisted;

    binned_record *record = gene->record;
    lay_out_levels(record, next, n_bins, unlisted);
    uint32_t *samples = (uint32_t *)(record->levels + record->n_levels);
    for (size_t i = 0; i < cells.count; i++)
        if (bins[i] != GRN_MISSING_BIN && bins[i] != unlisted)
            samples[next[bins[i]]++] = listed_sample(cells, i);
    for (size_t level = 0; level < record->n_levels; level++)
        if (level != record->unlisted)
            pad_list(samples + record->levels[level].start, record->levels[level].size,
                     mim->n_samples);
    return GRN_OK;
}

static void tile(grn_mim *mim, const tile_task *task)
{
    const workspace *work = mim->workspace;
    KERNEL_PICK(grn_binned, mim->settings.isa)->tile(&work->kernel, task);
}

#define BINNED_ESTIMATOR(name, rule)                                                               \
    static grn_status start_##name(grn_mim *mim, grn_error *err)                                   \
    {                                                                                              \
        return start(mim, rule, err);                                                              \
    }                                                                                              \
    const estimator grn_estimator_##name = {start_##name, record_bytes, encode, tile}

BINNED_ESTIMATOR(empirical, ENTROPY_EMPIRICAL);
BINNED_ESTIMATOR(mm, ENTROPY_MM);
BINNED_ESTIMATOR(sg, ENTROPY_SG);
BINNED_ESTIMATOR(shrink, ENTROPY_SHRINK);
