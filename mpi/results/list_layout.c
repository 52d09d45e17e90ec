#include "results/list_layout.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A heading of genes is a stem with perhaps a qualifier on either side, such as regulatorId or
 * Name.TF. Of several, that with the earliest qualifier is taken. */
static const char QUALIFIERS[] = " genesymbol  gene symbol genename name node values geneid id ";
static const char SOURCE_STEMS[] =
    " source regulator regulators regulatory reg tf tfs "
    "transcriptionfactor from parent gene1 genea node1 nodea protein1 ";
static const char *const headings[N_COLUMNS] = {
    [SOURCE] = SOURCE_STEMS,
    [TARGET] = " target targets regulated tg to child gene2 geneb node2 nodeb protein2 ",
    [SCORE] = " score weight edgeweight importance mi mivalues probability strength label ",
    [SIGN] = " sign mor isstimulation mode effect function regulation type interaction ",
    [INHIBITS] = " isinhibition ",
    [DIRECTED] = " directed isdirected ",
    [TARGET_REGULATES] = " targetisregulator ",
    [P_VALUE] = " p pval pvalue padj q qval qvalue fdr rank "};
static const char ACTIVATING[] = " + activation activates activator positive up ";
static const char REPRESSING[] =
    " - repression represses repressor inhibition inhibits negative down ";

typedef struct {
    char text[40];
    size_t length;
} word;

/* In small letters, without punctuation or a number in front. Empty if it is very long. */
static word word_of(const char *text)
{
    word made = {0};
    if (strlen(text) + 3 > sizeof made.text)
        return made;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (isalpha(*at) || *at >= 0x80 || (isdigit(*at) && made.length > 0) || !text[1])
            made.text[made.length++] = (char)tolower(*at);
    return made;
}

/* Where some letters stand in a list " a b c ", or GRN_NOT_FOUND. */
static size_t place_in(const char *words, const char *letters, size_t length)
{
    char wanted[sizeof(word)] = " ";
    memcpy(mempcpy(wanted + 1, letters, length), " ", 2);
    const char *found = strstr(words, wanted);
    return found ? (size_t)(found - words) : GRN_NOT_FOUND;
}

static bool is_one_of(const char *text, const char *words)
{
    word plain = word_of(text);
    return place_in(words, plain.text, plain.length) != GRN_NOT_FOUND;
}

bool list_is_p_value(const char *heading)
{
    return is_one_of(heading, headings[P_VALUE]);
}

grn_cell list_value(const grn_records *records, size_t index, double *value)
{
    grn_field field = grn_field_at(records, index);
    grn_cell kind = grn_cell_read(field, records->decimal, value);
    if (kind == GRN_CELL_INFINITE)
        *value = field.text[0] == '-' ? -INFINITY : INFINITY;
    if (kind != GRN_CELL_TEXT || !is_one_of(field.text, " true false yes no "))
        return kind;
    *value = is_one_of(field.text, " true yes ");
    return GRN_CELL_NUMBER;
}

int list_sign(const grn_records *records, size_t index)
{
    double value;
    if (index == GRN_NOT_FOUND)
        return 0;
    if (list_value(records, index, &value) == GRN_CELL_NUMBER)
        return (value > 0) - (value < 0);
    const char *text = grn_field_at(records, index).text;
    return is_one_of(text, ACTIVATING) - is_one_of(text, REPRESSING);
}

/* How well a heading fits: lower is better, and GRN_NOT_FOUND is not at all. */
static size_t misfit(const char *heading, list_column kind)
{
    word plain = word_of(heading);
    if (kind > TARGET) {
        size_t place = place_in(headings[kind], plain.text, plain.length);
        return kind == SIGN || place == GRN_NOT_FOUND ? place : 0;
    }
    size_t best = GRN_NOT_FOUND;
    for (size_t cut = 0; cut < plain.length; cut++) {
        const char *tail = plain.text + cut;
        size_t rest = plain.length - cut, place = GRN_NOT_FOUND;
        if (place_in(headings[kind], tail, rest) != GRN_NOT_FOUND)
            place = place_in(QUALIFIERS, plain.text, cut);
        else if (place_in(headings[kind], plain.text, cut) != GRN_NOT_FOUND)
            place = place_in(QUALIFIERS, tail, rest);
        best = place < best ? place : best;
    }
    return best;
}

