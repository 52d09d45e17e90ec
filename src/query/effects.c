/* Total causal effects: a change of 1 in a source is passed down each network, for a few sources at
 * once. A path crosses each family once at most, and families' posteriors are independent, so the
 * mean coefficients give the mean effect exactly. Only the interval needs draws. */
#include <math.h>
#include <string.h>

#include "core/sort.h"
#include "query/parts.h"
#include "run/threads.h"

enum { LANES = 8, TAIL_PERCENT = 5 };

/* Half of the lanes, which is a register on every processor. */
typedef float lanes __attribute__((vector_size(LANES / 2 * sizeof(float)), may_alias));

typedef struct {
    grn_inquiry *asked;
    grn_coefficients coefficients;
    grn_keyed *pairs; /* The answer's edges by source, then target. `item` is the rank. */
    size_t
        *blocks; /* Block b is pairs blocks[b] to blocks[b + 1], which have up to LANES sources. */
    size_t n_blocks;
    float *mean, *lower, *upper;
} survey;

typedef struct {
    size_t cell;  /* Where its effect appears among the changes. */
    float *first; /* Its draws that are not 0. */
    float *end;
    double sum;
} tracked;

typedef struct {
    const survey *all;
    uint32_t sources[LANES];
    size_t n_sources, count;
    tracked *pairs;
    float *changes; /* [gene][lane] */
} block;

static void pass_down(const block *b, size_t network, size_t draw)
{
    const grn_inquiry *asked = b->all->asked;
    const float *coefficients = b->all->coefficients.values + draw * asked->posterior->n_arcs;
    memset(b->changes, 0, asked->n_genes * LANES * sizeof *b->changes);
    for (size_t lane = 0; lane < b->n_sources; lane++)
        b->changes[b->sources[lane] * LANES + lane] = 1;
    lanes *changes = (lanes *)b->changes;
    const grn_arc *arcs = asked->arcs;
    size_t end = (size_t)asked->posterior->start[network + 1];
    for (size_t i = (size_t)asked->posterior->start[network]; i < end; i++)
        for (size_t half = 0; half < 2; half++)
            changes[2 * (size_t)arcs[i].child + half] +=
                coefficients[i] * changes[2 * (size_t)arcs[i].parent + half];
}

static void follow_network(const block *b, size_t network)
{
    pass_down(b, network, 0);
    for (tracked *pair = b->pairs; pair < b->pairs + b->count; pair++)
        pair->sum += b->changes[pair->cell];
    for (size_t draw = 1; draw <= b->all->coefficients.n_draws; draw++) {
        pass_down(b, network, draw);
        for (tracked *pair = b->pairs; pair < b->pairs + b->count; pair++) {
            float change = b->changes[pair->cell];
            *pair->end = change;
            /* An overflow elsewhere can leave NaN where there is no path, and so no room. */
            pair->end += fabsf(change) > 0;
        }
    }
}

/* The value that would stand at `place` if they were sorted. */
static float select_value(float *values, size_t count, size_t place)
{
    for (;;) {
        float pivot = values[count / 2];
        size_t below = 0;
        for (size_t i = 0; i < count; i++) {
            float value = values[i];
            values[i] = values[below];
            values[below] = value;
            below += value < pivot;
        }
        if (place < below) {
            count = below;
            continue;
        }
        size_t up_to = below;
        for (size_t i = below; i < count; i++) {
            float value = values[i];
            values[i] = values[up_to];
            values[up_to] = value;
            up_to += value == pivot;
        }
        if (place < up_to)
            return pivot;
        values += up_to;
        count -= up_to;
        place -= up_to;
    }
}

/* The same among `total` draws, of which those that the pair does not hold are 0. */
static float select_draw(const tracked *pair, size_t total, size_t place)
{
    size_t count = (size_t)(pair->end - pair->first), zeros = total - count, negative = 0;
    for (size_t i = 0; i < count; i++)
        negative += pair->first[i] < 0;
    if (place >= negative && place < negative + zeros)
        return 0;
    return select_value(pair->first, count, place < negative ? place : place - zeros);
}

