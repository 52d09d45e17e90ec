/* Numbers as spreadsheets write them, and the spellings of a missing value. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "core/format.h"
#include "text/scanner.h"

enum { LONGEST_NUMBER = 400 };
static const char digits[] = "0123456789";

bool grn_is_missing(grn_field field)
{
    static const char *const spellings[] = {"", "NA", "NaN", "-NaN", "null", "?", "N/A", "#N/A"};
    for (size_t i = 0; field.length <= 4 && i < sizeof spellings / sizeof *spellings; i++)
        if (strcasecmp(field.text, spellings[i]) == 0)
            return true;
    return false;
}

static const char *after_sign(const char *text, bool *is_negative)
{
    static const char minus_sign[] = "\xe2\x88\x92";
    bool is_typeset = strncmp(text, minus_sign, 3) == 0;
    *is_negative = is_typeset || *text == '-';
    return text + (is_typeset ? 3 : *text == '-' || *text == '+');
}

/* Where the whole part ends, if it is grouped in thousands by this mark; else `text`. */
static const char *after_groups(const char *text, char mark)
{
    size_t leading = strspn(text, digits);
    if (leading == 0 || leading > 3 || *text == '0' || text[leading] != mark)
        return text;
    const char *at = text + leading;
    while (*at == mark && strspn(at + 1, digits) == 3)
        at += 4;
    return *at == mark || *at == 'e' || *at == 'E' ? text : at;
}

/* The width of a space or apostrophe that stands between a digit and a group of three, or 0. */
static size_t gap_width(const char *at)
{
    static const char *const gaps[] = {" ", "'", "\xc2\xa0", "\xe2\x80\xaf"};
    for (size_t i = 0; i < sizeof gaps / sizeof *gaps; i++) {
        size_t width = strlen(gaps[i]);
        if (*at == *gaps[i] && strncmp(at, gaps[i], width) == 0 && strspn(at + width, digits) == 3)
            return width;
    }
    return 0;
}

/* Reads a number with this decimal mark, whose thousands may be grouped by the other. */
static bool read_with(grn_field field, char decimal, double *value)
{
    bool is_negative;
    char plain[LONGEST_NUMBER], group = decimal == '.' ? ',' : '.';
    const char *at = after_sign(field.text, &is_negative), *grouped = after_groups(at, group);
    if (field.length >= sizeof plain || *at == '-')
        return false;
    size_t length = 0, leading = strspn(at, digits);
    if (leading > 0 && leading <= 3 && gap_width(at + leading)) {
        memcpy(plain, at, length = leading);
        for (at += leading; gap_width(at); at += gap_width(at) + 3, length += 3)
            memcpy(plain + length, at + gap_width(at), 3);
    }
    for (; *at; at++) {
        if (*at == group && at >= grouped)
            return false;
        if (*at == decimal)
            plain[length++] = '.';
        else if (*at != group)
            plain[length++] = *at;
    }
    if (!grn_parse_number(plain, length, value) || isnan(*value))
        return false;
    *value = is_negative ? -*value : *value;
    return true;
}

char grn_decimal_shown(grn_field field)
{
    double unused;
    bool with_point = read_with(field, '.', &unused), with_comma = read_with(field, ',', &unused);
    return (char)(with_point == with_comma ? 0 : with_point ? '.' : ',');
}

/* Most cells are, and can mean only one thing. */
static bool is_plain_number(grn_field field, char decimal, double *value)
{
    return field.length > 0 && field.text[field.length - 1] >= '0' &&
           field.text[field.length - 1] <= '9' &&
           (decimal == '.' || !memchr(field.text, '.', field.length)) &&
           grn_parse_number(field.text, field.length, value) && isfinite(*value);
}

grn_cell grn_cell_read(grn_field field, char decimal, double *value)
{
    double with_point = NAN, with_comma = NAN;
    if (is_plain_number(field, decimal, value))
        return GRN_CELL_NUMBER;
    *value = NAN;
    if (grn_is_missing(field))
        return GRN_CELL_MISSING;
    bool point_fits = read_with(field, '.', &with_point);
    bool comma_fits = !(point_fits && decimal == '.') && read_with(field, ',', &with_comma);
    if (!point_fits && !comma_fits)
        return GRN_CELL_TEXT;
    /* Both marks in one text would make its 1,234 and 1.234 mean either thing. */
    if (decimal ? !(decimal == '.' ? point_fits : comma_fits)
                : point_fits && comma_fits && with_point != with_comma)
        return GRN_CELL_AMBIGUOUS;
    double number = comma_fits ? with_comma : with_point;
    if (isinf(number))
        return GRN_CELL_INFINITE;
    *value = number;
    return GRN_CELL_NUMBER;
}

static grn_status read_number(const grn_records *records, grn_field field, size_t column,
                              double *value, grn_error *err)
{
    static const char *const faults[] = {
        [GRN_CELL_INFINITE] = "is infinite; replace it with a number, or with NA",
        [GRN_CELL_AMBIGUOUS] = ("may hold a decimal mark or a thousands separator; save the table "
                                "with decimal points and without thousands separators"),
        [GRN_CELL_TEXT] = "is not a number; write a missing value as NA"};
    grn_cell kind = grn_cell_read(field, records->decimal, value);
    if (kind == GRN_CELL_NUMBER || kind == GRN_CELL_MISSING)
        return GRN_OK;
    return GRN_FAIL(err, GRN_ERR_INPUT, "%s: line %zu, column %zu: '%.60s' %s", records->name,
                    records->line, column + 1, field.text, faults[kind]);
}

grn_status grn_records_number(const grn_records *records, size_t field, double *value,
                              grn_error *err)
{
    return read_number(records, grn_field_at(records, field), field, value, err);
}

grn_status grn_scan_numbers(grn_records *records, size_t column, double *values, size_t count,
                            size_t *taken, grn_error *err)
{
    grn_scanner *scan = records->scanner;
    /* With no mark known, or one that is also the separator, runs hold whole numbers only. */
    char decimal = records->decimal;
    if (!decimal || decimal == records->separator)
        decimal = '\0';
    size_t done = 0;
    while (done < count && scan->cursor) {
        done += grn_parse_run(&scan->cursor, scan->line_end, records->separator, decimal,
                              values + done, count - done);
        if (done < count && scan->cursor) {
            GRN_OR_RETURN(
                read_number(records, grn_scan_field(records), column + done, values + done, err));
            done++;
        }
    }
    *taken = done;
    return GRN_OK;
}
