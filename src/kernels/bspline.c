#include "kernels/bspline.h"

#include "kernels/bspline_table.h"

enum { GROUP = BSPLINE_PANEL * LANES };

/* Weights sum to 1, so the partners' bin 0 follows from the others. Its column holds instead
 * whether the partner is observed, and is not counted at all when every partner is. */
typedef struct {
    const bspline_workspace *work;
    const encoded_gene *genes;
    size_t count, bins, first_column;
    size_t n_samples, chunk_length;
    panel *totals; /* Each column's sum over all samples. */
    panel *zeros;  /* Its value at an unlisted zero. */
} partner_group;

/* One chunk of an anchor, with all that the columns share worked out once. */
typedef struct {
    const bspline_run *runs, *runs_end;
    const float *left, *right; /* The outer two of each sample's weights. */
    const uint32_t *offsets;   /* Of the partners' weights for the sample, in bytes. */
    size_t n_rows;             /* Missing cells go in three more, which only add_zeros needs. */
} anchor_chunk;

static float *lanes_of(panel *vectors)
{
    return (float *)vectors->part;
}

static void start_group(partner_group *group)
{
    size_t bins = group->bins;
    group->first_column = any_missing(group->genes, group->count) ? 0 : 1;
    memset(group->totals, 0, bins * sizeof(panel));
    memset(group->zeros, 0, bins * sizeof(panel));
    for (size_t lane = 0; lane < group->count; lane++) {
        const bspline_record *record = group->genes[lane].record;
        float weights[3];
        bspline_weights(record->zero_span, record->zero_position, bins, weights);
        for (size_t k = 0; k < 3 && group->genes[lane].n_listed < group->n_samples; k++)
            lanes_of(group->zeros + record->zero_span + k)[lane] = weights[k];
        for (size_t column = 1; column < bins; column++)
            lanes_of(group->totals + column)[lane] = record->margin[column];
        lanes_of(group->totals)[lane] = (float)(group->n_samples - group->genes[lane].n_missing);
    }
    for (size_t i = 0; i < BSPLINE_PANEL; i++)
        group->zeros[0].part[i] = v_splat(1);
    size_t length = (bins + 1) * group->work->rank;
    for (size_t first = 0; first < group->count; first += LANES)
        lay_out_profiles(group->genes + first, group->count - first, 0, length,
                         (vfloat *)group->work->profiles + first / LANES * length);
}

static panel *column_weights(const partner_group *group, size_t column)
{
    return (panel *)group->work->weights + column * group->chunk_length;
}

static void lay_out_partner(const partner_group *group, size_t lane, size_t chunk)
{
    const bspline_record *record = group->genes[lane].record;
    const bspline_chunk *chunks = BSPLINE_ARRAY(const bspline_chunk, record, chunks) + chunk;
    const uint16_t *sample = BSPLINE_ARRAY(const uint16_t, record, samples) + chunks->first_entry;
    const float *position = BSPLINE_ARRAY(const float, record, positions) + chunks->first_entry;
    size_t zero_span = record->zero_span, step = group->chunk_length * GROUP;
    panel *zeros = group->zeros + zero_span;
    bool clear_zeros = lanes_of(zeros + 1)[lane] + lanes_of(zeros + 2)[lane] != 0;
    for (size_t r = chunks[0].first_run; r < chunks[1].first_run; r++) {
        bspline_run run = BSPLINE_ARRAY(const bspline_run, record, runs)[r];
        for (size_t i = 0; i < run.length; i++, sample++, position++) {
            float *by_column = lanes_of(column_weights(group, 0) + *sample) + lane, weights[3];
            for (size_t k = zero_span == 0; clear_zeros && k < 3; k++)
                by_column[(zero_span + k) * step] = 0;
            if (run.span == group->bins) {
                by_column[0] = 0;
                continue;
            }
            bspline_weights(run.span, *position, group->bins, weights);
            if (run.span > 0)
                by_column[run.span * step] = weights[0];
            by_column[(run.span + 1U) * step] = weights[1];
            by_column[(run.span + 2U) * step] = weights[2];
        }
    }
}

static void lay_out_weights(const partner_group *group, size_t chunk)
{
    for (size_t column = group->first_column; column < group->bins; column++) {
        panel *weights = column_weights(group, column);
        for (size_t sample = 0; sample < group->chunk_length; sample++)
            UNROLL for (size_t i = 0; i < BSPLINE_PANEL; i++) weights[sample].part[i] =
                group->zeros[column].part[i];
    }
    for (size_t lane = 0; lane < group->count; lane++)
        lay_out_partner(group, lane, chunk);
}

