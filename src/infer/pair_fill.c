/* Writing a pair_matrix: computing its tiles, and making whole rows of them. */
#include <string.h>

#include "infer/pair_matrix.h"
#include "run/stage.h"
#include "run/store.h"

typedef struct {
    pair_matrix *matrix;
    journal log;
} filling;

static void copy_tile(grn_tile tile, tile_view from, float *to, size_t stride)
{
    for (size_t r = 0; r < tile.n_rows; r++)
        memmove(to + r * stride, from.values + r * from.stride, tile.n_columns * sizeof *to);
}

static grn_status add_record(filling *fill, size_t index, tile_view view, grn_error *err)
{
    grn_tile tile = fill->matrix->tiles[index];
    copy_tile(tile, view, fill->matrix->spare, tile.n_columns);
    return journal_add(&fill->log, (span){index, index + 1}, fill->matrix->spare,
                       tile.n_rows * tile.n_columns * sizeof(float), err);
}

static void hold(pair_matrix *matrix, size_t index, tile_view view)
{
    size_t stride;
    float *slot = pair_matrix_slot(matrix, index, &stride);
    copy_tile(matrix->tiles[index], view, slot, stride);
}

static grn_status compute_tile(void *state, size_t index, grn_error *err)
{
    filling *fill = state;
    pair_matrix *matrix = fill->matrix;
    tile_view view = {matrix->spare, GRN_TILE_COLUMNS};
    matrix->source.compute(matrix->source.state, matrix->tiles[index], matrix->spare);
    if (matrix->held == HELD_ON_DISK)
        return add_record(fill, index, view, err);
    hold(matrix, index, view);
    return GRN_OK;
}

static grn_status save_tiles(void *state, journal *log, span indices, grn_error *err)
{
    (void)log;
    filling *fill = state;
    for (size_t i = indices.begin; fill->matrix->held != HELD_ON_DISK && i < indices.end; i++)
        GRN_OR_RETURN(add_record(fill, i, pair_matrix_tile(fill->matrix, i), err));
    return GRN_OK;
}

static grn_status restore_tile(void *state, const journal_record *record, const void *payload,
                               grn_error *err)
{
    filling *fill = state;
    grn_tile tile = fill->matrix->tiles[record->units.begin];
    if (record->bytes != tile.n_rows * tile.n_columns * sizeof(float))
        return checkpoint_damaged(fill->log.folder, err);
    hold(fill->matrix, record->units.begin, (tile_view){payload, tile.n_columns});
    return GRN_OK;
}

grn_status pair_matrix_fill(job *run, pair_matrix *matrix, tile_source source, grn_error *err)
{
    matrix->source = source;
    if (matrix->held == NOT_HELD)
        return GRN_OK;
    grn_status status;
    bool on_disk = matrix->held == HELD_ON_DISK, is_logged = source.key != 0 || on_disk;
    filling fill = {.matrix = matrix};
    if (is_logged)
        journal_init(&fill.log, run, "tiles", source.key + 2 * matrix->tiling.n_rows,
                     source.key != 0);
    stage plan = {.task = source.task,
                  .n_units = matrix->tiling.n_tiles,
                  .mine = matrix->mine,
                  .work = compute_tile,
                  .save = save_tiles,
                  .restore = on_disk ? NULL : restore_tile,
                  .state = &fill};
    GRN_OR_CLEANUP(stage_run(run, &plan, is_logged ? &fill.log : NULL, err));
    GRN_OR_CLEANUP(pair_matrix_status(run, matrix, err));
    if (on_disk) {
        GRN_OR_CLEANUP(journal_scan(&fill.log, err));
        journal earlier = matrix->disk;
        matrix->disk = fill.log;
        matrix->strip_row = SIZE_MAX;
        fill.log = earlier;
    } else if (matrix->held == HELD_BY_NODE) {
        pair_matrix_complete(&run->team, matrix);
    }
cleanup:
    journal_free(&fill.log);
    return status;
}

grn_status pair_matrix_save(job *run, pair_matrix *matrix, const char *name, uint64_t key,
                            grn_error *err)
{
    filling fill = {.matrix = matrix};
    journal_init(&fill.log, run, name, key, false);
    grn_status status = save_tiles(&fill, &fill.log, matrix->mine, err);
    if (status == GRN_OK)
        status = journal_sync(&fill.log, err);
    journal_free(&fill.log);
    return team_agree(&run->team, status, err);
}

