#include "expression/columns.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/pool.h"
#include "core/spelling.h"

grn_status grn_column_reserve(grn_column *column, size_t count, bool of_numbers, grn_error *err)
{
    GRN_OR_RETURN(
        of_numbers
            ? grn_reserve(&column->numbers, &column->capacity, count + 1, sizeof(double), err)
            : grn_reserve(&column->level_of, &column->capacity, count + 1, sizeof(uint32_t), err));
    column->count = count;
    return GRN_OK;
}

static grn_status find_level(grn_names *levels, const char *label, uint32_t *level, grn_error *err)
{
    *level = GRN_NO_LEVEL;
    if (!label || !*label)
        return GRN_OK;
    size_t found = grn_names_find(levels, label, SIZE_MAX);
    *level = (uint32_t)(found == GRN_NOT_FOUND ? levels->count : found);
    return found == GRN_NOT_FOUND ? grn_names_add(levels, label, SIZE_MAX, err) : GRN_OK;
}

grn_status grn_column_append(grn_column *column, const char *label, grn_error *err)
{
    GRN_OR_RETURN(grn_column_reserve(column, column->count + 1, false, err));
    return grn_column_set(column, column->count - 1, label, err);
}

grn_status grn_column_set(grn_column *column, size_t row, const char *label, grn_error *err)
{
    return find_level(&column->levels, label, &column->level_of[row], err);
}

bool grn_column_lacks(const grn_column *column, size_t row)
{
    return column->numbers ? isnan(column->numbers[row]) : column->level_of[row] == GRN_NO_LEVEL;
}

const char *grn_column_text(const grn_column *column, size_t row, grn_phrase *room)
{
    if (grn_column_lacks(column, row))
        return "";
    if (!column->numbers)
        return grn_names_at(&column->levels, column->level_of[row]);
    /* IDs must not get an exponent, nor a 0.1 that was stored in single precision a tail. */
    double number = column->numbers[row];
    char digits[GRN_NUMBER_WIDTH + 1];
    if (number == floor(number) && fabs(number) < 1e18)
        snprintf(digits, sizeof digits, "%.0f", number + 0.0);
    else if (fabs(number) < 1e18 && (double)(float)number == number)
        *grn_format_float(digits, (float)number) = '\0';
    else
        *grn_format_double(digits, number) = '\0';
    snprintf(room->text, sizeof room->text, "%.31s", digits);
    return room->text;
}

grn_status grn_column_pick(const grn_column *column, const uint32_t *rows, size_t count,
                           grn_column *picked, grn_error *err)
{
    if (!grn_column_is_held(column))
        return GRN_OK;
    GRN_OR_RETURN(grn_column_reserve(picked, count, column->numbers, err));
    for (size_t i = 0; i < count; i++) {
        if (column->numbers)
            picked->numbers[i] = column->numbers[rows ? rows[i] : i];
        else
            picked->level_of[i] = column->level_of[rows ? rows[i] : i];
    }
    return grn_names_copy(&column->levels, NULL, &picked->levels, err);
}

void grn_column_free(grn_column *column)
{
    grn_names_free(&column->levels);
    free(column->level_of);
    free(column->numbers);
    *column = (grn_column){0};
}

grn_status grn_frame_take(grn_frame *frame, const char *heading, grn_column *column, grn_error *err)
{
    grn_status status = GRN_OK;
    size_t at = grn_names_find(&frame->headings, heading, SIZE_MAX);
    if (at == GRN_NOT_FOUND || !frame->columns) {
        at = frame->headings.count;
        GRN_OR_CLEANUP(grn_reserve(&frame->columns, &frame->capacity, at + 1, sizeof *column, err));
        frame->columns[at] = (grn_column){0};
        GRN_OR_CLEANUP(grn_names_add(&frame->headings, heading, SIZE_MAX, err));
    }
    grn_column old = frame->columns[at];
    frame->columns[at] = *column;
    *column = old;
cleanup:
    grn_column_free(column);
    return status;
}

grn_status grn_frame_add_labels(grn_frame *frame, const char *heading, const char *const *labels,
                                size_t count, grn_error *err)
{
    grn_status status;
    grn_column column = {0};
    GRN_OR_CLEANUP(grn_column_reserve(&column, count, false, err));
    for (size_t i = 0; i < count; i++)
        GRN_OR_CLEANUP(find_level(&column.levels, labels[i], &column.level_of[i], err));
    GRN_OR_CLEANUP(grn_frame_take(frame, heading, &column, err));
cleanup:
    grn_column_free(&column);
    return status;
}

