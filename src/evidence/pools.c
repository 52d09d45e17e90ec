#include "evidence/pools.h"

#include <math.h>
#include <string.h>

#include "evidence/perturbed.h"
#include "expression/design.h"

bool holds_amounts(const grn_expression *data)
{
    if (grn_is_from_counts(data))
        return false;
    for (size_t gene = 0; gene < data->n_genes; gene++) {
        grn_gene_cells cells = grn_expression_cells(data, gene);
        bool has_negative = false;
        for (size_t i = 0; i < cells.count; i++)
            has_negative |= cells.values[i] < 0;
        if (has_negative && !is_stand_in(data, gene))
            return false;
    }
    return true;
}

void pool_gene(const grn_expression *data, size_t gene, const pooling *pools, bool takes_roots,
               double *scratch, float *means)
{
    double *row = scratch, *sums = row + data->n_samples, *counts = sums + pools->count;
    grn_adjusted_row(data, gene, row);
    memset(sums, 0, 2 * pools->count * sizeof *sums);
    for (size_t sample = 0; sample < data->n_samples; sample++) {
        uint32_t pool = pools->of_sample[sample];
        double value = row[sample];
        if (pool == NO_POOL || isnan(value))
            continue;
        sums[pool] += takes_roots ? copysign(sqrt(fabs(value)), value) : value;
        counts[pool]++;
    }
    for (size_t pool = 0; pool < pools->count; pool++)
        means[pool] = counts[pool] > 0 ? (float)(sums[pool] / counts[pool]) : NAN;
}
