/* Finds a network's best edges: each rank keeps those of its own tiles, and rank 0 gathers them. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/sizes.h"
#include "infer/scores.h"
#include "run/stage.h"

typedef struct {
    network_scores *net;
    grn_ranking *ranking;
    float floor; /* A guess at a score that enough edges reach. */
    size_t n_edges, n_unsaved, n_found;
    grn_pool pool;
} edge_pass;

/* A tile of the scores and of each layer. */
typedef struct {
    grn_tile tile;
    tile_view values, layers[MOST_LAYERS];
} open_tile;

static open_tile open_at(network_scores *net, size_t index)
{
    open_tile open = {net->matrix->tiles[index], pair_matrix_tile(net->matrix, index), {{0}}};
    for (size_t layer = 0; layer < net->n_layers; layer++)
        open.layers[layer] = pair_matrix_tile(net->layers[layer].matrix[0], index);
    return open;
}

static void score_run(const network_scores *net, const open_tile *open, size_t r, size_t first,
                      size_t count, float *scores)
{
    const float *layers[MOST_LAYERS];
    for (size_t layer = 0; layer < net->n_layers; layer++)
        layers[layer] = open->layers[layer].values + r * open->layers[layer].stride + first;
    scores_of(net, open->tile.row + r, open->tile.column + first, count,
              open->values.values + r * open->values.stride + first, layers, scores);
}

static grn_status offer_run(edge_pass *pass, size_t row, size_t column, const float *scores,
                            size_t count, grn_error *err)
{
    uint32_t places[GRN_TILE_COLUMNS];
    float floor = pass->ranking->floor > pass->floor ? pass->ranking->floor : pass->floor;
    size_t found = grn_find_scores(pass->net->isa, scores, count, floor, places, &pass->n_unsaved);
    pass->n_found += found;
    for (size_t i = 0; i < found; i++)
        GRN_OR_RETURN(grn_ranking_offer(
            pass->ranking,
            scores_edge(pass->net, pass->ranking, row, column + places[i], scores[places[i]]),
            err));
    return GRN_OK;
}

/* The edges that point the other way lie in the tile's mirror image. */
static grn_status offer_mirror(edge_pass *pass, grn_tile tile, grn_error *err)
{
    const pair_matrix *matrix = pass->net->matrix;
    float scores[GRN_TILE_ROWS];
    for (size_t row = tile.column;
         row < size_min(tile.column + tile.n_columns, matrix->tiling.n_rows); row++) {
        size_t count = size_min(tile.n_rows, row - tile.row);
        const float *layers[MOST_LAYERS];
        for (size_t layer = 0; layer < pass->net->n_layers; layer++)
            layers[layer] = pair_matrix_row(pass->net->layers[layer].matrix[0], row) + tile.row;
        scores_of(pass->net, row, tile.row, count, matrix->values + row * matrix->stride + tile.row,
                  layers, scores);
        GRN_OR_RETURN(offer_run(pass, row, tile.row, scores, count, err));
    }
    return GRN_OK;
}

static grn_status offer_tile(void *state, size_t index, grn_error *err)
{
    edge_pass *pass = state;
    open_tile open = open_at(pass->net, index);
    float scores[GRN_TILE_COLUMNS];
    for (size_t r = 0; r < open.tile.n_rows; r++) {
        size_t first = grn_tile_skipped(open.tile, r), count = open.tile.n_columns - first;
        score_run(pass->net, &open, r, first, count, scores);
        GRN_OR_RETURN(
            offer_run(pass, open.tile.row + r, open.tile.column + first, scores, count, err));
    }
    return pass->net->directed ? offer_mirror(pass, open.tile, err) : GRN_OK;
}

/* The one bit of a stored edge's marks that counts. */
enum { STORED_NEGATIVE = 1 };

/* A record is the count of its tiles' edges, in an edge's place, then those still in the running.
 */
static grn_status save_edges(void *state, journal *log, span indices, grn_error *err)
{
    edge_pass *pass = state;
    grn_ranking *ranking = pass->ranking;
    grn_ranking_trim(ranking);
    grn_status status;
    grn_pool pool = {0};
    grn_edge *record = GRN_NEW(&pool, grn_edge, ranking->count + 1);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    memcpy(record, &pass->n_unsaved, sizeof pass->n_unsaved);
    size_t count = 1;
    for (grn_edge *edge = ranking->edges; edge < ranking->edges + ranking->count; edge++) {
        if (edge->marks & GRN_IN_CHECKPOINT)
            continue;
        record[count] = *edge;
        record[count++].marks = edge->marks & GRN_REPRESSES ? STORED_NEGATIVE : 0;
        edge->marks |= GRN_IN_CHECKPOINT;
    }
    pass->n_edges += pass->n_unsaved;
    pass->n_unsaved = 0;
    status = journal_add(log, indices, record, count * sizeof *record, err);
cleanup:
    grn_pool_free(&pool);
    return status;
}

static grn_status restore_edges(void *state, const journal_record *record, const void *payload,
                                grn_error *err)
{
    edge_pass *pass = state;
    pass->n_edges += *(const size_t *)payload;
    for (size_t i = 1; i < record->bytes / sizeof(grn_edge); i++) {
        grn_edge edge = ((const grn_edge *)payload)[i];
        edge.marks =
            GRN_IN_CHECKPOINT | (edge.marks & STORED_NEGATIVE ? GRN_REPRESSES : GRN_ACTIVATES);
        GRN_OR_RETURN(grn_ranking_offer(pass->ranking, edge, err));
    }
    return GRN_OK;
}

enum { SAMPLE_RUN = 16, SAMPLE_SHARE = GRN_TILE_COLUMNS / SAMPLE_RUN, BUCKET_SHIFT = 16 };

