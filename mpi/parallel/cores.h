/* While rank 0 reads and prepares, it runs threads on the cores of its node's other ranks. */
#ifndef PARALLEL_CORES_H
#define PARALLEL_CORES_H

#include <sched.h>

#include "run/team.h"

typedef struct {
    int n_threads; /* That rank 0 may run. */
    bool is_widened;
    cpu_set_t own;
} core_loan;

/* Both are collective. In the second, the other ranks sleep until rank 0 comes. */
core_loan cores_borrow(const team *ranks);
void cores_return(const team *ranks, const core_loan *loan);

#endif
