/* Writes text tables: names as fields, and lines that the ranks format in turn. */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include "core/pool.h"
#include "output/output.h"

/* Names made ready for a table by grn_format_field, once rather than once per line. */
typedef struct {
    char *text;
    size_t *start, longest;
} table_fields;

/* Check the pool afterwards. */
table_fields table_fields_make(grn_pool *pool, const grn_names *names, char separator);
/* Copies one field and returns its end. */
char *table_fields_put(const table_fields *fields, size_t index, char *out);
void table_fields_write(const table_fields *fields, size_t index, FILE *stream);

/* Lines that the ranks format a batch at a time, in turn, and rank 0 writes in order. */
typedef struct {
    size_t n_lines, longest_line;
    /* Writes these lines, each with its newline, and returns the end. */
    char *(*format)(void *source, span lines, char *out);
    void *source;
} table_lines;

/* Rank 0 only. A header line: `corner`, then the names. */
grn_status table_write_header(output *out, const char *corner, const grn_names *names,
                              grn_error *err);
/* Collective. */
grn_status table_write_lines(job *run, output *out, const table_lines *lines, grn_error *err);

#endif
