/* Gives each column of a table its role, from its heading and its first rows. */
#include "text/layout.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sizes.h"
#include "core/spelling.h"

static const char *heading_of(const table_head *head, size_t column)
{
    return column < head->headings.count ? grn_names_at(&head->headings, column) : "";
}

heading_kind grn_kind_of(const table_head *head, size_t column)
{
    return head->has_header && column < head->headings.count
               ? grn_heading_kind(heading_of(head, column))
               : HEADING_OTHER;
}

static bool is_name_heading(const table_head *head, size_t column)
{
    heading_kind kind = grn_kind_of(head, column);
    return kind == HEADING_NAMES || kind == HEADING_GENES || kind == HEADING_SAMPLES;
}

size_t grn_count_distinct(const grn_names *cells)
{
    size_t distinct = 0;
    for (size_t i = 0; i < cells->count; i++)
        distinct += grn_names_find(cells, grn_names_at(cells, i), SIZE_MAX) == i;
    return distinct;
}

typedef struct {
    size_t n_numbers, n_fractions, n_words, n_large; /* Cells. */
    size_t n_worded, n_numeric;                      /* Columns. */
} body_tally;

static body_tally tally_from(const table_head *head, const uint8_t *roles, size_t first)
{
    body_tally sum = {0};
    for (size_t i = first; i < head->headings.count; i++) {
        const column_tally *own = &head->tallies[i];
        if (roles[i] != ROLE_VALUES)
            continue;
        sum.n_numbers += own->n_numbers;
        sum.n_fractions += own->n_fractions;
        sum.n_words += own->n_words;
        sum.n_large += own->n_large;
        sum.n_worded += own->n_words > own->n_numbers;
        sum.n_numeric += own->n_numbers > own->n_words;
    }
    return sum;
}

/* Whether this heading and the next differ only in their numbers, as G1 and G2 do. */
static bool starts_series(const table_head *head, size_t column)
{
    const char *heading = heading_of(head, column), *next = heading_of(head, column + 1);
    size_t stem = strcspn(heading, "0123456789");
    return heading[stem] && stem == strcspn(next, "0123456789") &&
           strncmp(heading, next, stem) == 0;
}

static bool holds_names(const table_head *head, const uint8_t *roles, size_t column,
                        grn_orientation asked)
{
    if (roles[column] != ROLE_VALUES)
        return false;
    if (grn_kind_of(head, column) == HEADING_EMPTY || is_name_heading(head, column))
        return true;
    const column_tally *own = &head->tallies[column];
    body_tally rest = tally_from(head, roles, column + 1);
    size_t distinct = grn_count_distinct(&head->first_cells[column]);
    if (grn_holds_text(head, column))
        return rest.n_words > rest.n_numbers ? distinct == head->n_rows && distinct > 4
                                             : 2 * distinct > head->n_rows;
    if (own->n_fractions || own->n_missing || distinct < head->n_rows ||
        starts_series(head, column))
        return false;
    return 4 * rest.n_fractions > rest.n_numbers ||
           (asked == GRN_GENES_IN_ROWS && starts_series(head, column + 1));
}

/* The first column, unless it only numbers or describes the rows and a later one names them. */
static size_t find_names(const table_head *head, uint8_t *roles, grn_orientation asked)
{
    size_t first = 0, width = head->headings.count, last = width - 1;
    while (first + 1 < size_min(NAME_CANDIDATES, last) &&
           (roles[first] != ROLE_VALUES ||
            (!*heading_of(head, first) && head->tallies[first].n_empty == head->n_rows))) {
        roles[first] = roles[first] == ROLE_VALUES ? ROLE_UNREAD : roles[first];
        first++;
    }
    bool is_counter = head->tallies[first].counts_rows && !is_name_heading(head, first);
    bool is_trait = grn_kind_of(head, first) == HEADING_ANNOTATION ||
                    grn_is_time_heading(heading_of(head, first));
    bool fits = holds_names(head, roles, first, asked);
    if (fits && !is_counter && !is_trait)
        return first;
    for (size_t next = first + 1; next < size_min(NAME_CANDIDATES, last); next++) {
        bool is_near = next == first + 1 && (is_counter || is_trait);
        if (is_near ? (is_name_heading(head, next) || grn_holds_text(head, next)) &&
                          holds_names(head, roles, next, asked)
                    : roles[next] == ROLE_VALUES && is_name_heading(head, next) &&
                          grn_holds_text(head, next) &&
                          2 * grn_count_distinct(&head->first_cells[next]) > head->n_rows) {
            if (is_counter || is_trait)
                roles[first] = is_trait ? ROLE_ANNOTATION : ROLE_UNREAD;
            return next;
        }
    }
    if (fits)
        return first;
    return last > first && roles[last] == ROLE_VALUES && is_name_heading(head, last) &&
                   2 * grn_count_distinct(&head->last_cells) > head->n_rows
               ? last
               : GRN_NOT_FOUND;
}

