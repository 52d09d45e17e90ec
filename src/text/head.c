/* Reads a table's header and tallies what its first rows hold. */
#include <math.h>
#include <stdlib.h>

#include "core/sizes.h"
#include "text/annotations.h"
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
    bool is_plain = records->decimal == '.' && grn_parse_number(field.text, field.length, &value) &&
                    isfinite(value);
    grn_cell kind = is_plain ? GRN_CELL_NUMBER : grn_cell_read(field, records->decimal, &value);
    tally->n_large += fabs(value) > 20;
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

/* Rows of words between the header and the numbers: a second header, or the samples' groups. A row
 * with nothing but a name may follow them, as pandas writes it. */
static grn_status count_label_rows(grn_records *records, size_t *n_rows, grn_error *err)
{
    enum { MOST_LABEL_ROWS = 64, JUDGED = 64 };
    *n_rows = 0;
    for (size_t row = 0, n_words = 0; row <= MOST_LABEL_ROWS; row++) {
        GRN_OR_RETURN(grn_records_next(records, err));
        size_t width = size_min(records->n_fields, JUDGED);
        column_tally cells = {0};
        for (size_t i = 1; i < width; i++)
            tally_cell(&cells, records, i, 0);
        if (row > 0 && width == 1)
            continue;
        if (width < 3 || cells.n_numbers > 0 || 2 * (size_t)cells.n_words < width) {
            *n_rows = 2 * (size_t)cells.n_numbers > n_words ? row : 0;
            break;
        }
        n_words = cells.n_words;
    }
    return GRN_OK;
}

/* ARACNe heads every such row "Description", and names it in the second column. */
static grn_status read_label_row(grn_records *records, table_head *head, grn_error *err)
{
    grn_status status;
    grn_column column = {0};
    GRN_OR_CLEANUP(grn_records_next(records, err));
    head->is_described |= strcmp(grn_field_at(records, 0).text, "Description") == 0;
    for (size_t i = 0; i < head->headings.count; i++)
        GRN_OR_CLEANUP(grn_append_field(&column, grn_field_at(records, i), err));
    if (records->n_fields > 1)
        GRN_OR_CLEANUP(grn_take_annotation(
            &head->labels, grn_field_at(records, head->is_described).text, &column, err));
cleanup:
    grn_column_free(&column);
    return status;
}

/* Tallies the rows that come next, and counts those that are wider than the header. */
static grn_status tally_rows(grn_records *records, table_head *head, size_t *n_wider,
                             grn_error *err)
{
    size_t width = head->headings.count;
    if (!(head->tallies = calloc(width + 2, sizeof *head->tallies)))
        return GRN_FAIL(err, GRN_ERR_MEMORY, "%s: out of memory", records->name);
    for (*n_wider = 0; !grn_head_is_full(records, head->n_rows); head->n_rows++) {
        GRN_OR_RETURN(grn_records_next(records, err));
        if (records->n_fields == 0)
            break;
        *n_wider += records->n_fields == width + 1;
        for (size_t i = 0; i <= width; i++)
            tally_cell(&head->tallies[i], records, i, head->n_rows);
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
    while (head->tallies[start].n_empty == head->n_rows && start + 1 < NAME_CANDIDATES &&
           start + 1 < head->headings.count && !*grn_names_at(&head->headings, start))
        start++;
    const char *corner = grn_names_at(&head->headings, start);
    if (grn_heading_kind(corner) != HEADING_OTHER)
        return true;
    bool rises = true, is_distinct_whole = true;
    double value, previous = -INFINITY;
    for (size_t i = start + 1; i < head->headings.count && i < 48; i++) {
        const char *text = grn_names_at(&head->headings, i);
        grn_cell kind = grn_cell_read((grn_field){text, strlen(text)}, decimal, &value);
        if (kind == GRN_CELL_TEXT && (head->tallies[i].n_numbers > 0 || head->n_rows == 0))
            return true;
        if (kind == GRN_CELL_TEXT)
            continue;
        n_numbers += kind != GRN_CELL_MISSING;
        n_fractions += head->tallies[i].n_fractions;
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

/* Leaves the records where they were. */
static grn_status look_ahead(grn_records *records, table_head *head, size_t *n_label_rows,
                             size_t *n_wider, grn_error *err)
{
    grn_records_mark(records);
    GRN_OR_RETURN(grn_records_next(records, err));
    if (records->n_fields == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the file is empty: it holds no table",
                        records->name);
    GRN_OR_RETURN(copy_headings(records, &head->headings, err));
    text_place under_header = records->scanner->next;
    if (*n_label_rows == SIZE_MAX) {
        under_header.at -= records->scanner->mark.at;
        GRN_OR_RETURN(count_label_rows(records, n_label_rows, err));
        under_header.at += records->scanner->mark.at;
        records->scanner->next = under_header;
    }
    for (size_t i = 0; i < *n_label_rows && !grn_head_is_full(records, 0); i++)
        GRN_OR_RETURN(grn_records_next(records, err));
    GRN_OR_RETURN(tally_rows(records, head, n_wider, err));
    grn_records_rewind(records);
    return GRN_OK;
}

grn_status grn_read_head(grn_records *records, size_t n_label_rows, table_head *head,
                         grn_error *err)
{
    size_t n_wider;
    bool is_formal = n_label_rows != SIZE_MAX;
    GRN_OR_RETURN(look_ahead(records, head, &n_label_rows, &n_wider, err));
    head->has_header = is_formal || n_label_rows > 0 || is_header(head, records->decimal);
    GRN_OR_RETURN(settle_header(records, head, err));

    /* A header that starts with "gene" above names and then numbers has lost its end instead. */
    head->has_row_names = head->has_header && !is_formal && 2 * n_wider > head->n_rows &&
                          records->n_fields == head->headings.count &&
                          head->tallies[0].n_fractions == 0 &&
                          (grn_heading_kind(records->fields[0].text) == HEADING_OTHER ||
                           head->tallies[1].n_words > 0);
    if (head->has_row_names) {
        grn_names_free(&head->headings);
        GRN_OR_RETURN(grn_names_add(&head->headings, "", 0, err));
        GRN_OR_RETURN(copy_headings(records, &head->headings, err));
    }
    for (size_t i = 0; i < n_label_rows && records->n_fields > 0; i++)
        GRN_OR_RETURN(read_label_row(records, head, err));
    return GRN_OK;
}

void grn_head_free(table_head *head)
{
    free(head->tallies);
    grn_frame_free(&head->labels);
    grn_names_free(&head->last_cells);
    grn_names_free(&head->headings);
    for (size_t i = 0; i < NAME_CANDIDATES; i++)
        grn_names_free(&head->first_cells[i]);
}
