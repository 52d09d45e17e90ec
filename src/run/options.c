#include "run/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bayes/chain.h"
#include "core/spelling.h"
#include "infer/method_list.h"
#include "run/threads.h"

const option option_table[] = {
#define OPTION(field, option_name, option_type, option_commands, ...)                              \
    {.name = (option_name),                                                                        \
     .kind = OPTION_##option_type,                                                                 \
     .commands = (option_commands),                                                                \
     .value_at = offsetof(options, field),                                                         \
     .given_at = offsetof(options, given) + offsetof(__typeof__(((options *)0)->given), field),    \
     __VA_ARGS__},
#include "run/options.def"
#undef OPTION
};
const size_t option_count = sizeof option_table / sizeof *option_table;

const option *option_find(command_id command, const char *name, size_t length)
{
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (row->commands & command && strlen(row->name) == length &&
            strncmp(row->name, name, length) == 0)
            return row;
    return NULL;
}

const option *option_nearest(command_id id, const char *name, size_t length)
{
    const option *nearest = NULL;
    size_t best = length / 3 + 2;
    for (const option *row = option_table; row < option_table + option_count; row++) {
        bool abbreviated = length > 2 && strncmp(row->name, name, length) == 0;
        size_t distance = abbreviated ? 1 : grn_edit_distance(name, length, row->name);
        if (row->commands & id && distance < best) {
            best = distance;
            nearest = row;
        }
    }
    return nearest;
}

/* The word's place in a list "a|b|c" that ends at a space or with the string, or -1. */
static int place_in_list(const char *list, const char *word)
{
    for (int place = 0;; place++) {
        size_t length = strcspn(list, "| ");
        if (strlen(word) == length && strncasecmp(list, word, length) == 0)
            return place;
        if (list[length] != '|')
            return -1;
        list += length + 1;
    }
}

static grn_status parse_choice(const option *row, const char *text, int *choice, grn_error *err)
{
    size_t prefix = row->alias_prefix ? strlen(row->alias_prefix) : 0;
    bool aliased = prefix > 0 && strncmp(text, row->alias_prefix, prefix) == 0;
    *choice = place_in_list(row->choices, aliased ? text + prefix : text);
    if (*choice < 0)
        return GRN_FAIL(err, GRN_ERR_USAGE, "--%s must be one of %s, not '%s'", row->name,
                        row->choices, text);
    return GRN_OK;
}

/* Reads K, M, G or T, as SLURM does, with an optional B. */
static double parse_unit(char **text)
{
    static const char units[] = "KMGT";
    const char *unit = **text ? strchr(units, toupper((unsigned char)**text)) : NULL;
    if (!unit)
        return NAN;
    *text += 1 + (toupper((unsigned char)(*text)[1]) == 'B');
    return pow(1024, (double)(unit - units + 1));
}

static grn_status refuse_number(const option *row, const char *text, grn_error *err)
{
    char range[80] = "";
    if (row->max > 0)
        snprintf(range, sizeof range, " from %.15g to %.15g", row->min, row->max);
    else if (row->min > -1e300)
        snprintf(range, sizeof range, " of at least %.15g", row->min);
    return GRN_FAIL(err, GRN_ERR_USAGE, "--%s must be %s%s%s%s, not '%s'", row->name,
                    row->kind == OPTION_COUNT  ? "a whole number"
                    : row->kind == OPTION_REAL ? "a number"
                                               : "a size such as 500M or 2G",
                    row->kind == OPTION_BYTES ? "" : range, row->keyword ? " or " : "",
                    row->keyword ? row->keyword : "", text);
}

static grn_status parse_number(const option *row, const char *text, void *value, grn_error *err)
{
    double number = OPTION_KEYWORD;
    int64_t whole = OPTION_KEYWORD;
    if (!row->keyword || strcasecmp(text, row->keyword) != 0) {
        char *end, *whole_end;
        number = strtod(text, &end);
        if (row->kind == OPTION_BYTES)
            number *= parse_unit(&end);
        errno = 0;
        whole = strtoll(text, &whole_end, 10);
        bool is_whole = *whole_end == '\0' && errno == 0;
        if (!is_whole && fabs(number) < 0x1p53 && number == floor(number)) { /* Such as 1e6. */
            whole = (int64_t)number;
            is_whole = true;
        }
        if (end == text || *end || !isfinite(number) || number < row->min ||
            (row->max > 0 && number > row->max) || (row->kind == OPTION_COUNT && !is_whole))
            return refuse_number(row, text, err);
    }
    if (row->kind == OPTION_COUNT)
        *(int64_t *)value = whole;
    else
        *(double *)value = number;
    return GRN_OK;
}

static grn_status store(options *values, const option *row, const char *text, grn_error *err)
{
    void *value = (char *)values + row->value_at;
    switch (row->kind) {
    case OPTION_FLAG:
        *(bool *)value = true;
        return GRN_OK;
    case OPTION_CHOICE:
        return parse_choice(row, text, value, err);
    case OPTION_TEXT:
    case OPTION_INPUT:
        *(const char **)value = text;
        return *text ? GRN_OK : GRN_FAIL(err, GRN_ERR_USAGE, "--%s is empty", row->name);
    default:
        return parse_number(row, text, value, err);
    }
}

void options_init(options *values, command_id command)
{
    *values = (options){.command = command};
    grn_error unused;
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (row->preset)
            store(values, row, row->preset, &unused);
}

grn_status option_set(options *values, const option *row, const char *text, grn_error *err)
{
    *(bool *)((char *)values + row->given_at) = true;
    return store(values, row, text, err);
}

option_word option_choice(const options *values, const option *row)
{
    const char *name = row->choices;
    for (int skipped = *(const int *)option_value(values, row); skipped > 0; skipped--)
        name += strcspn(name, "|") + 1;
    option_word word;
    snprintf(word.text, sizeof word.text, "%.*s", (int)strcspn(name, "|"), name);
    return word;
}

static bool condition_holds(const options *values, const char *condition, grn_error *why)
{
    bool must_lack = *condition == '!';
    condition += must_lack;
    size_t length = strcspn(condition, "!= ");
    const option *other = option_find(values->command, condition, length);
    if (!other)
        return true;
    const char *test = condition + length;
    if (*test != '!' && *test != '=') {
        grn_error_set(why, "%s --%s", must_lack ? "with" : "without", other->name);
        return option_given(values, other) != must_lack;
    }
    option_word chosen = option_choice(values, other);
    const char *list = strchr(test, '=') + 1;
    if (*test == '!')
        grn_error_set(why, "with --%s %s", other->name, chosen.text);
    else
        grn_error_set(why, "with --%s %s; it is for %.*s", other->name, chosen.text,
                      (int)strcspn(list, " "), list);
    return (place_in_list(list, chosen.text) >= 0) == (*test == '=');
}

bool option_acts(const options *values, const option *row, grn_error *why)
{
    for (const char *at = row->needs; at && *at; at += strspn(at, " ")) {
        if (!condition_holds(values, at, why)) {
            grn_error_set(why, "--%s %s %s", row->name,
                          *at == '!' ? "cannot be used" : "has no effect", why->message);
            return false;
        }
        at += strcspn(at, " ");
    }
    return true;
}

grn_status options_check(const options *values, grn_error *err)
{
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (option_given(values, row) && !option_acts(values, row, err))
            return GRN_ERR_USAGE;
    return GRN_OK;
}

size_t edge_list_limit(const options *values)
{
    if (!values->given.top)
        return 1000000;
    return values->top == OPTION_KEYWORD ? SIZE_MAX : (size_t)values->top;
}
