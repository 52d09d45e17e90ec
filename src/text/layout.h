/* Where an expression table keeps its names and its values. */
#ifndef TEXT_LAYOUT_H
#define TEXT_LAYOUT_H

#include "expression/columns.h"
#include "text/dataset.h"
#include "text/vocabulary.h"

/* Names are sought in this many columns from the left, and in the last. */
enum { NAME_CANDIDATES = 16 };

/* Of one column's first rows. */
typedef struct {
    uint32_t n_numbers, n_fractions, n_words, n_missing;
    uint32_t n_empty; /* These are missing too. */
    uint32_t n_large; /* Numbers that would hardly be category codes. */
    bool counts_rows; /* 0, 1, 2... or 1, 2, 3... */
} column_tally;

/* The top of a table. Start from {0}. */
typedef struct {
    grn_names headings; /* One for each column; empty names if the table has no header. */
    bool has_header, has_row_names; /* The latter as R marks them, by a header one field short. */
    grn_frame labels;               /* Further header rows, each with a cell for every column. */
    bool is_described;              /* They start with "Description", as in ARACNe's format. */
    size_t n_rows;
    size_t n_comments_above;                            /* Those that are still to be read. */
    column_tally *tallies;                              /* One for each column, and one more. */
    grn_names first_cells[NAME_CANDIDATES], last_cells; /* Of the first columns, and the last. */
} table_head;

/* Reads the header, if there is one, and the rows of labels under it, and looks ahead at the rest.
 * `n_label_rows` is SIZE_MAX unless the format says how many there are; it then has a header. */
grn_status grn_read_head(grn_records *records, size_t n_label_rows, table_head *head,
                         grn_error *err);
void grn_head_free(table_head *head);

static inline bool grn_holds_text(const table_head *head, size_t column)
{
    return head->tallies[column].n_words > head->tallies[column].n_numbers;
}

/* HEADING_OTHER if the table has no header, or no such column. */
heading_kind grn_kind_of(const table_head *head, size_t column);
/* How many of the first rows differ in one of the first columns. */
size_t grn_count_distinct(const grn_names *cells);

typedef enum { ROLE_VALUES, ROLE_NAMES, ROLE_ANNOTATION, ROLE_UNREAD } column_role;

typedef struct {
    uint8_t *roles;     /* A column_role for each column. From malloc. */
    size_t name_column; /* Or GRN_NOT_FOUND. */
    size_t n_values;
    bool has_labels;        /* The values are category labels. */
    bool names_samples;     /* The format says that every column of values is a sample. */
    bool is_aracne;         /* A p-value may follow each value. */
    size_t n_rows_promised; /* GCT; else SIZE_MAX. */
    /* A long table has a row for each cell, and a second column of names. Else GRN_NOT_FOUND. */
    size_t second_name_column;
} table_layout;

/* Reads the head. Also sets the dataset's format and scale, and its orientation if that is fixed.
 */
grn_status grn_find_layout(grn_records *records, const grn_reading *reading, table_head *head,
                           table_layout *layout, grn_dataset *dataset, grn_error *err);
/* Gives roles to the columns that the format has left as values. With `seeks_names`, it has no say
 * on the names either. */
grn_status grn_guess_layout(const grn_records *records, const grn_reading *reading,
                            const table_head *head, bool seeks_names, table_layout *layout,
                            grn_error *err);

/* Reads the rows of a long table, with the first names as genes. */
grn_status grn_read_long_table(grn_records *records, const grn_reading *reading,
                               const table_head *head, const table_layout *layout,
                               grn_expression *data, grn_error *err);

/* Decides from a table that was read with its rows as genes whether they are. `corner` is the
 * heading of its name column, or NULL if it has none. */
grn_status grn_find_orientation(const grn_expression *table, const char *corner,
                                const grn_reading *reading, grn_orientation *genes_in,
                                grn_error *err);

/* Moves samples and genes that hold no expression to the gene table and the sample table. */
grn_status grn_set_strays_aside(grn_dataset *dataset, const grn_reading *reading, grn_error *err);

#endif
