/* Conditions on the sample table, such as "type=B,T;batch!=3;age>=40". */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "core/pool.h"
#include "expression/choice.h"

enum { BELOW = 1, EQUAL = 2, ABOVE = 4, LONGEST_TERM = 1024 };

typedef struct {
    char text[LONGEST_TERM];
} term;

typedef struct {
    term heading;
    int accepts; /* How a sample's value may stand to the one given. */
    const char *values, *end;
    bool is_checked; /* Its levels are known to be right, though no sample here may have them. */
} condition;

/* Without the blanks and quotes around it. */
static term term_of(const char *start, const char *end)
{
    term found;
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    if (end - start >= 2 && (*start == '"' || *start == '\'') && end[-1] == *start)
        start++, end--;
    size_t length = end - start < LONGEST_TERM ? (size_t)(end - start) : LONGEST_TERM - 1;
    *(char *)mempcpy(found.text, start, length) = '\0';
    return found;
}

static bool is_finished(const char **where)
{
    *where += strspn(*where, "; ");
    return !**where;
}

static grn_status take_condition(const char **where, condition *next, grn_error *err)
{
    static const struct {
        const char *sign;
        int accepts;
    } signs[] = {{"!=", BELOW | ABOVE}, {"<=", BELOW | EQUAL}, {">=", ABOVE | EQUAL}, {"==", EQUAL},
                 {"=", EQUAL},          {"<", BELOW},          {">", ABOVE}};
    const char *start = *where, *sign = start + strcspn(start, "!<>=;");
    *next = (condition){.heading = term_of(start, sign), .end = start + strcspn(start, ";")};
    *where = next->end;
    for (size_t i = 0; i < sizeof signs / sizeof *signs && !next->values; i++)
        if (strncmp(sign, signs[i].sign, strlen(signs[i].sign)) == 0) {
            next->accepts = signs[i].accepts;
            next->values = sign + strlen(signs[i].sign);
        }
    if (next->values && *next->heading.text && *term_of(next->values, next->end).text)
        return GRN_OK;
    return GRN_FAIL(
        err, GRN_ERR_USAGE,
        "--where: '%.100s' is no condition; write them as in 'type=B,T;batch!=3;age>=40'",
        term_of(start, next->end).text);
}

grn_status grn_where_columns(const char *where, grn_names *headings, grn_error *err)
{
    condition next;
    do {
        is_finished(&where);
        GRN_OR_RETURN(take_condition(&where, &next, err));
        GRN_OR_RETURN(grn_names_add(headings, next.heading.text, SIZE_MAX, err));
    } while (!is_finished(&where));
    return GRN_OK;
}

static const char *next_comma(const char *at, const char *end)
{
    const char *comma = memchr(at, ',', (size_t)(end - at));
    return comma ? comma : end;
}

/* A level may hold commas itself, so the longest that fits is taken. Moves *at past it. After the
 * factor's levels come one for NA and one for any that is absent. */
static grn_status take_level(const condition *asked, const grn_factor *factor, const char **at,
                             size_t *level, grn_error *err)
{
    const char *start = *at, *first_end = next_comma(start, asked->end);
    term first = term_of(start, first_end);
    *at = first_end + 1;
    *level = grn_find_level(&factor->levels, first.text);
    for (const char *end = first_end; end < asked->end && end - start < LONGEST_TERM;) {
        end = next_comma(end + 1, asked->end);
        size_t longer = grn_names_find(&factor->levels, term_of(start, end).text, SIZE_MAX);
        if (longer != GRN_NOT_FOUND) {
            *level = longer;
            *at = end + 1;
        }
    }
    if (*level != GRN_NOT_FOUND)
        return GRN_OK;
    bool is_none = strcasecmp(first.text, "NA") == 0;
    if (!is_none && !asked->is_checked)
        return grn_factor_level(factor, asked->heading.text, first.text, level, err);
    *level = factor->levels.count + !is_none;
    return GRN_OK;
}

/* *n_unlabelled counts the samples that are lost only for having no label. */
static grn_status apply_levels(const grn_expression *data, const condition *asked, bool *keep,
                               size_t *n_unlabelled, grn_error *err)
{
    grn_status status;
    grn_pool pool = {0};
    grn_factor factor;
    GRN_OR_CLEANUP(grn_sample_factor_with_gaps(data, asked->heading.text, &factor, err));
    size_t none = factor.levels.count, level;
    bool *is_named = GRN_NEW(&pool, bool, none + 2), wants = asked->accepts == EQUAL;
    GRN_OR_CLEANUP(grn_pool_status(&pool, err));
    for (const char *at = asked->values; at < asked->end; is_named[level] = true)
        GRN_OR_CLEANUP(take_level(asked, &factor, &at, &level, err));
    for (size_t i = 0; i < data->samples.count; i++) {
        bool lacks = factor.level_of[i] == GRN_NO_LEVEL;
        *n_unlabelled += keep[i] && lacks && !is_named[none];
        keep[i] &= lacks ? wants && is_named[none] : is_named[factor.level_of[i]] == wants;
    }
cleanup:
    grn_factor_free(&factor);
    grn_pool_free(&pool);
    return status;
}

