#include "text/annotations.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "core/pool.h"
#include "grapnel/expression.h"
#include "text/labels.h"
#include "text/scanner.h"

enum { MOST_COLUMNS = 1 << 12 };

grn_status grn_append_field(grn_column *column, grn_field field, grn_error *err)
{
    return grn_column_append(column, grn_is_missing(field) ? NULL : field.text, err);
}

grn_status grn_take_annotation(grn_frame *frame, const char *heading, grn_column *column,
                               grn_error *err)
{
    char numbered[96];
    snprintf(numbered, sizeof numbered, "%.60s_%zu", *heading ? heading : "column",
             frame->headings.count + 1);
    bool is_free = *heading && grn_names_find(&frame->headings, heading, SIZE_MAX) == GRN_NOT_FOUND;
    return grn_frame_take(frame, is_free ? heading : numbered, column, err);
}

static grn_status settle_column(grn_column *column, char decimal, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_column numbers = {0};
    double *value_of = GRN_NEW(&pool, double, column->levels.count);
    bool *is_used = GRN_NEW(&pool, bool, column->levels.count);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (size_t i = 0; i < column->count; i++) {
        uint32_t level = column->level_of[i];
        if (level == GRN_NO_LEVEL || is_used[level])
            continue;
        is_used[level] = true;
        const char *text = grn_names_at(&column->levels, level);
        if (grn_cell_read((grn_field){text, strlen(text)}, decimal, &value_of[level]) !=
                GRN_CELL_NUMBER ||
            (*text == '0' && isdigit((unsigned char)text[1])) || fabs(value_of[level]) > 0x1p53)
            goto cleanup;
    }
    GRN_OR_CLEANUP(grn_column_reserve(&numbers, column->count, true, err));
    for (size_t i = 0; i < column->count; i++)
        numbers.numbers[i] = grn_column_lacks(column, i) ? NAN : value_of[column->level_of[i]];
    grn_column_free(column);
    *column = numbers;
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status grn_settle_annotations(grn_frame *frame, size_t first, char decimal, grn_error *err)
{
    for (size_t i = first; i < frame->headings.count; i++)
        if (frame->columns[i].level_of)
            GRN_OR_RETURN(settle_column(&frame->columns[i], decimal, err));
    return GRN_OK;
}

/* R's write.table leaves out the heading of the names. */
static grn_status lacks_corner(grn_records *records, bool *lacks, grn_error *err)
{
    size_t n_wider = 0, n_rows = 0;
    grn_records_mark(records);
    GRN_OR_RETURN(grn_records_next(records, err));
    for (size_t width = records->n_cells; records->n_fields && !grn_head_is_full(records, n_rows);
         n_rows++) {
        GRN_OR_RETURN(grn_records_next(records, err));
        n_wider += records->n_fields == width + 1;
    }
    grn_records_rewind(records);
    *lacks = n_wider > 0 && 2 * n_wider + 1 >= n_rows;
    return GRN_OK;
}

static grn_status read_header(grn_records *records, grn_frame *frame, grn_error *err)
{
    bool lacks;
    GRN_OR_RETURN(lacks_corner(records, &lacks, err));
    GRN_OR_RETURN(grn_records_next(records, err));
    if (records->n_fields == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the file is empty", records->name);
    if (records->n_fields > MOST_COLUMNS)
        return GRN_RECORD_FAIL(records, err, "more columns than the limit of %d", MOST_COLUMNS);
    for (size_t i = 0; i < records->n_fields + lacks; i++) {
        const char *heading = i < lacks ? "" : records->fields[i - lacks].text;
        if (*heading && grn_names_find(&frame->headings, heading, SIZE_MAX) != GRN_NOT_FOUND)
            return GRN_RECORD_FAIL(records, err,
                                   "two columns are headed '%.60s'; the first line must name each",
                                   heading);
        grn_column column = {0};
        GRN_OR_RETURN(grn_column_reserve(&column, 0, false, err));
        GRN_OR_RETURN(grn_take_annotation(frame, heading, &column, err));
    }
    return GRN_OK;
}

static grn_status add_row(const grn_records *records, grn_frame *frame, grn_error *err)
{
    size_t width = frame->headings.count;
    if (records->n_fields > width)
        return GRN_RECORD_FAIL(records, err, "a ragged row: %zu fields where %zu are expected",
                               records->n_fields, width);
    if (frame->columns[0].count == GRN_LONGEST_AXIS)
        return GRN_RECORD_FAIL(records, err, "more rows than the limit of %s",
                               grn_describe_count(GRN_LONGEST_AXIS).text);
    GRN_OR_RETURN(grn_column_append(&frame->columns[0], records->fields[0].text, err));
    for (size_t i = 1; i < width; i++)
        GRN_OR_RETURN(grn_append_field(&frame->columns[i], grn_field_at(records, i), err));
    return GRN_OK;
}

grn_status grn_read_annotations(grn_records *records, const grn_notes *notes, grn_frame *frame,
                                grn_error *err)
{
    GRN_OR_RETURN(read_header(records, frame, err));
    for (;;) {
        GRN_OR_RETURN(grn_records_next(records, err));
        if (records->n_fields == 0)
            break;
        GRN_OR_RETURN(add_row(records, frame, err));
    }
    if (frame->columns[0].count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the table is empty: it has only one line",
                        records->name);
    GRN_OR_RETURN(grn_settle_annotations(frame, 1, records->decimal, err));
    for (size_t i = 1; notes && i < frame->headings.count; i++)
        GRN_OR_RETURN(
            grn_join_spellings(&frame->columns[i], grn_names_at(&frame->headings, i), notes, err));
    return GRN_OK;
}

static grn_status set_cell(grn_frame *frame, const char *heading, size_t width, size_t at,
                           const char *label, grn_error *err)
{
    if (grn_names_find(&frame->headings, heading, SIZE_MAX) == GRN_NOT_FOUND) {
        if (frame->headings.count == MOST_COLUMNS)
            return GRN_OK;
        grn_column fresh = {0};
        GRN_OR_RETURN(grn_column_reserve(&fresh, width, false, err));
        memset(fresh.level_of, 0xff, width * sizeof *fresh.level_of);
        GRN_OR_RETURN(grn_frame_take(frame, heading, &fresh, err));
    }
    grn_column *column = &frame->columns[grn_names_find(&frame->headings, heading, SIZE_MAX)];
    return grn_is_missing((grn_field){label, strlen(label)})
               ? GRN_OK
               : grn_column_set(column, at, label, err);
}

/* Characteristics are "key: value", and a line may have different keys for different samples. */
static grn_status add_geo_line(const grn_records *records, size_t width, grn_frame *frame,
                               grn_error *err)
{
    const char *row = records->fields[0].text + strlen("Sample_");
    bool has_keys = strncmp(row, "characteristics", strlen("characteristics")) == 0;
    if (!has_keys && strcmp(row, "title") != 0 && !strstr(row, "source_name"))
        return GRN_OK;
    for (size_t i = 1; i < records->n_fields && i < width; i++) {
        const char *text = records->fields[i].text, *colon = has_keys ? strchr(text, ':') : NULL;
        char key[128];
        if (colon)
            snprintf(key, sizeof key, "%.*s%s", (int)(colon - text < 100 ? colon - text : 100),
                     text, strstr(row, "ch2") ? " ch2" : "");
        if (*text)
            GRN_OR_RETURN(set_cell(frame, colon ? key : row, width, i,
                                   colon ? colon + 1 + strspn(colon + 1, " ") : text, err));
    }
    return GRN_OK;
}

grn_status grn_read_geo_samples(grn_records *records, grn_frame *frame, grn_error *err)
{
    grn_names lines = {0};
    grn_records_mark(records);
    records->scanner->all_comments = &lines;
    grn_status status = grn_records_next(records, err);
    records->scanner->all_comments = NULL;
    grn_records_rewind(records);
    for (size_t i = 0, width = records->n_fields; i < lines.count && status == GRN_OK; i++) {
        const char *line = grn_names_at(&lines, i);
        if (strncmp(line, "Sample_", strlen("Sample_")) != 0)
            continue;
        GRN_OR_CLEANUP(grn_scan_adopt(records, line, line + strlen(line), err));
        GRN_OR_CLEANUP(grn_scan_split(records, err));
        GRN_OR_CLEANUP(add_geo_line(records, width, frame, err));
    }
cleanup:
    grn_names_free(&lines);
    return status;
}
