/* Brings expression values to a scale on which they can be compared. */
#ifndef EXPRESSION_TRANSFORM_H
#define EXPRESSION_TRANSFORM_H

#include "grapnel/expression.h"
#include "grapnel/notes.h"

enum { GRN_MOST_LEVELS = 8 };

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
    GRN_SCALE_COUNTS,     /* Whole or fractional. */
    GRN_SCALE_NORMALISED, /* Made from counts that can be had back. */
    GRN_SCALE_LOG_COUNTS, /* Logarithms with many zeros, whose counts cannot. */
    GRN_SCALE_ABUNDANCES,
    GRN_SCALE_INTENSITIES,
    GRN_SCALE_LOG,
    GRN_SCALE_PREPARED,
    GRN_SCALE_RESIDUALS /* Prepared from counts, and without the design. */
} grn_scale;

typedef enum {
    GRN_TRANSFORM_AUTO,
    GRN_TRANSFORM_NONE,
    GRN_TRANSFORM_LOG,   /* log(1 + x), or asinh(x) if any value is negative. */
    GRN_TRANSFORM_DEPTH, /* log(1 + count), with a design that regresses out depth. */
    GRN_TRANSFORM_RANK,  /* Mid-ranks within a gene; shifted so that a sparse matrix's 0 stays. */
    GRN_TRANSFORM_SCALE  /* To the median library size, then log(1 + x). */
} grn_transform;

/* What the values look like. */
grn_scale grn_scale_of(const grn_expression *data, const grn_survey *survey);
const char *grn_scale_name(grn_scale scale);
grn_transform grn_transform_for(grn_scale scale, size_t n_genes);
/* For a job that sets a sample's genes against each other: logarithms stay as they are. */
grn_transform grn_transform_per_sample(grn_scale scale, const grn_survey *survey, size_t n_genes);
const char *grn_transform_name(grn_transform transform);

typedef struct {
    grn_scale scale;
    grn_transform transform; /* Not auto. */
    bool screens_samples;    /* Leaves out failed, wild and repeated ones. */
    bool is_experiment;      /* Then a wild sample may be a knock-out, and a copy a shared start. */
    const char *covariates;  /* Headings of the sample table, with commas between; or NULL. */
} grn_transforming;

/* What is done to such values by default. `asked` may be auto. */
grn_transforming grn_transforming_for(grn_scale scale, grn_transform asked, size_t n_genes);

/* Transforms a matrix that owns its arrays, gives it a design if it needs one, and keeps the genes
 * marked in `keep`. Samples are sized and judged on all genes. Nothing is drawn at random. */
grn_status grn_transform_apply(grn_expression *data, const grn_survey *survey,
                               const grn_transforming *asked, const bool *keep,
                               const grn_notes *notes, grn_error *err);

#endif
