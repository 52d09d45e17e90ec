#include "consensus/workers.h"

static grn_status allocate(void *pool, size_t bytes, const char *what, void **block, grn_error *err)
{
    (void)what;
    *block = grn_pool_alloc(pool, bytes, 1);
    return grn_pool_status(pool, err);
}

static void release(void *pool, void *block)
{
    (void)pool, (void)block;
}

static void exchange(void *pool, void *block, size_t begin, size_t end)
{
    (void)pool, (void)block, (void)begin, (void)end;
}

static void add_up(void *pool, int64_t *numbers, size_t count)
{
    (void)pool, (void)numbers, (void)count;
}

static grn_status agree(void *pool, grn_status status, grn_error *err)
{
    (void)pool, (void)err;
    return status;
}

static void advance(void *pool, const char *task, double done)
{
    (void)pool, (void)task, (void)done;
}

grn_workers grn_lone_worker(grn_pool *pool)
{
    return (grn_workers){0, 1, pool, allocate, release, exchange, add_up, agree, advance};
}
