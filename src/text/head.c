/* Reads a table's header and tallies what its first rows hold. */
#include <math.h>

#include "text/layout.h"
#include "text/scanner.h"

/* Text such as 1.2.3, 5% or $4 is a damaged number, which must not pass for an annotation. */
static bool is_word(grn_field field)
{
    return field.text[strspn(field.text, "0123456789+-.,%$' eE")] ||
           !strpbrk(field.text, "0123456789");
}

static void tally_cell(column_tally *tally, const grn_records *records, size_t column, size_t row)
{
    grn_field field = grn_field_at(records, column);
    double value;
    grn_cell kind = grn_cell_read(field, records->decimal, &value);
    tally->n_empty += field.length == 0;
    if (kind == GRN_CELL_MISSING)
        tally->n_missing++;
    else if (kind == GRN_CELL_TEXT && is_word(field))
        tally->n_words++;
    else
        tally->n_numbers++;
    tally->n_fractions += kind == GRN_CELL_NUMBER && value != floor(value);
    tally->counts_rows =
        (row == 0 || tally->counts_rows) && (value == (double)row || value == (double)row + 1);
}

static grn_status copy_headings(const grn_records *records, grn_names *headings, grn_error *err)
{
    for (size_t i = 0; i < records->n_fields; i++)
        GRN_OR_RETURN(
            grn_names_add(headings, records->fields[i].text, records->fields[i].length, err));
    return GRN_OK;
}

/* Tallies the rows that come next, and counts those that are wider than the header. */
static grn_status tally_rows(grn_records *records, table_head *head, size_t *n_wider,
                             grn_error *err)
{
    size_t width = head->headings.count;
    for (*n_wider = 0; !grn_head_is_full(records, head->n_rows); head->n_rows++) {
        GRN_OR_RETURN(grn_records_next(records, err));
        if (records->n_fields == 0)
            break;
        *n_wider += records->n_fields == width + 1;
        for (size_t i = 0; i < EDGE_COLUMNS && i <= width; i++) {
            tally_cell(&head->left[i], records, i, head->n_rows);
            tally_cell(&head->right[i], records, width - i, head->n_rows);
        }
        for (size_t i = 0; i < NAME_CANDIDATES; i++)
            GRN_OR_RETURN(
                grn_names_add(&head->first_cells[i], grn_field_at(records, i).text, SIZE_MAX, err));
        GRN_OR_RETURN(
            grn_names_add(&head->last_cells, grn_field_at(records, width - 1).text, SIZE_MAX, err));
    }
    return GRN_OK;
}

/* A first line of numbers names time points or samples if they rise all the way, or if they are
 * distinct whole numbers above fractional data. */
static bool is_header(const table_head *head, char decimal)
{
    size_t start = 0, n_numbers = 0, n_fractions = 0;
    while (head->left[start].n_empty == head->n_rows && start + 1 < NAME_CANDIDATES &&
           start + 1 < head->headings.count && !*grn_names_at(&head->headings, start))
        start++;
    const char *corner = grn_names_at(&head->headings, start);
    if (grn_heading_kind(corner) != HEADING_OTHER)
        return true;
    bool rises = true, is_distinct_whole = true;
    double value, previous = -INFINITY;
    for (size_t i = start + 1; i < head->headings.count && i < EDGE_COLUMNS; i++) {
        const char *text = grn_names_at(&head->headings, i);
        grn_cell kind = grn_cell_read((grn_field){text, strlen(text)}, decimal, &value);
        if (kind == GRN_CELL_TEXT && (head->left[i].n_numbers > 0 || head->n_rows == 0))
            return true;
        if (kind == GRN_CELL_TEXT)
            continue;
        n_numbers += kind != GRN_CELL_MISSING;
        n_fractions += head->left[i].n_fractions;
        rises &= value > previous;
        is_distinct_whole &= value >= 0 && value == floor(value) &&
                             grn_names_find(&head->headings, text, SIZE_MAX) == i;
        previous = value;
    }
    return n_numbers == 0 ||
           (n_numbers >= 4 && rises &&
            (is_distinct_whole || is_word((grn_field){corner, strlen(corner)}))) ||
           (n_numbers >= 2 && is_distinct_whole && 2 * n_fractions > n_numbers * head->n_rows);
}

/* Takes a comment for the header if it fits the table, as numpy and others write it. */
static grn_status header_from_comment(grn_records *records, table_head *head, grn_error *err)
{
    const char *comment = records->scanner->last_comment;
    GRN_OR_RETURN(grn_scan_adopt(records, comment, comment + strlen(comment), err));
    GRN_OR_RETURN(grn_scan_split(records, err));
    if (records->n_fields != head->headings.count)
        return GRN_OK;
    grn_names numbers = head->headings;
    head->headings = (grn_names){0};
    grn_status status = copy_headings(records, &head->headings, err);
    head->has_header = status == GRN_OK && is_header(head, records->decimal);
    grn_names_free(&numbers);
    return status;
}

static grn_status settle_header(grn_records *records, table_head *head, grn_error *err)
{
    if (head->has_header)
        return grn_records_next(records, err);
    size_t n_comments = records->scanner->n_comments;
    grn_records_mark(records);
    GRN_OR_RETURN(grn_records_next(records, err));
    size_t width = records->n_fields;
    head->n_comments_above = records->scanner->n_comments - n_comments;
    if (head->n_comments_above > 0)
        GRN_OR_RETURN(header_from_comment(records, head, err));
    grn_records_rewind(records);
    if (!head->has_header)
        grn_names_free(&head->headings);
    while (head->headings.count < width)
        GRN_OR_RETURN(grn_names_add(&head->headings, "", 0, err));
    return GRN_OK;
}

grn_status grn_read_head(grn_records *records, bool must_have_header, table_head *head,
                         grn_error *err)
{
    size_t n_wider;
    grn_records_mark(records);
    GRN_OR_RETURN(grn_records_next(records, err));
    if (records->n_fields == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the file is empty: it holds no table",
                        records->name);
    GRN_OR_RETURN(copy_headings(records, &head->headings, err));
    GRN_OR_RETURN(tally_rows(records, head, &n_wider, err));
    grn_records_rewind(records);
    head->has_header = must_have_header || is_header(head, records->decimal);
    GRN_OR_RETURN(settle_header(records, head, err));

    /* A header that starts with "gene" above names and then numbers has lost its end instead. */
    head->has_row_names =
        head->has_header && !must_have_header && 2 * n_wider > head->n_rows &&
        records->n_fields == head->headings.count && head->left[0].n_fractions == 0 &&
        (grn_heading_kind(records->fields[0].text) == HEADING_OTHER || head->left[1].n_words > 0);
    if (!head->has_row_names) {
        memmove(head->right, head->right + 1, sizeof head->right - sizeof *head->right);
        return GRN_OK;
    }
    grn_names_free(&head->headings);
    GRN_OR_RETURN(grn_names_add(&head->headings, "", 0, err));
    return copy_headings(records, &head->headings, err);
}

void grn_head_free(table_head *head)
{
    grn_names_free(&head->last_cells);
    grn_names_free(&head->headings);
    for (size_t i = 0; i < NAME_CANDIDATES; i++)
        grn_names_free(&head->first_cells[i]);
}
