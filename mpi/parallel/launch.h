/* Starting MPI, with or without a launcher. */
#ifndef PARALLEL_LAUNCH_H
#define PARALLEL_LAUNCH_H

#include "run/options.h"

/* The rank that a launcher gave this process, or 0. Needs no MPI. */
int launch_rank(void);
/* Initialises MPI, even when it fails: it fails if a launcher from another MPI has started
 * separate copies, which would all do the whole job. */
grn_status launch_mpi(grn_error *err);
/* How many threads a job gets in a process that is on its own. */
int launch_threads(const options *values);

#endif
