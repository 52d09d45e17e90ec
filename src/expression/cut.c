/* Leaves genes and samples out of a plain matrix, in place. */
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "expression/builder.h"
#include "expression/pages.h"
#include "expression/passes.h"

typedef struct {
    grn_expression *data;
    const bool *keep;
    const uint32_t *places;
    double *values; /* [thread][GRN_STRETCH] */
    uint32_t *samples;
    _Atomic size_t *counts; /* Of each gene's cells that stay. */
    size_t n_kept;
} cutting;

static size_t copy_kept(const cutting *work, size_t gene, span cells, double *values,
                        uint32_t *samples)
{
    const grn_expression *data = work->data;
    const uint32_t *sample_of = data->sample_of, *places = work->places;
    const double *from = data->values;
    size_t count = 0, first = grn_cells_before(data, gene);
    for (size_t i = cells.begin; i < cells.end; i++) {
        uint32_t sample = sample_of ? sample_of[i] : (uint32_t)(i - first);
        values[count] = from[i];
        samples[count] = places ? places[sample] : sample;
        count += samples[count] != GRN_NO_LEVEL;
    }
    return count;
}

/* Once the stretches before it have been read, a stretch can go where they were. */
static void cut_stretch(void *state, span cells, task own)
{
    cutting *work = state;
    const grn_expression *data = work->data;
    double *values = work->values + (size_t)own.thread * GRN_STRETCH;
    uint32_t *samples = work->samples + (size_t)own.thread * GRN_STRETCH;
    size_t count = 0, first = data->row_start
                                  ? grn_run_holding(data->row_start, data->n_genes, cells.begin)
                                  : cells.begin / data->n_samples;
    size_t past = first;
    for (size_t at = cells.begin, end; at < cells.end; at = end, past++) {
        end = size_min(grn_cells_before(data, past + 1), cells.end);
        size_t taken = work->keep && !work->keep[past] ? 0
                                                       : copy_kept(work, past, (span){at, end},
                                                                   values + count, samples + count);
        count += taken;
        work->counts[past] += taken;
    }
    task_await_turn(own);
    size_t to = work->n_kept;
    work->n_kept += count;
    task_pass_turn(own);
    memcpy(data->values + to, values, count * sizeof *values);
    if (data->sample_of)
        memcpy(data->sample_of + to, samples, count * sizeof *samples);
}

grn_status grn_expression_cut(grn_expression *data, const bool *keep, const uint32_t *places,
                              size_t n_places, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    size_t room = grn_pass_threads(data) * GRN_STRETCH, n_genes = 0;
    cutting work = {data,
                    keep,
                    places,
                    GRN_NEW(&pool, double, room),
                    GRN_NEW(&pool, uint32_t, room),
                    GRN_NEW(&pool, _Atomic size_t, data->n_genes),
                    0};
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    grn_each_stretch(data, grn_expression_stored(data), cut_stretch, &work);
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        if (keep && !keep[gene])
            continue;
        if (data->row_start)
            data->row_start[n_genes + 1] = data->row_start[n_genes] + work.counts[gene];
        n_genes++;
    }
    data->n_genes = n_genes;
    data->n_samples = places ? n_places : data->n_samples;
    GRN_OR_CLEANUP(grn_resize(&data->values, work.n_kept, sizeof(double), true, err));
    if (data->row_start)
        GRN_OR_CLEANUP(grn_resize(&data->sample_of, work.n_kept, sizeof(uint32_t), true, err));
    status = grn_expression_settle(data, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}

size_t grn_thin_rows(double *rows, size_t count, size_t width, const uint32_t *row_places,
                     const uint32_t *column_places)
{
    size_t n_kept = 0;
    double *to = rows;
    for (size_t row = 0; row < count; row++) {
        if (row_places && row_places[row] == GRN_NO_LEVEL)
            continue;
        for (size_t i = 0; (column_places || n_kept < row) && i < width; i++) {
            *to = rows[row * width + i];
            to += !column_places || column_places[i] != GRN_NO_LEVEL;
        }
        to += !column_places && n_kept == row ? width : 0;
        n_kept++;
    }
    return n_kept;
}
