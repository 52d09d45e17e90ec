/* Lists of gene names, and tables that hold one. */
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "core/format.h"
#include "expression/match.h"
#include "text/dataset.h"
#include "text/scanner.h"
#include "text/vocabulary.h"

enum { COLUMNS_TRIED = 32 };

typedef struct {
    const grn_matcher *known;
    grn_names columns[COLUMNS_TRIED], everything;
    size_t n_known[COLUMNS_TRIED], n_lines;
    bool is_target[COLUMNS_TRIED];
    size_t flag; /* The column that says which lines count, or GRN_NOT_FOUND. */
} list_reader;

static grn_status add_once(grn_names *list, const char *name, size_t length, grn_error *err)
{
    return length == 0 || grn_names_find(list, name, length) != GRN_NOT_FOUND
               ? GRN_OK
               : grn_names_add(list, name, length, err);
}

/* A field that is no gene's name may be several names with spaces between them. */
static grn_status add_field(list_reader *reader, grn_names *list, grn_field field, bool is_known,
                            grn_error *err)
{
    char first[256];
    snprintf(first, sizeof first, "%.*s", (int)strcspn(field.text, " "), field.text);
    if (is_known || !strchr(field.text, ' ') || !grn_matcher_knows(reader->known, first))
        return add_once(list, field.text, field.length, err);
    for (const char *at = field.text; *(at += strspn(at, " ")); at += strcspn(at, " "))
        GRN_OR_RETURN(add_once(list, at, strcspn(at, " "), err));
    return GRN_OK;
}

/* +1 for yes, -1 for no, and 0 for anything else. */
static int answer_in(grn_field field)
{
    static const char *const answers[] = {"yes", "no", "true", "false", "y", "n", "1", "0"};
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++)
        if (strcasecmp(field.text, answers[i]) == 0)
            return i % 2 ? -1 : 1;
    return 0;
}

static grn_status add_line(list_reader *reader, const grn_records *records, grn_error *err)
{
    bool is_first = reader->n_lines++ == 0;
    if (reader->flag != GRN_NOT_FOUND && answer_in(grn_field_at(records, reader->flag)) <= 0)
        return GRN_OK;
    for (size_t i = 0; i < records->n_fields && (is_first || i < COLUMNS_TRIED); i++) {
        grn_field field = records->fields[i];
        bool known = grn_matcher_knows(reader->known, field.text);
        if (is_first && i < COLUMNS_TRIED)
            reader->is_target[i] = strncasecmp(field.text, "target", strlen("target")) == 0;
        if (is_first && !known && grn_is_list_heading(field.text))
            continue;
        if (is_first)
            GRN_OR_RETURN(add_field(reader, &reader->everything, field, known, err));
        if (i < COLUMNS_TRIED) {
            GRN_OR_RETURN(add_field(reader, &reader->columns[i], field, known, err));
            reader->n_known[i] += known;
        }
    }
    return GRN_OK;
}

/* The first column that matches at least half as well as the best, or an edge list's regulators. */
static grn_names *chosen_column(list_reader *reader)
{
    size_t most = 0, column = 0;
    for (size_t i = 0; i < COLUMNS_TRIED; i++)
        most = reader->n_known[i] > most ? reader->n_known[i] : most;
    for (size_t i = COLUMNS_TRIED, n_fitting = 0; i-- > 0;)
        if (2 * reader->n_known[i] >= most && (n_fitting++ == 0 || !reader->is_target[i] || !most))
            column = i;
    return reader->n_lines == 1 ? &reader->everything : &reader->columns[column];
}

/* Leaves the records unread. */
static grn_status read_names(grn_records *records, const grn_matcher *known, size_t flag,
                             grn_names *list, grn_error *err)
{
    grn_status status;
    list_reader reader = {.known = known, .flag = flag};
    grn_records_mark(records);
    while ((status = grn_records_next(records, err)) == GRN_OK && records->n_fields)
        GRN_OR_CLEANUP(add_line(&reader, records, err));
    grn_names *chosen = chosen_column(&reader);
    *list = *chosen;
    *chosen = (grn_names){0};
cleanup:
    grn_records_rewind(records);
    for (size_t i = 0; i < COLUMNS_TRIED; i++)
        grn_names_free(&reader.columns[i]);
    grn_names_free(&reader.everything);
    return status;
}

typedef struct {
    size_t n_yes, n_no, n_other;
    bool has_words;
} answers;

