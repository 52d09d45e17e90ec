/* Which column of an edge list holds what: by the user's word, by headings, or else by place. */
#ifndef RESULTS_LIST_LAYOUT_H
#define RESULTS_LIST_LAYOUT_H

#include "results/network.h"
#include "text/text.h"

typedef enum {
    SOURCE,
    TARGET,
    SCORE,
    SIGN,
    INHIBITS,
    DIRECTED,
    TARGET_REGULATES,
    P_VALUE,
    N_COLUMNS
} list_column;

enum { COLUMNS_SEEN = 64 };

/* Start from {0}, and free the headings. */
typedef struct {
    size_t at[N_COLUMNS]; /* GRN_NOT_FOUND for those that it lacks. */
    grn_names headings;   /* By column; empty without a header. */
    uint64_t numbers;     /* A bit for each further column of numbers. */
    bool is_own;          /* grapnel wrote it. */
    bool guessed_genes, guessed_score;
    bool chose_genes; /* Among several columns of names, such as IDs and symbols. */
} list_layout;

/* Leaves the first edge to be read next. */
grn_status list_layout_find(grn_records *records, const network_reading *reading,
                            list_layout *layout, grn_error *err);
/* Whether the present record is a header that names a list's genes. */
bool list_names_genes(const grn_records *records);
/* Whether low values under this heading are best. */
bool list_is_p_value(const char *heading);

typedef struct {
    char text[96];
} column_label;

/* For messages: its heading, or "column 3". */
column_label list_label(const list_layout *layout, size_t index);

/* As grn_cell_read, but TRUE and FALSE are numbers, as they are in R, and so is infinity. */
grn_cell list_value(const grn_records *records, size_t index, double *value);
/* +1, -1 or 0, from a number or a word. */
int list_sign(const grn_records *records, size_t index);

#endif
