#include "kernels/bspline.h"

#include "kernels/explained.h"

/* A panel is as many columns as fit in registers, three accumulators each; a sweep is as many as
 * fit in the second-level cache. */
enum { PANEL = SIMD_REGISTERS == 32 ? 9 : 3, SWEEP = 10 };

/* One chunk of an anchor, with all that the panels share worked out once. */
typedef struct {
    const bspline_run *runs, *runs_end;
    float left[BSPLINE_CHUNK], right[BSPLINE_CHUNK];
    uint32_t offsets[BSPLINE_CHUNK]; /* Of each sample's weights, in bytes. */
} anchor_chunk;

/* Weights sum to 1, so the partners' bin 0 follows from the others. Its column holds instead
 * whether the partner is observed, and is not counted at all when every partner is. */
typedef struct {
    const bspline_workspace *work;
    anchor_chunk *anchor; /* The one in hand. */
    const encoded_gene *genes;
    size_t count, bins, first_column;
    size_t chunk_length;
    vfloat totals[BSPLINE_MOST_BINS]; /* Each column's sum over all samples. */
    vfloat zeros[BSPLINE_MOST_BINS];  /* Its value at an unlisted zero. */
    struct column_place {
        vfloat *weights;
        size_t stride;
    } columns[BSPLINE_MOST_BINS];
} partner_group;

static size_t sweep_width(const partner_group *group, size_t column)
{
    return size_min(SWEEP, group->bins - column);
}

static void start_group(partner_group *group, size_t n_samples)
{
    size_t bins = group->bins;
    group->first_column = any_missing(group->genes, group->count) ? 0 : 1;
    memset(group->totals, 0, bins * sizeof(vfloat));
    memset(group->zeros, 0, bins * sizeof(vfloat));
    for (size_t lane = 0; lane < group->count; lane++) {
        const bspline_record *record = group->genes[lane].record;
        float weights[3];
        bspline_weights(record->zero_span, record->zero_position, bins, weights);
        for (size_t k = 0; k < 3 && group->genes[lane].n_listed < n_samples; k++)
            group->zeros[record->zero_span + k][lane] = weights[k];
        for (size_t column = 1; column < bins; column++)
            group->totals[column][lane] = record->margin[column];
        group->totals[0][lane] = (float)(n_samples - group->genes[lane].n_missing);
    }
    group->zeros[0] = v_splat(1);
    vfloat *next = group->work->weights;
    for (size_t column = group->first_column; column < bins; column += SWEEP) {
        size_t width = sweep_width(group, column);
        for (size_t i = 0; i < width; i++)
            group->columns[column + i] = (struct column_place){next + i, width};
        next += width * group->chunk_length;
    }
}

SIMD_INLINE void set_weight(const partner_group *group, size_t column, size_t sample, size_t lane,
                            float weight)
{
    const struct column_place *place = &group->columns[column];
    /* Column 0 is written only for a missing cell, and is then laid out. */
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
    ((float *)(place->weights + sample * place->stride))[lane] = weight;
}

static void lay_out_partner(const partner_group *group, size_t lane, size_t chunk)
{
    const bspline_record *record = group->genes[lane].record;
    const bspline_chunk *chunks = BSPLINE_ARRAY(const bspline_chunk, record, chunks) + chunk;
    const uint16_t *sample = BSPLINE_ARRAY(const uint16_t, record, samples) + chunks->first_entry;
    const float *position = BSPLINE_ARRAY(const float, record, positions) + chunks->first_entry;
    size_t zero_span = record->zero_span;
    bool clear_zeros = group->zeros[zero_span + 1][lane] + group->zeros[zero_span + 2][lane] != 0;
    for (size_t r = chunks[0].first_run; r < chunks[1].first_run; r++) {
        bspline_run run = BSPLINE_ARRAY(const bspline_run, record, runs)[r];
        for (size_t i = 0; i < run.length; i++, sample++, position++) {
            for (size_t k = zero_span == 0; clear_zeros && k < 3; k++)
                set_weight(group, zero_span + k, *sample, lane, 0);
            if (run.span == group->bins) {
                set_weight(group, 0, *sample, lane, 0);
                continue;
            }
            float weights[3];
            bspline_weights(run.span, *position, group->bins, weights);
            if (run.span > 0)
                set_weight(group, run.span, *sample, lane, weights[0]);
            set_weight(group, run.span + 1U, *sample, lane, weights[1]);
            set_weight(group, run.span + 2U, *sample, lane, weights[2]);
        }
    }
}

static void lay_out_weights(const partner_group *group, size_t chunk)
{
    for (size_t column = group->first_column; column < group->bins; column += SWEEP) {
        size_t width = sweep_width(group, column);
        vfloat *weights = group->columns[column].weights;
        for (size_t sample = 0; sample < group->chunk_length; sample++)
            for (size_t i = 0; i < width; i++)
                *weights++ = group->zeros[column + i];
    }
    for (size_t lane = 0; lane < group->count; lane++)
        lay_out_partner(group, lane, chunk);
}

