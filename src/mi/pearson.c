#include "mi/products.h"

static grn_status start(grn_mim *mim, grn_error *err)
{
    mim->settings.bins = 0;
    mim->workspace = MIM_NEW(mim, products, 1);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    products_start(mim, mim->workspace);
    return GRN_OK;
}

static grn_status encode(grn_mim *mim, grn_gene_cells cells, void *record, grn_error *err)
{
    (void)err;
    unit_encode(mim, cells, 0, record);
    return GRN_OK;
}

static void read_row(const grn_mim *mim, const encoded_gene *gene, double *row)
{
    grn_expression_row(mim->data, mim->gene_ids[gene - mim->genes], row);
}

static void tile(grn_mim *mim, const tile_task *task)
{
    products_tile(mim, mim->workspace, task, read_row);
}

const estimator grn_estimator_pearson = {start, unit_record_bytes, encode, tile};
