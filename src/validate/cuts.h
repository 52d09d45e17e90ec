/* A set of scores among which any other is placed in near-constant time. */
#ifndef VALIDATE_CUTS_H
#define VALIDATE_CUTS_H

#include "core/pool.h"
#include "core/sort.h"

typedef struct {
    double *scores; /* Distinct and falling. The last is -INFINITY. */
    size_t count;
    /* Buckets of sort keys, down from top_key; each gives the first place that it can hold. */
    uint32_t *first;
    uint64_t top_key;
    size_t last_bucket;
    int shift;
} cuts;

/* Orders the scores in place and borrows them. One must be -INFINITY. */
grn_status grn_cuts_init(cuts *set, double *scores, size_t count, grn_pool *pool, grn_error *err);

static inline size_t bucket_of(const cuts *set, double score)
{
    uint64_t key = grn_sort_key(score);
    uint64_t bucket = key < set->top_key ? (set->top_key - key) >> set->shift : 0;
    return bucket < set->last_bucket ? bucket : set->last_bucket;
}

static inline size_t place_in_bucket(const cuts *set, size_t bucket, double score)
{
    size_t low = set->first[bucket], high = set->first[bucket + 1];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->scores[middle] > score)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The place of the highest cut that the score reaches. */
static inline size_t place_among(const cuts *set, double score)
{
    return place_in_bucket(set, bucket_of(set, score), score);
}

#endif
