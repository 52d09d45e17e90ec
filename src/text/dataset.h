/* Reads expression data, and lists of gene names, from text. */
#ifndef TEXT_DATASET_H
#define TEXT_DATASET_H

#include "expression/choice.h"
#include "expression/transform.h"
#include "text/text.h"

typedef enum { GRN_GENES_AUTO, GRN_GENES_IN_ROWS, GRN_GENES_IN_COLUMNS } grn_orientation;

static inline const char *grn_orientation_name(grn_orientation genes_in)
{
    return genes_in == GRN_GENES_IN_ROWS ? "rows" : "columns";
}

typedef struct {
    grn_orientation genes_in;
    bool accepts_labels;
    double max_bytes; /* The memory that the cells may take; 0 for no limit. */
    bool may_pack;    /* The data goes to grn_prepare, which will keep few genes. */
    const grn_notes *notes;
    const grn_choice *choice; /* Of samples; NULL for all. */
    grn_names wanted;         /* The columns of the sample and gene tables that will be used. */
    bool wants_all_columns;   /* Else a reader may leave the sample table's others empty. */
    grn_names skipped;        /* Patterns for the columns of a table that hold no expression. */
    bool takes_all_numbers;   /* No other column of numbers is left out. */
} grn_reading;

/* Whether this is one of the wanted columns, and not one that the metadata provides. */
bool grn_reading_names(const grn_reading *reading, const char *heading);

/* Start from {0}, and release `data` with grn_expression_free even after a failure. Gene names may
 * repeat. */
typedef struct grn_dataset {
    grn_expression data;
    const char *format;
    grn_scale scale; /* If the file says. */
    grn_orientation genes_in;
    bool fixes_orientation; /* The format leaves no choice. */
    bool is_table;          /* Of text. */
} grn_dataset;

/* First headings that mark a table as transformed or binned already. */
#define GRN_PREPARED_HEADING "gene (prepared)"
#define GRN_RESIDUALS_HEADING "gene (residuals)"
#define GRN_BINNED_HEADING "gene (binned)"

/* A plain table, GCT, a GEO series matrix, ARACNe's .exp or featureCounts. */
grn_status grn_read_table(grn_records *records, const grn_reading *reading, grn_dataset *dataset,
                          grn_error *err);

/* Fails, because `sign` shows that the file holds one sample. */
grn_status grn_refuse_one_sample(const char *name, const char *sign, grn_error *err);

bool grn_is_matrix_market(const grn_records *records);
/* The rows and columns that the size line gives. Leaves the records where they were. */
grn_status grn_peek_market_shape(grn_records *records, double shape[2], grn_error *err);
/* Reads the cells of a matrix whose gene and sample names are already in dataset->data. A square
 * one has genes in rows, unless dataset->genes_in says otherwise. */
grn_status grn_read_matrix_market(grn_records *records, const grn_reading *reading,
                                  grn_dataset *dataset, grn_error *err);

/* Appends 1, 2, 3... until there are `count` names. */
grn_status grn_number_names(grn_names *names, size_t count, grn_error *err);

/* Reads a list of names into the empty `list`, without its header or repeats. Of several columns,
 * it takes the one that matches `known` best, and only the lines that a column such as "Is TF?"
 * allows. */
grn_status grn_read_list(grn_records *records, const grn_names *known, const grn_notes *notes,
                         grn_names *list, grn_error *err);

#endif
