/* Pearson's correlation of mid-ranks. A pair with missing cells is ranked within its shared
 * samples, so in such data each gene also keeps its order. */
#include <math.h>

#include "mi/ordinal.h"
#include "mi/products.h"
#include "mi/profile.h"

typedef struct {
    products products;
    ordinal_pair pair;
    double *ranks;
} workspace;

static grn_status start(grn_mim *mim, grn_error *err)
{
    mim->settings.bins = 0;
    mim->sees_ranks = true;
    workspace *work = mim->workspace = MIM_NEW(mim, workspace, 1);
    GRN_OR_RETURN(grn_pool_status(&mim->pool, err));
    products_start(mim, &work->products);
    work->ranks = MIM_NEW(mim, double, mim->n_samples);
    profile_start_scores(mim);
    if (mim->has_missing)
        ordinal_start(mim, &work->pair);
    return GRN_OK;
}

static size_t record_bytes(const grn_mim *mim, size_t n_listed)
{
    return unit_record_bytes(mim, n_listed) +
           (mim->has_missing ? ordinal_record_bytes(n_listed) : 0);
}

static ordinal_record *order_in(const grn_mim *mim, void *record, size_t n_listed)
{
    return (ordinal_record *)((char *)record + unit_record_bytes(mim, n_listed));
}

static grn_status encode(grn_mim *mim, grn_gene_cells cells, const encoded_gene *gene,
                         grn_error *err)
{
    (void)err;
    double *ranks = ((workspace *)mim->workspace)->ranks;
    double zero_rank = mim_rank_cells(mim, cells, ranks);
    unit_encode(mim, (grn_gene_cells){cells.count, ranks, cells.sample_of}, zero_rank,
                gene->record);
    if (mim->has_missing)
        ordinal_encode(mim, cells, false, order_in(mim, gene->record, cells.count));
    profile_ranks(mim, cells, gene->profile);
    return GRN_OK;
}

static void tile(grn_mim *mim, const tile_task *task)
{
    workspace *work = mim->workspace;
    tile_task complete = *task;
    complete.shared = NULL;
    products_tile(mim, &work->products, &complete, unit_row);
    for (size_t c = 0; task->shared && c < task->n_columns; c++) {
        const encoded_gene *y = &task->columns[c];
        ordinal_set_partner(&work->pair, order_in(mim, y->record, y->n_listed), y, mim->n_samples);
        for (size_t r = 0; r < rows_wanted(task, c); r++) {
            const encoded_gene *x = &task->rows[r];
            if (x->n_missing + y->n_missing == 0)
                continue;
            ordinal_set_anchor(&work->pair, order_in(mim, x->record, x->n_listed), x);
            task->out[r * GRN_TILE_COLUMNS + c] =
                correlation_outcome(task, ordinal_spearman(&work->pair));
        }
    }
    profile_finish_correlations(mim, task);
}

const estimator grn_estimator_spearman = {start, record_bytes, encode, tile};
