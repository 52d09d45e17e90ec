#include "mi/products.h"

#include <math.h>
#include <string.h>

#include "algebra/product.h"

enum {
    TILE_CELLS = GRN_TILE_ROWS * GRN_TILE_COLUMNS,
    TILE_GENES = GRN_TILE_ROWS + GRN_TILE_COLUMNS
};
/* Not a power of two, which would send every gene's row to the same cache sets. */
enum { CHUNK_STRIDE = CORRELATION_CHUNK + 16 };

static lost_sums new_lost_sums(grn_mim *mim)
{
    size_t cells = mim->has_missing ? TILE_CELLS : 0;
    return (lost_sums){MIM_NEW(mim, float, cells), MIM_NEW(mim, float, cells)};
}

void products_start(grn_mim *mim, products *work)
{
    *work = (products){.kernel = KERNEL_PICK(grn_correlation, mim->settings.isa),
                       .row_chunk = MIM_NEW(mim, float, TILE_GENES *CHUNK_STRIDE),
                       .panel = MIM_NEW(mim, float, PANEL_GENES *CORRELATION_CHUNK),
                       .of_rows = new_lost_sums(mim),
                       .of_columns = new_lost_sums(mim),
                       .transposed = new_lost_sums(mim),
                       .x = MIM_NEW(mim, double, mim->n_samples),
                       .y = MIM_NEW(mim, double, mim->n_samples)};
    work->column_chunk = work->row_chunk ? work->row_chunk + GRN_TILE_ROWS * CHUNK_STRIDE : NULL;
}

/* Below this share of listed cells, visiting them beats a dense product. */
static bool is_sparse(const grn_mim *mim)
{
    return mim->listed_share < 0.2;
}

size_t unit_record_bytes(const grn_mim *mim, size_t n_listed)
{
    bool has_samples = n_listed < mim->n_samples || is_sparse(mim);
    return sizeof(unit_record) + n_listed * (sizeof(float) + (has_samples ? sizeof(uint32_t) : 0));
}

static uint32_t *samples_in(const unit_record *record, size_t n_listed)
{
    return (uint32_t *)(record->values + n_listed);
}

void unit_encode(const grn_mim *mim, grn_gene_cells cells, double zero, unit_record *record)
{
    double n_zeros = (double)(mim->n_samples - cells.count), observed = n_zeros;
    double mean = n_zeros * zero;
    for (size_t i = 0; i < cells.count; i++) {
        observed += !isnan(cells.values[i]);
        mean += isnan(cells.values[i]) ? 0 : cells.values[i];
    }
    mean /= observed;
    double squares = n_zeros * (zero - mean) * (zero - mean);
    for (size_t i = 0; i < cells.count; i++)
        squares += isnan(cells.values[i]) ? 0 : (cells.values[i] - mean) * (cells.values[i] - mean);
    double scale = squares > 0 ? 1 / sqrt(squares) : 0, origin = n_zeros > 0 ? zero : mean;
    record->zero = (float)((origin - mean) * scale);
    for (size_t i = 0; i < cells.count; i++)
        record->values[i] =
            isnan(cells.values[i]) ? -record->zero : (float)((cells.values[i] - origin) * scale);
    for (size_t i = 0; (n_zeros > 0 || is_sparse(mim)) && i < cells.count; i++)
        samples_in(record, cells.count)[i] = listed_sample(cells, i);
}

void unit_row(const grn_mim *mim, const encoded_gene *gene, double *row)
{
    const unit_record *record = gene->record;
    bool is_full = gene->n_listed == mim->n_samples;
    if (!is_full)
        memset(row, 0, mim->n_samples * sizeof *row);
    for (size_t i = 0; i < gene->n_listed; i++)
        row[is_full ? i : samples_in(record, gene->n_listed)[i]] = record->values[i];
}

/* One side of a tile, and the chunk of samples in hand. */
typedef struct {
    const encoded_gene *genes;
    size_t count;
    float *room;        /* [count][CHUNK_STRIDE] */
    const float *dense; /* [count][stride] */
    size_t stride;
    chunk_list cells[GRN_TILE_COLUMNS], missing[GRN_TILE_COLUMNS];
} side;

