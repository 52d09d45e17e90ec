/* The ranks that work on one job, and how they agree and share. Every rank runs the same code. A
 * rank is an MPI process (mpi/parallel) or a thread (threads.h).
 *
 * A function marked collective must be called by every rank of the team. If it returns a status,
 * that status and its message are the same on all of them, so all take the same path. */
#ifndef RUN_TEAM_H
#define RUN_TEAM_H

#include <stdbool.h>

#include "grapnel/names.h"

typedef struct {
    size_t begin, end;
} span;

/* None depends on the order of the ranks. */
typedef enum {
    TEAM_SUM, /* Of 64-bit integers. */
    TEAM_OR,  /* Of bits, which gathers anything that is zero on all ranks but its owner. */
    TEAM_MAX  /* Of doubles. */
} team_operation;

/* What goes to and comes from one other rank. Both must know the sizes; either may be 0. */
typedef struct {
    int other;
    const void *sent;
    size_t sent_bytes;
    void *received;
    size_t received_bytes;
} team_parcel;

enum { TEAM_MOST_PARCELS = 512 };

/* `count` runs of `bytes`, each `stride` bytes after the last. */
typedef struct {
    void *data;
    size_t count, bytes, stride;
} team_rows;

typedef struct grn_team team;
struct shared_block;

/* The functions below and in shared.h say what these do. A team of one needs none. */
typedef struct {
    void (*broadcast)(const team *ranks, void *data, size_t bytes, int root);
    void (*scatter)(const team *ranks, const void *parts, void *mine, size_t bytes);
    void (*reduce)(const team *ranks, void *data, size_t bytes, team_operation operation,
                   bool to_all);
    void (*trade)(const team *ranks, const team_parcel *parcels, size_t count);
    double (*room)(void);
    grn_status (*share)(const team *ranks, size_t bytes, const char *what,
                        struct shared_block *block, grn_error *err);
    void (*sync)(const team *ranks, const struct shared_block *block);
    void (*release)(const team *ranks, struct shared_block *block);
    /* For the first rank of each node: copies one node's rows to the others. */
    void (*between_nodes)(const team *ranks, team_rows rows, int from_node);
} team_ops;

struct grn_team {
    int rank, size;
    int node_rank, node_size; /* Among the ranks that can share memory with this one. */
    int node_index, n_nodes;  /* Rank 0 is always the first rank of node 0. */
    bool is_one_process;      /* So a pointer means the same on every rank. */
    int ranks_for_defaults;   /* What a default may follow: 1 for threads, and in a sweep. */
    const team_ops *ops;
    void *state;
};

team team_of_one(void);

/* Collective. Gives every rank the status and message of the first rank that failed. */
grn_status team_agree_on(const team *ranks, grn_status status, grn_error *err);
static inline grn_status team_agree(const team *ranks, grn_status status, grn_error *err)
{
    /* Spelled out, so that static analysis sees that a local failure is never lost. */
    grn_status agreed = team_agree_on(ranks, status, err);
    return agreed == GRN_OK ? status : agreed;
}

/* Part `part` of `count` items cut into `parts` runs of equal length. */
span span_part(size_t count, int part, int parts);

/* Collective, for any size. */
void team_broadcast(const team *ranks, void *data, size_t bytes, int root);
/* Each rank gets its own of rank 0's `parts`, which have `bytes` each. */
void team_scatter(const team *ranks, const void *parts, void *mine, size_t bytes);
void team_reduce(const team *ranks, void *data, size_t bytes, team_operation operation);
/* Only rank 0's data changes. */
void team_reduce_to_root(const team *ranks, void *data, size_t bytes, team_operation operation);
double team_max(const team *ranks, double own);
static inline double team_min(const team *ranks, double own)
{
    return -team_max(ranks, -own);
}
/* Copies rank 0's names into the other ranks' empty lists. */
grn_status team_broadcast_names(const team *ranks, grn_names *names, grn_error *err);

/* Point to point, and done on return. A trade is with different ranks, all at once, so that the
 * order of its parcels cannot cause a deadlock. */
void team_trade(const team *ranks, const team_parcel *parcels, size_t count);
void team_send(const team *ranks, const void *data, size_t bytes, int to);
void team_receive(const team *ranks, void *data, size_t bytes, int from);

#endif
