#include "mi/products.h"
#include "mi/profile.h"

static grn_status start(grn_mim *mim, grn_error *err)
{
    mim->settings.bins = 0;
    mim->workspace = MIM_NEW(mim, products, 1);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    products_start(mim, mim->workspace);
    profile_start_scores(mim);
    return GRN_OK;
}

static grn_status encode(grn_mim *mim, grn_gene_cells cells, const encoded_gene *gene,
                         grn_error *err)
{
    (void)err;
    unit_encode(mim, cells, 0, gene->record);
    profile_values(mim, cells, gene->profile);
    return GRN_OK;
}

static void tile(grn_mim *mim, const tile_task *task)
{
    products_tile(mim, mim->workspace, task, mim_gene_row);
    profile_finish_correlations(mim, task);
}

const estimator grn_estimator_pearson = {start, unit_record_bytes, encode, tile};