/* Moves a list on from the previous chunk's samples to this one's. */
static void advance(chunk_list *list, const uint32_t *end, size_t first_sample, size_t length)
{
    list->samples += list->count;
    if (list->weights)
        list->weights += list->count;
    list->first_sample = first_sample;
    for (list->count = 0;
         list->samples + list->count < end && list->samples[list->count] < first_sample + length;)
        list->count++;
}

static void next_chunk(const grn_mim *mim, side *genes, size_t first, size_t length)
{
    for (size_t g = 0; g < genes->count; g++) {
        const encoded_gene *gene = &genes->genes[g];
        const unit_record *record = gene->record;
        const uint32_t *samples = samples_in(record, gene->n_listed);
        if (first == 0) {
            genes->cells[g] = (chunk_list){.samples = samples, .weights = record->values};
            genes->missing[g] = (chunk_list){.samples = gene->missing};
        }
        advance(&genes->missing[g], gene->missing + gene->n_missing, first, length);
        if (gene->n_listed < mim->n_samples || is_sparse(mim))
            advance(&genes->cells[g], samples + gene->n_listed, first, length);
    }
}

/* Writes one gene's chunk with this distance between samples, over a fill of its `zero`. */
static void put_listed(const side *genes, size_t g, float *out, size_t stride)
{
    const unit_record *record = genes->genes[g].record;
    const chunk_list *cells = &genes->cells[g];
    for (size_t i = 0; i < cells->count; i++)
        out[(cells->samples[i] - cells->first_sample) * stride] = record->zero + cells->weights[i];
}

/* The records of complete genes lie evenly spaced, and are a matrix as they stand. */
static bool is_matrix(const grn_mim *mim, const side *genes)
{
    for (size_t g = 0; g < genes->count; g++)
        if (genes->genes[g].n_listed < mim->n_samples || genes->genes[g].n_missing)
            return false;
    return genes->count > 1;
}

static void make_dense(const grn_mim *mim, side *genes, size_t first, size_t length)
{
    if (is_matrix(mim, genes)) {
        const unit_record *one = genes->genes[0].record, *next = genes->genes[1].record;
        genes->dense = one->values + first;
        genes->stride = (size_t)(next->values - one->values);
        return;
    }
    genes->dense = genes->room;
    genes->stride = CHUNK_STRIDE;
    for (size_t g = 0; g < genes->count; g++) {
        const unit_record *record = genes->genes[g].record;
        float *row = genes->room + g * CHUNK_STRIDE;
        if (genes->genes[g].n_listed == mim->n_samples) {
            memcpy(row, record->values + first, length * sizeof *row);
            continue;
        }
        for (size_t i = 0; i < length; i++)
            row[i] = record->zero;
        put_listed(genes, g, row, 1);
    }
}

static void make_panel(const grn_mim *mim, const side *genes, size_t first_gene, size_t length,
                       float *panel)
{
    size_t count = size_min(PANEL_GENES, genes->count - first_gene);
    if (!is_sparse(mim)) {
        grn_transpose(genes->dense + first_gene * genes->stride, genes->stride, count, length,
                      panel, PANEL_GENES);
        return;
    }
    float zeros[PANEL_GENES] = {0};
    for (size_t g = 0; g < count; g++)
        zeros[g] = ((const unit_record *)genes->genes[first_gene + g].record)->zero;
    for (size_t sample = 0; sample < length; sample++)
        memcpy(panel + sample * PANEL_GENES, zeros, sizeof zeros);
    for (size_t g = 0; g < count; g++)
        put_listed(genes, first_gene + g, panel + g, PANEL_GENES);
}

/* Runs the lists of `walkers` over panels of `across`. Results are [walker][gene across]. Since
 * each gene across sums to 0, a walker's constant `zero` adds nothing to a product. */
