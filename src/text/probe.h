/* A small grid of cells from all over a matrix, by which its rows and columns are judged. */
#ifndef TEXT_PROBE_H
#define TEXT_PROBE_H

#include "core/pool.h"
#include "grapnel/expression.h"

/* The first and last PROBE_END columns are all taken, since annotations stand there. */
enum { PROBE_SIDE = 256, PROBE_END = 48 };

typedef struct {
    size_t n_rows, n_columns;
    uint32_t column_at[PROBE_SIDE];
    double *cells;  /* Column by column. */
    double *levels; /* The same on a log scale; a missing cell takes its row's mean. */
    grn_pool pool;
} table_probe;

/* Its columns are samples, or with `turned` genes. Release it even after a failure. */
grn_status grn_probe_init(table_probe *probe, const grn_expression *data, bool turned,
                          grn_error *err);
void grn_probe_free(table_probe *probe);

static inline const double *grn_probe_levels(const table_probe *probe, size_t column)
{
    return probe->levels + column * probe->n_rows;
}

/* Whether three numbers or more rise by one step, as a counter or a clock does. */
bool grn_rises_evenly(const double *numbers, size_t count);
/* One cell. */
double grn_expression_at(const grn_expression *data, size_t gene, size_t sample);

#endif
