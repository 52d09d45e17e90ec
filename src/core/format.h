/* Numbers and names as text, for tables and for messages. */
#ifndef CORE_FORMAT_H
#define CORE_FORMAT_H

#include <stdbool.h>
#include <stddef.h>

enum { GRN_NUMBER_WIDTH = 32 };

/* Write the shortest text that reads back as the same number ("NA" for NaN) and return its end.
 * They need GRN_NUMBER_WIDTH bytes, and add no terminator. */
char *grn_format_float(char *out, float value);
char *grn_format_double(char *out, double value);

/* Whether all of the text is one number with a decimal point. */
bool grn_parse_number(const char *text, size_t length, double *value);

/* Writes a name as one field of a table and returns its end. It is quoted if it holds the
 * separator, a quote or a line break or would start a comment, and gets a leading apostrophe if a
 * spreadsheet would run it. Needs 2 * strlen(name) + 3 bytes, and adds no terminator. */
char *grn_format_field(char *out, const char *name, char separator);
/* Whether a field starts with the apostrophe that grn_format_field adds. Readers drop it. */
bool grn_field_is_guarded(const char *field, size_t length);

typedef struct {
    char text[32];
} grn_phrase;

grn_phrase grn_describe_count(size_t count);     /* 12,533 */
grn_phrase grn_describe_bytes(double bytes);     /* 1.3 GB */
grn_phrase grn_describe_seconds(double seconds); /* 4 min 10 s */

#endif