grn_status grn_frame_add_codes(grn_frame *frame, const char *heading, const grn_names *levels,
                               const int32_t *codes, size_t count, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_column column = {0};
    uint32_t *level_of_code = GRN_NEW(&pool, uint32_t, levels->count);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(grn_column_reserve(&column, count, false, err));
    for (size_t i = 0; i < levels->count; i++)
        GRN_OR_CLEANUP(find_level(&column.levels, grn_names_at(levels, i), &level_of_code[i], err));
    for (size_t i = 0; i < count; i++)
        column.level_of[i] =
            (uint32_t)codes[i] < levels->count ? level_of_code[codes[i]] : GRN_NO_LEVEL;
    GRN_OR_CLEANUP(grn_frame_take(frame, heading, &column, err));
cleanup:
    grn_column_free(&column);
    grn_pool_free(&pool);
    return status;
}

grn_status grn_frame_add_numbers(grn_frame *frame, const char *heading, const double *numbers,
                                 size_t count, grn_error *err)
{
    grn_column column = {0};
    GRN_OR_RETURN(grn_column_reserve(&column, count, true, err));
    for (size_t i = 0; i < count; i++)
        column.numbers[i] = numbers[i];
    return grn_frame_take(frame, heading, &column, err);
}

void grn_frame_free(grn_frame *frame)
{
    for (size_t i = 0; i < frame->headings.count; i++)
        grn_column_free(&frame->columns[i]);
    free(frame->columns);
    grn_names_free(&frame->headings);
    *frame = (grn_frame){0};
}

const grn_column *grn_frame_column(const grn_frame *frame, const char *heading)
{
    size_t at = grn_names_find_any_case(&frame->headings, heading);
    return at == GRN_NOT_FOUND ? NULL : &frame->columns[at];
}

grn_status grn_frame_find(const grn_frame *frame, const char *what, const char *heading,
                          const grn_column **column, grn_error *err)
{
    *column = grn_frame_column(frame, heading);
    if (*column && grn_column_is_held(*column))
        return GRN_OK;
    if (*column)
        return GRN_FAIL(err, GRN_ERR_INPUT, "the column '%.60s' holds neither labels nor numbers",
                        heading);
    if (frame->headings.count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "there is no column '%.60s': the input has none that describe its %s%s",
                        heading, what, *what == 's' ? "; give them with --metadata" : "");
    return GRN_FAIL(err, GRN_ERR_INPUT, "the %s have no column '%.60s'; %s", what, heading,
                    grn_suggest(&frame->headings, heading).text);
}

grn_status grn_frame_copy(const grn_frame *from, const bool *keep, grn_frame *to, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_column picked = {0};
    size_t n_rows = 0, n_kept = 0;
    for (size_t i = 0; i < from->headings.count; i++)
        n_rows = from->columns[i].count > n_rows ? from->columns[i].count : n_rows;
    uint32_t *rows = GRN_NEW(&pool, uint32_t, n_rows);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (uint32_t row = 0; row < n_rows; row++)
        if (!keep || keep[row])
            rows[n_kept++] = row;
    for (size_t i = 0; i < from->headings.count; i++) {
        GRN_OR_CLEANUP(grn_column_pick(&from->columns[i], rows, n_kept, &picked, err));
        GRN_OR_CLEANUP(grn_frame_take(to, grn_names_at(&from->headings, i), &picked, err));
    }
cleanup:
    grn_column_free(&picked);
    grn_pool_free(&pool);
    return status;
}

grn_status grn_frame_keep(grn_frame *frame, const bool *keep, grn_error *err)
{
    grn_frame kept = {0};
    grn_status status = grn_frame_copy(frame, keep, &kept, err);
    grn_frame_free(frame);
    *frame = kept;
    return status;
}

grn_status grn_names_copy(const grn_names *from, const bool *keep, grn_names *to, grn_error *err)
{
    size_t total = to->count;
    for (size_t i = 0; i < from->count; i++)
        total += !keep || keep[i];
    GRN_OR_RETURN(grn_names_reserve(to, total, err));
    for (size_t first = 0, end = 0; first < from->count; first = ++end) {
        while (end < from->count && (!keep || keep[end]))
            end++;
        size_t past = end < from->count ? from->offsets[end] : from->text_size;
        GRN_OR_RETURN(
            grn_names_add_all(to, grn_names_at(from, first), past - from->offsets[first], err));
    }
    return GRN_OK;
}

grn_status grn_names_keep(grn_names *names, const bool *keep, grn_error *err)
{
    grn_names kept = {0};
    grn_status status = grn_names_copy(names, keep, &kept, err);
    grn_names_free(names);
    *names = kept;
    return status;
}
