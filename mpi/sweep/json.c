#include "sweep/json.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "core/format.h"
#include "grapnel/names.h"

enum { MOST_BYTES = 1 << 24 };

grn_status json_read_text(const char *path, grn_pool *pool, char **text, size_t *size,
                          grn_error *err)
{
    *text = GRN_NEW(pool, char, MOST_BYTES + 1);
    GRN_OR_RETURN(grn_pool_status(pool, err));
    FILE *file = fopen(strcmp(path, "-") == 0 ? "/dev/stdin" : path, "rb");
    if (!file)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: cannot open: %s", path, strerror(errno));
    *size = fread(*text, 1, MOST_BYTES, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: cannot read: %s", path, strerror(cause));
    if (*size == MOST_BYTES)
        return GRN_FAIL(err, GRN_ERR_INPUT, "%s: a sweep file must be under %s", path,
                        grn_describe_bytes(MOST_BYTES).text);
    return GRN_OK;
}

static const char *after_byte_order_mark(const char *text)
{
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}

static grn_status blame_place(const json_file *file, const char *place, grn_error *err)
{
    size_t line = 1, column = 1;
    for (const char *at = after_byte_order_mark(file->text); at < place; at++) {
        bool ends_line = *at == '\n' || (*at == '\r' && at[1] != '\n');
        line += ends_line;
        column = ends_line ? 1 : column + ((*at & 0xC0) != 0x80);
    }
    grn_error_prefix(err, "%s: line %zu, column %zu", file->path, line, column);
    return GRN_ERR_USAGE;
}

grn_status json_blame(const json_file *file, const cJSON *item, grn_error *err)
{
    return blame_place(file, file->text + item->valueint, err);
}

static const char *skip_space(const char *at)
{
    while (*at && (unsigned char)*at <= ' ')
        at++;
    return at;
}

/* The closing quote, or the end of the line if there is none before it. */
static const char *end_of_string(const char *opening)
{
    const char *at = opening + 1;
    while (*at && *at != '"' && *at != '\n')
        at += *at == '\\' && at[1] ? 2 : 1;
    return at;
}

/* The first of the slips that people make by hand, up to `*place`. cJSON tells only roughly where
 * it stopped, and lets a string run over a line's end. */
static const char *find_slip(const char *text, const char **place)
{
    const char *at = after_byte_order_mark(text), *slip = NULL;
    for (; *at && at <= *place && !slip; at += !slip) {
        if (*at == '"' && *end_of_string(at) != '"')
            slip = "this text has no closing quote on its line";
        else if (*at == '"')
            at = end_of_string(at);
        else if (*at == ',' && *skip_space(at + 1) && strchr("]}", *skip_space(at + 1)))
            slip = "JSON allows no comma before a closing bracket";
        else if (*at == '/' || *at == '#')
            slip = "JSON has no comments; use a \"description\"";
        else if (*at == '\'' || strncmp(at, "\xE2\x80", 2) == 0)
            slip = "JSON needs plain double quotes (\")";
    }
    *place = slip ? at : *place;
    return slip;
}

static const char *likely_cause(const char *place)
{
    if (*place == '\\')
        return "JSON needs a backslash doubled; write paths with /";
    if (*place == '`')
        return "remove the Markdown fence around the JSON";
    if (*place && strchr("NITF", *place) && place[1] >= 'a')
        return "JSON has no NaN or Infinity, and writes true, false and null in lower case";
    if (!*skip_space(place))
        return "the JSON ends too early; is a closing bracket missing?";
    return "this is not valid JSON; is a comma, colon, quote or bracket missing or extra?";
}

static const char *next_token(const char *at)
{
    while (*(at = skip_space(at)) && strchr(",:]}", *at))
        at++;
    return at;
}

/* Walks the text beside the tree, and notes each item's offset in its `valueint`. */
static grn_status locate(const json_file *file, cJSON *item, const char **at, grn_error *err)
{
    *at = next_token(*at);
    item->valueint = (int)(*at - file->text);
    if (item->string)
        *at = next_token(end_of_string(*at) + 1);
    size_t length = **at == '"'                  ? (size_t)(end_of_string(*at) + 1 - *at)
                    : **at == '{' || **at == '[' ? 1
                                                 : strspn(*at, "+-.0123456789Eaeflnrstu");
    if (cJSON_IsNumber(item) && !(item->valuestring = strndup(*at, length)))
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
    *at += length;
    grn_status status = GRN_OK;
    grn_names keys = {0};
    for (cJSON *child = item->child; child; child = child->next) {
        GRN_OR_CLEANUP(locate(file, child, at, err));
        if (child->string && grn_names_find(&keys, child->string, SIZE_MAX) != GRN_NOT_FOUND)
            GRN_OR_CLEANUP(JSON_FAIL(file, child, err, "duplicate key \"%s\"", child->string));
        if (child->string)
            GRN_OR_CLEANUP(grn_names_add(&keys, child->string, SIZE_MAX, err));
    }
cleanup:
    grn_names_free(&keys);
    return status;
}

grn_status json_parse(const char *path, const char *text, size_t size, json_file *file,
                      grn_error *err)
{
    *file = (json_file){.path = path, .text = text};
    if (strlen(text) != size)
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s: not plain text; a sweep file is JSON in UTF-8",
                        path);
    const char *place = text, *start = after_byte_order_mark(text);
    if (!*skip_space(start))
        return GRN_FAIL(err, GRN_ERR_USAGE, "%s: the file is empty", path);
    file->root = cJSON_ParseWithOpts(text, &place, true);
    const char *slip = find_slip(text, &place);
    if (file->root && !slip)
        return locate(file, file->root, &start, err);
    grn_error_set(err, "%s", slip ? slip : likely_cause(place));
    return blame_place(file, place, err);
}

const char *json_kind(const cJSON *item)
{
    return cJSON_IsObject(item)   ? "an object"
           : cJSON_IsArray(item)  ? "a list"
           : cJSON_IsString(item) ? "text"
           : cJSON_IsNumber(item) ? "a number"
           : cJSON_IsNull(item)   ? "null"
           : cJSON_IsTrue(item)   ? "true"
                                  : "false";
}