static grn_status skip_as_asked(const table_head *head, const grn_reading *reading, uint8_t *roles,
                                grn_error *err)
{
    for (size_t i = 0; i < reading->skipped.count; i++) {
        const char *pattern = grn_names_at(&reading->skipped, i);
        bool found = false;
        for (int way = 0; way < 3 && !found; way++)
            for (size_t column = 0; column < head->headings.count; column++) {
                const char *heading = heading_of(head, column);
                if (way == 2 ? grn_label_number(pattern) != (double)column + 1
                             : strcmp(pattern, heading) != 0 &&
                                   fnmatch(pattern, heading, way ? FNM_CASEFOLD : 0) != 0)
                    continue;
                found = true;
                roles[column] = roles[column] == ROLE_VALUES ? ROLE_ANNOTATION : roles[column];
            }
        if (!found)
            return GRN_FAIL(err, GRN_ERR_INPUT, "--skip: there is no column '%.60s'; %s", pattern,
                            grn_suggest(&head->headings, pattern).text);
    }
    return GRN_OK;
}

/* Beside columns of labels, small whole numbers are labels too, but one stray word makes no column,
 * and one column of cell types does not turn a table of counts into labels. */
static bool holds_labels(const table_head *head, const table_layout *layout, bool may_mix)
{
    body_tally body = tally_from(head, layout->roles, 0);
    size_t most_numeric = (layout->name_column == GRN_NOT_FOUND ? 30 : 3) * body.n_worded;
    may_mix &= body.n_large == 0 && body.n_numeric <= most_numeric;
    return body.n_worded > 0 &&
           (body.n_numeric == 0 ||
            (body.n_fractions == 0 && (may_mix || body.n_words > 2 * body.n_numbers)));
}

/* Away from the ends, or in a series, a column with any number in it is a sample with some damaged
 * cells. */
static bool is_annotation(const table_head *head, size_t column, bool has_names,
                          const grn_reading *reading)
{
    const column_tally *own = &head->tallies[column];
    bool at_end = column < NAME_CANDIDATES || column + NAME_CANDIDATES >= head->headings.count;
    bool in_series = starts_series(head, column) || (column > 0 && starts_series(head, column - 1));
    if (grn_holds_text(head, column) && head->n_rows > 1 &&
        (own->n_numbers == 0 || (at_end && !in_series)))
        return true;
    if (!at_end || !has_names || reading->takes_all_numbers)
        return false;
    heading_kind kind = grn_kind_of(head, column);
    return kind == HEADING_ANNOTATION ||
           (own->n_fractions == 0 && (kind == HEADING_NAMES || kind == HEADING_GENES));
}

/* Returns one that stands among the values, or GRN_NOT_FOUND. */
static size_t mark_annotations(const table_head *head, const grn_reading *reading,
                               table_layout *layout)
{
    size_t inside = GRN_NOT_FOUND, after_values = GRN_NOT_FOUND;
    bool has_values = false;
    for (size_t column = 0; column < head->headings.count; column++) {
        if (layout->roles[column] != ROLE_VALUES)
            continue;
        if (is_annotation(head, column, layout->name_column != GRN_NOT_FOUND, reading)) {
            layout->roles[column] = ROLE_ANNOTATION;
            after_values = has_values ? column : GRN_NOT_FOUND;
        } else {
            has_values = true;
            inside = after_values;
        }
    }
    return inside;
}

static size_t find_key(const table_head *head, const uint8_t *roles, heading_kind kind,
                       size_t taken)
{
    for (size_t column = 0; column < head->headings.count; column++) {
        heading_kind own = grn_kind_of(head, column);
        bool is_plain =
            (own == HEADING_OTHER || own == HEADING_NAMES) && grn_holds_text(head, column);
        if (column != taken && roles[column] == ROLE_VALUES &&
            (kind == HEADING_OTHER ? is_plain : own == kind))
            return column;
    }
    return GRN_NOT_FOUND;
}

/* Two columns of names, of which one repeats, and a column of values. */
static grn_status find_long_table(const table_head *head, table_layout *layout, grn_error *err)
{
    uint8_t *roles = layout->roles;
    size_t width = head->headings.count;
    if (width > (head->has_header ? NAME_CANDIDATES : 3))
        return GRN_OK;
    size_t genes = find_key(head, roles, HEADING_GENES, GRN_NOT_FOUND);
    size_t samples = find_key(head, roles, HEADING_SAMPLES, GRN_NOT_FOUND);
    bool says_so = genes != GRN_NOT_FOUND;
    genes = genes == GRN_NOT_FOUND ? find_key(head, roles, HEADING_OTHER, samples) : genes;
    samples = samples == GRN_NOT_FOUND ? find_key(head, roles, HEADING_OTHER, genes) : samples;
    for (size_t i = 0; says_so && width == 3 && i < width && samples == GRN_NOT_FOUND; i++)
        samples = grn_is_time_heading(heading_of(head, i)) ? i : samples;
    if (genes == GRN_NOT_FOUND || samples == GRN_NOT_FOUND ||
        2 * size_min(grn_count_distinct(&head->first_cells[genes]),
                     grn_count_distinct(&head->first_cells[samples])) >
            head->n_rows)
        return GRN_OK;
    uint32_t measures[NAME_CANDIDATES], numeric = 0;
    size_t n_measures = 0, n_numeric = 0;
    for (uint32_t i = 0; i < width; i++) {
        if (i == genes || i == samples || roles[i] != ROLE_VALUES || grn_holds_text(head, i) ||
            grn_kind_of(head, i) == HEADING_EMPTY)
            continue;
        numeric = i;
        n_numeric++;
        if (grn_is_measure_heading(heading_of(head, i)))
            measures[n_measures++] = i;
    }
    if (n_measures > 1 && grn_kind_of(head, samples) == HEADING_SAMPLES)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "this long table has several columns of values (%s); leave out all but "
                        "one with --skip",
                        grn_names_examples(&head->headings, measures, n_measures).text);
    if (n_measures != 1 &&
        !(n_numeric == 1 && (says_so || (width == 3 && head->tallies[numeric].n_fractions > 0))))
        return GRN_OK;
    for (size_t i = 0; i < width; i++)
        roles[i] = *heading_of(head, i) ? ROLE_ANNOTATION : ROLE_UNREAD;
    roles[layout->name_column = genes] = roles[layout->second_name_column = samples] = ROLE_NAMES;
    roles[n_measures ? measures[0] : numeric] = ROLE_VALUES;
    layout->n_values = 1;
    return GRN_OK;
}

