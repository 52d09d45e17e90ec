/* Labels the samples from a table of their own and chooses among them, before their cells are
 * read. */
#ifndef EXPRESSION_CHOICE_H
#define EXPRESSION_CHOICE_H

#include "core/pool.h"
#include "expression/columns.h"
#include "grapnel/samples.h"

typedef struct {
    const char *where; /* Or NULL. */
    /* Its first column names the samples. Empty if there is no such table. */
    grn_frame metadata;
    const char *metadata_name;
} grn_choice;

/* Joins the metadata to the sample table and applies `where`. Cuts the samples' names and table but
 * not the cells, for which it marks `keep`. A NULL choice keeps all. `n_rejected` samples were
 * dropped earlier, on the word of grn_choice_rejects. */
grn_status grn_choose_samples(const grn_choice *choice, size_t n_rejected, grn_expression *data,
                              bool *keep, const grn_notes *notes, grn_error *err);
/* The same, but gives each sample its place among those kept, or GRN_NO_LEVEL. */
grn_status grn_choose_places(const grn_choice *choice, grn_expression *data, grn_pool *pool,
                             uint32_t **places, const grn_notes *notes, grn_error *err);
/* Adds the samples that the metadata alone rules out, for a reader that has yet to learn which of
 * its names are samples. */
grn_status grn_choice_rejects(const grn_choice *choice, grn_names *rejected, grn_error *err);

/* Whether the metadata has a row for exactly this name. */
static inline bool grn_choice_names(const grn_choice *choice, const char *name)
{
    return choice && choice->metadata.headings.count > 0 &&
           grn_names_find(&choice->metadata.columns[0].levels, name, SIZE_MAX) != GRN_NOT_FOUND;
}

/* Adds the columns that the conditions name. */
grn_status grn_where_columns(const char *where, grn_names *headings, grn_error *err);
/* Whether a sample with this label in this column is sure to fail, whatever other levels there are.
 */
bool grn_where_refuses(const char *where, const char *heading, const char *label);
/* Like grn_samples_where, but conditions on columns that the table lacks are passed over. */
grn_status grn_where_known(const grn_expression *data, const char *where, bool *keep,
                           grn_error *err);
/* Like grn_samples_where, but a level of a column in `checked` may be absent. */
grn_status grn_where_again(const grn_expression *data, const char *where, const grn_frame *checked,
                           bool *keep, const grn_notes *notes, grn_error *err);

/* A column of the sample table, or the samples' names, which it puts in the empty `spare`. */
grn_status grn_sample_column(const grn_expression *data, const char *heading, grn_column *spare,
                             const grn_column **column, grn_error *err);
/* One sample's cell as a finite number, or NaN if it is missing. */
grn_status grn_column_number(const grn_expression *data, const char *heading,
                             const grn_column *column, size_t row, double *number, grn_error *err);
/* The finite number that a label spells, or NaN. */
double grn_label_number(const char *label);
/* The level that a user means: in any letter case, or as 2.0 for 2. Or GRN_NOT_FOUND. */
size_t grn_find_level(const grn_names *levels, const char *label);

#endif
