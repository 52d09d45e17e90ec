/* Sharing tiles out, and reading them back. pair_fill.c writes them. */
#include "infer/pair_matrix.h"

#include <string.h>

#include "core/sizes.h"
#include "network/network.h"
#include "run/store.h"

/* An odd number of steps, so that a column does not fall in one cache set. */
static size_t stride_for(size_t size)
{
    return (divide_up(size, GRN_ROW_STEP) | 1) * GRN_ROW_STEP;
}

static size_t slot_size(const grn_tiling *tiling)
{
    return tiling->height * GRN_TILE_COLUMNS;
}

double pair_matrix_bytes(const team *ranks, grn_tiling tiling, holding held)
{
    double row = (double)stride_for(tiling.size) * sizeof(float);
    double slot = (double)slot_size(&tiling) * sizeof(float);
    double tiles_a_rank = (double)divide_up(tiling.n_tiles, (size_t)ranks->size);
    double own = held == HELD_BY_RANK   ? tiles_a_rank * slot
                 : held == HELD_ON_DISK ? row * (double)tiling.height
                                        : 0;
    return (held == HELD_BY_NODE ? row * (double)tiling.n_rows : 0) +
           (own + slot) * ranks->node_size;
}

static double tile_cost(const tile_source *source, grn_tile tile)
{
    double cost = 0;
    for (size_t r = 0; r < tile.n_rows; r++)
        cost += (source->row_cost ? source->row_cost(source->state, tile.row + r) : 1) *
                (double)(tile.n_columns - grn_tile_skipped(tile, r));
    return cost;
}

/* Fills each rank in turn up to `most`, and returns whether all tiles found a place. */
static bool pack_blocks(const double *costs, size_t n_tiles, double most, int n_ranks, span *blocks)
{
    size_t index = 0;
    for (int rank = 0; rank < n_ranks; rank++) {
        blocks[rank].begin = index;
        for (double held = 0; index < n_tiles && held + costs[index] <= most; index++)
            held += costs[index];
        blocks[rank].end = index;
    }
    return index == n_tiles;
}

/* Makes the largest block as small as whole tiles allow, by bisection. */
static void cut_row_blocks(const pair_matrix *matrix, double *costs, int n_ranks, span *blocks)
{
    size_t n_tiles = matrix->tiling.n_tiles;
    double too_small = 0, enough = 0;
    for (size_t i = 0; i < n_tiles; i++)
        enough += costs[i] = tile_cost(&matrix->source, matrix->tiles[i]);
    enough *= 2;
    for (int step = 0; step < 32; step++) {
        double middle = (too_small + enough) / 2;
        *(pack_blocks(costs, n_tiles, middle, n_ranks, blocks) ? &enough : &too_small) = middle;
    }
    pack_blocks(costs, n_tiles, enough, n_ranks, blocks);
}

grn_status pair_matrix_share_out(job *run, pair_matrix *matrix, grn_tiling tiling, grn_error *err)
{
    const team *ranks = &run->team;
    grn_pool *pool = &matrix->pool;
    matrix->tiling = tiling;
    matrix->tiles = GRN_NEW(pool, grn_tile, tiling.n_tiles);
    matrix->first_of_strip = GRN_NEW(pool, size_t, divide_up(tiling.n_rows, tiling.height));
    matrix->spare = GRN_NEW(pool, float, slot_size(&tiling));
    double *costs = GRN_NEW(pool, double, tiling.n_tiles);
    span *blocks = GRN_NEW(pool, span, (size_t)ranks->size);
    JOB_OR_RETURN(run, grn_pool_status(pool, err));
    size_t index = 0;
    GRN_EACH_TILE (tile, &tiling) {
        if (tile.column == tile.row)
            matrix->first_of_strip[tile.row / tiling.height] = index;
        matrix->tiles[index++] = tile;
    }
    if (ranks->rank == 0)
        cut_row_blocks(matrix, costs, ranks->size, blocks);
    team_scatter(ranks, blocks, &matrix->mine, sizeof matrix->mine);
    return GRN_OK;
}

static grn_status make_room(job *run, pair_matrix *matrix, grn_error *err)
{
    holding held = matrix->held;
    grn_tiling tiling = matrix->tiling;
    if (held == HELD_BY_NODE) {
        GRN_OR_RETURN(shared_alloc(&run->team, tiling.n_rows * matrix->stride * sizeof(float),
                                   "the matrix of gene pairs", &matrix->block, err));
        matrix->values = matrix->block.data;
    } else if (held == HELD_BY_RANK) {
        matrix->values = GRN_NEW(&matrix->pool, float,
                                 (matrix->mine.end - matrix->mine.begin) * slot_size(&tiling));
    } else if (held == HELD_ON_DISK) {
        matrix->strip = GRN_NEW(&matrix->pool, float, tiling.height * matrix->stride);
    }
    return team_agree(&run->team, grn_pool_status(&matrix->pool, err), err);
}

