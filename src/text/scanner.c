/* Cuts a stream of bytes into lines and fields. */
#include "text/scanner.h"

#include <string.h>

#include "core/format.h"
#include "core/pool.h"

/* A quoted field may run past the end of its line by QUOTE_REACH bytes. */
enum { READ_BYTES = 1 << 18, QUOTE_REACH = 1 << 12 };

/* Drops what has been read, unless it is marked, and appends more of the text. */
static grn_status refill(grn_records *records, grn_error *err)
{
    grn_scanner *scan = records->scanner;
    size_t dropped = scan->is_marked ? scan->mark.at : scan->next.at, count = 0;
    if (dropped > 0)
        memmove(scan->bytes, scan->bytes + dropped, scan->size - dropped);
    scan->size -= dropped;
    scan->next.at -= dropped;
    scan->mark.at = 0;
    if (scan->size > GRN_LONGEST_LINE)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: line %zu: a line, or the top of the table, is "
                        "longer than the limit of %s",
                        records->name, scan->next.lines + 1,
                        grn_describe_bytes(GRN_LONGEST_LINE).text);
    GRN_OR_RETURN(grn_reserve(&scan->bytes, &scan->capacity,
                              scan->size + READ_BYTES + GRN_RUN_SLACK, 1, err));
    char *fresh = scan->bytes + scan->size;
    GRN_OR_RETURN(scan->source.read(scan->source.state, fresh, READ_BYTES, &count, err));
    scan->size += count;
    memset(scan->bytes + scan->size, 0, GRN_RUN_SLACK);
    scan->is_drained = count == 0;
    if (count >= 4 && memcmp(scan->bytes, "\x89HDF", 4) == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: HDF5 cannot be read here, nor ever gzipped or from a pipe",
                        records->name);
    if (memchr(fresh, '\0', count))
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "%s: not plain text; save a workbook or UTF-16 text as CSV UTF-8, and "
                        "unpack any archive other than .gz",
                        records->name);
    return GRN_OK;
}

static grn_status look_ahead(grn_records *records, size_t bytes, grn_error *err)
{
    const grn_scanner *scan = records->scanner;
    while (!scan->is_drained && scan->size - scan->next.at < bytes)
        GRN_OR_RETURN(refill(records, err));
    return GRN_OK;
}

grn_status grn_scan_start(grn_records *records, grn_error *err)
{
    grn_scanner *scan = records->scanner;
    GRN_OR_RETURN(look_ahead(records, READ_BYTES, err));
    if (scan->size >= 3 && memcmp(scan->bytes, "\xef\xbb\xbf", 3) == 0)
        scan->next.at = 3;
    size_t size = scan->size - scan->next.at;
    const char *start = scan->bytes + scan->next.at;
    memcpy(scan->opening, start, size < sizeof scan->opening ? size : sizeof scan->opening - 1);
    bool only_returns = size > 1 && !memchr(start, '\n', size) && memchr(start, '\r', size - 1);
    scan->newline = only_returns ? '\r' : '\n';
    scan->comment_sign = '#';
    if (strncmp(scan->opening, "%%", 2) == 0 || scan->opening[0] == '!')
        scan->comment_sign = scan->opening[0];
    return GRN_OK;
}

/* The quote that closes the field opened at `open`, or NULL if that quote is ordinary text. */
static const char *closing_quote(const char *open, const char *end, char separator)
{
    for (const char *at = open + 1; (at = memchr(at, '"', (size_t)(end - at))); at += 2) {
        const char *after = at + 1;
        if (after < end && *after == '"')
            continue;
        if (after < end && *after == '\r')
            return at;
        while (after < end && separator != ' ' && grn_is_blank(*after, separator))
            after++;
        bool ends_field = after == end || *after == separator || *after == '\n' ||
                          grn_is_blank(*after, separator);
        return ends_field ? at : NULL;
    }
    return NULL;
}

static bool starts_field(const char *line, const char *at, char separator)
{
    while (at > line && at[-1] == ' ' && separator != ' ')
        at--;
    return at == line || at[-1] == separator;
}

/* Moves *length, from the next line's start, to a line break or the end of the text. */
static grn_status reach_break(grn_records *records, size_t *length, grn_error *err)
{
    const grn_scanner *scan = records->scanner;
    for (;;) {
        const char *start = scan->bytes + scan->next.at;
        size_t held = scan->size - scan->next.at;
        const char *found = memchr(start + *length, scan->newline, held - *length);
        *length = found ? (size_t)(found - start) : held;
        if (found || scan->is_drained)
            return look_ahead(records, *length + QUOTE_REACH, err);
        GRN_OR_RETURN(refill(records, err));
    }
}

static bool has_odd_quote(const char *line, size_t length)
{
    if (!memchr(line, '"', length))
        return false;
    unsigned char n_quotes = 0;
    for (size_t i = 0; i < length; i++)
        n_quotes = (unsigned char)(n_quotes + (line[i] == '"'));
    return n_quotes % 2;
}

/* Extends a line over the breaks that lie within quotes. */
static grn_status reach_record_end(grn_records *records, size_t *length, grn_error *err)
{
    grn_scanner *scan = records->scanner;
    for (size_t at = 0;;) {
        const char *line = scan->bytes + scan->next.at, *end = line + *length;
        const char *open = memchr(line + at, '"', *length - at), *close = NULL;
        if (!open)
            return GRN_OK;
        size_t beyond = (size_t)(scan->bytes + scan->size - end);
        if (starts_field(line, open, records->separator))
            close = closing_quote(open, end + (beyond < QUOTE_REACH ? beyond : QUOTE_REACH),
                                  records->separator);
        at = (size_t)((close ? close : open) - line) + 1;
        if (at > *length) {
            for (; end < close; end++)
                scan->next.lines += *end == scan->newline;
            *length = at;
            GRN_OR_RETURN(reach_break(records, length, err));
        }
    }
}