/* Uses the workspace's entries from *used on, and moves that past them. */
static anchor_chunk unpack_anchor(const partner_group *group, const encoded_gene *gene,
                                  size_t chunk, size_t *used)
{
    const bspline_record *record = gene->record;
    const bspline_chunk *chunks = BSPLINE_ARRAY(const bspline_chunk, record, chunks) + chunk;
    const uint16_t *samples = BSPLINE_ARRAY(const uint16_t, record, samples) + chunks->first_entry;
    const float *positions = BSPLINE_ARRAY(const float, record, positions) + chunks->first_entry;
    const bspline_run *runs = BSPLINE_ARRAY(const bspline_run, record, runs) + chunks[0].first_run;
    const bspline_run *end = runs + (chunks[1].first_run - chunks[0].first_run);
    bspline_entries *entries = group->work->entries;
    float *restrict left = entries->left + *used, *restrict right = entries->right + *used;
    uint32_t *restrict offsets = entries->offsets + *used;
    size_t count = chunks[1].first_entry - chunks[0].first_entry;
    size_t n_rows = group->bins + (gene->n_listed < group->n_samples ? 3 : 0);
    *used += count;
    for (size_t i = 0; i < count; i++) {
        left[i] = (1 - positions[i]) * (1 - positions[i]) / 2;
        right[i] = positions[i] * positions[i] / 2;
        offsets[i] = samples[i] * (uint32_t)sizeof(panel);
    }
    if (end > runs && end[-1].span == group->bins) {
        count -= end[-1].length;
        end -= n_rows == group->bins;
    }
    /* Twice as much at the clamped ends. */
    for (size_t i = 0; end > runs && runs->span == 0 && i < runs->length; i++)
        left[i] *= 2;
    for (const bspline_run *run = runs; run < end; run++)
        for (size_t i = count - run->length; run->span + 3U == group->bins && i < count; i++)
            right[i] *= 2;
    return (anchor_chunk){runs, end, left, right, offsets, n_rows};
}

/* Three neighbouring rows of a column. The middle one is what the others leave of `all`. */
typedef struct {
    panel left, all, right;
} open_rows;

/* Gives up the first of the rows, and opens one after the last. */
SIMD_INLINE void move_on(open_rows *rows, bool is_first_chunk, panel *cells)
{
    UNROLL for (size_t i = 0; i < BSPLINE_PANEL; i++)
    {
        if (is_first_chunk)
            cells->part[i] = rows->left.part[i];
        else
            cells->part[i] += rows->left.part[i];
        rows->all.part[i] -= rows->left.part[i];
        rows->left.part[i] = rows->all.part[i] - rows->right.part[i];
        rows->right.part[i] = v_splat(0);
    }
}

/* The first chunk sets a column of the anchor's table, and the others add to it. */
SIMD_INLINE void add_column(bool is_first_chunk, const anchor_chunk *from, const panel *weights,
                            panel *cells)
{
    const anchor_chunk anchor = *from;
    open_rows rows = {0};
    size_t row = 0, entry = 0, stop = is_first_chunk ? anchor.n_rows : 0;
    for (const bspline_run *run = anchor.runs; run < anchor.runs_end; run++) {
        for (; row < size_min(run->span, stop); row++)
            move_on(&rows, is_first_chunk, cells + row);
        row = run->span;
        stop = is_first_chunk ? stop : row + 3;
        for (size_t end = entry + run->length; entry < end; entry++) {
            vfloat left = v_in_register(v_splat(anchor.left[entry]));
            vfloat right = v_in_register(v_splat(anchor.right[entry]));
            const panel *sample = (const panel *)((const char *)weights + anchor.offsets[entry]);
            UNROLL for (size_t i = 0; i < BSPLINE_PANEL; i++)
            {
                vfloat weight = v_in_register(sample->part[i]);
                rows.left.part[i] += left * weight;
                rows.right.part[i] += right * weight;
                rows.all.part[i] += weight;
            }
        }
    }
    for (; row < stop; row++)
        move_on(&rows, is_first_chunk, cells + row);
}

static panel *table_of(const partner_group *group, size_t anchor)
{
    return (panel *)group->work->tables + anchor * bspline_table_cells(group->bins);
}

