/* Runs a stage whose units of work are independent: with progress, saving on the timer, stopping
 * on request, and skipping what a journal already holds. */
#ifndef RUN_STAGE_H
#define RUN_STAGE_H

#include "run/store.h"

typedef struct {
    const char *task; /* For the progress line; NULL for none. */
    size_t n_units;
    span mine;   /* This rank does mine.begin, mine.begin + step... below mine.end. */
    size_t step; /* 0 means 1. */
    grn_status (*work)(void *state, size_t unit, grn_error *err);
    /* Adds records for the results of these units: this rank's, done but not yet saved. With a
     * step of 1, they are all such units. */
    grn_status (*save)(void *state, journal *log, span units, grn_error *err);
    /* Takes back a record that starts at one of this rank's units. May be NULL. */
    grn_status (*restore)(void *state, const journal_record *record, const void *payload,
                          grn_error *err);
    void *state;
} stage;

/* Collective. With a NULL journal nothing is saved, and a job with a store stops at a later stage.
 */
grn_status stage_run(job *run, const stage *plan, journal *log, grn_error *err);

#endif
