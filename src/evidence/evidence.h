/* A directed network from what is known of an experiment: known edges, then time, then
 * perturbations. Each fits the model of a target's parents (consensus/parents.h), with what the
 * others found as its prior. docs/evidence.md gives the formulas. */
#ifndef EVIDENCE_EVIDENCE_H
#define EVIDENCE_EVIDENCE_H

#include "evidence/perturbed.h"
#include "run/shared.h"

typedef struct {
    const grn_problem *problem;
    const uint32_t *gene_at;     /* By position; the regulators come first. */
    const uint32_t *position_of; /* By gene; at least n_genes for one that takes no part. */
    size_t n_genes, n_regulators;
    /* 0 for all of the data. Any other is a bootstrap, which leaves some observations out. */
    uint64_t round;
} evidence_settings;

static inline bool has_evidence(const grn_problem *problem, const options *values)
{
    return values->time || problem->n_rules > 0 ||
           has_perturbations(problem->interventions, values);
}

/* Collective. Checks the evidence, says what it is, and records a hash of it. */
grn_status evidence_plan(job *run, const evidence_settings *settings, job_needs *needs,
                         grn_error *err);
/* Collective. Fills floats [n_regulators][stride] with scores, which carry the edges' signs. */
grn_status evidence_score(job *run, const evidence_settings *settings, const shared_block *rows,
                          size_t stride, grn_error *err);

#endif
