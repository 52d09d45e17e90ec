/* Lists of gene names, and how they match the genes of the data. */
#include "core/pool.h"
#include "text/dataset.h"
#include "text/scanner.h"
#include "text/vocabulary.h"

enum { COLUMNS_TRIED = 16 };

static grn_status fold_all(const grn_names *names, grn_names *folded, grn_error *err)
{
    for (size_t i = 0; i < names->count; i++)
        GRN_OR_RETURN(
            grn_names_add(folded, grn_fold_case(grn_names_at(names, i)).text, SIZE_MAX, err));
    return GRN_OK;
}

static bool holds(const grn_names *names, const char *name, size_t length)
{
    return grn_names_find(names, name, length) != GRN_NOT_FOUND;
}

static grn_status add_once(grn_names *list, const char *name, size_t length, grn_error *err)
{
    return length == 0 || holds(list, name, length) ? GRN_OK
                                                    : grn_names_add(list, name, length, err);
}

typedef struct {
    const grn_names *folded;
    grn_names columns[COLUMNS_TRIED], everything;
    size_t n_known[COLUMNS_TRIED], n_lines;
} list_reader;

static bool is_known(const list_reader *reader, const char *name)
{
    return holds(reader->folded, grn_fold_case(name).text, SIZE_MAX);
}

/* A field that is no gene's name may be several names with spaces between them. */
static grn_status add_field(list_reader *reader, grn_names *list, grn_field field, grn_error *err)
{
    folded_name first = grn_fold_case(field.text);
    first.text[strcspn(first.text, " ")] = '\0';
    if (is_known(reader, field.text) || !is_known(reader, first.text))
        return add_once(list, field.text, field.length, err);
    for (const char *at = field.text; *(at += strspn(at, " ")); at += strcspn(at, " "))
        GRN_OR_RETURN(add_once(list, at, strcspn(at, " "), err));
    return GRN_OK;
}

static grn_status add_line(list_reader *reader, const grn_records *records, grn_error *err)
{
    bool is_first = reader->n_lines++ == 0;
    for (size_t i = 0; i < records->n_fields && (is_first || i < COLUMNS_TRIED); i++) {
        grn_field field = records->fields[i];
        bool known = is_known(reader, field.text);
        if (is_first && !known && grn_is_list_heading(field.text))
            continue;
        if (is_first)
            GRN_OR_RETURN(add_field(reader, &reader->everything, field, err));
        if (i < COLUMNS_TRIED) {
            GRN_OR_RETURN(add_field(reader, &reader->columns[i], field, err));
            reader->n_known[i] += known;
        }
    }
    return GRN_OK;
}

/* The first column that matches at least half as well as the best: an edge list's regulators. */
static grn_names *chosen_column(list_reader *reader)
{
    size_t most = 0, column = 0;
    for (size_t i = 0; i < COLUMNS_TRIED; i++)
        most = reader->n_known[i] > most ? reader->n_known[i] : most;
    while (2 * reader->n_known[column] < most)
        column++;
    return reader->n_lines == 1 ? &reader->everything : &reader->columns[column];
}

grn_status grn_read_list(grn_records *records, const grn_names *known, grn_names *list,
                         grn_error *err)
{
    grn_status status;
    grn_names folded = {0};
    list_reader reader = {.folded = &folded};
    GRN_OR_CLEANUP(fold_all(known, &folded, err));
    while ((status = grn_records_next(records, err)) == GRN_OK && records->n_fields)
        GRN_OR_CLEANUP(add_line(&reader, records, err));
    grn_names *chosen = chosen_column(&reader);
    *list = *chosen;
    *chosen = (grn_names){0};
    if (status == GRN_OK && list->count == 0)
        status = GRN_FAIL(err, GRN_ERR_INPUT, "%s: the list is empty", records->name);
cleanup:
    for (size_t i = 0; i < COLUMNS_TRIED; i++)
        grn_names_free(&reader.columns[i]);
    grn_names_free(&reader.everything);
    grn_names_free(&folded);
    return status;
}
