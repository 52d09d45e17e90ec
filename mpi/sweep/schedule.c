/* Which ranks do which runs. Simulations go first, then the first run of each family, which fills
 * the cache, and then the rest. Within a wave the longest runs start first, on as many groups of
 * ranks as their lengths and the memory allow. */
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "job/checkpoint.h"
#include "job/resources.h"
#include "parallel/ranks.h"
#include "run/memory.h"
#include "sweep/books.h"
#include "sweep/execute.h"

/* No run is quicker than this, and ranks would not make such a run quicker. */
#define LEAST_SECONDS 0.1

typedef struct {
    size_t index;
    job_needs needs;
} queued_run;

typedef struct {
    queued_run *runs;
    size_t count;
} queue;

/* Collective. What a node has for its runs, their ranks' own needs included. */
static double node_memory(const job *run)
{
    double memory = job_memory_left(run, 0) + job_base_bytes(run);
    team_broadcast(&run->team, &memory, sizeof memory, 0);
    return memory;
}

/* Collective. How many ranks can each read a run's data at once, wherever they are. */
static size_t count_readers(const sweep *all, queue work)
{
    double largest = 1;
    for (size_t i = 0; job_is_root(all->run) && i < work.count; i++)
        largest = fmax(largest, bytes_to_read(all, work.runs[i].index));
    team_broadcast(&all->run->team, &largest, sizeof largest, 0);
    double fitting = node_memory(all->run) / largest;
    return (size_t)fmax(1, fmin(fitting, all->run->team.size));
}

/* Collective. Estimates one run of each setup, with the ranks taking turns. A run that cannot be
 * estimated will fail at once; the first such failure is returned as GRN_ERR_INPUT. */
static grn_status estimate_queue(sweep *all, queue work, grn_error *err)
{
    const team *ranks = &all->run->team;
    size_t n_setups = all->plan.n_setups, n_readers = count_readers(all, work), turn = 0;
    job_needs *needs = GRN_NEW(&all->pool, job_needs, n_setups);
    bool *is_known = GRN_NEW(&all->pool, bool, n_setups);
    JOB_OR_RETURN(all->run, grn_pool_status(&all->pool, err));
    grn_status status = GRN_OK;
    for (const queued_run *at = work.runs; at < work.runs + work.count; at++) {
        const sweep_run *run = &all->plan.runs[at->index];
        grn_error why;
        if (!is_known[run->setup] && turn++ % n_readers == (size_t)ranks->rank &&
            estimate_run(all, at->index, &needs[run->setup], &why) != GRN_OK && status == GRN_OK)
            status = GRN_FAIL(err, GRN_ERR_INPUT, "%s would fail: %s", run->name, why.message);
        is_known[run->setup] = true;
    }
    team_reduce(ranks, needs, n_setups * sizeof *needs, TEAM_MAX);
    for (size_t i = 0; i < work.count; i++)
        work.runs[i].needs = needs[all->plan.runs[work.runs[i].index].setup];
    return team_agree(ranks, status, err);
}

