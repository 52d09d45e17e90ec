#include "core/format.h"

#include <stdio.h>
#include <string.h>

/* Looks past apostrophes, so that a name which already has one also reads back unchanged. */
static bool looks_like_formula(const char *name, size_t length)
{
    size_t at = 0;
    while (at < length && name[at] == '\'')
        at++;
    if (at == length)
        return false;
    if (name[at] == '=' || name[at] == '@')
        return true;
    if (name[at] != '+' && name[at] != '-')
        return false;
    /* Signed numbers and runs of dashes are harmless, and common as placeholders. */
    while (at < length && strchr("+-.0123456789", name[at]))
        at++;
    return at < length;
}

bool grn_field_is_guarded(const char *field, size_t length)
{
    return length > 0 && field[0] == '\'' && looks_like_formula(field, length);
}

char *grn_format_field(char *out, const char *name, char separator)
{
    const char special[] = {'"', '\n', '\r', separator, '\0'};
    bool quoted = strpbrk(name, special) != NULL || *name == '#';
    if (quoted)
        *out++ = '"';
    if (looks_like_formula(name, strlen(name)))
        *out++ = '\'';
    for (; *name; name++) {
        if (*name == '"')
            *out++ = '"';
        *out++ = *name;
    }
    if (quoted)
        *out++ = '"';
    return out;
}

grn_phrase grn_describe_count(size_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%zu", count);
    grn_phrase phrase = {{0}};
    char *out = phrase.text;
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return phrase;
}

grn_phrase grn_describe_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    grn_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.3g %s", bytes, units[unit]);
    return phrase;
}

grn_phrase grn_describe_seconds(double seconds)
{
    grn_phrase phrase;
    unsigned whole = seconds < 4e9 ? (unsigned)(seconds + 0.5) : 4000000000U;
    if (seconds < 10)
        snprintf(phrase.text, sizeof phrase.text, seconds < 1 ? "%.2f s" : "%.1f s", seconds);
    else if (whole < 60)
        snprintf(phrase.text, sizeof phrase.text, "%u s", whole);
    else if (whole < 3600)
        snprintf(phrase.text, sizeof phrase.text, "%u min %u s", whole / 60, whole % 60);
    else
        snprintf(phrase.text, sizeof phrase.text, "%u h %u min", whole / 3600, whole / 60 % 60);
    return phrase;
}
