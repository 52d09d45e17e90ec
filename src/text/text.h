/* Reads delimited text as people save it, one record at a time, in memory that follows the longest
 * line. The separator (tab, semicolon, comma, bar or spaces) and the decimal mark are found from
 * the first lines. A byte-order mark, comments (#), titles above the table and empty rows are
 * passed over. Every message starts with the text's name. */
#ifndef TEXT_TEXT_H
#define TEXT_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "grapnel/error.h"
#include "grapnel/names.h"

enum { GRN_LONGEST_LINE = 1 << 28 };

typedef struct {
    const char *name; /* Borrowed. */
    /* Gives up to `room` bytes, and none only at the end. */
    grn_status (*read)(void *state, char *bytes, size_t room, size_t *count, grn_error *err);
    void (*close)(void *state); /* May be NULL. */
    void *state;
} grn_source;

/* Terminated; without its quotes, the blanks around it or the apostrophe of grn_format_field. */
typedef struct {
    const char *text;
    size_t length;
} grn_field;

typedef enum {
    GRN_TEXT_TABLE, /* Two columns or more. */
    GRN_TEXT_LIST   /* Perhaps one column: spaces do not separate, and no line is a title. */
} grn_text_shape;

typedef struct {
    /* The present record, valid until the next call. */
    grn_field *fields;
    size_t n_fields; /* Up to the last that is not empty; 0 at the end of the text. */
    size_t n_cells;  /* With the empty ones after it, which `fields` also holds. */
    size_t line;     /* From 1. */

    const char *name;
    char separator; /* A space stands for any run of blanks. */
    char decimal;   /* '.' or ','; 0 if the first lines leave it open. */
    size_t n_titles;
    struct grn_scanner *scanner;
} grn_records;

/* Takes over the source, even on failure. A text with no records is not an error. */
grn_status grn_records_open(grn_records *records, grn_source source, grn_text_shape shape,
                            grn_error *err);
/* while ((status = grn_records_next(&records, err)) == GRN_OK && records.n_fields) ... */
grn_status grn_records_next(grn_records *records, grn_error *err);
/* Empty beyond the end of the present record. */
static inline grn_field grn_field_at(const grn_records *records, size_t index)
{
    grn_field empty = {"", 0};
    return index < records->n_cells ? records->fields[index] : empty;
}
/* For looking ahead, even in a pipe: after a rewind, the records since the mark come again. */
void grn_records_mark(grn_records *records);
void grn_records_rewind(grn_records *records);
/* Safe on {0}, after a failed open, and twice. */
void grn_records_close(grn_records *records);

/* Sets the message to "<name>: line <line>: ..." and returns GRN_ERR_INPUT. */
#define GRN_RECORD_FAIL(records, err, ...)                                                         \
    (grn_error_set((err), __VA_ARGS__),                                                            \
     grn_error_prefix((err), "%s: line %zu", (records)->name, (records)->line), GRN_ERR_INPUT)

typedef enum {
    GRN_CELL_NUMBER,
    GRN_CELL_MISSING, /* Empty, NA, NaN, null, ?, N/A or #N/A, in any letter case. */
    GRN_CELL_INFINITE,
    GRN_CELL_AMBIGUOUS, /* Such as 1,234 when the decimal mark is not known. */
    GRN_CELL_TEXT
} grn_cell;

/* What a field holds, given a text's decimal mark. *value is NaN unless that is a number. */
grn_cell grn_cell_read(grn_field field, char decimal, double *value);
/* A field of the present record as a finite number, or NaN if it is missing. */
grn_status grn_records_number(const grn_records *records, size_t field, double *value,
                              grn_error *err);

/* A square matrix has names in its header, and the same names in any order, or none, in its first
 * column. If the records are one, this reads the header into the empty `names`. If not, it leaves
 * `names` empty and the records unread. */
grn_status grn_square_header(grn_records *records, grn_names *names, grn_error *err);

/* `values` holds one number for each name; NaN is a missing cell. */
typedef grn_status (*grn_row_taker)(void *taker, size_t row, const double *values, grn_error *err);

/* After grn_square_header. Hands over each row once, or fails. */
grn_status grn_square_rows(grn_records *records, const grn_names *names, grn_row_taker take,
                           void *taker, grn_error *err);

/* The same for a matrix whose rows may have names of their own. They are added to `rows`, and
 * numbered as they come. */
grn_status grn_matrix_header(grn_records *records, grn_names *names, grn_error *err);
grn_status grn_matrix_rows(grn_records *records, const grn_names *names, grn_names *rows,
                           grn_row_taker take, void *taker, grn_error *err);

#endif
