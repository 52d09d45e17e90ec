/* A network as it bears on one data set: each regulator's measured targets. */
#ifndef ACTIVITY_REGULONS_H
#define ACTIVITY_REGULONS_H

#include "core/pool.h"
#include "grapnel/activity.h"
#include "run/job.h"

typedef struct {
    uint32_t gene, regulator;
    double weight;
} member;

/* Members that are grouped by regulator, or by gene: those of i are start[i]..start[i + 1]. */
typedef struct {
    member *members;
    size_t *start;
} membership;

/* Start from {0}. */
typedef struct {
    grn_names names; /* Of the regulators, in byte order. */
    size_t n_members;
    membership by_regulator, by_gene;
    grn_pool pool;
} regulon_set;

/* Collective. Cuts rank 0's network as the options say, and matches it to the genes that count.
 * Free is safe after a failure. */
grn_status regulons_match(job *run, const grn_regulons *network, const grn_expression *data,
                          const bool *counts, regulon_set *set, grn_error *err);
void regulons_free(regulon_set *set);

#endif
