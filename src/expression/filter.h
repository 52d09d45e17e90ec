/* Chooses genes. Functions that change a matrix need one that owns its arrays. */
#ifndef EXPRESSION_FILTER_H
#define EXPRESSION_FILTER_H

#include "grapnel/expression.h"
#include "grapnel/notes.h"

typedef enum {
    GRN_DUPLICATES_STOP,
    GRN_DUPLICATES_MEAN,    /* Of each sample's observed values. */
    GRN_DUPLICATES_VARIABLE /* The row with the largest variance. */
} grn_duplicates;

/* Leaves one row for each gene name, where the name first stood. */
grn_status grn_merge_duplicates(grn_expression *data, grn_duplicates rule, const grn_notes *notes,
                                grn_error *err);
/* Renames the later uses of a name to NAME-1, NAME-2..., skipping any that are taken. */
grn_status grn_make_unique(grn_names *names, const grn_notes *notes, grn_error *err);

/* Unmarks the genes that fit a pattern of a list such as "MT-*,RPL*". One that fits no name is
 * tried in any letter case, and then on the gene table. */
grn_status grn_exclude_genes(const grn_expression *data, const char *patterns, bool *keep,
                             const grn_notes *notes, grn_error *err);

/* How many of a gene's cells are neither zero nor missing. */
size_t grn_detected_in(const grn_expression *data, size_t gene);
/* Keeps the `count` genes with the largest variance, in their order. Ties go by name. */
grn_status grn_keep_most_variable(grn_expression *data, size_t count, grn_error *err);

#endif
