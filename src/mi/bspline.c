#include <math.h>
#include <string.h>

#include "kernels/bspline.h"
#include "mi/profile.h"

/* A column of a short chunk stays in the first-level cache, but each chunk costs a pass over the
 * table. Chunks have equal lengths, so that the last is not a scrap. */
static size_t chunk_length_for(const grn_mim *mim)
{
    double listed = 21 * (double)size_max(mim->settings.bins, 10);
    size_t most = (size_t)fmin(listed / mim->listed_share, BSPLINE_CHUNK);
    return divide_up(mim->n_samples, divide_up(mim->n_samples, most));
}

static size_t chunk_length_of(const grn_mim *mim)
{
    return ((const bspline_workspace *)mim->workspace)->chunk_length;
}

static grn_status start(grn_mim *mim, grn_error *err)
{
    enum { DEFAULT_BINS = 10, FEW_TABLES = 8, MOST_TABLE_BYTES = 24 << 20 };
    size_t bins = mim->settings.bins = mim->settings.bins ? mim->settings.bins : DEFAULT_BINS;
    if (bins < 3 || bins > BSPLINE_MOST_BINS)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--bins must be 3 to %d for bspline, not %zu",
                        BSPLINE_MOST_BINS, bins);
    bspline_workspace *work = mim->workspace = MIM_NEW(mim, bspline_workspace, 1);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    size_t panel_bytes = KERNEL_PICK(grn_bspline, mim->settings.isa)->panel_bytes;
    size_t table_bytes = bspline_table_cells(bins) * panel_bytes;
    size_t chunk_length = work->chunk_length = chunk_length_for(mim);
    work->bins = bins;
    /* Chunks are laid out again for each set of tables. A lone chunk stays, so a few will do. */
    work->held_tables = size_min(chunk_length < mim->n_samples ? GRN_TILE_ROWS : FEW_TABLES,
                                 MOST_TABLE_BYTES / table_bytes);
    work->tables = mim_workspace(mim, work->held_tables, table_bytes);
    work->weights = mim_workspace(mim, chunk_length * bins, panel_bytes);
    work->by_column = mim_workspace(mim, 2 * bins, panel_bytes);
    work->entries = mim_workspace(mim, 1, sizeof *work->entries);
    profile_start_bins(mim, bins);
    work->rank = mim->rank;
    work->profiles = mim_workspace(mim, mim->profile_length, panel_bytes);
    return GRN_OK;
}

/* Sets where the record's arrays lie, and returns its size. */
static size_t lay_out(const grn_mim *mim, size_t n_listed, bspline_record *record)
{
    size_t bins = mim->settings.bins, n_chunks = divide_up(mim->n_samples, chunk_length_of(mim));
    *record = (bspline_record){.chunks_at = sizeof *record + bins * sizeof(float)};
    record->runs_at = record->chunks_at + (n_chunks + 1) * sizeof(bspline_chunk);
    record->positions_at =
        record->runs_at + size_min(n_listed, n_chunks * bins) * sizeof(bspline_run);
    record->samples_at = record->positions_at + n_listed * sizeof(float);
    return record->samples_at + n_listed * sizeof(uint16_t);
}

static size_t record_bytes(const grn_mim *mim, size_t n_listed)
{
    bspline_record record;
    return lay_out(mim, n_listed, &record);
}

typedef struct {
    size_t bins;
    double low, range;
    double margin[BSPLINE_MOST_BINS];
} knots;

/* Returns the value's span, and adds `copies` of it to the margin. */
static uint16_t place_value(knots *gene, double value, double copies, float *position)
{
    *position = 0;
    if (isnan(value))
        return (uint16_t)gene->bins;
    double n_spans = (double)gene->bins - 2, place = (value - gene->low) / gene->range * n_spans;
    uint16_t span = (uint16_t)(place >= n_spans ? n_spans - 1 : place > 0 ? place : 0);
    float weights[3];
    *position = place > 0 ? (float)(place - span) : 0;
    bspline_weights(span, *position, gene->bins, weights);
    for (size_t k = 0; k < 3; k++)
        gene->margin[span + k] += copies * weights[k];
    return span;
}

