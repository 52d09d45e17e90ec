/* A time course: --time and --series, as time points and the steps between them. */
#ifndef EVIDENCE_COURSE_H
#define EVIDENCE_COURSE_H

#include "evidence/pools.h"
#include "run/job.h"

/* From one point to the next, which is the pool after it. */
typedef struct {
    uint32_t from;
    uint32_t place; /* How many steps of its series come before it. */
    double length;
} time_step;

typedef struct {
    pooling points; /* By series, then time. A series of one point has none. */
    size_t n_series, n_steps;
    time_step *steps;
} time_course;

/* With `allows_untimed`, a sample may lack a time. Says what it found. */
grn_status course_find(const grn_expression *data, const options *values, bool allows_untimed,
                       const grn_notes *notes, grn_pool *pool, time_course *course, grn_error *err);

#endif
