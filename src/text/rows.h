/* Reads the rows of a table whose layout is known. They stand in for genes. */
#ifndef TEXT_ROWS_H
#define TEXT_ROWS_H

#include "text/layout.h"

typedef struct {
    const bool *keep_column; /* For each column of values. */
    grn_names rejected;      /* Rows with these names are passed over. */
    size_t n_rejected;       /* How many rows, or columns, that was. */
    size_t nameless_line;    /* The first whose name is empty, or 0. */
} row_filter;

/* Fills the cells, the row names and the gene table of a dataset that has its n_samples. */
grn_status grn_read_rows(grn_records *records, const grn_reading *reading, const table_head *head,
                         const table_layout *layout, row_filter *filter, grn_dataset *dataset,
                         grn_error *err);

#endif