/* Sorts the cells of one chunk by span, and returns where the next chunk starts. */
static bspline_chunk encode_chunk(knots *gene, grn_gene_cells cells, bspline_chunk at,
                                  size_t first_sample, size_t length, bspline_record *record)
{
    uint16_t spans[BSPLINE_CHUNK];
    float positions[BSPLINE_CHUNK];
    uint32_t next[BSPLINE_MOST_BINS + 1];
    memset(next, 0, (gene->bins + 1) * sizeof *next);
    size_t first = at.first_entry, count = 0;
    for (;
         first + count < cells.count && listed_sample(cells, first + count) < first_sample + length;
         count++) {
        spans[count] = place_value(gene, cells.values[first + count], 1, &positions[count]);
        next[spans[count]]++;
    }
    for (size_t span = 0; span <= gene->bins; span++) {
        bspline_run run = {(uint16_t)span, (uint16_t)next[span]};
        if (run.length)
            BSPLINE_ARRAY(bspline_run, record, runs)[at.first_run++] = run;
        next[span] = at.first_entry;
        at.first_entry += run.length;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t entry = next[spans[i]]++;
        BSPLINE_ARRAY(float, record, positions)[entry] = positions[i];
        BSPLINE_ARRAY(uint16_t, record, samples)
        [entry] = (uint16_t)(listed_sample(cells, first + i) - first_sample);
    }
    return at;
}

static double weight_in(knots *gene, double value, size_t bin)
{
    float position, weights[3];
    size_t span = place_value(gene, value, 0, &position);
    if (bin - span >= 3)
        return span == gene->bins ? NAN : 0;
    bspline_weights(span, position, gene->bins, weights);
    return weights[bin - span];
}

static void profile_weights(const grn_mim *mim, knots *gene, grn_gene_cells cells, float *profile)
{
    for (size_t bin = 0; bin < gene->bins; bin++) {
        for (size_t i = 0; i < cells.count; i++)
            mim->cell_weights[i] = weight_in(gene, cells.values[i], bin);
        profile_bin(mim, (grn_gene_cells){cells.count, mim->cell_weights, cells.sample_of},
                    weight_in(gene, 0, bin), bin, bspline_centre(bin, gene->bins), profile);
    }
}

static grn_status encode(grn_mim *mim, grn_gene_cells cells, const encoded_gene *encoded,
                         grn_error *err)
{
    (void)err;
    size_t m = mim->n_samples, length = chunk_length_of(mim);
    grn_range range = grn_gene_range(cells, m);
    knots gene = {.bins = mim->settings.bins, .low = range.low, .range = range.high - range.low};
    bspline_record *record = encoded->record;
    lay_out(mim, cells.count, record);
    if (cells.count < m)
        record->zero_span =
            place_value(&gene, 0, (double)(m - cells.count), &record->zero_position);
    bspline_chunk *chunks = BSPLINE_ARRAY(bspline_chunk, record, chunks);
    *chunks = (bspline_chunk){0};
    for (size_t first = 0; first < m; first += length, chunks++)
        chunks[1] = encode_chunk(&gene, cells, chunks[0], first, length, record);
    for (size_t bin = 0; bin < gene.bins; bin++)
        record->margin[bin] = (float)gene.margin[bin];
    if (mim->rank > 0)
        profile_weights(mim, &gene, cells, encoded->profile);
    return GRN_OK;
}

static void tile(grn_mim *mim, const tile_task *task)
{
    KERNEL_PICK(grn_bspline, mim->settings.isa)->tile(mim->workspace, task);
}

const estimator grn_estimator_bspline = {start, record_bytes, encode, tile};
