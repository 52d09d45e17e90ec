/* A team of threads. */
#ifndef RUN_THREADS_H
#define RUN_THREADS_H

#include "run/options.h"
#include "run/team.h"

enum { MOST_THREADS = 256, MOST_USUAL_THREADS = 8 };

/* --threads, or OMP_NUM_THREADS, or else the cores that this process may use, up to
 * MOST_USUAL_THREADS. Only the first is followed where memory is scarce. */
int threads_for(const options *values);

typedef grn_status team_work(const team *ranks, void *state, grn_error *err);

/* Runs `work` on each of `count` threads, or of as many as the system grants. The caller's thread
 * is rank 0, and its outcome is returned. The others take no signals. */
grn_status threads_run(int count, team_work *work, void *state, grn_error *err);

#endif
