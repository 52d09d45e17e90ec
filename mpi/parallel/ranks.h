/* A team of MPI processes. */
#ifndef PARALLEL_RANKS_H
#define PARALLEL_RANKS_H

#include <mpi.h>

#include "run/shared.h"

typedef struct {
    MPI_Comm all;
    MPI_Comm node;    /* The ranks that share this rank's memory. */
    MPI_Comm leaders; /* The first rank of each node; MPI_COMM_NULL on the others. */
} rank_links;

/* Collective. `comm` is borrowed, and `links` must last as long as the team. */
team ranks_join(MPI_Comm comm, rank_links *links);
void ranks_leave(rank_links *links);

static inline const rank_links *links_of(const team *ranks)
{
    return ranks->state;
}

/* The team's shared memory, in windows.c. */
double window_room(void);
grn_status window_open(const team *ranks, size_t bytes, const char *what, shared_block *block,
                       grn_error *err);
void window_sync(const team *ranks, const shared_block *block);
void window_close(const team *ranks, shared_block *block);

#endif
