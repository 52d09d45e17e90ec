/* Judges a network against the true one. docs/validation.md defines the measures. */
#ifndef VALIDATE_VALIDATE_H
#define VALIDATE_VALIDATE_H

#include "core/pool.h"
#include "links/links.h"

/* The ends of a judged pair at which a gene may stand. */
enum { GRN_AS_SOURCE = 1, GRN_AS_TARGET = 2 };

typedef struct {
    size_t n_genes;
    const uint8_t *roles;   /* Of each gene. Undirected, a pair may fit them either way round. */
    const grn_links *truth; /* A score of 0 marks a pair that is known to be no edge. */
    bool labelled;          /* Only the pairs that the truth lists are judged. */
    bool directed;
    /* Shows ordered pairs if `directed`, else each pair in one order only. */
    grn_link_source network;
    double rest_score; /* Of the pairs that it does not show: 0, or -INFINITY. */
    double beta;
    size_t n_thresholds; /* For the table: 0, 2 or more even steps, or GRN_EVERY_SCORE. */
} grn_comparison;

#define GRN_EVERY_SCORE SIZE_MAX

/* What is inferred when every pair that scores at least the threshold is. */
typedef struct {
    double threshold;
    uint64_t tp, fp;
    uint64_t fp_above; /* Of those, the false pairs that score more than the threshold. */
} grn_step;

typedef struct {
    bool directed;
    uint64_t n_pairs, n_true;
    double aupr, auroc, early_precision, baseline;
    double beta, best_f, best_threshold;
    /* By falling threshold, with one at every true edge's score. The last infers every pair. */
    grn_step *steps;
    size_t n_steps;
    /* The thresholds that were asked for, rising. */
    grn_step *table;
    size_t n_table;
    grn_pool pool;
} grn_validation;

/* Scans the network twice, and needs memory only for the truth and the thresholds. Fails if the
 * judged pairs are all true or all false. Free is safe after a failure. */
grn_status grn_validate(const grn_comparison *comparison, grn_validation *result, grn_error *err);
void grn_validation_free(grn_validation *result);

typedef struct {
    uint64_t tp, fp, fn, tn;
    double precision; /* NaN when nothing is inferred. */
    double recall;    /* Also the true positive rate. */
    double fpr, f;
} grn_confusion;

grn_confusion grn_confusion_at(const grn_validation *result, grn_step step);

#endif
