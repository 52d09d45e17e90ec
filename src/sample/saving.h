/* A run's checkpoint: one image of all its state, which any number of ranks can take up. */
#ifndef SAMPLE_SAVING_H
#define SAMPLE_SAVING_H

#include "sample/course.h"

/* Collective. With --resume, gives every rank the image, in `pool`, and its number of replicas,
 * which may have followed from another rank count. Without an image that is 0. */
grn_status saving_read(job *run, grn_pool *pool, saved_run *saved, size_t *n_replicas,
                       grn_error *err);
/* Collective, on an ensemble that has just been started. */
grn_status saving_restore(ensemble *chains, course_outcome *outcome, saved_run saved,
                          grn_error *err);
/* Collective. */
grn_status saving_write(ensemble *chains, course_outcome *outcome, grn_error *err);

#endif
