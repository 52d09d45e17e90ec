#include "mi/overlap.h"

#include <math.h>

#include "expression/design.h"
#include "kernels/missing.h"
#include "mi/estimator.h"

enum { ENOUGH = GRN_LEAST_SHARED_SAMPLES };

/* The kernel counts the samples that are on neither gene's list of missing ones. To count
 * detections, those are listed in their place. */
struct grn_overlap {
    grn_overlap_kind kind;
    size_t n_samples;
    const missing_kernel *kernel;
    encoded_gene *genes;
    void *bit_rows;
    uint32_t *neither;
};

static size_t list_samples(grn_overlap_kind kind, grn_gene_cells cells, uint32_t *list)
{
    size_t count = 0;
    for (size_t i = 0; i < cells.count; i++) {
        bool is_listed = kind == GRN_BOTH_OBSERVED ? isnan(cells.values[i]) : cells.values[i] > 0;
        if (is_listed && list)
            list[count] = listed_sample(cells, i);
        count += is_listed;
    }
    return count;
}

/* A positive dependence has more joint detections than chance gives, so only rare genes can have
 * too few. Returns the length of all lists. */
static size_t size_lists(const grn_overlap *overlap, const grn_expression *data,
                         const uint32_t *genes, size_t n_genes)
{
    size_t m = data->n_samples, fewest = m, total = 0;
    for (size_t g = 0; g < n_genes; g++) {
        size_t count = list_samples(overlap->kind, grn_expression_cells(data, genes[g]), NULL);
        overlap->genes[g].n_missing = (uint32_t)count;
        fewest = size_min(fewest, count);
    }
    for (size_t g = 0; g < n_genes; g++) {
        size_t count = overlap->genes[g].n_missing;
        if (overlap->kind == GRN_BOTH_DETECTED && (count * fewest >= 2 * ENOUGH * m || count == m))
            overlap->genes[g].n_missing = 0;
        total += round_up(overlap->genes[g].n_missing, LIST_STEP);
    }
    return total;
}

grn_status grn_overlap_start(grn_overlap_kind kind, const grn_expression *data,
                             const uint32_t *genes, size_t n_genes, grn_isa isa, grn_pool *pool,
                             size_t *bytes, grn_overlap **overlap, grn_error *err)
{
    *overlap = NULL;
    if (kind == GRN_BOTH_DETECTED && !grn_is_from_counts(data))
        return GRN_OK;
    size_t m = data->n_samples;
    grn_overlap *made = GRN_NEW(pool, grn_overlap, 1);
    encoded_gene *listed = GRN_NEW(pool, encoded_gene, n_genes);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    *made = (grn_overlap){kind, m, KERNEL_PICK(grn_missing, isa), .genes = listed};
    size_t total = size_lists(made, data, genes, n_genes);
    if (total == 0)
        return GRN_OK;
    uint32_t *next = GRN_NEW(pool, uint32_t, total);
    made->bit_rows = grn_pool_alloc(pool, m + 1, WIDEST_VECTOR);
    made->neither = GRN_NEW(pool, uint32_t, GRN_TILE_ROWS * GRN_TILE_COLUMNS);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    *bytes += (total + GRN_TILE_ROWS * GRN_TILE_COLUMNS) * sizeof *next + (m + 1) * WIDEST_VECTOR;
    for (size_t g = 0; g < n_genes; g++) {
        listed[g].missing = next;
        if (listed[g].n_missing)
            next +=
                pad_list(next, list_samples(kind, grn_expression_cells(data, genes[g]), next), m);
    }
    *overlap = made;
    return GRN_OK;
}

static void clear_rare(const tile_task *task, const uint32_t *neither, float *values, size_t stride)
{
    /* A gene without a list is detected often enough, unless its partner is hardly ever. */
    int32_t m = (int32_t)task->n_samples, counts[GRN_TILE_COLUMNS];
    for (size_t c = 0; c < task->n_columns; c++)
        counts[c] = task->columns[c].n_missing ? (int32_t)task->columns[c].n_missing : 2 * ENOUGH;
    for (size_t r = 0; r < task->n_rows; r++, values += stride, neither += GRN_TILE_COLUMNS) {
        int32_t own = task->rows[r].n_missing ? (int32_t)task->rows[r].n_missing : 2 * ENOUGH;
        for (size_t c = 0; c < task->n_columns; c++) {
            int32_t both = (int32_t)neither[c] + own + counts[c] - m;
            int32_t fewer = own < counts[c] ? own : counts[c];
            bool is_thin = (both < ENOUGH) | (fewer < ENOUGH);
            values[c] = (is_thin & (values[c] > 0)) ? 0 : values[c];
        }
    }
}

static size_t weigh_gaps(const tile_task *task, grn_tile part, const uint32_t *shared,
                         float *values, size_t stride)
{
    size_t n_thin = 0;
    float m = (float)task->n_samples, observed[GRN_TILE_COLUMNS];
    for (size_t c = 0; c < part.n_columns; c++)
        observed[c] = m - (float)task->columns[c].n_missing;
    for (size_t r = 0; r < part.n_rows; r++, shared += GRN_TILE_COLUMNS) {
        for (size_t c = grn_tile_skipped(part, r); c < part.n_columns; c++)
            n_thin += shared[c] < ENOUGH;
        float own = 1 - (float)task->rows[r].n_missing / m;
        for (size_t c = 0; values && c < part.n_columns; c++) {
            float ratio = own * observed[c] / (float)(int32_t)(shared[c] | !shared[c]);
            float factor = shared[c] < ENOUGH ? 0 : sqrtf(ratio < 1 ? ratio : 1);
            values[r * stride + c] *= part.row + r == part.column + c ? 1 : factor;
        }
    }
    return n_thin;
}

size_t grn_overlap_apply(grn_overlap *overlap, grn_tile block, float *values, size_t stride)
{
    size_t n_thin = 0;
    for (size_t r = 0; overlap && r < block.n_rows; r += GRN_TILE_ROWS) {
        for (size_t c = 0; c < block.n_columns; c += GRN_TILE_COLUMNS) {
            grn_tile part = {block.row + r, size_min(GRN_TILE_ROWS, block.n_rows - r),
                             block.column + c, size_min(GRN_TILE_COLUMNS, block.n_columns - c)};
            tile_task task = {.rows = overlap->genes + part.row,
                              .columns = overlap->genes + part.column,
                              .n_rows = part.n_rows,
                              .n_columns = part.n_columns,
                              .n_samples = overlap->n_samples};
            if (!any_missing(task.rows, task.n_rows) && !any_missing(task.columns, task.n_columns))
                continue;
            overlap->kernel->count_shared(&task, overlap->bit_rows, overlap->neither);
            float *corner = values ? values + r * stride + c : NULL;
            if (overlap->kind == GRN_BOTH_OBSERVED)
                n_thin += weigh_gaps(&task, part, overlap->neither, corner, stride);
            else if (corner)
                clear_rare(&task, overlap->neither, corner, stride);
        }
    }
    return n_thin;
}