grn_status grn_refuse_one_sample(const char *name, const char *sign, grn_error *err)
{
    return GRN_FAIL(err, GRN_ERR_INPUT,
                    "%s: this is a quantifier's output for one sample (%s); a network needs many, "
                    "so join one column from each sample's file into a table, as tximport does",
                    name, sign);
}

static grn_status count_values(const char *name, const table_head *head, table_layout *layout,
                               grn_error *err)
{
    enum { MOST_MEASURES = 12 };
    uint32_t measures[MOST_MEASURES];
    size_t n_measures = 0;
    for (uint32_t i = 0; i < head->headings.count; i++) {
        if (layout->roles[i] != ROLE_VALUES || ++layout->n_values > MOST_MEASURES)
            continue;
        const char *heading = heading_of(head, i);
        if (grn_is_measure_heading(heading) &&
            grn_names_find(&head->headings, heading, SIZE_MAX) == i)
            measures[n_measures++] = i;
    }
    if (layout->n_values == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the table has no columns of values", name);
    if (layout->n_values <= MOST_MEASURES && layout->name_column != GRN_NOT_FOUND &&
        (n_measures > 1 || n_measures == layout->n_values))
        return grn_refuse_one_sample(
            name, grn_names_examples(&head->headings, measures, n_measures).text, err);
    return GRN_OK;
}

static grn_status give_roles(const grn_reading *reading, const table_head *head, bool seeks_names,
                             table_layout *layout, grn_error *err)
{
    uint8_t *roles = layout->roles;
    GRN_OR_RETURN(skip_as_asked(head, reading, roles, err));
    if (layout->names_samples)
        return GRN_OK;
    if (seeks_names) {
        GRN_OR_RETURN(find_long_table(head, layout, err));
        if (layout->second_name_column != GRN_NOT_FOUND)
            return GRN_OK;
        if ((layout->name_column = find_names(head, roles, reading->genes_in)) != GRN_NOT_FOUND)
            roles[layout->name_column] = ROLE_NAMES;
    }
    for (size_t i = 0; reading->wanted.count > 0 && i < head->headings.count; i++)
        if (roles[i] == ROLE_VALUES && grn_reading_names(reading, heading_of(head, i)))
            roles[i] = ROLE_ANNOTATION;
    bool has_samples_down = reading->genes_in == GRN_GENES_AUTO
                                ? layout->name_column == GRN_NOT_FOUND ||
                                      grn_kind_of(head, layout->name_column) == HEADING_SAMPLES
                                : reading->genes_in == GRN_GENES_IN_COLUMNS;
    bool may_mix = reading->accepts_labels && has_samples_down;
    if ((layout->has_labels = seeks_names && holds_labels(head, layout, may_mix)))
        return GRN_OK;
    size_t inside = mark_annotations(head, reading, layout);
    if (inside != GRN_NOT_FOUND && may_mix && !reading->wants_all_columns &&
        layout->name_column == GRN_NOT_FOUND)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "column %zu, '%.60s', holds labels, and labels and continuous values "
                        "cannot be mixed in one network; leave it out with --skip, or write it as "
                        "numbers",
                        inside + 1, heading_of(head, inside));
    return GRN_OK;
}

grn_status grn_guess_layout(const grn_records *records, const grn_reading *reading,
                            const table_head *head, bool seeks_names, table_layout *layout,
                            grn_error *err)
{
    if (seeks_names && head->n_rows == 0)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: the table is empty: it has only one line",
                        records->name);
    grn_status status = give_roles(reading, head, seeks_names, layout, err);
    if (status != GRN_OK)
        grn_error_prefix(err, "%s", records->name);
    if (status != GRN_OK || layout->second_name_column != GRN_NOT_FOUND)
        return status;
    return count_values(records->name, head, layout, err);
}
