/* Dealing rows out to the ranks, in strips that are the same for any number of them. */
#ifndef PARTIAL_SHARE_H
#define PARTIAL_SHARE_H

#include <string.h>

#include "core/sizes.h"
#include "core/tiling.h"
#include "run/job.h"
#include "run/shared.h"

/* Matrix products want tall strips; the rest is shared more evenly with low ones. */
enum { PRODUCT_STRIP = 128, LOW_STRIP = 16 };

static inline span share_of(const job *run, size_t n_rows, size_t strip)
{
    span strips = span_part(divide_up(n_rows, strip), run->team.rank, run->team.size);
    return (span){size_min(n_rows, strips.begin * strip), size_min(n_rows, strips.end * strip)};
}

/* How much of the share lies before this row. */
static inline double share_done(span mine, size_t row)
{
    return (double)(row - mine.begin) / (double)(mine.end - mine.begin);
}

/* Collective, for a block of floats. */
static inline void exchange_rows(const job *run, const shared_block *rows, size_t stride, span mine)
{
    size_t bytes = stride * sizeof(float);
    shared_exchange(&run->team, rows, (span){mine.begin * bytes, mine.end * bytes});
}

/* Collective. Fills the shared floats [n_rows][stride] with the transpose of whole `columns`, and
 * their padding with zeros. */
static inline void transpose_to_rows(const job *run, const float *columns, size_t width,
                                     size_t n_columns, size_t n_rows, const shared_block *rows,
                                     size_t stride)
{
    span mine = share_of(run, n_rows, LOW_STRIP);
    float *values = (float *)rows->data + mine.begin * stride;
    memset(values, 0, (mine.end - mine.begin) * stride * sizeof *values);
    grn_transpose(columns + mine.begin, width, n_columns, mine.end - mine.begin, values, stride);
    exchange_rows(run, rows, stride, mine);
}

#endif