static void unpack_anchor(const bspline_record *record, size_t chunk, size_t stride,
                          anchor_chunk *restrict anchor)
{
    const bspline_chunk *chunks = BSPLINE_ARRAY(const bspline_chunk, record, chunks) + chunk;
    const uint16_t *samples = BSPLINE_ARRAY(const uint16_t, record, samples) + chunks->first_entry;
    const float *positions = BSPLINE_ARRAY(const float, record, positions) + chunks->first_entry;
    anchor->runs = BSPLINE_ARRAY(const bspline_run, record, runs) + chunks[0].first_run;
    anchor->runs_end = anchor->runs + (chunks[1].first_run - chunks[0].first_run);
    uint32_t row_bytes = (uint32_t)(stride * sizeof(vfloat));
    for (size_t i = 0, count = chunks[1].first_entry - chunks[0].first_entry; i < count; i++) {
        anchor->left[i] = (1 - positions[i]) * (1 - positions[i]);
        anchor->right[i] = positions[i] * positions[i];
        anchor->offsets[i] = samples[i] * row_bytes;
    }
}

/* Adds the chunk to `width` columns of the anchor's table. */
SIMD_INLINE void add_panel(size_t width, const partner_group *group, bool needs_missing,
                           size_t column, vfloat *table)
{
    const anchor_chunk *anchor = group->anchor;
    const char *weights = (const char *)group->columns[column].weights;
    size_t bins = group->bins, entry = 0;
    for (const bspline_run *next = anchor->runs; next < anchor->runs_end; next++) {
        bspline_run run = *next;
        if (run.span == bins && !needs_missing)
            break;
        vfloat left[PANEL], right[PANEL], all[PANEL];
        UNROLL for (size_t i = 0; i < width; i++) left[i] = right[i] = all[i] = v_splat(0);
        for (size_t end = entry + run.length; entry < end; entry++) {
            vfloat v = v_in_register(v_splat(anchor->left[entry]));
            vfloat u = v_in_register(v_splat(anchor->right[entry]));
            const vfloat *row = (const vfloat *)(weights + anchor->offsets[entry]);
            UNROLL for (size_t i = 0; i < width; i++)
            {
                vfloat weight = v_in_register(row[i]);
                left[i] += v * weight;
                right[i] += u * weight;
                all[i] += weight;
            }
        }
        vfloat *cells = table + run.span * bins + column;
        float left_scale = bspline_left_scale(run.span);
        float right_scale = bspline_right_scale(run.span, bins);
        UNROLL for (size_t i = 0; i < width; i++)
        {
            cells[i] += left_scale * left[i];
            cells[bins + i] += all[i] - left_scale * left[i] - right_scale * right[i];
            cells[2 * bins + i] += right_scale * right[i];
        }
    }
}

static __attribute__((noinline)) void add_sweep(const partner_group *group,
                                                const encoded_gene *anchor, size_t chunk,
                                                bool needs_missing, size_t column, vfloat *table)
{
    unpack_anchor(anchor->record, chunk, group->columns[column].stride, group->anchor);
    for (size_t left = sweep_width(group, column), width; left > 0; left -= width) {
        width = divide_up(left, divide_up(left, PANEL));
        UNROLL for (size_t constant = 1; constant <= PANEL; constant++)
        {
            if (width == constant)
                add_panel(constant, group, needs_missing, column, table);
        }
        column += width;
    }
}

/* The anchor's unlisted zeros hold whatever its listed and missing samples left of each column. */
static void add_zeros(const partner_group *group, const bspline_record *anchor, vfloat *table)
{
    size_t bins = group->bins;
    float weights[3];
    bspline_weights(anchor->zero_span, anchor->zero_position, bins, weights);
    for (size_t column = group->first_column; column < bins; column++) {
        vfloat listed = v_splat(0);
        for (size_t row = 0; row < bins + 3; row++)
            listed += table[row * bins + column];
        for (size_t k = 0; k < 3; k++)
            table[(anchor->zero_span + k) * bins + column] +=
                weights[k] * (group->totals[column] - listed);
    }
}

static __attribute__((noinline)) vfloat less_explained(const partner_group *group,
                                                       const float *profile, const vfloat *table,
                                                       vfloat n, vfloat information,
                                                       vfloat covariance)
{
    size_t bins = group->bins, rank = group->work->rank;
    const vfloat *partners = group->work->profiles;
    vfloat explained = {0};
    for (size_t row = 0; row < bins; row++)
        for (size_t column = 0; column < bins; column++)
            explained +=
                table[row * bins + column] *
                log_explained(profile + (row + 1) * rank, partners + (column + 1) * rank, rank);
    return v_with_sign(v_max(information - explained / n, v_splat(0)),
                       covariance - n * n * profile_product(profile, partners, rank));
}

/* Sums q (r log r - r + 1), with q the product of the margins and r = p / q. That equals the sum
 * of p log r, but has no large terms that cancel. */