grn_status pair_matrix_create(job *run, grn_tiling tiling, holding held, tile_source source,
                              pair_matrix *matrix, grn_error *err)
{
    *matrix = (pair_matrix){.held = held, .stride = stride_for(tiling.size), .source = source};
    GRN_OR_RETURN(pair_matrix_share_out(run, matrix, tiling, err));
    return make_room(run, matrix, err);
}

grn_status pair_matrix_create_like(job *run, const pair_matrix *model, holding held,
                                   pair_matrix *matrix, grn_error *err)
{
    *matrix = (pair_matrix){.held = held, .stride = stride_for(model->tiling.size)};
    GRN_OR_RETURN(pair_matrix_share_out(run, matrix, model->tiling, err));
    matrix->mine = model->mine;
    return make_room(run, matrix, err);
}

void pair_matrix_free(pair_matrix *matrix)
{
    shared_free(&matrix->block);
    journal_free(&matrix->disk);
    grn_pool_free(&matrix->pool);
    *matrix = (pair_matrix){0};
}

float *pair_matrix_slot(const pair_matrix *matrix, size_t index, size_t *stride)
{
    grn_tile tile = matrix->tiles[index];
    *stride = matrix->held == HELD_BY_NODE ? matrix->stride : GRN_TILE_COLUMNS;
    return matrix->held == HELD_BY_NODE
               ? matrix->values + tile.row * matrix->stride + tile.column
               : matrix->values + (index - matrix->mine.begin) * slot_size(&matrix->tiling);
}

tile_view pair_matrix_read(pair_matrix *matrix, size_t index)
{
    grn_tile tile = matrix->tiles[index];
    const journal_record *record = journal_at(&matrix->disk, index);
    const void *payload = NULL;
    if (matrix->status == GRN_OK)
        matrix->status = !record || record->bytes != tile.n_rows * tile.n_columns * sizeof(float)
                             ? checkpoint_damaged(matrix->disk.folder, &matrix->error)
                             : journal_read(&matrix->disk, record, &payload, &matrix->error);
    if (matrix->status != GRN_OK || !payload)
        payload = memset(matrix->spare, 0, slot_size(&matrix->tiling) * sizeof(float));
    return (tile_view){payload, tile.n_columns};
}

tile_view pair_matrix_tile(pair_matrix *matrix, size_t index)
{
    tile_view view = {matrix->spare, GRN_TILE_COLUMNS};
    if (matrix->held == HELD_ON_DISK)
        return pair_matrix_read(matrix, index);
    if (matrix->held == NOT_HELD)
        matrix->source.compute(matrix->source.state, matrix->tiles[index], matrix->spare);
    else
        view.values = pair_matrix_slot(matrix, index, &view.stride);
    return view;
}

size_t pair_matrix_index(const pair_matrix *matrix, size_t row, size_t column)
{
    size_t strip = row / matrix->tiling.height;
    return matrix->first_of_strip[strip] +
           (column - strip * matrix->tiling.height) / GRN_TILE_COLUMNS;
}

static void load_strip(pair_matrix *matrix, size_t row)
{
    size_t height = matrix->tiling.height, stride = matrix->stride;
    grn_tile first = matrix->tiles[pair_matrix_index(matrix, row, row)];
    for (size_t above = 0; above < first.row; above += height) {
        size_t index = pair_matrix_index(matrix, above, first.row);
        tile_view view = pair_matrix_read(matrix, index);
        grn_transpose(view.values + (first.row - matrix->tiles[index].column), view.stride, height,
                      first.n_rows, matrix->strip + above, stride);
    }
    for (size_t column = first.row; column < matrix->tiling.size; column += GRN_TILE_COLUMNS) {
        tile_view view = pair_matrix_read(matrix, pair_matrix_index(matrix, row, column));
        for (size_t r = 0; r < first.n_rows; r++)
            memcpy(matrix->strip + r * stride + column, view.values + r * view.stride,
                   view.stride * sizeof(float));
    }
    grn_tile_mirror(&matrix->tiling, (grn_tile){0, first.n_rows, 0, first.n_rows},
                    matrix->strip + first.row, stride);
    matrix->strip_row = first.row;
}

const float *pair_matrix_row(pair_matrix *matrix, size_t row)
{
    if (matrix->held == HELD_BY_NODE)
        return matrix->values + row * matrix->stride;
    if (row < matrix->strip_row || row - matrix->strip_row >= matrix->tiling.height)
        load_strip(matrix, row);
    return matrix->strip + (row - matrix->strip_row) * matrix->stride;
}
