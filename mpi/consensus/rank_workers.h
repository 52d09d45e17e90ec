/* A job's ranks as the library's workers. Their blocks are held once per node. */
#ifndef CONSENSUS_RANK_WORKERS_H
#define CONSENSUS_RANK_WORKERS_H

#include "consensus/workers.h"
#include "run/progress.h"
#include "run/shared.h"

enum { MOST_WORKER_BLOCKS = 4 };

typedef struct {
    job *run;
    const shared_block *lent; /* A block of the caller's that may be exchanged too. */
    shared_block blocks[MOST_WORKER_BLOCKS];
    progress meter;
} rank_workers;

/* Not collective, but all that the workers do is, except `advance`. They stop at the next
 * agreement when a stop is requested, so call checkpoint_begin before they work. */
grn_workers rank_workers_start(job *run, const shared_block *lent, rank_workers *state);

#endif
