/* Which gene was perturbed in which sample, from a table of interventions or from --perturbed. */
#ifndef EVIDENCE_PERTURBED_H
#define EVIDENCE_PERTURBED_H

#include "run/job.h"

typedef enum { KIND_UNKNOWN, KNOCKOUT, KNOCKDOWN, OVEREXPRESSION } perturbation_kind;

typedef struct {
    uint32_t sample;
    uint32_t gene; /* From the data's number of genes on, it counts in `absent`. */
    perturbation_kind kind;
} perturbation;

/* Start from {0}. */
typedef struct {
    perturbation *items; /* By sample, then gene, each pair once. */
    size_t count, capacity;
    grn_names absent; /* Perturbed genes that the data does not hold. */
} perturbations;

static inline bool has_perturbations(const grn_frame *interventions, const options *values)
{
    return interventions || values->perturbed;
}

/* Finds none if neither is given. Rows about samples that the data lacks are passed over. Release
 * the result even after a failure. */
grn_status perturbations_find(const grn_expression *data, const grn_frame *interventions,
                              const options *values, perturbations *found, grn_error *err);
void perturbations_free(perturbations *found);

/* Fails if the table names a sample that the data lacks, unless --where or --by chose samples. */
grn_status check_intervened_samples(const grn_expression *data, const grn_frame *interventions,
                                    const options *values, grn_error *err);

/* Gives prepared data a gene for each perturbed one that was never measured: -1 where it was
 * lowered, 1 where it was raised, and else 0. Says what was perturbed. */
grn_status add_stand_ins(job *run, grn_expression *data, const grn_frame *interventions,
                         grn_error *err);

/* Names the pairs of genes of which each moves the other. */
grn_status warn_of_feedback(const grn_expression *data, const perturbations *perturbed,
                            const grn_notes *notes, grn_error *err);

/* A stand-in may regulate, and is never a target. */
static inline bool is_stand_in(const grn_expression *data, size_t gene)
{
    return data->genes_read.count > 0 &&
           grn_names_find(&data->genes_read, grn_names_at(&data->genes, gene), SIZE_MAX) ==
               GRN_NOT_FOUND;
}

#endif
