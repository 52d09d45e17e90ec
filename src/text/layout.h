/* Where an expression table keeps its names and its values. */
#ifndef TEXT_LAYOUT_H
#define TEXT_LAYOUT_H

#include "text/dataset.h"
#include "text/vocabulary.h"

/* The first rows are judged by this many columns at each end. */
enum { EDGE_COLUMNS = 48, NAME_CANDIDATES = 4 };

typedef struct {
    size_t n_numbers, n_fractions, n_words, n_missing;
    size_t n_empty;   /* These are missing too. */
    bool counts_rows; /* 0, 1, 2... or 1, 2, 3... */
} column_tally;

/* The top of a table. Start from {0}. */
typedef struct {
    grn_names headings; /* One for each column; empty names if the table has no header. */
    bool has_header, has_row_names; /* The latter as R marks them, by a header one field short. */
    size_t n_rows;
    size_t n_comments_above;                              /* Those that are still to be read. */
    column_tally left[EDGE_COLUMNS], right[EDGE_COLUMNS]; /* right[0] is the last column. */
    grn_names first_cells[NAME_CANDIDATES], last_cells;   /* Of the first columns, and the last. */
} table_head;

/* Reads the header, if there is one, and looks ahead at the rows under it. */
grn_status grn_read_head(grn_records *records, bool must_have_header, table_head *head,
                         grn_error *err);
void grn_head_free(table_head *head);

typedef struct {
    size_t name_column; /* Or GRN_NOT_FOUND. */
    size_t first_value, n_values;
    size_t n_trailing; /* Annotation columns after the values. */
    bool has_labels;
    size_t n_annotation_rows, n_rows_promised; /* GCT. */
    bool is_aracne; /* Rows named Description are skipped, and a p-value may follow each value. */
} table_layout;

/* Also sets the dataset's format, scale and orientation. */
grn_status grn_find_layout(grn_records *records, const grn_reading *reading, table_head *head,
                           table_layout *layout, grn_dataset *dataset, grn_error *err);
/* The same for a table of no particular format, whose head has been read. */
grn_status grn_guess_layout(const grn_records *records, const grn_reading *reading,
                            const table_head *head, table_layout *layout, grn_dataset *dataset,
                            grn_error *err);

#endif