static grn_status track(block *b, const grn_keyed *pairs, grn_pool *pool, grn_error *err)
{
    const grn_inquiry *asked = b->all->asked;
    double total = (double)(asked->posterior->n_networks * b->all->coefficients.n_draws);
    size_t room = 0, *starts = GRN_NEW(pool, size_t, b->count);
    b->pairs = GRN_NEW(pool, tracked, b->count);
    b->changes = GRN_NEW(pool, float, asked->n_genes *LANES);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = 0; i < b->count; i++) {
        grn_edge edge = asked->ranking.edges[pairs[i].item];
        if (b->n_sources == 0 || b->sources[b->n_sources - 1] != edge.source)
            b->sources[b->n_sources++] = edge.source;
        b->pairs[i].cell = (size_t)edge.target * LANES + b->n_sources - 1;
        starts[i] = room;
        room += (size_t)(edge.score * total * (1 + 1e-6)) + 2;
    }
    float *draws = GRN_NEW(pool, float, room);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = 0; i < b->count; i++)
        b->pairs[i].first = b->pairs[i].end = draws + starts[i];
    return GRN_OK;
}

static grn_status survey_block(const survey *all, size_t index, grn_error *err)
{
    grn_pool pool = {0};
    const grn_keyed *pairs = all->pairs + all->blocks[index];
    block b = {.all = all, .count = all->blocks[index + 1] - all->blocks[index]};
    size_t n_networks = all->asked->posterior->n_networks;
    size_t total = n_networks * all->coefficients.n_draws, tail = (total - 1) * TAIL_PERCENT / 100;
    grn_status status = track(&b, pairs, &pool, err);
    for (size_t i = 0; i < n_networks && status == GRN_OK; i++)
        follow_network(&b, i);
    for (size_t i = 0; i < b.count && status == GRN_OK; i++) {
        all->mean[pairs[i].item] = (float)(b.pairs[i].sum / (double)n_networks);
        all->lower[pairs[i].item] = select_draw(&b.pairs[i], total, tail);
        all->upper[pairs[i].item] = select_draw(&b.pairs[i], total, total - 1 - tail);
    }
    grn_pool_free(&pool);
    return status;
}

static grn_status survey_blocks(const team *ranks, void *state, grn_error *err)
{
    enum { BETWEEN_CHECKS = 4 };
    const survey *all = state;
    size_t size = (size_t)ranks->size, step = BETWEEN_CHECKS * size;
    for (size_t first = 0; first < all->n_blocks; first += step) {
        grn_status status = ranks->rank == 0 ? grn_inquiry_goes_on(all->asked, err) : GRN_OK;
        for (size_t i = first + (size_t)ranks->rank;
             i < all->n_blocks && i < first + step && status == GRN_OK; i += size)
            status = survey_block(all, i, err);
        GRN_OR_RETURN(team_agree(ranks, status, err));
    }
    return GRN_OK;
}

grn_status grn_find_effects(grn_inquiry *asked, grn_result *result, grn_error *err)
{
    const grn_ranking *ranking = &asked->ranking;
    survey all = {.asked = asked,
                  .pairs = GRN_NEW(&asked->pool, grn_keyed, 2 * ranking->count),
                  .blocks = GRN_NEW(&asked->pool, size_t, asked->n_genes / LANES + 2)};
    all.mean = result_add_column(result, "edges/effect", GRN_FLOAT32, ranking->count);
    all.lower = result_add_column(result, "edges/lower", GRN_FLOAT32, ranking->count);
    all.upper = result_add_column(result, "edges/upper", GRN_FLOAT32, ranking->count);
    GRN_OR_RETURN(grn_pool_status(&result->pool, err));
    GRN_OR_RETURN(grn_draw_coefficients(asked, &all.coefficients, err));
    for (size_t i = 0; i < ranking->count; i++)
        all.pairs[i] =
            (grn_keyed){.key = (uint64_t)ranking->edges[i].source << 32 | ranking->edges[i].target,
                        .item = (uint32_t)i};
    grn_sort_keyed(all.pairs, ranking->count, all.pairs + ranking->count);
    for (size_t i = 0, n_sources = 0; i < ranking->count; i++)
        if ((i == 0 || all.pairs[i].key >> 32 != all.pairs[i - 1].key >> 32) &&
            n_sources++ % LANES == 0)
            all.blocks[all.n_blocks++] = i;
    all.blocks[all.n_blocks] = ranking->count;
    return threads_run(asked->question.threads, survey_blocks, &all, err);
}
