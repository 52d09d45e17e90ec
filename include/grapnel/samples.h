/* What the sample table says of the samples, and subsets of them. A heading may be in any letter
 * case. Unless there is a column of that name, "sample" stands for the samples' names. */
#ifndef GRAPNEL_SAMPLES_H
#define GRAPNEL_SAMPLES_H

#include "grapnel/expression.h"
#include "grapnel/notes.h"

GRN_BEGIN_C

/* Start from {0}. */
typedef struct {
    grn_names levels;   /* Those in use: numbers rising, then other labels in byte order. */
    uint32_t *level_of; /* For each sample. */
    size_t *sizes;      /* Of each level. */
} grn_factor;

/* A column as a factor; each distinct number is a level. Fails if the column is unknown or a
 * sample has no label. Release the factor even after a failure. */
grn_status grn_sample_factor(const grn_expression *data, const char *heading, grn_factor *factor,
                             grn_error *err);
/* The same, but a sample with no label gets GRN_NO_LEVEL. */
grn_status grn_sample_factor_with_gaps(const grn_expression *data, const char *heading,
                                       grn_factor *factor, grn_error *err);
/* Finds a level as a user typed it, or fails and names the nearest. */
grn_status grn_factor_level(const grn_factor *factor, const char *heading, const char *label,
                            size_t *level, grn_error *err);
void grn_factor_free(grn_factor *factor);

/* Whether the column exists and holds numbers, as opposed to labels. */
bool grn_sample_is_numeric(const grn_expression *data, const char *heading);
/* Fills one finite number for each sample, or fails. Labels that spell numbers will do. */
grn_status grn_sample_numbers(const grn_expression *data, const char *heading, double *numbers,
                              grn_error *err);

/* Marks the samples that meet every condition of `where`, such as "type=B,T;batch!=3;age>=40".
 * A sample with no label meets only "column=NA". Fails on an unknown column or level, and if no
 * sample is left. */
grn_status grn_samples_where(const grn_expression *data, const char *where, bool *keep,
                             const grn_notes *notes, grn_error *err);

/* Copies the marked samples, with their rows of the table, into the empty `subset`, which has the
 * bits that reading only those would give. Release it with grn_expression_free in any case. */
grn_status grn_expression_subset(const grn_expression *data, const bool *keep,
                                 grn_expression *subset, grn_error *err);

GRN_END_C

#endif