/* Anchors take turns at one column of weights, which then stays in cache. */
static __attribute__((noinline)) void add_columns(const partner_group *group,
                                                  const anchor_chunk *anchors, size_t count,
                                                  bool is_first_chunk, panel *tables)
{
    size_t bins = group->bins;
    for (size_t column = group->first_column; column < bins; column++) {
        const panel *weights = column_weights(group, column);
        for (size_t a = 0; a < count; a++) {
            panel *cells = tables + a * bspline_table_cells(bins) + column * (bins + 3);
            if (is_first_chunk)
                add_column(true, anchors + a, weights, cells);
            else
                add_column(false, anchors + a, weights, cells);
        }
    }
}

static void add_chunk(const partner_group *group, const encoded_gene *anchors, size_t n_anchors,
                      size_t chunk)
{
    anchor_chunk unpacked[GRN_TILE_ROWS];
    for (size_t first = 0, count; first < n_anchors; first += count) {
        size_t used = 0;
        for (count = 0; first + count < n_anchors && used + group->chunk_length <= BSPLINE_ENTRIES;
             count++)
            unpacked[count] = unpack_anchor(group, anchors + first + count, chunk, &used);
        add_columns(group, unpacked, count, chunk == 0, table_of(group, first));
    }
}

/* The anchor's unlisted zeros hold whatever its listed and missing samples left of each column. */
static void add_zeros(const partner_group *group, const bspline_record *anchor, panel *table)
{
    size_t bins = group->bins;
    float weights[3];
    bspline_weights(anchor->zero_span, anchor->zero_position, bins, weights);
    for (size_t column = group->first_column; column < bins; column++) {
        panel *cells = table + column * (bins + 3);
        for (size_t i = 0; i < BSPLINE_PANEL; i++) {
            vfloat listed = v_splat(0);
            for (size_t row = 0; row < bins + 3; row++)
                listed += cells[row].part[i];
            for (size_t k = 0; k < 3; k++)
                cells[anchor->zero_span + k].part[i] +=
                    weights[k] * (group->totals[column].part[i] - listed);
        }
    }
}

static void finish_table(const partner_group *group, const encoded_gene *anchor, panel *cells,
                         float *out)
{
    const bspline_record *record = anchor->record;
    size_t bins = group->bins, rank = group->work->rank;
    if (anchor->n_listed < group->n_samples)
        add_zeros(group, record, cells);
    for (size_t i = 0; i * LANES < group->count; i++) {
        joint_table table = {cells->part + i, bins, group->first_column ? record->margin : NULL};
        /* The default bin count gets its own unrolled copy. */
        table_summary found =
            bins == 10 ? summarize_table(10, table) : summarize_table(bins, table);
        if (rank > 0)
            found = less_explained(found, table, anchor->profile,
                                   (vfloat *)group->work->profiles + i * (bins + 1) * rank, rank);
        *(vfloat *)(out + i * LANES) =
            v_with_sign(v_max(found.information, v_splat(0)), found.covariance);
    }
}

static void score_group(const partner_group *group, const encoded_gene *anchors, size_t n_anchors,
                        bool laid_out, float *out)
{
    size_t n_chunks = divide_up(group->n_samples, group->chunk_length);
    for (size_t chunk = 0; chunk < n_chunks; chunk++) {
        if (!laid_out || n_chunks > 1)
            lay_out_weights(group, chunk);
        add_chunk(group, anchors, n_anchors, chunk);
    }
    for (size_t a = 0; a < n_anchors; a++)
        finish_table(group, anchors + a, table_of(group, a), out + a * GRN_TILE_COLUMNS);
}

static void tile(const bspline_workspace *work, const tile_task *task)
{
    partner_group group = {.work = work,
                           .bins = work->bins,
                           .n_samples = task->n_samples,
                           .chunk_length = work->chunk_length,
                           .totals = work->by_column,
                           .zeros = (panel *)work->by_column + work->bins};
    for (size_t first = 0; first < task->n_columns; first += GROUP) {
        group.genes = task->columns + first;
        group.count = size_min(GROUP, task->n_columns - first);
        start_group(&group);
        size_t n_anchors = rows_wanted(task, first + group.count);
        for (size_t a = 0; a < n_anchors; a += work->held_tables)
            score_group(&group, task->rows + a, size_min(work->held_tables, n_anchors - a), a > 0,
                        task->out + a * GRN_TILE_COLUMNS + first);
    }
}

const bspline_kernel KERNEL_NAME(grn_bspline) = {sizeof(panel), tile};
