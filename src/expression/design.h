/* The regression that takes depth and covariates out of every gene.
 *
 * A matrix keeps its values and carries the regressors, so that sparse data stays sparse. They are
 * held as an orthonormal basis over the samples: one vector for each group (a level of the largest
 * factor, or all samples), which costs nothing to store, and then a few dense columns. */
#ifndef EXPRESSION_DESIGN_H
#define EXPRESSION_DESIGN_H

#include "grapnel/expression.h"

enum { GRN_MOST_REGRESSORS = 4096 };

/* One block of memory without pointers, from malloc. */
struct grn_design {
    size_t n_samples, n_groups, n_columns;
    bool has_depth, has_covariates;
    /* A library's size is measured on the genes themselves, so removing all of it would also remove
     * a little of every gene from every other. Genes whose mean is below `abundant` took part in
     * the size, and keep this share of their slope on it. */
    size_t size_column;
    double kept, abundant;
    double numbers[];
};

/* What a design is made from. */
typedef struct {
    size_t n_samples;
    size_t n_groups;          /* 0 is taken as 1. Groups may be empty. */
    const uint32_t *group_of; /* NULL for one group. */
    size_t n_covariates;
    const double *covariates; /* [n_covariates][n_samples] */
    const double *log_size;   /* NULL if depth plays no part. */
    double size_noise;        /* The variance that the genes' own noise gives log_size. */
    double abundant;
} grn_regressors;

/* Of the samples marked in `keep`, or all for NULL. Regressors that add nothing are left out. */
grn_status grn_design_make(const grn_regressors *given, const bool *keep, grn_design **design,
                           grn_error *err);
grn_status grn_design_subset(const grn_design *whole, const bool *keep, grn_design **design,
                             grn_error *err);
/* A design to be filled in through the functions below. */
grn_status grn_design_allocate(size_t n_samples, size_t n_groups, size_t n_columns,
                               grn_design **design, grn_error *err);
/* Checks a design that was filled in from a file, and works out the groups' weights. */
bool grn_design_settle(grn_design *design);
/* 0 for NULL. */
size_t grn_design_bytes(const grn_design *design);

/* How many coefficients a gene has: the groups', then the columns'. */
static inline size_t grn_design_rank(const grn_design *design)
{
    return design->n_groups + design->n_columns;
}

/* One over the square root of each group's size. */
static inline double *grn_design_weights(const grn_design *design)
{
    return (double *)design->numbers;
}

/* One sample's entries in the columns. */
static inline double *grn_design_columns(const grn_design *design, size_t sample)
{
    return grn_design_weights(design) + design->n_groups + sample * design->n_columns;
}

static inline uint32_t *grn_design_groups(const grn_design *design)
{
    return (uint32_t *)grn_design_columns(design, design->n_samples);
}

static inline size_t grn_design_group(const grn_design *design, size_t sample)
{
    return design->n_groups > 1 ? grn_design_groups(design)[sample] : 0;
}

/* What these coefficients give for a sample. */
static inline double grn_design_value(const grn_design *design, const double *coefficients,
                                      size_t sample)
{
    size_t group = grn_design_group(design, sample);
    const double *columns = grn_design_columns(design, sample);
    double value = coefficients[group] * grn_design_weights(design)[group];
    for (size_t i = 0; i < design->n_columns; i++)
        value += coefficients[design->n_groups + i] * columns[i];
    return value;
}

/* Added up in order, so that it is the same on every processor. */
static inline double grn_plain_dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* The product of the cells with each basis vector. Missing cells count as 0. */
void grn_design_project(const grn_design *design, grn_gene_cells cells, double *products);

typedef struct {
    double mean, n_observed;
    double squares; /* Of the residuals; 0 if the design leaves only rounding. */
    double kept;    /* The residuals' coefficient on the size column. */
} grn_fit;

/* Least squares on the gene's observed samples. Its residuals are its values less what the
 * coefficients give. */
grn_fit grn_design_fit(const grn_design *design, grn_gene_cells cells, double *coefficients);

static inline bool grn_is_from_counts(const grn_expression *data)
{
    return data->design && data->design->has_depth;
}

/* Whether a gene is zero in at least a quarter of the samples. The residuals of its zeros would
 * spell out the design, which an estimator that looks beyond straight lines would find. */
bool grn_has_many_zeros(grn_gene_cells cells, size_t n_samples);

/* Whether the data has a design, and such a gene that is not all zeros. */
bool grn_zeros_show_design(const grn_expression *data);

/* All samples of a gene as the engines see them: its mean plus its residuals, or without a design
 * its values. */
void grn_adjusted_row(const grn_expression *data, size_t gene, double *row);

#endif
