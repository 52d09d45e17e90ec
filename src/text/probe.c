#include "text/probe.h"

#include <math.h>

#include "core/sizes.h"
#include "core/sort.h"

double grn_expression_at(const grn_expression *data, size_t gene, size_t sample)
{
    grn_gene_cells cells = grn_expression_cells(data, gene);
    if (!cells.sample_of)
        return cells.values[sample];
    size_t low = grn_first_from(cells.sample_of, cells.count, sample);
    return low < cells.count && cells.sample_of[low] == sample ? cells.values[low] : 0;
}

static uint32_t column_at(size_t index, size_t width)
{
    if (width <= PROBE_SIDE || index < PROBE_END)
        return (uint32_t)index;
    if (index >= PROBE_SIDE - PROBE_END)
        return (uint32_t)(width - (PROBE_SIDE - index));
    size_t ends = 2 * (size_t)PROBE_END;
    return (uint32_t)(PROBE_END + (index - PROBE_END) * (width - ends) / (PROBE_SIDE - ends));
}

/* The log is close to a straight line on values that are logs already. */
static void fill_levels(const table_probe *probe, size_t row)
{
    double sum = 0, count = 0;
    for (size_t at = row; at < probe->n_rows * probe->n_columns; at += probe->n_rows) {
        double cell = probe->cells[at];
        probe->levels[at] = cell == 0 ? 0 : copysign(log(1 + fabs(cell)), cell);
        sum += isnan(cell) ? 0 : probe->levels[at];
        count += !isnan(cell);
    }
    for (size_t at = row; at < probe->n_rows * probe->n_columns; at += probe->n_rows)
        if (isnan(probe->levels[at]))
            probe->levels[at] = sum / fmax(count, 1);
}

grn_status grn_probe_init(table_probe *probe, const grn_expression *data, bool turned,
                          grn_error *err)
{
    size_t height = turned ? data->n_samples : data->n_genes;
    size_t width = turned ? data->n_genes : data->n_samples;
    size_t n_rows = size_min(height, PROBE_SIDE), n_columns = size_min(width, PROBE_SIDE);
    *probe = (table_probe){.n_rows = n_rows, .n_columns = n_columns};
    probe->cells = GRN_NEW(&probe->pool, double, n_rows *n_columns);
    probe->levels = GRN_NEW(&probe->pool, double, n_rows *n_columns);
    GRN_OR_RETURN(grn_pool_status(&probe->pool, err));
    for (size_t j = 0; j < n_columns; j++)
        probe->column_at[j] = column_at(j, width);
    for (size_t i = 0; i < n_rows; i++) {
        size_t row = i * height / n_rows;
        for (size_t j = 0; j < n_columns; j++)
            probe->cells[j * n_rows + i] = turned
                                               ? grn_expression_at(data, probe->column_at[j], row)
                                               : grn_expression_at(data, row, probe->column_at[j]);
        fill_levels(probe, i);
    }
    return GRN_OK;
}

void grn_probe_free(table_probe *probe)
{
    grn_pool_free(&probe->pool);
}

bool grn_rises_evenly(const double *numbers, size_t count)
{
    double step = count > 2 ? numbers[1] - numbers[0] : NAN;
    for (size_t i = 2; i < count; i++)
        if (!(fabs(numbers[i] - numbers[i - 1] - step) <= 0.01 * step))
            return false;
    return step > 0;
}
