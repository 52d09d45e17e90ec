/* Processes that make one library call together. All must make the same call. The library cuts the
 * work into pieces that do not depend on how many they are, and so neither does the result. */
#ifndef CONSENSUS_WORKERS_H
#define CONSENSUS_WORKERS_H

#include <stddef.h>
#include <stdint.h>

#include "core/pool.h"

/* Every worker calls each function at the same point, except `advance`. */
typedef struct {
    size_t index, count;
    void *state;
    /* Memory that workers may share: aligned to GRN_ALIGNMENT, and not zeroed. */
    grn_status (*allocate)(void *state, size_t bytes, const char *what, void **block,
                           grn_error *err);
    /* Safe on NULL. */
    void (*release)(void *state, void *block);
    /* Each worker has written the bytes [begin, end) of a block; afterwards all see all of them. */
    void (*exchange)(void *state, void *block, size_t begin, size_t end);
    /* Replaces each worker's own numbers by their sums over all workers. */
    void (*add_up)(void *state, int64_t *numbers, size_t count);
    /* Waits for all, and gives them the first failure. */
    grn_status (*agree)(void *state, grn_status status, grn_error *err);
    /* This worker has done that share of the named task. */
    void (*advance)(void *state, const char *task, double done);
} grn_workers;

/* One process on its own. Its memory lasts as long as the pool. */
grn_workers grn_lone_worker(grn_pool *pool);

#endif
