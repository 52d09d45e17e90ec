/* Takes an ensemble through burn-in and sampling, and decides when each is over. No decision looks
 * at a clock or at the number of ranks. */
#ifndef SAMPLE_COURSE_H
#define SAMPLE_COURSE_H

#include "bayes/tally.h"
#include "sample/ensemble.h"

/* Where a run stands. It goes a leg at a time: a stage of burn-in, or a batch. Plain data. */
typedef struct {
    size_t leg_begin, leg_end; /* Iterations. */
    size_t n_legs;             /* Finished stages; later, batches in the tally. */
    size_t batch_length;
    double last_mean_score;
    size_t passes; /* Good verdicts in a row. */
    bool has_filled, is_over;
    double expected_iterations; /* For the progress line. */
} course_position;

typedef struct {
    course_position at;
    grn_tally tally; /* Its batches are on rank 0 only. */
    grn_verdict verdict;
    double *variance; /* By variable, from the last verdict. */
    bool converged;
    ladder_report ladder;
} course_outcome;

/* What a checkpoint held; `bytes` is 0 if there was none. */
typedef struct {
    void *data;
    size_t bytes;
} saved_run;

/* Collective. Goes on from `saved`, and saves checkpoints itself. Afterwards the ensemble's
 * histories, cell sums and move counts are those of all ranks. The outcome lives in its pool. */
grn_status course_run(ensemble *chains, saved_run saved, course_outcome *outcome, grn_error *err);

#endif
