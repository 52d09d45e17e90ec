/* Memory that a node's processes share, as MPI windows. */
#include <stdint.h>
#include <stdlib.h>

#include "core/format.h"
#include "expression/pages.h"
#include "parallel/ranks.h"
#include "run/memory.h"

static const char *window_folder(void)
{
    const char *folder = getenv("OMPI_MCA_osc_sm_backing_directory");
    return folder ? folder : "/dev/shm";
}

double window_room(void)
{
    /* Open MPI asks for 5% to spare. */
    return disk_available(window_folder()) / 1.06;
}

/* Overfilling the window's file system would be a SIGBUS on first touch, not an error. */
static grn_status check_room(const team *ranks, size_t bytes, const char *what, grn_error *err)
{
    double room = window_room();
    MPI_Bcast(&room, 1, MPI_DOUBLE, 0, links_of(ranks)->node);
    if ((double)bytes <= room)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_MEMORY,
                    "%s needs %s of shared memory, but %s has room for only %s; enlarge it, or "
                    "run one rank per node",
                    what, grn_describe_bytes((double)bytes).text, window_folder(),
                    grn_describe_bytes(room).text);
}

/* A window takes no room until it is touched, so the next check_room would count its room as free.
 * Each rank claims a share of the pages. */
static bool claim_pages(const team *ranks, char *start, size_t bytes)
{
    span mine = span_part(bytes, ranks->node_rank, ranks->node_size);
    return grn_claim_pages(start + mine.begin, mine.end - mine.begin);
}

grn_status window_open(const team *ranks, size_t bytes, const char *what, shared_block *block,
                       grn_error *err)
{
    GRN_OR_RETURN(check_room(ranks, bytes, what, err));
    char *base;
    MPI_Win window;
    MPI_Comm node = links_of(ranks)->node;
    MPI_Aint size = ranks->node_rank == 0 ? (MPI_Aint)(bytes + GRN_ALIGNMENT) : 0;
    MPI_Comm_set_errhandler(node, MPI_ERRORS_RETURN);
    int code = MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, node, &base, &window);
    MPI_Comm_set_errhandler(node, MPI_ERRORS_ARE_FATAL);
    if (code != MPI_SUCCESS)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "MPI could not share %s for %s",
                        grn_describe_bytes((double)bytes).text, what);
    int unit;
    MPI_Win_shared_query(window, 0, &size, &unit, &base);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    block->window = MPI_Win_c2f(window);
    block->sharers = *ranks;
    /* Mappings start on a page, so every rank skips the same number of bytes. */
    block->data = base + -(uintptr_t)base % GRN_ALIGNMENT;
    if (block->is_unclaimed || claim_pages(ranks, block->data, bytes))
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_MEMORY, "%s needs %s of shared memory, and %s is full", what,
                    grn_describe_bytes((double)bytes).text, window_folder());
}

void window_sync(const team *ranks, const shared_block *block)
{
    MPI_Win window = MPI_Win_f2c(block->window);
    MPI_Win_sync(window);
    MPI_Barrier(links_of(ranks)->node);
    MPI_Win_sync(window);
}

void window_close(const team *ranks, shared_block *block)
{
    (void)ranks;
    MPI_Win window = MPI_Win_f2c(block->window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}
