/* The whole network in one call, for programs that have no work to share out. */
#include <string.h>

#include "core/pool.h"
#include "core/sizes.h"
#include "network/network.h"

static grn_status by_clr(grn_pool *pool, const float *mim, size_t size, grn_isa isa, float *out,
                         grn_error *err)
{
    grn_row_moments *moments = GRN_NEW(pool, grn_row_moments, size);
    grn_background background = {GRN_NEW(pool, float, size), GRN_NEW(pool, float, size)};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    grn_tiling tiling = grn_tiling_of(size, size);
    GRN_EACH_TILE (tile, &tiling)
        grn_clr_add_tile(isa, tile, mim + tile.row * size + tile.column, size, moments);
    grn_clr_background(moments, size, background);
    for (size_t gene = 0; gene < size; gene++)
        grn_clr_scores(isa, background, gene, 0, size, mim + gene * size, out + gene * size);
    return GRN_OK;
}

static grn_status by_selection(grn_pool *pool, const float *mim, size_t size,
                               const grn_network_settings *settings, float *out, grn_error *err)
{
    size_t stride = round_up(size, GRN_ROW_STEP);
    float *padded = GRN_NEW(pool, float, size *stride);
    enum { BATCH = 16 };
    grn_selected *selected = GRN_NEW(pool, grn_selected, BATCH * size);
    grn_selector *selector;
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t gene = 0; gene < size; gene++)
        memcpy(padded + gene * stride, mim + gene * size, size * sizeof *mim);
    GRN_OR_RETURN(grn_selector_create(settings, (grn_source_rows){padded, size, size, stride},
                                      &selector, err));
    grn_selector_summarize(selector, 0, size);
    grn_selector_pack(selector, 0, size);
    memset(out, 0, size * size * sizeof *out);
    for (size_t first = 0; first < size; first += BATCH) {
        uint32_t counts[BATCH];
        size_t count = size_min(BATCH, size - first);
        grn_selector_run(selector, first, count, selected, counts);
        grn_place_selected(selected, first, count, counts, size, out, size);
    }
    grn_selector_free(selector);
    grn_tiling tiling = grn_tiling_of(size, size);
    GRN_EACH_TILE (tile, &tiling) {
        grn_merge_directions(tile, size, out, size);
        grn_tile_mirror(&tiling, tile, out, size);
    }
    return GRN_OK;
}

grn_status grn_network_compute(const float *mim, size_t size, const grn_network_settings *settings,
                               float *out, grn_error *err)
{
    grn_status status = GRN_OK;
    grn_pool pool = {0};
    if (settings->method == GRN_METHOD_RELEVANCE)
        memcpy(out, mim, size * size * sizeof *out);
    else if (settings->method == GRN_METHOD_CLR)
        status = by_clr(&pool, mim, size, settings->isa, out, err);
    else
        status = by_selection(&pool, mim, size, settings, out, err);
    grn_pool_free(&pool);
    return status;
}
