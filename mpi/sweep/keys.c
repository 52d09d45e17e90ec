#include "sweep/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "cli/parse.h"
#include "core/spelling.h"
#include "job/record.h"

const sweep_command sweep_commands[] = {{&command_infer, ".h5"},
                                        {&command_sample, ".h5"},
                                        {&command_mim, ".h5"},
                                        {&command_prepare, ".h5"},
                                        {&command_simulate, ""},
                                        {&command_validate, ".tsv"},
                                        {&command_export, ".txt"},
                                        {&command_plot, ".svg"},
                                        {&command_report, ".html"},
                                        {&command_activity, ".h5"},
                                        {NULL, NULL}};

const sweep_command *sweep_command_named(const char *name)
{
    for (const sweep_command *entry = sweep_commands; entry->command; entry++)
        if (strcasecmp(entry->command->name, name) == 0)
            return entry;
    return NULL;
}

bool option_is_sweepable(const option *row)
{
    bool names_output =
        row->kind == OPTION_TEXT && row->unrecorded && row->value_at != offsetof(options, cache);
    return !names_output && row->value_at != offsetof(options, dry_run);
}

bool option_takes_list(const option *row)
{
    return strcmp(row->name, "temperatures") == 0;
}

static bool has_key(const option *row, const char *key)
{
    const char *name = row->name;
    while (*name && *key == (*name == '-' ? '_' : *name))
        name++, key++;
    return !*name && !*key;
}

const option *option_keyed(command_id commands, const char *key)
{
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (row->commands & commands && has_key(row, key))
            return row;
    return NULL;
}

/* Empty if nothing is near. */
static option_word nearest_key(const char *key, const char *const *own_keys, command_id commands)
{
    option_word typed = {0}, nearest = {0};
    key += strspn(key, "- ");
    for (size_t i = 0; key[i] && i + 1 < sizeof typed.text; i++)
        typed.text[i] = (char)(key[i] == '_' ? '-' : tolower((unsigned char)key[i]));
    size_t length = strlen(typed.text), best = length / 3 + 2;
    const option *row = option_nearest(commands, typed.text, length);
    if (row && option_is_sweepable(row)) {
        nearest = option_key(row);
        size_t distance = grn_edit_distance(typed.text, length, row->name);
        best = distance < best ? distance + 1 : best;
    }
    for (; *own_keys; own_keys++) {
        size_t distance = grn_edit_distance(typed.text, length, *own_keys);
        if (distance < best) {
            best = distance;
            snprintf(nearest.text, sizeof nearest.text, "%s", *own_keys);
        }
    }
    return nearest;
}

grn_status refuse_key(const json_file *file, const cJSON *item, const char *const *own_keys,
                      command_id commands, grn_error *err)
{
    option_word nearest = nearest_key(item->string, own_keys, commands);
    if (nearest.text[0])
        return JSON_FAIL(file, item, err, "unknown key \"%s\"; did you mean \"%s\"?", item->string,
                         nearest.text);
    return JSON_FAIL(file, item, err, "unknown key \"%s\"; 'grapnel run --schema' lists them all",
                     item->string);
}

static bool is_list_of_numbers(const cJSON *value)
{
    for (const cJSON *item = value->child; item; item = item->next)
        if (!cJSON_IsNumber(item))
            return false;
    return cJSON_IsArray(value) && value->child;
}

grn_status check_type(const json_file *file, const cJSON *value, const option *row, grn_error *err)
{
    const char *wanted = NULL;
    if (row->kind == OPTION_FLAG)
        wanted = cJSON_IsBool(value) ? NULL : "true or false";
    else if (row->kind == OPTION_COUNT || row->kind == OPTION_REAL)
        wanted = cJSON_IsNumber(value) || (cJSON_IsString(value) && row->keyword &&
                                           strcasecmp(value->valuestring, row->keyword) == 0)
                     ? NULL
                     : "a number";
    else if (option_takes_list(row))
        wanted =
            cJSON_IsString(value) || is_list_of_numbers(value) ? NULL : "text or a list of numbers";
    else if (!cJSON_IsString(value))
        wanted = "text in quotes";
    if (!wanted)
        return GRN_OK;
    return JSON_FAIL(file, value, err, "\"%s\" must be %s, not %s%s", option_key(row).text, wanted,
                     json_kind(value),
                     cJSON_IsArray(value) && value->string ? "; lists of values go in \"sweep\""
                                                           : "");
}
