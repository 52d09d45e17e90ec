/* What the files of this module share: raw lines, and fields taken from them one at a time. */
#ifndef TEXT_SCANNER_H
#define TEXT_SCANNER_H

#include <string.h>

#include "text/text.h"

typedef struct {
    size_t at, lines;
} text_place;

typedef struct grn_scanner {
    grn_source source;
    char *bytes; /* A window on the text. */
    size_t size, capacity;
    bool is_drained, is_marked;
    text_place next, mark;
    char newline, comment_sign;
    char opening[64];   /* How the text starts, which tells its format. */
    char *last_comment; /* Without its sign; NULL before the first. */
    size_t comment_capacity, n_comments;
    grn_names *all_comments; /* Gets each one too, unless it is NULL. */

    /* What is left of the present line. NULL after its last field, and at the end of the text. */
    const char *cursor;
    const char *line_end;
    char *copies; /* The text of its fields. */
    size_t copied, copy_capacity, field_capacity;
} grn_scanner;

static inline bool grn_is_blank(char c, char separator)
{
    return c == ' ' || c == '\r' || (c == '\t' && separator != '\t');
}

static inline bool grn_is_gct(const grn_records *records)
{
    const char *opening = records->scanner->opening;
    return strncmp(opening, "#1.2", 4) == 0 || strncmp(opening, "#1.3", 4) == 0;
}

/* Reads the first bytes, and refuses what is not text. */
grn_status grn_scan_start(grn_records *records, grn_error *err);
/* Moves to the next line that is neither empty nor a comment. */
grn_status grn_scan_line(grn_records *records, grn_error *err);
/* Makes this text the present line. Numbers cannot be taken from text outside the window. */
grn_status grn_scan_adopt(grn_records *records, const char *start, const char *end, grn_error *err);
/* Takes one field. The cursor must not be NULL. */
grn_field grn_scan_field(grn_records *records);
/* Takes the rest of the line into records->fields. */
grn_status grn_scan_split(grn_records *records, grn_error *err);
/* Takes up to `count` numbers; *taken is fewer if the line ends. `column` counts from 0. */
grn_status grn_scan_numbers(grn_records *records, size_t column, double *values, size_t count,
                            size_t *taken, grn_error *err);
/* Takes the rest of the line, and counts its fields up to the last that is not empty. */
size_t grn_scan_surplus(grn_records *records);

/* Finds the separator and the decimal mark, and passes over titles. */
grn_status grn_find_dialect(grn_records *records, grn_text_shape shape, grn_error *err);
/* Whether enough has been seen since the mark to judge a text by. */
bool grn_head_is_full(const grn_records *records, size_t n_records);

bool grn_is_missing(grn_field field);
/* The decimal mark that a field proves, or 0. */
char grn_decimal_shown(grn_field field);

/* grn_parse_run may look at this many bytes past the end of a line. */
enum { GRN_RUN_SLACK = 24 };

/* Parses plain finite numbers, each followed by one separator or the end, and stops before any
 * other field. Returns how many; *cursor becomes NULL after the line's last. */
size_t grn_parse_run(const char **cursor, const char *end, char separator, char decimal,
                     double *values, size_t count);

#endif
