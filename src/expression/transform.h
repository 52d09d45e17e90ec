/* Brings expression values to a scale on which they can be compared. */
#ifndef EXPRESSION_TRANSFORM_H
#define EXPRESSION_TRANSFORM_H

#include "grapnel/expression.h"
#include "grapnel/notes.h"

enum { GRN_MOST_LEVELS = 8, GRN_FEWEST_GENES_FOR_DEPTH = 200 };

/* Over all cells, including the zeros that a sparse matrix leaves out. */
typedef struct {
    size_t n_missing, n_zeros;
    double low, high; /* low > high if all are missing. */
    bool is_whole;
} grn_survey;

grn_survey grn_survey_of(const grn_expression *data);

typedef enum {
    GRN_SCALE_UNKNOWN,
    GRN_SCALE_LEVELS,
    GRN_SCALE_COUNTS,     /* By the file's format. */
    GRN_SCALE_ABUNDANCES, /* Counts or abundances, by their values. */
    GRN_SCALE_INTENSITIES,
    GRN_SCALE_LOG,
    GRN_SCALE_PREPARED
} grn_scale;

typedef enum {
    GRN_TRANSFORM_AUTO,
    GRN_TRANSFORM_NONE,
    GRN_TRANSFORM_LOG,   /* log(1 + x), or asinh(x) if any value is negative. */
    GRN_TRANSFORM_DEPTH, /* To a common library size, then log(1 + x). */
    GRN_TRANSFORM_RANK   /* Mid-ranks within a gene; shifted so that a sparse matrix's 0 stays. */
} grn_transform;

/* What the values look like. */
grn_scale grn_scale_of(const grn_expression *data, const grn_survey *survey);
const char *grn_scale_name(grn_scale scale);
grn_transform grn_transform_for(grn_scale scale, size_t n_genes);
const char *grn_transform_name(grn_transform transform);

/* Transforms a matrix that owns its arrays and keeps the genes marked in `keep`. Library sizes
 * count all genes. The order of genes and samples does not affect what is drawn from the seed. */
grn_status grn_transform_apply(grn_expression *data, const grn_survey *survey,
                               grn_transform transform, const bool *keep, uint64_t seed,
                               const grn_notes *notes, grn_error *err);

#endif
