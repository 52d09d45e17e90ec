#include "core/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/format.h"

struct grn_pool_block {
    struct grn_pool_block *previous;
};

/* Faulting memory in by huge pages is about ten times faster than by small ones. */
static void prefer_huge_pages(char *start, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    const size_t huge_page = (size_t)2 << 20;
    size_t skipped = -(uintptr_t)start % huge_page;
    if (bytes >= skipped + huge_page)
        madvise(start + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

void *grn_pool_alloc(grn_pool *pool, size_t count, size_t size)
{
    const size_t overhead = sizeof(struct grn_pool_block) + GRN_ALIGNMENT;
    struct grn_pool_block *block = NULL;
    if (size == 0 || count <= (PTRDIFF_MAX - overhead) / size)
        block = calloc(1, count * size + overhead);
    if (!block) {
        if (pool->refused_bytes == 0)
            pool->refused_bytes = (double)count * (double)size + 1;
        return NULL;
    }
    block->previous = pool->last;
    pool->last = block;
    char *start = (char *)(block + 1);
    start += -(uintptr_t)start % GRN_ALIGNMENT;
    prefer_huge_pages(start, count * size);
    return start;
}

static grn_status out_of_memory(double bytes, grn_error *err)
{
    return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory: could not get %s",
                    grn_describe_bytes(bytes).text);
}

grn_status grn_pool_status(const grn_pool *pool, grn_error *err)
{
    return pool->refused_bytes == 0 ? GRN_OK : out_of_memory(pool->refused_bytes, err);
}

void grn_pool_free(grn_pool *pool)
{
    while (pool->last) {
        struct grn_pool_block *previous = pool->last->previous;
        free(pool->last);
        pool->last = previous;
    }
    pool->refused_bytes = 0;
}

grn_status grn_reserve(void *array, size_t *capacity, size_t count, size_t size, grn_error *err)
{
    if (count <= *capacity)
        return GRN_OK;
    size_t wanted = count > 2 * *capacity ? count : 2 * *capacity;
    void *items;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, wanted, size);
    if (!items)
        return out_of_memory((double)wanted * (double)size, err);
    memcpy(array, &items, sizeof items);
    *capacity = wanted;
    return GRN_OK;
}
