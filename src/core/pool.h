/* Allocations that are released together. Make several, then check the pool once:
 *
 *     grn_pool pool = {0};
 *     float *a = GRN_NEW(&pool, float, n), *b = GRN_NEW(&pool, float, n);
 *     GRN_OR_CLEANUP(grn_pool_status(&pool, err));
 */
#ifndef CORE_POOL_H
#define CORE_POOL_H

#include <stddef.h>

#include "grapnel/error.h"

enum { GRN_ALIGNMENT = 64 };

typedef struct {
    struct grn_pool_block *last;
    double refused_bytes; /* The first request that failed, or 0. */
} grn_pool;

/* Zeroed memory, aligned to GRN_ALIGNMENT, or NULL. Large blocks use huge pages where the system
 * allows, and cost nothing until they are touched. */
void *grn_pool_alloc(grn_pool *pool, size_t count, size_t size);
#define GRN_NEW(pool, type, count) ((type *)grn_pool_alloc((pool), (count), sizeof(type)))

/* GRN_ERR_MEMORY if any allocation has failed. */
grn_status grn_pool_status(const grn_pool *pool, grn_error *err);
/* Releases everything and leaves the pool empty and usable. */
void grn_pool_free(grn_pool *pool);

/* Makes room for `count` items in a malloc'ed array, doubling as it goes. `array` is the address
 * of the array's pointer, which is left as it was on failure. */
grn_status grn_reserve(void *array, size_t *capacity, size_t count, size_t size, grn_error *err);

#endif
