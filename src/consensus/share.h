/* Dealing rows out to workers, in strips that are the same for any number of them. */
#ifndef CONSENSUS_SHARE_H
#define CONSENSUS_SHARE_H

#include "consensus/workers.h"
#include "core/sizes.h"

/* Matrix products want tall strips; the rest is shared more evenly with low ones. */
enum { PRODUCT_STRIP = 128, LOW_STRIP = 16 };

/* One worker's rows. */
typedef struct {
    size_t begin, end;
} share;

static inline share share_of(const grn_workers *workers, size_t n_rows, size_t strip)
{
    size_t n_strips = divide_up(n_rows, strip);
    return (share){size_min(n_rows, n_strips * workers->index / workers->count * strip),
                   size_min(n_rows, n_strips * (workers->index + 1) / workers->count * strip)};
}

/* How much of the share lies before this row. */
static inline double share_done(share mine, size_t row)
{
    return (double)(row - mine.begin) / (double)(mine.end - mine.begin);
}

static inline void exchange_rows(const grn_workers *workers, float *rows, size_t stride, share mine)
{
    workers->exchange(workers->state, rows, mine.begin * stride * sizeof *rows,
                      mine.end * stride * sizeof *rows);
}

static inline grn_status allocate_floats(const grn_workers *workers, size_t count, const char *what,
                                         float **floats, grn_error *err)
{
    void *block = NULL;
    grn_status status = workers->allocate(workers->state, count * sizeof(float), what, &block, err);
    *floats = block;
    return status;
}

static inline grn_status agree_on(const grn_workers *workers, grn_status status, grn_error *err)
{
    grn_status agreed = workers->agree(workers->state, status, err);
    return agreed == GRN_OK ? status : agreed;
}

#endif
