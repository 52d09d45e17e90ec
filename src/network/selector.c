#include "network/selector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sizes.h"
#include "network/packed_rows.h"

/* With fewer, much of the matrix stays in cache, and plain steps are as quick. */
enum { MANY_SOURCES = 6000 };

static const selection_method *const methods[] = {[GRN_METHOD_ARACNE] = &grn_method_aracne,
                                                  [GRN_METHOD_MRNET] = &grn_method_mrnet,
                                                  [GRN_METHOD_MRNETB] = &grn_method_mrnetb};

grn_status grn_selector_create(const grn_network_settings *settings, grn_source_rows rows,
                               grn_selector **selector, grn_error *err)
{
    *selector = NULL;
    if ((size_t)settings->method >= sizeof methods / sizeof *methods || !methods[settings->method])
        return GRN_FAIL(err, GRN_ERR_USAGE, "this method does not select");
    grn_selector *made = malloc(sizeof *made);
    if (!made)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
    *made = (grn_selector){.method = methods[settings->method],
                           .kernel = KERNEL_PICK(grn_network, settings->isa),
                           .rows = rows,
                           .eps = (float)settings->eps,
                           .width = round_up(rows.n_sources, GRN_ROW_STEP),
                           .puts_off = rows.n_sources >= MANY_SOURCES};
    made->summaries = grn_pool_alloc(&made->pool, rows.n_sources, made->method->summary_bytes);
    made->places = GRN_NEW(&made->pool, uint32_t, made->width);
    for (search *state = made->searches; state < made->searches + SEARCHES; state++) {
        state->relevance = GRN_NEW(&made->pool, float, made->width);
        state->signed_relevance = GRN_NEW(&made->pool, float, made->width);
        state->greedy.is_fetched = GRN_NEW(&made->pool, bool, made->width);
        state->greedy.listed = GRN_NEW(&made->pool, contender, made->width);
        for (size_t i = 0; i < sizeof state->scratch / sizeof *state->scratch; i++)
            state->scratch[i] = GRN_NEW(&made->pool, float, made->width);
    }
    grn_status status = grn_pool_status(&made->pool, err);
    if (status == GRN_OK)
        *selector = made;
    else
        grn_selector_free(made);
    return status;
}

void grn_selector_free(grn_selector *selector)
{
    if (selector)
        grn_pool_free(&selector->pool);
    free(selector);
}

void grn_selector_summarize(grn_selector *selector, size_t begin, size_t end)
{
    size_t bytes = selector->method->summary_bytes;
    for (size_t source = begin; bytes > 0 && source < end; source++)
        selector->method->summarize(selector, source, (char *)selector->summaries + source * bytes);
}

void *grn_selector_summaries(grn_selector *selector, size_t *bytes)
{
    *bytes = selector->rows.n_sources * selector->method->summary_bytes;
    return selector->summaries;
}

void grn_selector_pack(grn_selector *selector, size_t begin, size_t end)
{
    for (size_t source = begin; selector->method->step && source < end; source++)
        pack_row(selector, source);
}

static void start_search(grn_selector *selector, search *state, size_t target,
                         grn_selected *selected)
{
    size_t n_sources = selector->rows.n_sources;
    float *values = state->signed_relevance;
    bool is_packed = selector->method->step && target < selector->width;
    /* A target that is a source has a row, which is quicker to read than its column. */
    for (size_t source = 0; is_packed && source < n_sources; source++)
        values[source] = target < n_sources ? unpacked(selector, target, source)
                                            : unpacked(selector, source, target);
    if (!is_packed && target < n_sources)
        memcpy(values, source_row(selector, target), n_sources * sizeof *values);
    for (size_t source = 0; !is_packed && target >= n_sources && source < n_sources; source++)
        values[source] = source_row(selector, source)[target];
    for (size_t source = 0; source < n_sources; source++)
        state->relevance[source] = fabsf(values[source]);
    state->target = target;
    state->selected = selected;
    state->count = 0;
    selector->method->start(selector, state);
}

static uint32_t finish_search(search *state)
{
    for (grn_selected *link = state->selected; link < state->selected + state->count; link++)
        link->score = copysignf(link->score, state->signed_relevance[link->source]);
    state->selected = NULL;
    return (uint32_t)state->count;
}

/* Searches take turns, so that one's next row is on its way while the other works. One that puts
 * steps off fetches its own rows. */
size_t grn_selector_run(grn_selector *selector, size_t first, size_t count, grn_selected *selected,
                        uint32_t *counts)
{
    size_t n_sources = selector->rows.n_sources, total = 0;
    size_t last_search = selector->puts_off ? 0 : SEARCHES - 1;
    for (size_t started = 0, finished = 0, turn = 0; finished < count;) {
        search *state = &selector->searches[turn];
        turn = turn < last_search ? turn + 1 : 0;
        if (!state->selected && started < count) {
            start_search(selector, state, first + started, selected + started * n_sources);
            started++;
        }
        selector->upcoming = selector->searches[turn].next_row;
        if (state->selected &&
            !(selector->method->step && selector->method->step(selector, state))) {
            counts[state->target - first] = finish_search(state);
            finished++;
        }
    }
    for (size_t i = 0; i < count; total += counts[i++])
        memmove(selected + total, selected + i * n_sources, counts[i] * sizeof *selected);
    return total;
}

void grn_place_selected(const grn_selected *selected, size_t first, size_t count,
                        const uint32_t *counts, size_t n_sources, float *rows, size_t stride)
{
    for (size_t target = first; target < first + count; target++)
        for (const grn_selected *end = selected + counts[target - first]; selected < end;
             selected++)
            rows[target < n_sources ? target * stride + selected->source
                                    : selected->source * stride + target] = selected->score;
}

void grn_merge_directions(grn_tile tile, size_t n_sources, float *rows, size_t stride)
{
    enum { BAND = 16 };
    if (tile.column >= n_sources)
        return;
    size_t n_columns = size_min(tile.n_columns, n_sources - tile.column);
    for (size_t first = 0; first < tile.n_rows; first += BAND) {
        float mirrored[BAND][GRN_TILE_COLUMNS];
        size_t height = size_min(BAND, tile.n_rows - first);
        grn_transpose(rows + tile.column * stride + tile.row + first, stride, n_columns, height,
                      mirrored[0], GRN_TILE_COLUMNS);
        for (size_t r = 0; r < height; r++) {
            float *row = rows + (tile.row + first + r) * stride + tile.column;
            for (size_t c = grn_tile_skipped(tile, first + r); c < n_columns; c++)
                row[c] = fabsf(mirrored[r][c]) > fabsf(row[c]) ? mirrored[r][c] : row[c];
        }
    }
}