static void forget_columns(list_layout *layout)
{
    for (list_column kind = 0; kind < N_COLUMNS; kind++)
        layout->at[kind] = GRN_NOT_FOUND;
}

static void match_headings(const grn_records *header, size_t shift, list_layout *layout)
{
    forget_columns(layout);
    for (list_column kind = 0; kind < N_COLUMNS; kind++) {
        size_t best = GRN_NOT_FOUND;
        for (size_t i = 0; i < header->n_fields && i < COLUMNS_SEEN; i++) {
            size_t fit = misfit(header->fields[i].text, kind);
            layout->chose_genes |= kind <= TARGET && fit != GRN_NOT_FOUND && best != GRN_NOT_FOUND;
            layout->at[kind] = fit < best ? i + shift : layout->at[kind];
            best = fit < best ? fit : best;
        }
    }
    /* Beside a regulator, a plain "gene" is its target. */
    for (size_t i = 0; i < header->n_fields && layout->at[SOURCE] != GRN_NOT_FOUND; i++)
        if (layout->at[TARGET] == GRN_NOT_FOUND && is_one_of(header->fields[i].text, " gene "))
            layout->at[TARGET] = i + shift;
}

/* One heading is enough if it could not be a gene's own name, as TF and TG could. */
bool list_names_genes(const grn_records *records)
{
    list_layout layout = {0};
    match_headings(records, 0, &layout);
    grn_field source = grn_field_at(records, layout.at[SOURCE]);
    grn_field target = grn_field_at(records, layout.at[TARGET]);
    return (source.length && target.length) || source.length + target.length >= strlen("target");
}

enum { RECORDS_SEEN = 200 };

/* What some records' first fields hold, a bit for each. */
typedef struct {
    size_t width;
    uint64_t numbers, words;
    uint64_t not_zero, fractions, past_one;
} outline;

static void add_outline(const grn_records *records, outline *seen)
{
    seen->width = records->n_fields > seen->width ? records->n_fields : seen->width;
    for (size_t i = 0; i < records->n_fields && i < COLUMNS_SEEN; i++) {
        double value;
        grn_cell kind = list_value(records, i, &value);
        bool is_word = kind == GRN_CELL_TEXT && !isdigit((unsigned char)records->fields[i].text[0]);
        seen->words |= (uint64_t)is_word << i;
        seen->numbers |= (uint64_t)(kind != GRN_CELL_TEXT && kind != GRN_CELL_MISSING) << i;
        seen->not_zero |= (uint64_t)(fabs(value) > 0) << i;
        seen->fractions |= (uint64_t)(value > floor(value)) << i;
        seen->past_one |= (uint64_t)(fabs(value) > 1) << i;
    }
}

/* The start of a list. */
typedef struct {
    outline first, second, later, all;
    bool names_genes;
    bool is_indented; /* The first field is empty: the heading of row numbers, or a blank column. */
    bool has_index;
    bool recurs; /* One of the first two fields comes again, as a gene does and no heading. */
} opening;

static grn_status look_ahead(grn_records *records, opening *seen, grn_error *err)
{
    grn_status status;
    grn_names leading = {0};
    grn_records_mark(records);
    GRN_OR_CLEANUP(grn_records_next(records, err));
    *seen = (opening){.names_genes = list_names_genes(records),
                      .is_indented = records->n_fields > 2 && records->fields[0].length == 0};
    add_outline(records, &seen->first);
    seen->all = seen->first;
    for (size_t i = 0; i < 2; i++)
        GRN_OR_CLEANUP(grn_names_add(&leading, grn_field_at(records, seen->is_indented + i).text,
                                     SIZE_MAX, err));
    for (size_t count = 0; count < RECORDS_SEEN && records->n_fields; count++) {
        GRN_OR_CLEANUP(grn_records_next(records, err));
        add_outline(records, &seen->later);
        add_outline(records, &seen->all);
        if (count == 0) {
            seen->second = seen->later;
            seen->has_index = seen->is_indented && grn_field_at(records, 0).length > 0;
        }
        for (size_t i = seen->is_indented; i < 2U + seen->is_indented && i < records->n_fields; i++)
            seen->recurs |=
                grn_names_find(&leading, records->fields[i].text, SIZE_MAX) != GRN_NOT_FOUND;
    }
cleanup:
    grn_records_rewind(records);
    grn_names_free(&leading);
    return status;
}