/* *shift is 1 if the lines start with R's row names, which have no heading. */
static grn_status count_answers(grn_records *records, grn_names *headings, size_t *shift,
                                answers *counts, grn_error *err)
{
    grn_status status;
    grn_records_mark(records);
    GRN_OR_CLEANUP(grn_records_next(records, err));
    for (size_t i = 0; i < records->n_cells && i < COLUMNS_TRIED; i++)
        GRN_OR_CLEANUP(grn_names_add(headings, records->fields[i].text, SIZE_MAX, err));
    size_t width = records->n_cells;
    while ((status = grn_records_next(records, err)) == GRN_OK && records->n_fields) {
        *shift = records->n_cells == width + 1;
        for (size_t i = 0; i < headings->count; i++) {
            grn_field field = grn_field_at(records, i + *shift);
            counts[i].n_yes += answer_in(field) > 0;
            counts[i].n_no += answer_in(field) < 0;
            counts[i].n_other += answer_in(field) == 0 && !grn_is_missing(field);
            counts[i].has_words |= answer_in(field) != 0 && field.length > 1;
        }
    }
cleanup:
    grn_records_rewind(records);
    return status;
}

static bool asks_if_regulator(const char *heading)
{
    static const char *const questions[] = {"tf", "regulator", "transcriptionfactor"};
    char letters[32] = {0};
    for (size_t length = 0; *heading && length + 1 < sizeof letters; heading++)
        if (isalpha((unsigned char)*heading))
            letters[length++] = *heading;
    const char *subject = letters + (strncasecmp(letters, "is", 2) == 0 ? 2 : 0);
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++)
        if (strcasecmp(subject, questions[i]) == 0)
            return true;
    return false;
}

/* A table of candidates may say which are regulators, as that of Lambert et al. does. */
static grn_status find_flag(grn_records *records, const grn_notes *notes, size_t *flag,
                            grn_error *err)
{
    grn_names headings = {0};
    answers counts[COLUMNS_TRIED] = {{0}};
    size_t shift = 0, unused = GRN_NOT_FOUND;
    grn_status status = count_answers(records, &headings, &shift, counts, err);
    for (size_t i = 0; i < headings.count && *flag == GRN_NOT_FOUND; i++) {
        if (counts[i].n_other > 0 || counts[i].n_no == 0 || counts[i].n_yes == 0)
            continue;
        unused = counts[i].has_words && unused == GRN_NOT_FOUND ? i : unused;
        if (!asks_if_regulator(grn_names_at(&headings, i)))
            continue;
        *flag = i + shift;
        grn_note(notes, "%s: taking the %s lines that say yes under '%.60s', and not the other %s",
                 records->name, grn_describe_count(counts[i].n_yes).text,
                 grn_names_at(&headings, i), grn_describe_count(counts[i].n_no).text);
    }
    if (*flag == GRN_NOT_FOUND && unused != GRN_NOT_FOUND)
        grn_warn(notes, "%s: every line is taken, whether column %zu ('%.60s') says yes or no",
                 records->name, unused + shift + 1, grn_names_at(&headings, unused));
    grn_names_free(&headings);
    return status;
}

static grn_status read_table(grn_records *records, const grn_matcher *known, const grn_notes *notes,
                             grn_names *list, bool *matches, grn_error *err)
{
    size_t flag = GRN_NOT_FOUND;
    GRN_OR_RETURN(find_flag(records, notes, &flag, err));
    GRN_OR_RETURN(read_names(records, known, flag, list, err));
    *matches = false;
    for (size_t i = 0; i < list->count && !*matches; i++)
        *matches = grn_matcher_knows(known, grn_names_at(list, i));
    return GRN_OK;
}

grn_status grn_read_list(grn_records *records, const grn_names *known, const grn_notes *notes,
                         grn_names *list, grn_error *err)
{
    grn_status status;
    grn_matcher matcher = {0};
    grn_names spaced = {0};
    bool matches;
    GRN_OR_CLEANUP(grn_matcher_init(&matcher, known, NULL, err));
    GRN_OR_CLEANUP(read_table(records, &matcher, notes, list, &matches, err));
    if (list->count == 0)
        GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT, "%s: the list is empty", records->name));
    /* A name may hold a space, so spaces part columns, as R writes them, only as a last resort. */
    records->separator = ' ';
    if (!matches && read_table(records, &matcher, notes, &spaced, &matches, err) == GRN_OK &&
        matches) {
        grn_names_free(list);
        *list = spaced;
        spaced = (grn_names){0};
    }
cleanup:
    grn_names_free(&spaced);
    grn_matcher_free(&matcher);
    return status;
}
