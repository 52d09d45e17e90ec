#include "run/shared.h"

#include <math.h>

#include "core/format.h"
#include "core/sizes.h"
#include "run/memory.h"

double shared_room(const team *ranks)
{
    return ranks->node_size > 1 && ranks->ops->room ? ranks->ops->room() : INFINITY;
}

static grn_status check_memory(size_t bytes, const char *what, grn_error *err)
{
    /* Asking takes longer than a small job. */
    double available = bytes < 1 << 20 ? INFINITY : memory_available();
    if ((double)bytes <= available)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_MEMORY, "%s needs %s of memory, but only %s is available", what,
                    grn_describe_bytes((double)bytes).text, grn_describe_bytes(available).text);
}

static grn_status allocate(const team *ranks, size_t bytes, const char *what, shared_block *block,
                           grn_error *err)
{
    grn_status status = ranks->node_rank == 0 ? check_memory(bytes, what, err) : GRN_OK;
    GRN_OR_RETURN(team_agree(ranks, status, err));
    if (ranks->node_size > 1)
        return team_agree(ranks, ranks->ops->share(ranks, bytes, what, block, err), err);
    block->data = grn_pool_alloc(&block->pool, bytes, 1);
    return team_agree(ranks, grn_pool_status(&block->pool, err), err);
}

grn_status shared_alloc(const team *ranks, size_t bytes, const char *what, shared_block *block,
                        grn_error *err)
{
    *block = (shared_block){0};
    return allocate(ranks, bytes, what, block, err);
}

grn_status shared_alloc_to_move(const team *ranks, size_t bytes, const char *what,
                                shared_block *block, grn_error *err)
{
    *block = (shared_block){.is_unclaimed = true};
    return allocate(ranks, bytes, what, block, err);
}

void shared_sync(const team *ranks, const shared_block *block)
{
    if (block->sharers.ops)
        ranks->ops->sync(ranks, block);
}

void shared_exchange(const team *ranks, const shared_block *block, span mine)
{
    shared_exchange_columns(ranks, block, 1, 0, mine);
}

void shared_exchange_columns(const team *ranks, const shared_block *block, size_t n_rows,
                             size_t stride, span mine)
{
    enum { MESSAGE_BYTES = 1 << 26 };
    shared_sync(ranks, block);
    if (ranks->n_nodes == 1)
        return;
    for (int owner = 0; owner < ranks->size; owner++) {
        struct {
            span bytes;
            int node;
        } part = {mine, ranks->node_index};
        team_broadcast(ranks, &part, sizeof part, owner);
        size_t bytes = part.bytes.end - part.bytes.begin;
        size_t height = divide_up(MESSAGE_BYTES, size_max(1, bytes));
        for (size_t row = 0; ranks->node_rank == 0 && bytes > 0 && row < n_rows; row += height) {
            team_rows rows = {(char *)block->data + row * stride + part.bytes.begin,
                              size_min(height, n_rows - row), bytes, stride};
            ranks->ops->between_nodes(ranks, rows, part.node);
        }
    }
    shared_sync(ranks, block);
}

void shared_free(shared_block *block)
{
    if (block->sharers.ops)
        block->sharers.ops->release(&block->sharers, block);
    grn_pool_free(&block->pool);
    *block = (shared_block){0};
}