static grn_status read_header(grn_records *records, size_t shift, list_layout *layout,
                              grn_error *err)
{
    static const char *const own[] = {"source", "target", "score", "directed"};
    GRN_OR_RETURN(grn_records_next(records, err));
    match_headings(records, shift, layout);
    for (size_t i = 0; i < records->n_fields + shift; i++)
        GRN_OR_RETURN(grn_names_add(
            &layout->headings, i < shift ? "" : records->fields[i - shift].text, SIZE_MAX, err));
    layout->is_own = true;
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        layout->is_own &= grn_names_find(&layout->headings, own[i], SIZE_MAX) != GRN_NOT_FOUND;
    return GRN_OK;
}

static bool is_taken(const list_layout *layout, size_t index)
{
    for (list_column kind = 0; kind < N_COLUMNS; kind++)
        if (layout->at[kind] == index)
            return true;
    return false;
}

static bool is_headed(const list_layout *layout, size_t index)
{
    return index < layout->headings.count && *grn_names_at(&layout->headings, index);
}

static bool is_number(const char *text, size_t length)
{
    return length > 0 && strspn(text, "0123456789") >= length;
}

static grn_status take_named(const char *name, size_t length, list_column kind, size_t width,
                             list_layout *layout, grn_error *err)
{
    char wanted[256];
    snprintf(wanted, sizeof wanted, "%.*s", (int)length, name);
    size_t index = is_number(name, length) ? strtoul(wanted, NULL, 10) - 1
                                           : grn_names_find_any_case(&layout->headings, wanted);
    if (index >= width && layout->headings.count == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "there is no column '%s' among its %zu", wanted, width);
    if (index >= width)
        return GRN_FAIL(err, GRN_ERR_INPUT, "there is no column '%s'; its %zu are %s", wanted,
                        width,
                        grn_names_examples(&layout->headings, NULL, layout->headings.count).text);
    for (list_column other = 0; other < N_COLUMNS; other++) {
        if (layout->at[other] != index)
            continue;
        if (other < kind)
            return GRN_FAIL(err, GRN_ERR_USAGE, "the column '%s' is named twice", wanted);
        if (kind != SCORE || (other != P_VALUE && other != SIGN))
            layout->at[other] = GRN_NOT_FOUND;
    }
    layout->at[kind] = index;
    return GRN_OK;
}

static grn_status obey_columns(const char *columns, size_t width, list_layout *layout,
                               grn_error *err)
{
    layout->chose_genes = false;
    for (list_column kind = SOURCE; kind <= SCORE; kind++) {
        size_t length = strcspn(columns, ",");
        if (kind == SOURCE ? !columns[length] : kind == SCORE && columns[length])
            return GRN_FAIL(err, GRN_ERR_USAGE, "name two or three columns: source,target[,score]");
        GRN_OR_RETURN(take_named(columns, length, kind, width, layout, err));
        if (!columns[length])
            break;
        columns += length + 1;
    }
    return GRN_OK;
}

/* A gene that no heading places is in the first free column: of words, if there is such a one. */
static void guess_genes(list_layout *layout, const outline *rows, size_t first)
{
    bool has_one = layout->at[SOURCE] != GRN_NOT_FOUND || layout->at[TARGET] != GRN_NOT_FOUND;
    for (list_column kind = SOURCE; kind <= TARGET; kind++) {
        if (layout->at[kind] != GRN_NOT_FOUND)
            continue;
        size_t free_one = first, wordy = first;
        while (layout->at[!kind] == free_one)
            free_one++;
        while (wordy < COLUMNS_SEEN && (is_taken(layout, wordy) || !(rows->words >> wordy & 1)))
            wordy++;
        layout->at[kind] = has_one && wordy < COLUMNS_SEEN ? wordy : free_one;
        layout->guessed_genes = true;
    }
}

