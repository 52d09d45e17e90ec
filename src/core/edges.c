#include "core/edges.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/sort.h"

grn_status grn_ranking_init(grn_ranking *ranking, const grn_names *genes, size_t limit,
                            grn_error *err)
{
    *ranking = (grn_ranking){.limit = limit, .floor = -INFINITY};
    size_t capacity = 0;
    GRN_OR_RETURN(
        grn_reserve(&ranking->name_rank, &capacity, 2 * genes->count + 1, sizeof(uint32_t), err));
    uint32_t *order = ranking->name_rank + genes->count;
    grn_names_sort(genes, order);
    for (size_t place = 0; place < genes->count; place++)
        ranking->name_rank[order[place]] = (uint32_t)place;
    return GRN_OK;
}

/* Smaller for a better score. */
static uint32_t score_key(float score)
{
    uint32_t bits;
    score += 0.0F;
    memcpy(&bits, &score, sizeof bits);
    return bits >> 31 ? bits : INT32_MAX - bits;
}

static uint64_t name_key(const grn_ranking *ranking, grn_edge edge)
{
    return (uint64_t)ranking->name_rank[edge.source] << 32 | ranking->name_rank[edge.target];
}

bool grn_ranking_precedes(const grn_ranking *ranking, grn_edge a, grn_edge b)
{
    return a.score != b.score ? a.score > b.score : name_key(ranking, a) < name_key(ranking, b);
}

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, SCORE_DIGITS = 3, KEY_DIGITS = 9 };

/* The ranking order as a number: three digits of the score, then six of the names. */
static size_t digit_of(const grn_ranking *ranking, grn_edge edge, int place)
{
    if (place < SCORE_DIGITS)
        return score_key(edge.score) >> DIGIT_BITS * (SCORE_DIGITS - 1 - place) & (DIGITS - 1);
    return name_key(ranking, edge) >> DIGIT_BITS * (KEY_DIGITS - 1 - place) & (DIGITS - 1);
}

/* Moves the edges whose digit is below `bound` to the front, without a branch on the data. */
static size_t move_forward(const grn_ranking *ranking, grn_edge *edges, size_t count, int place,
                           size_t bound)
{
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        grn_edge edge = edges[i];
        edges[i] = edges[moved];
        edges[moved] = edge;
        moved += digit_of(ranking, edge, place) < bound;
    }
    return moved;
}

/* Radix selection: each digit settles all edges but those tied with the last one wanted. */
void grn_ranking_trim(grn_ranking *ranking)
{
    if (ranking->count <= ranking->limit)
        return;
    grn_edge *open = ranking->edges;
    size_t n_open = ranking->count, wanted = ranking->limit;
    for (int place = 0; place < KEY_DIGITS && n_open > 1; place++) {
        size_t counts[DIGITS] = {0}, digit = 0;
        for (size_t i = 0; i < n_open; i++)
            counts[digit_of(ranking, open[i], place)]++;
        for (; counts[digit] < wanted; digit++)
            wanted -= counts[digit];
        n_open = move_forward(ranking, open, n_open, place, digit + 1);
        open += move_forward(ranking, open, n_open, place, digit);
        n_open = counts[digit];
    }
    ranking->count = ranking->limit;
    ranking->floor = open->score;
}

grn_status grn_ranking_offer(grn_ranking *ranking, grn_edge edge, grn_error *err)
{
    if (edge.score < ranking->floor)
        return GRN_OK;
    if (ranking->count == ranking->capacity)
        GRN_OR_RETURN(
            grn_reserve(&ranking->edges, &ranking->capacity, ranking->count + 1, sizeof edge, err));
    ranking->edges[ranking->count++] = edge;
    if (ranking->count / 2 > ranking->limit)
        grn_ranking_trim(ranking);
    return GRN_OK;
}

grn_status grn_ranking_sort(grn_ranking *ranking, grn_error *err)
{
    grn_ranking_trim(ranking);
    size_t count = ranking->count;
    if (count > UINT32_MAX)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "%zu edges are too many to rank; use --top", count);
    grn_status status;
    grn_pool pool = {0};
    grn_keyed *order = GRN_NEW(&pool, grn_keyed, count);
    void *scratch = GRN_NEW(&pool, grn_keyed, count);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));

    for (size_t i = 0; i < count; i++)
        order[i] = (grn_keyed){.key = score_key(ranking->edges[i].score), .item = (uint32_t)i};
    grn_sort_keyed(order, count, scratch);
    for (size_t start = 0, end; start < count; start = end) {
        end = grn_tie_end(order, count, start);
        if (end - start == 1)
            continue;
        for (size_t i = start; i < end; i++)
            order[i].key = name_key(ranking, ranking->edges[order[i].item]);
        grn_sort_keyed(order + start, end - start, scratch);
    }
    _Static_assert(sizeof(grn_edge) <= sizeof(grn_keyed), "the scratch must hold the edges");
    grn_edge *sorted = scratch;
    for (size_t i = 0; i < count; i++)
        sorted[i] = ranking->edges[order[i].item];
    if (count > 0)
        memcpy(ranking->edges, sorted, count * sizeof *sorted);
cleanup:
    grn_pool_free(&pool);
    return status;
}

void grn_ranking_free(grn_ranking *ranking)
{
    free(ranking->edges);
    free(ranking->name_rank);
    *ranking = (grn_ranking){0};
}
