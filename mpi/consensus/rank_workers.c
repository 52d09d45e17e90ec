#include "consensus/rank_workers.h"

#include <string.h>

#include "run/store.h"

/* NULL finds a free place. */
static shared_block *block_at(rank_workers *ranks, const void *data)
{
    for (size_t i = 0; i < MOST_WORKER_BLOCKS; i++)
        if (ranks->blocks[i].data == data)
            return &ranks->blocks[i];
    return NULL;
}

static grn_status allocate(void *state, size_t bytes, const char *what, void **data, grn_error *err)
{
    rank_workers *ranks = state;
    shared_block *block = block_at(ranks, NULL);
    if (!block)
        return GRN_FAIL(err, GRN_ERR_SYSTEM, "no shared block is left for %s", what);
    grn_status status = shared_alloc(&ranks->run->team, bytes, what, block, err);
    *data = block->data;
    return status;
}

static void release(void *state, void *data)
{
    if (data)
        shared_free(block_at(state, data));
}

static void end_task(rank_workers *ranks)
{
    progress_end(&ranks->meter);
    ranks->meter.task = NULL;
}

static void exchange(void *state, void *data, size_t begin, size_t end)
{
    rank_workers *ranks = state;
    const shared_block *own = block_at(ranks, data);
    end_task(ranks);
    shared_exchange(&ranks->run->team, own ? own : ranks->lent, (span){begin, end});
}

static void add_up(void *state, int64_t *numbers, size_t count)
{
    team_reduce(&((rank_workers *)state)->run->team, numbers, count * sizeof(int64_t), TEAM_SUM);
}

static grn_status agree(void *state, grn_status status, grn_error *err)
{
    rank_workers *ranks = state;
    job *run = ranks->run;
    progress_end(&ranks->meter);
    return checkpoint_pause(run, status, err);
}

static void advance(void *state, const char *task, double done)
{
    rank_workers *ranks = state;
    if (!ranks->meter.task || strcmp(ranks->meter.task, task) != 0) {
        end_task(ranks);
        ranks->meter = progress_start(ranks->run, task);
    }
    progress_update(&ranks->meter, done);
}

grn_workers rank_workers_start(job *run, const shared_block *lent, rank_workers *state)
{
    *state = (rank_workers){.run = run, .lent = lent};
    return (grn_workers){.index = (size_t)run->team.rank,
                         .count = (size_t)run->team.size,
                         .state = state,
                         .allocate = allocate,
                         .release = release,
                         .exchange = exchange,
                         .add_up = add_up,
                         .agree = agree,
                         .advance = advance};
}