static bool is_empty_row(const char *at, const char *end, char separator)
{
    while (at < end && (*at == separator || *at == '"' || grn_is_blank(*at, 0)))
        at++;
    return at == end;
}

/* A row that starts with one of these is not a comment. */
static bool is_sheet_error(const char *line, size_t length)
{
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!"};
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (length >= strlen(errors[i]) && memcmp(line, errors[i], strlen(errors[i])) == 0)
            return true;
    return false;
}

static grn_status keep_comment(grn_scanner *scan, const char *text, size_t length, grn_error *err)
{
    GRN_OR_RETURN(grn_reserve(&scan->last_comment, &scan->comment_capacity, length + 1, 1, err));
    *(char *)mempcpy(scan->last_comment, text, length) = '\0';
    scan->n_comments++;
    return scan->all_comments ? grn_names_add(scan->all_comments, text, length, err) : GRN_OK;
}

grn_status grn_scan_adopt(grn_records *records, const char *start, const char *end, grn_error *err)
{
    grn_scanner *scan = records->scanner;
    while (end > start && grn_is_blank(end[-1], records->separator))
        end--;
    scan->cursor = start;
    scan->line_end = end;
    scan->copied = 0;
    return grn_reserve(&scan->copies, &scan->copy_capacity, (size_t)(end - start) + 1, 1, err);
}

grn_status grn_scan_line(grn_records *records, grn_error *err)
{
    grn_scanner *scan = records->scanner;
    for (scan->cursor = NULL;;) {
        size_t length = 0;
        GRN_OR_RETURN(reach_break(records, &length, err));
        if (scan->next.at == scan->size)
            return GRN_OK;
        records->line = ++scan->next.lines;
        bool is_comment = scan->bytes[scan->next.at] == scan->comment_sign &&
                          !is_sheet_error(scan->bytes + scan->next.at, length);
        if (!is_comment && has_odd_quote(scan->bytes + scan->next.at, length))
            GRN_OR_RETURN(reach_record_end(records, &length, err));
        const char *line = scan->bytes + scan->next.at;
        scan->next.at += length + (scan->next.at + length < scan->size);
        if (is_comment)
            GRN_OR_RETURN(keep_comment(scan, line + 1, length - 1, err));
        else if (!is_empty_row(line, line + length, records->separator))
            return grn_scan_adopt(records, line, line + length, err);
    }
}

/* Spreadsheets pad with no-break spaces as well as plain ones. */
static grn_field tidy(char *text, size_t length)
{
    static const char no_break_space[] = "\xc2\xa0";
    for (size_t before = SIZE_MAX; length != before && length > 0;) {
        before = length;
        if (grn_is_blank(text[length - 1], 0)) {
            length--;
        } else if (length >= 2 && memcmp(text + length - 2, no_break_space, 2) == 0) {
            length -= 2;
        } else if (*text == ' ' || (length >= 2 && memcmp(text, no_break_space, 2) == 0)) {
            size_t width = *text == ' ' ? 1 : 2;
            text += width;
            length -= width;
        }
    }
    text[length] = '\0';
    bool guarded = grn_field_is_guarded(text, length);
    return (grn_field){text + guarded, length - guarded};
}

grn_field grn_scan_field(grn_records *records)
{
    grn_scanner *scan = records->scanner;
    const char *at = scan->cursor, *end = scan->line_end, separator = records->separator;
    char *copy = scan->copies + scan->copied, *out = copy;
    while (at < end && grn_is_blank(*at, separator))
        at++;
    const char *close = at < end && *at == '"' ? closing_quote(at, end, separator) : NULL;
    if (close) {
        for (at++; at < close; at += 1 + (*at == '"'))
            *out++ = *at;
        at++;
    }
    while (at < end && *at != separator && !(separator == ' ' && *at == '\t'))
        *out++ = *at++;
    scan->cursor = at < end ? at + 1 : NULL;
    scan->copied += (size_t)(out - copy) + 1;
    return tidy(copy, (size_t)(out - copy));
}

grn_status grn_scan_split(grn_records *records, grn_error *err)
{
    enum { MOST_FIELDS = 1 << 24 };
    grn_scanner *scan = records->scanner;
    records->n_fields = records->n_cells = 0;
    while (scan->cursor) {
        if (records->n_cells == MOST_FIELDS)
            return GRN_RECORD_FAIL(records, err, "more columns than the limit of %s",
                                   grn_describe_count(MOST_FIELDS).text);
        if (records->n_cells == scan->field_capacity)
            GRN_OR_RETURN(grn_reserve(&records->fields, &scan->field_capacity, records->n_cells + 1,
                                      sizeof *records->fields, err));
        grn_field field = records->fields[records->n_cells++] = grn_scan_field(records);
        if (field.length > 0)
            records->n_fields = records->n_cells;
    }
    return GRN_OK;
}

size_t grn_scan_surplus(grn_records *records)
{
    size_t surplus = 0;
    for (size_t seen = 1; records->scanner->cursor; seen++)
        if (grn_scan_field(records).length > 0)
            surplus = seen;
    return surplus;
}