grn_status pair_matrix_load(job *run, pair_matrix *matrix, const char *name, uint64_t key,
                            grn_error *err)
{
    journal_init(&matrix->disk, run, name, key, false);
    GRN_OR_RETURN(journal_scan(&matrix->disk, err));
    for (size_t index = matrix->mine.begin; index < matrix->mine.end; index++)
        hold(matrix, index, pair_matrix_read(matrix, index));
    return pair_matrix_status(run, matrix, err);
}

grn_status pair_matrix_status(job *run, const pair_matrix *matrix, grn_error *err)
{
    if (matrix->status != GRN_OK)
        *err = matrix->error;
    return team_agree(&run->team, matrix->status, err);
}

static void exchange_between_nodes(const team *ranks, pair_matrix *matrix)
{
    for (int owner = 0; owner < ranks->size; owner++) {
        struct {
            span tiles;
            int node;
        } block = {matrix->mine, ranks->node_index};
        team_broadcast(ranks, &block, sizeof block, owner);
        for (size_t i = block.tiles.begin; ranks->node_rank == 0 && i < block.tiles.end; i++) {
            size_t stride;
            float *slot = pair_matrix_slot(matrix, i, &stride);
            team_rows rows = {slot, matrix->tiles[i].n_rows,
                              matrix->tiles[i].n_columns * sizeof *slot, stride * sizeof *slot};
            ranks->ops->between_nodes(ranks, rows, block.node);
        }
    }
    shared_sync(ranks, &matrix->block);
}

void pair_matrix_complete(const team *ranks, pair_matrix *matrix)
{
    const grn_tiling *tiling = &matrix->tiling;
    shared_sync(ranks, &matrix->block);
    if (ranks->n_nodes > 1)
        exchange_between_nodes(ranks, matrix);
    span tiles = span_part(tiling->n_tiles, ranks->node_rank, ranks->node_size);
    for (size_t i = tiles.begin; i < tiles.end; i++)
        grn_tile_mirror(tiling, matrix->tiles[i], matrix->values, matrix->stride);
    span rows = span_part(tiling->n_rows, ranks->node_rank, ranks->node_size);
    for (size_t row = rows.begin; row < rows.end; row++)
        memset(matrix->values + row * matrix->stride + tiling->size, 0,
               (matrix->stride - tiling->size) * sizeof(float));
    shared_sync(ranks, &matrix->block);
}

/* Row `to` gets row from[to]; a row that was moved away earlier is found by following it. */
static void move_rows(float *values, size_t stride, span columns, const uint32_t *from,
                      size_t n_rows, float *spare)
{
    size_t bytes = (columns.end - columns.begin) * sizeof *values;
    values += columns.begin;
    for (size_t to = 0; to < n_rows; to++) {
        size_t at = from[to];
        while (at < to)
            at = from[at];
        memcpy(spare, values + at * stride, bytes);
        memmove(values + at * stride, values + to * stride, bytes);
        memcpy(values + to * stride, spare, bytes);
    }
}

grn_status pair_matrix_rearrange(job *run, pair_matrix *matrix, const uint32_t *from, size_t size,
                                 size_t n_rows, grn_error *err)
{
    const team *ranks = &run->team;
    size_t stride = matrix->stride, in_place = 0;
    while (in_place < size && from[in_place] == in_place)
        in_place++;
    if (in_place < matrix->tiling.size) {
        float *spare = GRN_NEW(&matrix->pool, float, stride);
        JOB_OR_RETURN(run, grn_pool_status(&matrix->pool, err));
        move_rows(matrix->values, stride, span_part(stride, ranks->node_rank, ranks->node_size),
                  from, n_rows, spare);
        shared_sync(ranks, &matrix->block);
        memset(spare, 0, stride * sizeof *spare);
        span rows = span_part(n_rows, ranks->node_rank, ranks->node_size);
        for (size_t r = rows.begin; r < rows.end; r++) {
            float *row = matrix->values + r * stride;
            for (size_t column = 0; column < size; column++)
                spare[column] = row[from[column]];
            memcpy(row, spare, stride * sizeof *row);
        }
        shared_sync(ranks, &matrix->block);
    }
    matrix->source = (tile_source){0};
    return pair_matrix_share_out(run, matrix, grn_tiling_of(size, n_rows), err);
}
