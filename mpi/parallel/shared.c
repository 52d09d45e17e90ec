#include "parallel/shared.h"

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/format.h"
#include "core/sizes.h"
#include "parallel/memory.h"

static const char *window_folder(void)
{
    const char *folder = getenv("OMPI_MCA_osc_sm_backing_directory");
    return folder ? folder : "/dev/shm";
}

double shared_room(const team *ranks)
{
    /* Open MPI asks for 5% to spare. */
    return ranks->node_size == 1 ? INFINITY : disk_available(window_folder()) / 1.06;
}

/* Overfilling the window's file system would be a SIGBUS on first touch, not an error. */
static grn_status check_room(const team *ranks, size_t bytes, const char *what, grn_error *err)
{
    double available = memory_available(), room = shared_room(ranks);
    if ((double)bytes > available)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "%s needs %s of memory, but only %s is available",
                        what, grn_describe_bytes((double)bytes).text,
                        grn_describe_bytes(available).text);
    if ((double)bytes > room)
        return GRN_FAIL(err, GRN_ERR_MEMORY,
                        "%s needs %s of shared memory, but %s has room for only %s; enlarge it, or "
                        "run one rank per node",
                        what, grn_describe_bytes((double)bytes).text, window_folder(),
                        grn_describe_bytes(room).text);
    return GRN_OK;
}

/* A window takes no room until it is touched, so the next check_room would count its room as free.
 * Each rank claims a share of the pages. Linux can do that without a SIGBUS from 5.14 on. */
static bool claim_pages(const team *ranks, char *start, size_t bytes)
{
    enum { POPULATE_WRITE = 23 }; /* Older C libraries lack the name. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = (uintptr_t)start % page;
    span mine = span_part(divide_up(lead + bytes, page), ranks->node_rank, ranks->node_size);
    return madvise(start - lead + mine.begin * page, (mine.end - mine.begin) * page,
                   POPULATE_WRITE) == 0 ||
           errno == EINVAL;
}

static grn_status open_window(const team *ranks, size_t bytes, const char *what,
                              shared_block *block, grn_error *err)
{
    char *base;
    MPI_Aint size = ranks->node_rank == 0 ? (MPI_Aint)(bytes + GRN_ALIGNMENT) : 0;
    MPI_Comm_set_errhandler(ranks->node, MPI_ERRORS_RETURN);
    int code = MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, ranks->node, &base, &block->window);
    MPI_Comm_set_errhandler(ranks->node, MPI_ERRORS_ARE_FATAL);
    if (code != MPI_SUCCESS)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "MPI could not share %s for %s",
                        grn_describe_bytes((double)bytes).text, what);
    int unit;
    MPI_Win_shared_query(block->window, 0, &size, &unit, &base);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, block->window);
    block->has_window = true;
    /* Mappings start on a page, so every rank skips the same number of bytes. */
    block->data = base + -(uintptr_t)base % GRN_ALIGNMENT;
    if (claim_pages(ranks, block->data, bytes))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_MEMORY, "%s needs %s of shared memory, and %s is full", what,
                    grn_describe_bytes((double)bytes).text, window_folder());
}

grn_status shared_alloc(const team *ranks, size_t bytes, const char *what, shared_block *block,
                        grn_error *err)
{
    *block = (shared_block){0};
    grn_status status = ranks->node_rank == 0 ? check_room(ranks, bytes, what, err) : GRN_OK;
    GRN_OR_RETURN(team_agree(ranks, status, err));
    if (ranks->node_size > 1)
        return team_agree(ranks, open_window(ranks, bytes, what, block, err), err);
    block->data = grn_pool_alloc(&block->alone, bytes, 1);
    return team_agree(ranks, grn_pool_status(&block->alone, err), err);
}

void shared_sync(const team *ranks, const shared_block *block)
{
    if (!block->has_window)
        return;
    MPI_Win_sync(block->window);
    MPI_Barrier(ranks->node);
    MPI_Win_sync(block->window);
}

void shared_exchange(const team *ranks, const shared_block *block, span mine)
{
    shared_sync(ranks, block);
    if (ranks->n_nodes == 1)
        return;
    for (int owner = 0; owner < ranks->size; owner++) {
        struct {
            span bytes;
            int node;
        } part = {mine, ranks->node_index};
        broadcast_bytes(&part, sizeof part, owner, ranks->all);
        if (ranks->node_rank == 0)
            broadcast_bytes((char *)block->data + part.bytes.begin,
                            part.bytes.end - part.bytes.begin, part.node, ranks->leaders);
    }
    shared_sync(ranks, block);
}

void shared_free(shared_block *block)
{
    if (block->has_window) {
        MPI_Win_unlock_all(block->window);
        MPI_Win_free(&block->window);
    }
    grn_pool_free(&block->alone);
    *block = (shared_block){0};
}
