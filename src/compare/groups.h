/* The groups that `compare` sets against each other, and the replicates in each. */
#ifndef COMPARE_GROUPS_H
#define COMPARE_GROUPS_H

#include "core/pool.h"
#include "grapnel/samples.h"
#include "kernels/difference.h"
#include "run/job.h"

/* A replicate is a group's samples, or with donors those of one donor in it. Start from {0}. */
typedef struct {
    grn_factor factor;
    grn_names named; /* By --groups. */
    size_t n_groups;
    uint32_t level[MOST_GROUPS];   /* Each group's in the factor. */
    size_t first[MOST_GROUPS + 1]; /* Group g has the replicates [first[g], first[g + 1]). */
    uint32_t *replicate_of;        /* By sample, or GRN_NO_LEVEL. */
    bool has_donors;
    /* The first groups, each of which is set against all the others. */
    size_t n_tested;
    grn_pool pool;
} grouping;

/* Not collective, but alike on all ranks. Groups and donors with too few samples are named and left
 * out. */
grn_status grouping_make(const job *run, const grn_expression *data, grouping *groups,
                         grn_error *err);
void grouping_free(grouping *groups);

static inline const char *group_name(const grouping *groups, size_t group)
{
    return grn_names_at(&groups->factor.levels, groups->level[group]);
}

#endif