static void walk_lists(const grn_mim *mim, const products *work, const side *walkers,
                       const side *across, size_t length, float *cross, const lost_sums *lost,
                       size_t stride)
{
    for (size_t first = 0; first < across->count; first += PANEL_GENES) {
        make_panel(mim, across, first, length, work->panel);
        for (size_t w = 0; w < walkers->count; w++) {
            size_t at = w * stride + first;
            if (cross)
                work->kernel->add_weighted(work->panel, &walkers->cells[w], cross + at);
            if (lost && walkers->missing[w].count)
                work->kernel->add_moments(work->panel, &walkers->missing[w], lost->sums + at,
                                          lost->squares + at);
        }
    }
}

static void clear_lost(lost_sums lost, size_t cells)
{
    memset(lost.sums, 0, cells * sizeof(float));
    memset(lost.squares, 0, cells * sizeof(float));
}

static void add_up_chunks(const grn_mim *mim, const products *work, const tile_task *task)
{
    side rows = {.genes = task->rows, .count = task->n_rows, .room = work->row_chunk};
    side columns = {.genes = task->columns, .count = task->n_columns, .room = work->column_chunk};
    bool sparse = is_sparse(mim);
    size_t m = mim->n_samples, step = divide_up(m, divide_up(m, CORRELATION_CHUNK));
    for (size_t first = 0; first < m; first += step) {
        size_t length = size_min(step, m - first);
        next_chunk(mim, &rows, first, length);
        next_chunk(mim, &columns, first, length);
        if (!sparse) {
            make_dense(mim, &rows, first, length);
            make_dense(mim, &columns, first, length);
            grn_multiply(mim->settings.isa,
                         (grn_product){rows.count, columns.count, length,
                                       .rows = {rows.dense, rows.stride, false},
                                       .columns = {columns.dense, columns.stride, false},
                                       .out = task->out, .stride = GRN_TILE_COLUMNS,
                                       .mode = GRN_PRODUCT_ADD});
        }
        if (sparse || task->shared)
            walk_lists(mim, work, &rows, &columns, length, sparse ? task->out : NULL,
                       task->shared ? &work->of_columns : NULL, GRN_TILE_COLUMNS);
        if (task->shared)
            walk_lists(mim, work, &columns, &rows, length, NULL, &work->transposed, GRN_TILE_ROWS);
    }
}

float correlation_outcome(const tile_task *task, double r)
{
    if (task->keeps_correlation)
        return (float)r;
    return (float)copysign(log1p(-fmin(r * r, 0.999999)) / 2, r);
}

static void settle_unsure(const grn_mim *mim, const products *work, const tile_task *task,
                          row_reader *read_row)
{
    for (size_t r = 0; r < task->n_rows; r++) {
        float *out = task->out + r * GRN_TILE_COLUMNS;
        bool row_is_read = false;
        for (size_t c = task->on_diagonal ? r + 1 : 0; c < task->n_columns; c++) {
            if (out[c] != CORRELATION_UNSURE)
                continue;
            if (!row_is_read)
                read_row(mim, &task->rows[r], work->x);
            row_is_read = true;
            read_row(mim, &task->columns[c], work->y);
            out[c] =
                correlation_outcome(task, work->kernel->exact(work->x, work->y, mim->n_samples));
        }
    }
}

void products_tile(grn_mim *mim, products *work, const tile_task *task, row_reader *read_row)
{
    size_t cells = task->n_rows * GRN_TILE_COLUMNS;
    memset(task->out, 0, cells * sizeof *task->out);
    if (task->shared) {
        clear_lost(work->of_columns, cells);
        clear_lost(work->transposed, task->n_columns * GRN_TILE_ROWS);
    }
    add_up_chunks(mim, work, task);
    if (task->shared) {
        grn_transpose(work->transposed.sums, GRN_TILE_ROWS, task->n_columns, task->n_rows,
                      work->of_rows.sums, GRN_TILE_COLUMNS);
        grn_transpose(work->transposed.squares, GRN_TILE_ROWS, task->n_columns, task->n_rows,
                      work->of_rows.squares, GRN_TILE_COLUMNS);
    }
    if (work->kernel->to_information(task, work->of_rows, work->of_columns))
        settle_unsure(mim, work, task, read_row);
}
