/* Finds a text's separator, decimal mark and titles from its first lines. */
#include <string.h>

#include "text/scanner.h"

enum { HEAD_RECORDS = 100, FEWEST_HEAD_RECORDS = 12, HEAD_BYTES = 1 << 19, FIELDS_JUDGED = 64 };

bool grn_head_is_full(const grn_records *records, size_t n_records)
{
    size_t bytes = records->scanner->next.at - records->scanner->mark.at;
    return n_records == HEAD_RECORDS || (n_records >= FEWEST_HEAD_RECORDS && bytes > HEAD_BYTES) ||
           bytes > GRN_LONGEST_LINE / 4;
}

typedef struct {
    size_t n_fields, n_cells, n_numbers;
} line_shape;

/* The first lines, as one separator cuts them. */
typedef struct {
    char separator;
    line_shape lines[HEAD_RECORDS];
    size_t n_lines, n_divided;
    size_t width; /* The commonest. */
    size_t merit;
    size_t points, commas; /* Fields that prove each decimal mark. */
    /* A bit for each column that holds the likes of 1.234, of 1,234 and of 987. */
    uint64_t either_point, either_comma, wholes;
} trial;

static bool weigh_field(trial *tried, grn_field field, size_t column)
{
    double value;
    uint64_t bit = (uint64_t)1 << column;
    grn_cell kind = grn_cell_read(field, 0, &value);
    if (kind == GRN_CELL_AMBIGUOUS) {
        *(strchr(field.text, '.') ? &tried->either_point : &tried->either_comma) |= bit;
    } else if (kind == GRN_CELL_NUMBER) {
        char shown = grn_decimal_shown(field);
        tried->points += shown == '.';
        tried->commas += shown == ',';
        tried->wholes |= !shown && value != 0 && tried->n_lines > 1 ? bit : 0;
    }
    return kind == GRN_CELL_AMBIGUOUS || kind == GRN_CELL_NUMBER;
}

/* A separator is good if it cuts many lines alike, and into numbers. */
static void judge(trial *tried)
{
    size_t most_alike = 0;
    for (const line_shape *line = tried->lines; line < tried->lines + tried->n_lines; line++) {
        size_t alike = 0, numbers = 0, width = 0;
        for (const line_shape *other = tried->lines; other < tried->lines + tried->n_lines; other++)
            if (other->n_cells == line->n_cells) {
                alike++;
                numbers += other->n_numbers;
                width = other->n_fields > width ? other->n_fields : width;
            }
        if (line->n_cells > 1 && alike >= most_alike) {
            most_alike = alike;
            tried->width = width;
            tried->merit = alike + numbers;
        }
    }
    if (2 * tried->n_divided < tried->n_lines)
        tried->merit = tried->width = 0;
}

static grn_status try_separator(grn_records *records, char separator, trial *tried, grn_error *err)
{
    *tried = (trial){.separator = separator};
    records->separator = separator;
    grn_records_mark(records);
    while (!grn_head_is_full(records, tried->n_lines)) {
        GRN_OR_RETURN(grn_records_next(records, err));
        if (records->n_fields == 0)
            break;
        line_shape *line = &tried->lines[tried->n_lines++];
        *line = (line_shape){records->n_fields, records->n_cells, 0};
        tried->n_divided += records->n_cells > 1;
        for (size_t i = 0; i < records->n_fields && i < FIELDS_JUDGED; i++)
            line->n_numbers += weigh_field(tried, records->fields[i], i);
    }
    grn_records_rewind(records);
    judge(tried);
    return GRN_OK;
}

/* 1.234 and 987 in one column, with nothing like 1.5 anywhere, may be counts in thousands. */
static char decimal_mark(const trial *tried)
{
    if (tried->points || tried->commas)
        return tried->points >= tried->commas ? '.' : ',';
    if ((tried->either_point | tried->either_comma) & tried->wholes)
        return 0;
    if (tried->either_comma)
        return tried->separator == ';' && !tried->either_point ? ',' : 0;
    return tried->separator == ';' && !tried->either_point ? 0 : '.';
}

/* Lines of one field are titles. So are others that do not fit the table, if a header follows. */
static size_t count_titles(const trial *tried)
{
    size_t lone = 0;
    while (lone < tried->n_lines && tried->lines[lone].n_fields == 1)
        lone++;
    if (tried->width < 2 || lone == tried->n_lines)
        return 0;
    for (size_t i = lone; i + 1 < tried->n_lines; i++) {
        const line_shape *line = &tried->lines[i];
        if (line->n_fields > 1 && line->n_fields + 1 >= tried->width &&
            line->n_fields <= tried->width)
            return line->n_numbers < (lone ? line->n_fields : 1) && line[1].n_numbers > 0 ? i
                                                                                          : lone;
    }
    return lone;
}

grn_status grn_find_dialect(grn_records *records, grn_text_shape shape, grn_error *err)
{
    trial best, tried;
    GRN_OR_RETURN(try_separator(records, '\t', &best, err));
    bool has_tabs = best.merit > 0 && best.lines[0].n_cells > 1;
    for (const char *other = shape == GRN_TEXT_LIST ? ";,|" : ";,| "; *other && !has_tabs;
         other++) {
        GRN_OR_RETURN(try_separator(records, *other, &tried, err));
        if (tried.merit > best.merit)
            best = tried;
    }
    records->separator = best.separator;
    records->decimal = decimal_mark(&best);
    records->n_titles = shape == GRN_TEXT_LIST || grn_is_gct(records) ? 0 : count_titles(&best);
    for (size_t i = 0; i < records->n_titles; i++)
        GRN_OR_RETURN(grn_records_next(records, err));
    return GRN_OK;
}
