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
static size_t first_name(const grn_records *row, const grn_names *header, bool starts_with_number)
{
    for (size_t i = 1; i < row->n_fields; i++)
        if (is_text(row, i))
            return GRN_NOT_FOUND;
    if (row->n_fields == 0 || header->count < 2)
        return GRN_NOT_FOUND;
    size_t named = grn_names_find(header, row->fields[0].text, row->fields[0].length);
    if (named != GRN_NOT_FOUND && row->n_fields == header->count + 1)
        return 0;
    if (starts_with_number)
        return GRN_NOT_FOUND;
    if (named != GRN_NOT_FOUND)
        return named == 0 && row->n_cells > header->count ? 0 : 1;
    /* Without row names, only its size tells a matrix from three columns of numbered edges. */
    return !is_text(row, 0) && header->count > 3 ? 0 : GRN_NOT_FOUND;
}

static grn_status find_names(grn_records *records, size_t *first, grn_error *err)
{
    grn_status status;
    grn_names header = {0};
    grn_records_mark(records);
    GRN_OR_CLEANUP(grn_records_next(records, err));
    bool starts_with_number =
        records->n_fields && records->fields[0].length && !is_text(records, 0);
    for (size_t i = 0; i < records->n_fields; i++)
        GRN_OR_CLEANUP(
            grn_names_add(&header, records->fields[i].text, records->fields[i].length, err));
    GRN_OR_CLEANUP(grn_records_next(records, err));
    *first = first_name(records, &header, starts_with_number);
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

grn_status grn_square_header(grn_records *records, grn_names *names, grn_error *err)
{
    size_t first;
    GRN_OR_RETURN(find_names(records, &first, err));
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

static grn_status has_row_names(grn_records *records, const grn_names *names, bool *has_names,
                                grn_error *err)
{
    grn_records_mark(records);
    GRN_OR_RETURN(grn_records_next(records, err));
    *has_names = records->n_fields > 0 &&
                 (records->n_cells > names->count || is_text(records, 0)) &&
                 grn_names_find(names, records->fields[0].text, SIZE_MAX) != GRN_NOT_FOUND;
    grn_records_rewind(records);
    return GRN_OK;
}

/* Reads the present line. *row is its position, and is replaced by its name's. */
static grn_status read_row(grn_records *records, const grn_names *names, bool has_name, size_t *row,
                           double *values, grn_error *err)
{
    if (*row == names->count)
        return GRN_RECORD_FAIL(records, err, "not square: more rows than the header's %s names",
                               grn_describe_count(names->count).text);
    if (has_name) {
        grn_field name = grn_scan_field(records);
        if ((*row = grn_names_find(names, name.text, name.length)) == GRN_NOT_FOUND)
            return GRN_RECORD_FAIL(records, err, "'%.60s' is not in the header", name.text);
    }
    size_t taken;
    GRN_OR_RETURN(grn_scan_numbers(records, has_name, values, names->count, &taken, err));
    taken += grn_scan_surplus(records);
    if (taken != names->count)
        return GRN_RECORD_FAIL(records, err, "%zu values, but the header has %zu names", taken,
                               names->count);
    return GRN_OK;
}

grn_status grn_square_rows(grn_records *records, const grn_names *names, grn_row_taker take,
                           void *taker, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    double *values = GRN_NEW(&pool, double, names->count);
    bool *seen = GRN_NEW(&pool, bool, names->count), has_names;
    size_t n_rows = 0;
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    GRN_OR_CLEANUP(has_row_names(records, names, &has_names, err));
    while ((status = grn_scan_line(records, err)) == GRN_OK && records->scanner->cursor) {
        size_t row = n_rows++;
        GRN_OR_CLEANUP(read_row(records, names, has_names, &row, values, err));
        if (seen[row])
            GRN_OR_CLEANUP(GRN_RECORD_FAIL(records, err, "a second row for '%.60s'",
                                           grn_names_at(names, row)));
        seen[row] = true;
        GRN_OR_CLEANUP(take(taker, row, values, err));
    }
    if (status == GRN_OK && n_rows < names->count)
        status = GRN_FAIL(err, GRN_ERR_INPUT, "%s: not square: %zu rows for %zu columns",
                          records->name, n_rows, names->count);
cleanup:
    grn_pool_free(&pool);
    return status;
}
