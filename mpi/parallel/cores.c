#include "parallel/cores.h"

#include <time.h>

#include "parallel/ranks.h"

/* More would only wait for memory. */
enum { MOST_READERS = 16 };

static int fewer(int a, int b)
{
    return a < b ? a : b;
}

core_loan cores_borrow(const team *ranks)
{
    core_loan loan = {.n_threads = fewer(ranks->node_size, MOST_READERS)};
    if (ranks->is_one_process)
        return loan;
    /* A launcher binds each rank to its own cores, and threads start where their process is. */
    cpu_set_t all;
    CPU_ZERO(&all);
    if (sched_getaffinity(0, sizeof loan.own, &loan.own) == 0 && ranks->node_index == 0)
        all = loan.own;
    team_reduce_to_root(ranks, &all, sizeof all, TEAM_OR);
    loan.is_widened =
        ranks->rank == 0 && CPU_COUNT(&loan.own) > 0 && sched_setaffinity(0, sizeof all, &all) == 0;
    bool is_known = loan.is_widened && sched_getaffinity(0, sizeof all, &all) == 0;
    loan.n_threads = is_known ? fewer(loan.n_threads, CPU_COUNT(&all)) : 1;
    return loan;
}

void cores_return(const team *ranks, const core_loan *loan)
{
    if (ranks->is_one_process)
        return;
    if (loan->is_widened)
        sched_setaffinity(0, sizeof loan->own, &loan->own);
    /* MPI would wait by spinning, on the very cores that were lent. */
    enum { LONGEST_NAP_NS = 2000000 };
    MPI_Request request;
    MPI_Ibarrier(links_of(ranks)->all, &request);
    int is_done = 0;
    for (long nap = 1000; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;) {
        nanosleep(&(struct timespec){0, nap}, NULL);
        nap += nap < LONGEST_NAP_NS ? nap / 8 : 0;
    }
}