/* Without a heading, a score is the first number after the genes. A label or a weight is the very
 * next field, unless that is one of several and holds codes, such as 0, 1 and 2 or a paper's ID. */
static size_t guess_score(const list_layout *layout, network_role role, const outline *rows,
                          size_t next)
{
    uint64_t fitting = rows->numbers;
    if (role != AS_PREDICTION && next + 1 < rows->width)
        fitting &= rows->not_zero & (rows->fractions | ~rows->past_one);
    for (size_t i = next; i < COLUMNS_SEEN && (role == AS_PREDICTION || i == next); i++)
        if (fitting >> i & 1 && !is_taken(layout, i))
            return i;
    return GRN_NOT_FOUND;
}

static void guess_values(list_layout *layout, network_role role, const outline *rows)
{
    size_t *at = layout->at, next = 1 + (at[SOURCE] > at[TARGET] ? at[SOURCE] : at[TARGET]);
    if (at[SCORE] == GRN_NOT_FOUND && role == AS_WEIGHTS && at[SIGN] != GRN_NOT_FOUND &&
        is_one_of(grn_names_at(&layout->headings, at[SIGN]), " mor "))
        at[SCORE] = at[SIGN];
    if (at[SCORE] == GRN_NOT_FOUND) {
        at[SCORE] = guess_score(layout, role, rows, next);
        layout->guessed_score = at[SCORE] != GRN_NOT_FOUND;
    }
    if (at[SCORE] == GRN_NOT_FOUND && role == AS_PREDICTION)
        at[SCORE] = at[P_VALUE];
    if (at[P_VALUE] != at[SCORE] || role != AS_PREDICTION)
        at[P_VALUE] = GRN_NOT_FOUND;
    if (at[SIGN] == GRN_NOT_FOUND && next < COLUMNS_SEEN && rows->words >> next & 1 &&
        !is_taken(layout, next))
        at[SIGN] = next;
    for (size_t i = 0; i < COLUMNS_SEEN; i++)
        if (!is_taken(layout, i) && (i >= next || is_headed(layout, i)))
            layout->numbers |= rows->numbers & (uint64_t)1 << i;
    /* An effect gives the sign, and is an amount as well. */
    if (at[SIGN] < COLUMNS_SEEN &&
        at[SIGN] == grn_names_find(&layout->headings, "effect", SIZE_MAX))
        layout->numbers |= rows->numbers & (uint64_t)1 << at[SIGN];
}

grn_status list_layout_find(grn_records *records, const network_reading *reading,
                            list_layout *layout, grn_error *err)
{
    opening seen;
    const char *columns = reading->columns;
    GRN_OR_RETURN(look_ahead(records, &seen, err));
    /* R writes row numbers under no heading. */
    size_t shift =
        seen.second.width == seen.first.width + 1 && seen.second.numbers & seen.first.words & 1;
    bool over_numbers = (seen.first.words << shift & seen.later.numbers) != 0 &&
                        !seen.first.numbers && !seen.recurs;
    bool has_header = seen.names_genes || seen.has_index || over_numbers || shift ||
                      (columns && columns[strspn(columns, "0123456789,")]);
    const outline *rows = has_header ? &seen.later : &seen.all;
    forget_columns(layout);
    if (has_header)
        GRN_OR_RETURN(read_header(records, shift, layout, err));
    if (columns && !(layout->is_own && reading->spares_own)) {
        grn_status status = obey_columns(columns, seen.all.width, layout, err);
        if (status != GRN_OK) {
            grn_error_prefix(err, "%s: --%s %s", records->name, reading->option, columns);
            return status;
        }
    }
    guess_genes(layout, rows, seen.is_indented || shift);
    guess_values(layout, reading->role, rows);
    return GRN_OK;
}

column_label list_label(const list_layout *layout, size_t index)
{
    column_label label;
    if (is_headed(layout, index))
        snprintf(label.text, sizeof label.text, "'%.80s'", grn_names_at(&layout->headings, index));
    else
        snprintf(label.text, sizeof label.text, "column %zu", index + 1);
    return label;
}