static grn_status apply_bound(const grn_expression *data, const condition *asked, bool *keep,
                              size_t *n_unlabelled, grn_error *err)
{
    grn_status status;
    grn_column spare = {0};
    const grn_column *column;
    term typed = term_of(asked->values, asked->end);
    double bound = grn_label_number(typed.text), value;
    if (isnan(bound))
        return GRN_FAIL(err, GRN_ERR_USAGE, "'%.60s' is not a number", typed.text);
    /* The column may have been stored in single precision. */
    double rounded = bound == floor(bound) ? bound : (double)(float)bound;
    GRN_OR_CLEANUP(grn_sample_column(data, asked->heading.text, &spare, &column, err));
    for (size_t i = 0; i < column->count; i++) {
        GRN_OR_CLEANUP(grn_column_number(data, asked->heading.text, column, i, &value, err));
        int stands = value == bound || value == rounded ? EQUAL : value < bound ? BELOW : ABOVE;
        *n_unlabelled += keep[i] && isnan(value);
        keep[i] &= !isnan(value) && (asked->accepts & stands);
    }
cleanup:
    grn_column_free(&spare);
    return status;
}

static grn_status apply_all(const grn_expression *data, const char *where, bool only_known,
                            const grn_frame *checked, bool *keep, const grn_notes *notes,
                            grn_error *err)
{
    memset(keep, true, data->samples.count);
    while (!is_finished(&where)) {
        condition asked;
        size_t n_unlabelled = 0;
        GRN_OR_RETURN(take_condition(&where, &asked, err));
        if (only_known && !grn_frame_column(&data->sample_table, asked.heading.text))
            continue;
        asked.is_checked = checked && grn_frame_column(checked, asked.heading.text);
        bool names_levels = asked.accepts == EQUAL || asked.accepts == (BELOW | ABOVE);
        grn_status status =
            (names_levels ? apply_levels : apply_bound)(data, &asked, keep, &n_unlabelled, err);
        if (status != GRN_OK) {
            grn_error_prefix(err, "--where");
            return status;
        }
        if (n_unlabelled > 0)
            grn_warn(notes, "--where: '%.60s' is missing for %s of the samples, which are left out",
                     asked.heading.text, grn_describe_count(n_unlabelled).text);
    }
    return GRN_OK;
}

static bool refuses(const condition *asked, const char *label)
{
    term values = term_of(asked->values, asked->end);
    double number = grn_label_number(label), bound = grn_label_number(values.text);
    bool is_named = false, may_be_named = strcasestr(values.text, label) || strpbrk(label, ",\"'");
    for (const char *at = asked->values; at < asked->end; at = next_comma(at, asked->end) + 1) {
        term one = term_of(at, next_comma(at, asked->end));
        may_be_named |= grn_label_number(one.text) == number;
        /* A level with a comma in it could have this one as a part. */
        is_named |= strcmp(one.text, label) == 0 && !strstr(values.text, ", ");
    }
    if (asked->accepts == EQUAL)
        return !may_be_named && asked->end - asked->values < LONGEST_TERM;
    if (asked->accepts == (BELOW | ABOVE))
        return is_named;
    return fabs(number - bound) > 1e-6 * fabs(bound) &&
           !(asked->accepts & (number < bound ? BELOW : ABOVE));
}

bool grn_where_refuses(const char *where, const char *heading, const char *label)
{
    grn_error reported_later;
    condition asked;
    while (!is_finished(&where) && take_condition(&where, &asked, &reported_later) == GRN_OK)
        if (strcmp(asked.heading.text, heading) == 0 && refuses(&asked, label))
            return true;
    return false;
}

grn_status grn_where_known(const grn_expression *data, const char *where, bool *keep,
                           grn_error *err)
{
    return apply_all(data, where, true, NULL, keep, NULL, err);
}

grn_status grn_where_again(const grn_expression *data, const char *where, const grn_frame *checked,
                           bool *keep, const grn_notes *notes, grn_error *err)
{
    GRN_OR_RETURN(apply_all(data, where, false, checked, keep, notes, err));
    if (!memchr(keep, true, data->samples.count))
        return GRN_FAIL(err, GRN_ERR_INPUT, "--where: no sample meets '%.200s'", where);
    return GRN_OK;
}

grn_status grn_samples_where(const grn_expression *data, const char *where, bool *keep,
                             const grn_notes *notes, grn_error *err)
{
    return grn_where_again(data, where, NULL, keep, notes, err);
}
