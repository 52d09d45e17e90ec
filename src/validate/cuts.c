#include "validate/cuts.h"

#include <math.h>
#include <stdlib.h>

static int compare_falling(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left < right) - (left > right);
}

grn_status grn_cuts_init(cuts *set, double *scores, size_t count, grn_pool *pool, grn_error *err)
{
    if (count >= UINT32_MAX)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "%zu thresholds are too many", count);
    qsort(scores, count, sizeof *scores, compare_falling);
    *set = (cuts){.scores = scores, .count = 1};
    for (size_t i = 1; i < count; i++)
        if (scores[i] != scores[set->count - 1])
            scores[set->count++] = scores[i];

    /* The keys of zero and of -INFINITY lie far from all others, and would waste the buckets. */
    size_t lowest = set->count - 1;
    while (lowest > 0 && (scores[lowest] == 0 || isinf(scores[lowest])))
        lowest--;
    set->top_key = grn_sort_key(scores[0]);
    set->last_bucket = set->count < 1 << 16 ? 32 * set->count : 1 << 21;
    while ((set->top_key - grn_sort_key(scores[lowest])) >> set->shift >= set->last_bucket)
        set->shift++;
    set->first = GRN_NEW(pool, uint32_t, set->last_bucket + 2);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    for (size_t i = 0; i < set->count; i++)
        set->first[bucket_of(set, scores[i]) + 1]++;
    for (size_t bucket = 0; bucket <= set->last_bucket; bucket++)
        set->first[bucket + 1] += set->first[bucket];
    return GRN_OK;
}
