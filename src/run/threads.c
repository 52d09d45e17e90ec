#include "run/threads.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/sizes.h"
#include "run/memory.h"
#include "run/shared.h"

/* From one rank to another. It is full while `turns` is odd. */
typedef struct {
    alignas(GRN_ALIGNMENT) atomic_uint turns;
    const void *data;
} mailbox;

typedef struct crew crew;

typedef struct {
    alignas(GRN_ALIGNMENT) void *shown; /* What this rank brings to the present collective. */
    crew *all;
    pthread_t thread;
} member;

struct crew {
    int size;
    team_work *work;
    void *state;
    member *members;
    mailbox *mail; /* [from][to] */
    alignas(GRN_ALIGNMENT) atomic_uint arrived;
    atomic_uint meetings;
    alignas(GRN_ALIGNMENT) atomic_uint sleepers;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

/* Waits until the counter is odd or even. Chains swap every few microseconds, so a thread spins
 * first; then it lets others have its core; then it sleeps. */
static void await(crew *all, atomic_uint *counter, unsigned parity)
{
    enum { SPINS = 4000, YIELDS = 1000 };
    for (int turn = 0; turn < SPINS + YIELDS; turn++) {
        if (atomic_load(counter) % 2 == parity)
            return;
        if (turn >= SPINS)
            sched_yield();
    }
    pthread_mutex_lock(&all->lock);
    all->sleepers++;
    while (atomic_load(counter) % 2 != parity)
        pthread_cond_wait(&all->changed, &all->lock);
    all->sleepers--;
    pthread_mutex_unlock(&all->lock);
}

static void advance(crew *all, atomic_uint *counter)
{
    atomic_fetch_add(counter, 1);
    if (all->sleepers == 0)
        return;
    pthread_mutex_lock(&all->lock);
    pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
}

static void meet(const team *ranks)
{
    crew *all = ranks->state;
    unsigned before = all->meetings;
    if (++all->arrived < (unsigned)ranks->size) {
        await(all, &all->meetings, (before + 1) % 2);
        return;
    }
    all->arrived = 0;
    advance(all, &all->meetings);
}

/* Until the next meeting, all may use what each has shown. */
static const member *show(const team *ranks, const void *data)
{
    crew *all = ranks->state;
    all->members[ranks->rank].shown = (void *)data;
    meet(ranks);
    return all->members;
}

static void broadcast(const team *ranks, void *data, size_t bytes, int root)
{
    const member *members = show(ranks, data);
    if (ranks->rank != root)
        memcpy(data, members[root].shown, bytes);
    meet(ranks);
}

static void scatter(const team *ranks, const void *parts, void *mine, size_t bytes)
{
    memcpy(mine, (char *)show(ranks, parts)[0].shown + (size_t)ranks->rank * bytes, bytes);
    meet(ranks);
}

static void combine(void *restrict total, const void *restrict part, size_t bytes,
                    team_operation operation)
{
    for (size_t i = 0; operation == TEAM_SUM && i < bytes / sizeof(uint64_t); i++)
        ((uint64_t *)total)[i] += ((const uint64_t *)part)[i];
    for (size_t i = 0; operation == TEAM_OR && i < bytes; i++)
        ((uint8_t *)total)[i] |= ((const uint8_t *)part)[i];
    for (size_t i = 0; operation == TEAM_MAX && i < bytes / sizeof(double); i++)
        ((double *)total)[i] = fmax(((double *)total)[i], ((const double *)part)[i]);
}

/* Each rank does a slice for all. */
static void reduce(const team *ranks, void *data, size_t bytes, team_operation operation,
                   bool to_all)
{
    const member *members = show(ranks, data);
    span lines = span_part(divide_up(bytes, GRN_ALIGNMENT), ranks->rank, ranks->size);
    size_t first = size_min(bytes, lines.begin * GRN_ALIGNMENT);
    size_t length = size_min(bytes, lines.end * GRN_ALIGNMENT) - first;
    char *total = (char *)members[0].shown + first;
    for (int other = 1; other < ranks->size; other++)
        combine(total, (char *)members[other].shown + first, length, operation);
    for (int other = 1; to_all && other < ranks->size; other++)
        memcpy((char *)members[other].shown + first, total, length);
    meet(ranks);
}

static void trade(const team *ranks, const team_parcel *parcels, size_t count)
{
    crew *all = ranks->state;
    mailbox *outgoing = all->mail + ranks->rank * ranks->size;
    for (const team_parcel *at = parcels; at < parcels + count; at++) {
        if (at->sent_bytes == 0)
            continue;
        outgoing[at->other].data = at->sent;
        advance(all, &outgoing[at->other].turns);
    }
    for (const team_parcel *at = parcels; at < parcels + count; at++) {
        if (at->received_bytes == 0)
            continue;
        mailbox *incoming = all->mail + at->other * ranks->size + ranks->rank;
        await(all, &incoming->turns, 1);
        memcpy(at->received, incoming->data, at->received_bytes);
        advance(all, &incoming->turns);
    }
    for (const team_parcel *at = parcels; at < parcels + count; at++)
        await(all, &outgoing[at->other].turns, 0);
}

static grn_status share(const team *ranks, size_t bytes, const char *what, shared_block *block,
                        grn_error *err)
{
    (void)what;
    block->sharers = *ranks;
    block->data = ranks->rank == 0 ? grn_pool_alloc(&block->pool, bytes, 1) : NULL;
    broadcast(ranks, &block->data, sizeof block->data, 0);
    return grn_pool_status(&block->pool, err);
}

static void sync_block(const team *ranks, const shared_block *block)
{
    (void)block;
    meet(ranks);
}

static void release(const team *ranks, shared_block *block)
{
    sync_block(ranks, block);
}

static team team_of(crew *all, int rank)
{
    static const team_ops ops = {.broadcast = broadcast,
                                 .scatter = scatter,
                                 .reduce = reduce,
                                 .trade = trade,
                                 .share = share,
                                 .sync = sync_block,
                                 .release = release};
    team ranks = team_of_one();
    ranks.rank = ranks.node_rank = rank;
    ranks.size = ranks.node_size = all->size;
    ranks.ops = &ops;
    ranks.state = all;
    return ranks;
}

static void *serve(void *argument)
{
    const member *self = argument;
    crew *all = self->all;
    /* The lock is held until the team's size is known. */
    pthread_mutex_lock(&all->lock);
    pthread_mutex_unlock(&all->lock);
    team ranks = team_of(all, (int)(self - all->members));
    grn_error unused;
    all->work(&ranks, all->state, &unused);
    return NULL;
}

static void start_threads(crew *all, int count)
{
    sigset_t every, before;
    sigfillset(&every);
    pthread_sigmask(SIG_SETMASK, &every, &before);
    pthread_mutex_lock(&all->lock);
    for (; all->size < count; all->size++) {
        member *next = &all->members[all->size];
        next->all = all;
        if (pthread_create(&next->thread, NULL, serve, next) != 0)
            break;
    }
    pthread_mutex_unlock(&all->lock);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

grn_status threads_run(int count, team_work *work, void *state, grn_error *err)
{
    grn_pool pool = {0};
    crew all = {.size = 1,
                .work = work,
                .state = state,
                .members = GRN_NEW(&pool, member, (size_t)count),
                .mail = GRN_NEW(&pool, mailbox, (size_t)count * (size_t)count),
                .lock = PTHREAD_MUTEX_INITIALIZER,
                .changed = PTHREAD_COND_INITIALIZER};
    if (grn_pool_status(&pool, err) == GRN_OK)
        start_threads(&all, count);
    team ranks = team_of(&all, 0);
    grn_status status = work(&ranks, state, err);
    for (int rank = 1; rank < all.size; rank++)
        pthread_join(all.members[rank].thread, NULL);
    grn_pool_free(&pool);
    return status;
}

int threads_for(const options *values)
{
    if (values->given.threads)
        return (int)values->threads;
    const char *asked = getenv("OMP_NUM_THREADS");
    double count = asked ? (double)strtol(asked, NULL, 10) : 0;
    count = count > 0 ? fmin(count, MOST_THREADS) : fmin(cores_available(), MOST_USUAL_THREADS);
    /* Each has buffers of its own, which must not crowd out a job that one thread could do. */
    const double bytes_for_each = 256e6;
    double memory = fmin(memory_available(), values->given.memory ? values->memory : INFINITY);
    return (int)fmin(count, 1 + memory / bytes_for_each);
}
