/* Memory that is held once per node and seen by all of the node's ranks. */
#ifndef RUN_SHARED_H
#define RUN_SHARED_H

#include "core/pool.h"
#include "run/team.h"

/* Start from {0}. */
typedef struct shared_block {
    void *data;   /* Aligned to GRN_ALIGNMENT. Not zeroed. */
    team sharers; /* Set only if it is shared with others. */
    bool is_unclaimed;
    int window;    /* The team's own handle. */
    grn_pool pool; /* Within one process it is ordinary memory, which is faster. */
} shared_block;

/* The most that this node's ranks could share, memory aside. Not collective. */
double shared_room(const team *ranks);
/* Collective. Refuses a size that the node cannot back; `what` names the block in that message. */
grn_status shared_alloc(const team *ranks, size_t bytes, const char *what, shared_block *block,
                        grn_error *err);
/* The same, for a block that is filled at once from memory that is given back on the way. Its pages
 * are not claimed beforehand, which would hold both. */
grn_status shared_alloc_to_move(const team *ranks, size_t bytes, const char *what,
                                shared_block *block, grn_error *err);
/* Collective over the node. Afterwards each rank sees what the others wrote before it. */
void shared_sync(const team *ranks, const shared_block *block);
/* Collective. Each rank has filled the bytes `mine`; afterwards every node holds all of them. */
void shared_exchange(const team *ranks, const shared_block *block, span mine);
/* The same, where `mine` is a part of each of `n_rows` rows that lie `stride` bytes apart. */
void shared_exchange_columns(const team *ranks, const shared_block *block, size_t n_rows,
                             size_t stride, span mine);
/* Collective. Safe on an empty block. */
void shared_free(shared_block *block);

#endif
