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

/* Collective. Fills the shared floats [whole.n_rows][stride] from each rank's own `columns`, which
 * lie `width` apart, and their padding with zeros. */
static inline void transpose_to_rows(const job *run, const float *columns, size_t width, span mine,
                                     grn_tile whole, const shared_block *rows, size_t stride)
{
    float *values = rows->data;
    shared_sync(&run->team, rows); /* Others may still be reading them. */
    grn_transpose(columns, width, mine.end - mine.begin, whole.n_rows, values + mine.begin, stride);
    if (mine.begin < mine.end && mine.end == whole.n_columns) {
        for (size_t row = 0; row < whole.n_rows; row++)
            memset(values + row * stride + mine.end, 0, (stride - mine.end) * sizeof *values);
        mine.end = stride;
    }
    shared_exchange_columns(&run->team, rows, whole.n_rows, stride * sizeof *values,
                            (span){mine.begin * sizeof *values, mine.end * sizeof *values});
}

#endif
