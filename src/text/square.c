#include "core/format.h"
#include "core/pool.h"
#include "text/scanner.h"

static bool is_text(const grn_records *records, size_t field)
{
    double unused;
    return grn_cell_read(records->fields[field], records->decimal, &unused) == GRN_CELL_TEXT;
}

/* Given the header and the first row, the header field at which the names start, or
 * GRN_NOT_FOUND. A list of edges between numbered genes must not pass for a matrix. */
static size_t first_name(const grn_records *row, const grn_names *header, bool starts_with_number,
                         bool is_oblong)
{
    for (size_t i = 1; i < row->n_fields; i++)
        if (is_text(row, i))
            return GRN_NOT_FOUND;
    if (row->n_fields == 0 || header->count < 2)
        return GRN_NOT_FOUND;
    size_t named = grn_names_find(header, row->fields[0].text, row->fields[0].length);
    bool is_stranger = is_oblong && named == GRN_NOT_FOUND && is_text(row, 0);
    if ((named != GRN_NOT_FOUND || is_stranger) && row->n_fields == header->count + 1)
        return 0;
    if (starts_with_number)
        return GRN_NOT_FOUND;
    if (is_stranger)
        return header->count > 2 ? 1 : GRN_NOT_FOUND;
    if (named != GRN_NOT_FOUND)
        return named == 0 && row->n_cells > header->count ? 0 : 1;
    /* Without row names, only its size tells a matrix from three columns of numbered edges. */
    return !is_text(row, 0) && header->count > 3 ? 0 : GRN_NOT_FOUND;
}

static grn_status find_names(grn_records *records, bool is_oblong, size_t *first, grn_error *err)
{
    grn_status status;
    grn_names header = {0};
    grn_records_mark(records);
    GRN_OR_CLEANUP(grn_records_next(records, err));
    bool starts_with_number =
        records->n_fields && records->fields[0].length && !is_text(records, 0);
    for (size_t i = 0; i < records->n_fields; i++) {
        /* Numbers in the first line are an edge's, unless a blank corner shows a header. */
        is_oblong &= is_text(records, i) || records->fields[0].length == 0;
        GRN_OR_CLEANUP(
            grn_names_add(&header, records->fields[i].text, records->fields[i].length, err));
    }
    GRN_OR_CLEANUP(grn_records_next(records, err));
    *first = first_name(records, &header, starts_with_number, is_oblong);
    /* Nor may a longer list pass: a matrix without row names ends after as many rows. */
    if (*first == 0 && records->n_cells == header.count && header.count < 16) {
        size_t n_rows = 0;
        while (records->n_fields && n_rows++ <= header.count)
            GRN_OR_CLEANUP(grn_records_next(records, err));
        *first = n_rows == header.count ? 0 : GRN_NOT_FOUND;
    }
cleanup:
    grn_records_rewind(records);
    grn_names_free(&header);
    return status;
}

static grn_status read_header(grn_records *records, bool is_oblong, grn_names *names,
                              grn_error *err)
{
    size_t first;
    GRN_OR_RETURN(find_names(records, is_oblong, &first, err));
    if (first == GRN_NOT_FOUND)
        return GRN_OK;
    GRN_OR_RETURN(grn_records_next(records, err));
    for (const grn_field *name = records->fields + first;
         name < records->fields + records->n_fields; name++) {
        if (grn_names_find(names, name->text, name->length) != GRN_NOT_FOUND)
            return GRN_RECORD_FAIL(records, err, "the name '%.60s' is repeated", name->text);
        GRN_OR_RETURN(grn_names_add(names, name->text, name->length, err));
    }
    return GRN_OK;
}

grn_status grn_square_header(grn_records *records, grn_names *names, grn_error *err)
{
    return read_header(records, false, names, err);
}

grn_status grn_matrix_header(grn_records *records, grn_names *names, grn_error *err)
{
    return read_header(records, true, names, err);
}

typedef struct {
    grn_records *records;
    const grn_names *names;
    grn_names *rows; /* Those read so far. */
    bool has_names, is_oblong;
} matrix;

static grn_status find_row_names(matrix *read, grn_error *err)
{
    grn_records *records = read->records;
    grn_records_mark(records);
    GRN_OR_RETURN(grn_records_next(records, err));
    read->has_names =
        records->n_fields > 0 && (records->n_cells > read->names->count || is_text(records, 0)) &&
        ((read->is_oblong && is_text(records, 0)) ||
         grn_names_find(read->names, records->fields[0].text, SIZE_MAX) != GRN_NOT_FOUND);
    grn_records_rewind(records);
    return GRN_OK;
}

/* *row becomes the line's place in the header, or if the matrix may be oblong, in the file. */
static grn_status name_row(const matrix *read, size_t *row, grn_error *err)
{
    grn_records *records = read->records;
    size_t place = read->rows->count;
    if (place == read->names->count && !(read->is_oblong && read->has_names))
        return GRN_RECORD_FAIL(records, err, "not square: more rows than the header's %s names",
                               grn_describe_count(place).text);
    const char *name =
        read->has_names ? grn_scan_field(records).text : grn_names_at(read->names, place);
    *row = read->is_oblong ? place : grn_names_find(read->names, name, SIZE_MAX);
    if (*row == GRN_NOT_FOUND)
        return GRN_RECORD_FAIL(records, err, "'%.60s' is not in the header", name);
    if (grn_names_find(read->rows, name, SIZE_MAX) != GRN_NOT_FOUND)
        return GRN_RECORD_FAIL(records, err, "a second row for '%.60s'", name);
    return grn_names_add(read->rows, name, SIZE_MAX, err);
}

static grn_status read_values(const matrix *read, double *values, grn_error *err)
{
    size_t taken, count = read->names->count;
    GRN_OR_RETURN(grn_scan_numbers(read->records, read->has_names, values, count, &taken, err));
    taken += grn_scan_surplus(read->records);
    if (taken != count)
        return GRN_RECORD_FAIL(read->records, err, "%zu values, but the header has %zu names",
                               taken, count);
    return GRN_OK;
}

static grn_status read_rows(matrix *read, grn_row_taker take, void *taker, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_records *records = read->records;
    double *values = GRN_NEW(&pool, double, read->names->count);
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(find_row_names(read, err));
    while ((status = grn_scan_line(records, err)) == GRN_OK && records->scanner->cursor) {
        size_t row;
        GRN_OR_CLEANUP(name_row(read, &row, err));
        GRN_OR_CLEANUP(read_values(read, values, err));
        GRN_OR_CLEANUP(take(taker, row, values, err));
    }
    if (status == GRN_OK && read->rows->count < read->names->count &&
        !(read->is_oblong && read->has_names))
        status = GRN_FAIL(err, GRN_ERR_INPUT, "%s: not square: %zu rows for %zu columns",
                          records->name, read->rows->count, read->names->count);
cleanup:
    grn_pool_free(&pool);
    return status;
}

grn_status grn_square_rows(grn_records *records, const grn_names *names, grn_row_taker take,
                           void *taker, grn_error *err)
{
    grn_names rows = {0};
    matrix read = {.records = records, .names = names, .rows = &rows};
    grn_status status = read_rows(&read, take, taker, err);
    grn_names_free(&rows);
    return status;
}

grn_status grn_matrix_rows(grn_records *records, const grn_names *names, grn_names *rows,
                           grn_row_taker take, void *taker, grn_error *err)
{
    matrix read = {.records = records, .names = names, .rows = rows, .is_oblong = true};
    return read_rows(&read, take, taker, err);
}