static int longest_first(const void *a, const void *b)
{
    const queued_run *left = a, *right = b;
    if (left->needs.seconds != right->needs.seconds)
        return left->needs.seconds > right->needs.seconds ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

/* As many as keep the longest run within a group's share of the time, and fit side by side. */
static int count_groups(const team *ranks, queue work, double memory)
{
    double total = 0, largest = 1;
    for (size_t i = 0; i < work.count; i++) {
        total += fmax(work.runs[i].needs.seconds, LEAST_SECONDS);
        largest = fmax(largest, work.runs[i].needs.bytes_per_node);
    }
    double by_time = floor(total / fmax(work.runs->needs.seconds, LEAST_SECONDS) + 0.25);
    double by_memory = floor(memory / largest) * ranks->n_nodes;
    return (int)fmax(1, fmin(ranks->size, fmin(by_time, by_memory)));
}

typedef struct {
    team group;
    rank_links links;
    int count;
    int *node_of;        /* Of each group's first rank. */
    double memory;       /* One group's share of a node; 0 if it has the node to itself. */
    shared_block ticket; /* How many of its runs the node has begun. */
} grouping;

static void form_groups(const team *ranks, double memory, grouping *made)
{
    MPI_Comm comm;
    int colour = (int)((int64_t)ranks->rank * made->count / ranks->size);
    MPI_Comm_split(links_of(ranks)->all, colour, ranks->rank, &comm);
    made->group = ranks_join(comm, &made->links);
    made->node_of[colour] = made->group.rank == 0 ? ranks->node_index : 0;
    team_reduce(ranks, made->node_of, (size_t)made->count * sizeof(int), TEAM_OR);
    int neighbours = made->group.node_rank == 0;
    MPI_Allreduce(MPI_IN_PLACE, &neighbours, 1, MPI_INT, MPI_SUM, links_of(ranks)->node);
    MPI_Allreduce(MPI_IN_PLACE, &neighbours, 1, MPI_INT, MPI_MAX, comm);
    made->memory = neighbours > 1 ? memory / neighbours : 0;
    if (ranks->node_rank == 0)
        atomic_init((atomic_size_t *)made->ticket.data, 0);
    shared_sync(ranks, &made->ticket);
}

/* Runs are dealt to nodes in advance, and a node's groups take the next as they come free. That
 * needs no rank to serve the others. */
static grn_status take_turns(const sweep *all, queue work, const grouping *groups, grn_error *err)
{
    const team *group = &groups->group;
    for (size_t place = 0, passed = 0;;) {
        size_t ticket =
            group->rank == 0 ? atomic_fetch_add((atomic_size_t *)groups->ticket.data, 1) : 0;
        for (; group->rank == 0 && place < work.count; place++)
            if (groups->node_of[place % (size_t)groups->count] == all->run->team.node_index &&
                passed++ == ticket)
                break;
        uint64_t next[] = {group->rank == 0 ? place : 0, checkpoint_stop_requested()};
        team_reduce(group, next, 2 * sizeof(uint64_t), TEAM_OR);
        if (next[0] >= work.count)
            return GRN_OK;
        if (next[1])
            return GRN_STOPPED;
        GRN_OR_RETURN(execute_run(all, work.runs[next[0]].index, group, groups->memory, err));
        place++;
    }
}

static grn_status run_in_groups(sweep *all, queue work, int n_groups, double memory, grn_error *err)
{
    const team *ranks = &all->run->team;
    grouping groups = {.count = n_groups, .node_of = GRN_NEW(&all->pool, int, (size_t)n_groups)};
    JOB_OR_RETURN(all->run, grn_pool_status(&all->pool, err));
    GRN_OR_RETURN(shared_alloc(ranks, sizeof(atomic_size_t), "the queue", &groups.ticket, err));
    form_groups(ranks, memory, &groups);
    grn_status status = take_turns(all, work, &groups, err);
    /* A rank with nothing left to do sleeps, where MPI would spin. */
    MPI_Request arrival;
    MPI_Ibarrier(links_of(ranks)->all, &arrival);
    for (int all_here = 0; MPI_Test(&arrival, &all_here, MPI_STATUS_IGNORE), !all_here;)
        usleep(500);
    ranks_leave(&groups.links);
    MPI_Comm_free(&groups.links.all);
    shared_free(&groups.ticket);
    return team_agree(ranks, status, err);
}

static grn_status run_wave(sweep *all, queue work, grn_error *err)
{
    const team *ranks = &all->run->team;
    double memory = node_memory(all->run);
    qsort(work.runs, work.count, sizeof *work.runs, longest_first);
    for (; work.count > 0; work.runs++, work.count--) {
        int n_groups = ranks->size == 1 ? 1 : count_groups(ranks, work, memory);
        if (n_groups > 1 || ranks->size == 1)
            return run_in_groups(all, work, n_groups, memory, err);
        GRN_OR_RETURN(run_in_groups(all, (queue){work.runs, 1}, 1, memory, err));
    }
    return GRN_OK;
}

static grn_status queue_due(sweep *all, size_t begin, size_t end, queue *work, grn_error *err)
{
    *work = (queue){.runs = GRN_NEW(&all->pool, queued_run, end - begin)};
    JOB_OR_RETURN(all->run, grn_pool_status(&all->pool, err));
    for (size_t i = begin; i < end; i++)
        if (all->is_due[i])
            work->runs[work->count++].index = i;
    return GRN_OK;
}

/* Moves the first run of each family to the front, and marks the runs that need the cache. What an
 * interrupted job left there is used even by a family's last run. */
static grn_status split_families(sweep *all, queue work, size_t *n_first, grn_error *err)
{
    size_t *sizes = GRN_NEW(&all->pool, size_t, all->plan.n_families);
    JOB_OR_RETURN(all->run, grn_pool_status(&all->pool, err));
    bool has_cache = access(all->cache, F_OK) == 0;
    team_broadcast(&all->run->team, &has_cache, sizeof has_cache, 0);
    *n_first = 0;
    for (size_t i = 0; i < work.count; i++) {
        if (sizes[all->plan.runs[work.runs[i].index].family]++ > 0)
            continue;
        queued_run first = work.runs[i];
        work.runs[i] = work.runs[*n_first];
        work.runs[(*n_first)++] = first;
    }
    for (size_t i = 0; has_cache && i < all->plan.n_asked; i++)
        sizes[all->plan.runs[i].family] += all->is_mine[i] && !all->is_due[i];
    for (size_t i = 0; i < all->plan.n_asked; i++)
        all->shares[i] = sizes[all->plan.runs[i].family] > 1;
    return GRN_OK;
}

grn_status sweep_perform(sweep *all, grn_error *err)
{
    queue work;
    size_t n_first;
    GRN_OR_RETURN(queue_due(all, all->plan.n_asked, all->plan.n_runs, &work, err));
    GRN_OR_RETURN(run_wave(all, work, err));
    GRN_OR_RETURN(queue_due(all, 0, all->plan.n_asked, &work, err));
    if (all->run->team.size > 1 && work.count > 1) {
        grn_status status = estimate_queue(all, work, err);
        GRN_OR_RETURN(status == GRN_ERR_INPUT ? GRN_OK : status);
    }
    GRN_OR_RETURN(split_families(all, work, &n_first, err));
    GRN_OR_RETURN(run_wave(all, (queue){work.runs, n_first}, err));
    return run_wave(all, (queue){work.runs + n_first, work.count - n_first}, err);
}

static void list_runs(const sweep *all)
{
    for (size_t i = 0; i < all->plan.n_asked; i++) {
        recipe run;
        grn_error unused;
        if (!all->is_mine[i] || plan_recipe(&all->plan, i, &run, &unused) != GRN_OK)
            continue;
        printf("%s\t%s\t%s", all->is_due[i] ? "to do" : "done", all->plan.runs[i].path,
               run.kind->command->name);
        for (size_t a = 0; a < all->plan.config.n_axes; a++)
            if (run.axes_in_play >> a & 1)
                printf(" %s=%s", all->plan.config.axes[a].heading,
                       config_choice(&all->plan.config, all->plan.runs[i].combination, a)->label);
        putchar('\n');
    }
}

grn_status sweep_preview(sweep *all, grn_error *err)
{
    queue work;
    const team *ranks = &all->run->team;
    if (job_is_root(all->run))
        list_runs(all);
    GRN_OR_RETURN(queue_due(all, 0, all->plan.n_asked, &work, err));
    GRN_OR_RETURN(estimate_queue(all, work, err));
    double seconds = 0, bytes = 0;
    for (size_t i = 0; i < work.count; i++) {
        seconds += work.runs[i].needs.seconds;
        bytes = fmax(bytes, work.runs[i].needs.bytes_per_node);
    }
    bytes = fmax(bytes, team_max(ranks, memory_peak())); /* Reading may take the most. */
    double side_by_side = fmin(ranks->node_size, (double)work.count);
    if (work.count > 0)
        print_resources(all->run,
                        bytes * side_by_side + RANK_BASE_BYTES * (ranks->node_size - side_by_side),
                        seconds / ranks->size);
    return GRN_OK;
}
