/* The whole MIM in one call, for programs that have no work to share out. */
#include <math.h>
#include <string.h>

#include "mi/estimator.h"

static void place_tile(grn_tile tile, const float *values, const uint32_t *genes, size_t size,
                       float *out)
{
    for (size_t r = 0; r < tile.n_rows; r++) {
        float *row = out + genes[tile.row + r] * size;
        for (size_t c = grn_tile_skipped(tile, r); c < tile.n_columns; c++)
            row[genes[tile.column + c]] = fabsf(values[r * GRN_TILE_COLUMNS + c]);
    }
}

grn_status grn_mim_compute(const grn_expression *data, const grn_mim_settings *settings,
                           bool even_out_missing, float *out, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_mim *mim = NULL;
    size_t size = data->n_genes;
    uint32_t *genes = GRN_NEW(&pool, uint32_t, size);
    float *values = GRN_NEW(&pool, float, GRN_TILE_ROWS *GRN_TILE_COLUMNS);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    size_t n_varying = grn_varying_genes(data, genes);
    GRN_OR_CLEANUP(grn_mim_create(data, genes, n_varying, settings, &mim, err));
    GRN_OR_CLEANUP(mim_encode_all(mim, err));
    if (even_out_missing)
        GRN_OR_CLEANUP(grn_mim_measure_null(mim, err));

    memset(out, 0, size * size * sizeof *out);
    grn_tiling tiling = grn_tiling_of(n_varying, n_varying);
    GRN_EACH_TILE (tile, &tiling) {
        grn_mim_tile(mim, tile, values);
        if (even_out_missing)
            grn_mim_even_out(mim, tile, values, GRN_TILE_COLUMNS);
        place_tile(tile, values, genes, size, out);
    }
    tiling = grn_tiling_of(size, size);
    GRN_EACH_TILE (tile, &tiling)
        grn_tile_mirror(&tiling, tile, out, size);
cleanup:
    grn_mim_free(mim);
    grn_pool_free(&pool);
    return status;
}
