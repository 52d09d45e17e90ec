/* Builds, searches and reshapes the columns of a frame. */
#ifndef EXPRESSION_COLUMNS_H
#define EXPRESSION_COLUMNS_H

#include "core/format.h"
#include "grapnel/frame.h"

static inline bool grn_column_is_held(const grn_column *column)
{
    return column->level_of || column->numbers;
}

/* Gives an empty column `count` cells, to be filled in. */
grn_status grn_column_reserve(grn_column *column, size_t count, bool of_numbers, grn_error *err);
/* NULL and "" are missing. */
grn_status grn_column_append(grn_column *column, const char *label, grn_error *err);
grn_status grn_column_set(grn_column *column, size_t row, const char *label, grn_error *err);
bool grn_column_lacks(const grn_column *column, size_t row);
/* A cell as text, which is empty if it is missing. `room` may hold it. */
const char *grn_column_text(const grn_column *column, size_t row, grn_phrase *room);
/* Fills the empty `picked` with these rows; NULL means the first `count`. */
grn_status grn_column_pick(const grn_column *column, const uint32_t *rows, size_t count,
                           grn_column *picked, grn_error *err);
void grn_column_free(grn_column *column);

/* Takes over the column, even on failure, in place of any with that heading. */
grn_status grn_frame_take(grn_frame *frame, const char *heading, grn_column *column,
                          grn_error *err);
/* The column with this heading, in any letter case, or NULL. */
const grn_column *grn_frame_column(const grn_frame *frame, const char *heading);
/* The same, or an error that names the nearest heading. `what` is "samples" or "genes". */
grn_status grn_frame_find(const grn_frame *frame, const char *what, const char *heading,
                          const grn_column **column, grn_error *err);
/* Adds to `to` the rows of `from` that are marked, or all for NULL. */
grn_status grn_frame_copy(const grn_frame *from, const bool *keep, grn_frame *to, grn_error *err);
grn_status grn_frame_keep(grn_frame *frame, const bool *keep, grn_error *err);

/* The same for names. */
grn_status grn_names_copy(const grn_names *from, const bool *keep, grn_names *to, grn_error *err);
grn_status grn_names_keep(grn_names *names, const bool *keep, grn_error *err);

#endif
