#include <math.h>

#include "mi/mim.h"
#include "partial/partial.h"

grn_status grn_thin_pairs_start(grn_gene_list list, grn_pool *pool, grn_thin_pairs *thin,
                                grn_error *err)
{
    *thin = (grn_thin_pairs){.list = list,
                             .n_missing = GRN_NEW(pool, size_t, list.n_genes),
                             .rows = GRN_NEW(pool, double, 2 * list.data->n_samples)};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t gene = 0; gene < list.n_genes; gene++) {
        grn_gene_cells cells = grn_expression_cells(list.data, list.genes[gene]);
        for (size_t i = 0; i < cells.count; i++)
            thin->n_missing[gene] += isnan(cells.values[i]) != 0;
        if (thin->n_missing[gene] > thin->most_missing)
            thin->most_missing = thin->n_missing[gene];
    }
    return GRN_OK;
}

static const double *all_samples(grn_gene_list list, size_t gene, double *spare)
{
    grn_gene_cells cells = grn_expression_cells(list.data, list.genes[gene]);
    if (!cells.sample_of)
        return cells.values;
    grn_expression_row(list.data, list.genes[gene], spare);
    return spare;
}

static bool shares_too_few(const double *x, const double *y, size_t n_samples)
{
    size_t shared = 0;
    for (size_t i = 0; i < n_samples && shared < GRN_LEAST_SHARED_SAMPLES; i++)
        shared += !isnan(x[i]) && !isnan(y[i]);
    return shared < GRN_LEAST_SHARED_SAMPLES;
}

size_t grn_thin_pairs_clear(const grn_thin_pairs *thin, grn_tile block, float *values,
                            size_t stride)
{
    size_t m = thin->list.data->n_samples, spare = m - GRN_LEAST_SHARED_SAMPLES, count = 0;
    for (size_t r = 0; r < block.n_rows; r++) {
        size_t row = block.row + r;
        if (thin->n_missing[row] + thin->most_missing <= spare)
            continue;
        const double *x = all_samples(thin->list, row, thin->rows);
        for (size_t c = 0; c < block.n_columns; c++) {
            size_t column = block.column + c;
            if (thin->n_missing[row] + thin->n_missing[column] <= spare ||
                !shares_too_few(x, all_samples(thin->list, column, thin->rows + m), m))
                continue;
            count += column > row;
            if (values)
                values[r * stride + c] = 0;
        }
    }
    return count;
}