SIMD_INLINE vfloat information_in(size_t bins, const partner_group *group, const encoded_gene *gene,
                                  vfloat *table)
{
    const bspline_record *anchor = gene->record;
    const vfloat least = v_splat(1e-12F);
    vfloat row_sums[BSPLINE_MOST_BINS], column_sums[BSPLINE_MOST_BINS];
    vfloat n = {0}, row_moment = {0}, column_moment = {0}, cross_moment = {0};
    for (size_t column = 0; column < bins; column++)
        column_sums[column] = v_splat(0);
    for (size_t row = 0; row < bins; row++) {
        vfloat *cells = table + row * bins, sum = {0}, moment = {0};
        for (size_t column = 1; column < bins; column++) {
            vfloat value = cells[column] = v_max(cells[column], least);
            sum += value;
            moment += bspline_centre(column, bins) * value;
            column_sums[column] += value;
        }
        cells[0] =
            v_max((group->first_column ? v_splat(anchor->margin[row]) : cells[0]) - sum, least);
        column_sums[0] += cells[0];
        n += row_sums[row] = sum + cells[0];
        row_moment += bspline_centre(row, bins) * row_sums[row];
        column_moment += moment;
        cross_moment += bspline_centre(row, bins) * moment;
    }
    vfloat per_row[BSPLINE_MOST_BINS], information = {0};
    for (size_t row = 0; row < bins; row++)
        per_row[row] = n / row_sums[row];
    for (size_t column = 0; column < bins; column++) {
        vfloat per_column = 1.0F / column_sums[column], sum = {0};
#pragma GCC unroll 5
        for (size_t row = 0; row < bins; row++) {
            vfloat ratio = table[row * bins + column] * per_row[row] * per_column;
            sum += row_sums[row] * (ratio * v_log(ratio) - (ratio - 1.0F));
        }
        information += column_sums[column] * sum;
    }
    vfloat covariance = n * cross_moment - row_moment * column_moment;
    if (group->work->rank > 0)
        return less_explained(group, gene->profile, table, n, information / (n * n), covariance);
    return v_with_sign(v_max(information / (n * n), v_splat(0)), covariance);
}

static vfloat finish_table(const partner_group *group, const encoded_gene *anchor, bool has_zeros,
                           vfloat *table)
{
    if (has_zeros)
        add_zeros(group, anchor->record, table);
    /* The default bin count gets its own unrolled copy. */
    return group->bins == 10 ? information_in(10, group, anchor, table)
                             : information_in(group->bins, group, anchor, table);
}

static void score_group(const partner_group *group, const encoded_gene *anchors, size_t n_anchors,
                        size_t n_samples, bool laid_out, float *out)
{
    size_t bins = group->bins, table_size = (bins + 3) * bins;
    size_t n_chunks = divide_up(n_samples, group->chunk_length);
    /* When one pass completes a table, all anchors use the same one, which stays in cache. */
    bool one_pass = n_chunks == 1 && bins - group->first_column <= SWEEP;
    for (size_t chunk = 0; chunk < n_chunks; chunk++) {
        if (!laid_out || n_chunks > 1)
            lay_out_weights(group, chunk);
        for (size_t column = group->first_column; column < bins; column += SWEEP) {
            for (size_t a = 0; a < n_anchors; a++) {
                vfloat *table = (vfloat *)group->work->tables + (one_pass ? 0 : a * table_size);
                bool has_zeros = anchors[a].n_listed < n_samples;
                if (chunk == 0 && column == group->first_column)
                    memset(table, 0, (has_zeros ? table_size : bins * bins) * sizeof *table);
                add_sweep(group, &anchors[a], chunk, has_zeros, column, table);
                if (chunk + 1 == n_chunks && column + SWEEP >= bins)
                    *(vfloat *)(out + a * GRN_TILE_COLUMNS) =
                        finish_table(group, &anchors[a], has_zeros, table);
            }
        }
    }
}

static void tile(const bspline_workspace *work, const tile_task *task)
{
    partner_group group = {.work = work,
                           .anchor = &(anchor_chunk){0},
                           .bins = work->bins,
                           .chunk_length = bspline_chunk_length(task->n_samples)};
    for (size_t first = 0; first < task->n_columns; first += LANES) {
        group.genes = task->columns + first;
        group.count = size_min(LANES, task->n_columns - first);
        start_group(&group, task->n_samples);
        lay_out_profiles(group.genes, group.count, 0, (work->bins + 1) * work->rank,
                         work->profiles);
        size_t n_anchors = rows_wanted(task, first + group.count);
        for (size_t a = 0; a < n_anchors; a += work->held_tables)
            score_group(&group, task->rows + a, size_min(work->held_tables, n_anchors - a),
                        task->n_samples, a > 0, task->out + a * GRN_TILE_COLUMNS + first);
    }
}

const bspline_kernel KERNEL_NAME(grn_bspline) = {tile};