/* Without a floor, most edges offered would be displaced again. This one comes from a histogram of
 * a sample of the scores, by their leading bits; the caller checks that it was low enough. */
static float guess_floor(const team *ranks, network_scores *net, size_t limit, uint64_t *buckets)
{
    const pair_matrix *matrix = net->matrix;
    for (size_t index = matrix->mine.begin; index < matrix->mine.end; index++) {
        open_tile open = open_at(net, index);
        for (size_t r = 0; r < open.tile.n_rows; r++) {
            size_t first = (r + index) % SAMPLE_SHARE * SAMPLE_RUN;
            if (first < grn_tile_skipped(open.tile, r) || first + SAMPLE_RUN > open.tile.n_columns)
                continue;
            union {
                float scores[SAMPLE_RUN];
                uint32_t bits[SAMPLE_RUN];
            } run;
            score_run(net, &open, r, first, SAMPLE_RUN, run.scores);
            for (size_t i = 0; i < SAMPLE_RUN; i++)
                buckets[(run.bits[i] & INT32_MAX) >> BUCKET_SHIFT]++;
        }
    }
    uint32_t bucket = INT32_MAX >> BUCKET_SHIFT;
    team_reduce(ranks, buckets, (bucket + 1) * sizeof(uint64_t), TEAM_SUM);
    double wanted = 1.1 * (double)limit / SAMPLE_SHARE + 200;
    while (bucket > 0 && (wanted -= (double)buckets[bucket]) > 0)
        bucket--;
    float floor;
    bucket <<= BUCKET_SHIFT;
    memcpy(&floor, &bucket, sizeof floor);
    return fmaxf(floor, FLT_MIN);
}

/* Up a binary tree, so that no rank takes in more than a few lists. */
static grn_status gather(const team *ranks, grn_ranking *ranking, grn_error *err)
{
    enum { PIECE = 4096 };
    grn_status status = GRN_OK;
    for (int distance = 1; distance < ranks->size; distance *= 2) {
        bool sends = ranks->rank & distance;
        int other = ranks->rank ^ distance;
        if (other >= ranks->size)
            continue;
        if (sends)
            grn_ranking_trim(ranking);
        size_t count = ranking->count;
        if (sends)
            team_send(ranks, &count, sizeof count, other);
        else
            team_receive(ranks, &count, sizeof count, other);
        for (size_t first = 0; first < count; first += PIECE) {
            grn_edge piece[PIECE];
            size_t size = size_min(PIECE, count - first);
            if (sends) {
                team_send(ranks, ranking->edges + first, size * sizeof *piece, other);
                continue;
            }
            team_receive(ranks, piece, size * sizeof *piece, other);
            for (size_t i = 0; i < size && status == GRN_OK; i++)
                status = grn_ranking_offer(ranking, piece[i], err);
        }
        if (sends)
            break;
    }
    return status;
}

static grn_status offer_all(job *run, edge_pass *pass, grn_error *err)
{
    pair_matrix *matrix = pass->net->matrix;
    bool recomputes = matrix->held == NOT_HELD;
    journal log;
    journal_init(&log, run, pass->net->divisor != 0 ? "scaled-edges" : "edges",
                 pass->ranking->limit, false);
    stage plan = {.task = recomputes ? "ranking the edges" : NULL,
                  .n_units = matrix->tiling.n_tiles,
                  .mine = matrix->mine,
                  .work = offer_tile,
                  .save = save_edges,
                  .restore = restore_edges,
                  .state = pass};
    pass->n_edges = pass->n_unsaved = pass->n_found = pass->ranking->count = 0;
    grn_status status = stage_run(run, &plan, recomputes ? &log : NULL, err);
    journal_free(&log);
    uint64_t counts[] = {pass->n_edges + pass->n_unsaved, pass->n_found};
    team_reduce(&run->team, counts, sizeof counts, TEAM_SUM);
    pass->n_edges = counts[0];
    pass->n_found = counts[1];
    return status == GRN_OK ? pair_matrix_status(run, matrix, err) : status;
}

grn_status scores_rank(job *run, network_scores *net, size_t limit, best_edges *best,
                       grn_error *err)
{
    grn_status status;
    grn_ranking *ranking = &best->ranking;
    edge_pass pass = {.net = net, .ranking = ranking, .floor = FLT_MIN};
    uint64_t *buckets = GRN_NEW(&pass.pool, uint64_t, (INT32_MAX >> BUCKET_SHIFT) + 1);
    *best = (best_edges){0};
    JOB_OR_CLEANUP(run, grn_pool_status(&pass.pool, err));
    JOB_OR_CLEANUP(run, grn_ranking_init(ranking, net->genes->names, limit, err));
    holding held = net->matrix->held;
    if ((held == HELD_BY_NODE || held == HELD_BY_RANK) && limit != SIZE_MAX)
        pass.floor = guess_floor(&run->team, net, limit, buckets);
    GRN_OR_CLEANUP(offer_all(run, &pass, err));
    if (pass.floor > FLT_MIN && pass.n_found < size_min(limit, pass.n_edges)) {
        pass.floor = FLT_MIN;
        GRN_OR_CLEANUP(offer_all(run, &pass, err));
    }
    best->n_edges = pass.n_edges;
    JOB_OR_CLEANUP(run, gather(&run->team, ranking, err));
    JOB_OR_CLEANUP(run, job_is_root(run) ? grn_ranking_sort(ranking, err) : GRN_OK);
    if (job_is_root(run) && ranking->count > 0)
        best->last = ranking->edges[ranking->count - 1];
    team_broadcast(&run->team, &best->last, sizeof best->last, 0);
cleanup:
    grn_pool_free(&pass.pool);
    return status;
}
