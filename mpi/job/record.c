#include "job/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/format.h"

option_word option_key(const option *row)
{
    option_word key;
    snprintf(key.text, sizeof key.text, "%s", row->name);
    for (char *dash = key.text; (dash = strchr(dash, '-'));)
        *dash = '_';
    return key;
}

void record_item(cJSON *record, const char *key, cJSON *item)
{
    cJSON_DeleteItemFromObjectCaseSensitive(record, key);
    if (!cJSON_AddItemToObject(record, key, item))
        cJSON_Delete(item);
}

cJSON *record_count(int64_t count)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, count);
    return cJSON_CreateRaw(digits);
}

cJSON *record_value(const options *values, const option *row)
{
    const void *value = option_value(values, row);
    if (row->kind == OPTION_FLAG)
        return cJSON_CreateBool(*(const bool *)value);
    if (row->kind == OPTION_CHOICE)
        return cJSON_CreateString(option_choice(values, row).text);
    if (!row->preset && !option_given(values, row))
        return NULL;
    if (row->kind == OPTION_TEXT || row->kind == OPTION_INPUT)
        return cJSON_CreateString(*(const char *const *)value);
    if (row->keyword && (row->kind == OPTION_COUNT ? *(const int64_t *)value == OPTION_KEYWORD
                                                   : *(const double *)value == OPTION_KEYWORD))
        return cJSON_CreateString(row->keyword);
    return row->kind == OPTION_COUNT ? record_count(*(const int64_t *)value)
                                     : cJSON_CreateNumber(*(const double *)value);
}

static bool is_recorded(const options *values, const option *row)
{
    grn_error why;
    return row->commands & values->command && !row->unrecorded && option_acts(values, row, &why);
}

void record_options(cJSON *record, const options *values)
{
    for (const option *row = option_table; row < option_table + option_count; row++)
        if (is_recorded(values, row))
            record_item(record, option_key(row).text, record_value(values, row));
}

static cJSON *whole_path(const char *path)
{
    char *whole = realpath(path, NULL);
    cJSON *item = cJSON_CreateString(whole ? whole : path);
    free(whole);
    return item;
}

/* cJSON would print a number to within a rounding error only. */
static cJSON *in_full(cJSON *value)
{
    if (!cJSON_IsNumber(value))
        return value;
    char digits[GRN_NUMBER_WIDTH + 1];
    *grn_format_double(digits, value->valuedouble) = '\0';
    cJSON_Delete(value);
    return cJSON_CreateRaw(digits);
}

/* An option with no default of its own gets the value that the job chose, which may have followed
 * its ranks. A default that acts only sometimes is left unsaid, as the data may rule it out. */
static void add_settings(cJSON *settings, const options *values, const cJSON *record)
{
    for (const option *row = option_table; row < option_table + option_count; row++) {
        if (!is_recorded(values, row))
            continue;
        option_word key = option_key(row);
        cJSON *value = row->kind == OPTION_INPUT && option_given(values, row)
                           ? whole_path(*(const char *const *)option_value(values, row))
                           : record_value(values, row);
        bool has_default = value && !option_given(values, row);
        if (has_default && row->needs) {
            cJSON_Delete(value);
            continue;
        }
        if (!value)
            value = cJSON_Duplicate(cJSON_GetObjectItemCaseSensitive(record, key.text), false);
        record_item(settings, key.text, in_full(value));
    }
}

void record_config(cJSON *record, const options *values, const options *simulated)
{
    cJSON *config = cJSON_CreateObject();
    if (simulated)
        add_settings(cJSON_AddObjectToObject(config, "simulate"), simulated, NULL);
    else if (values->n_operands > 0)
        record_item(config, "data", whole_path(values->operands[0]));
    cJSON *settings = cJSON_AddObjectToObject(config, "options");
    record_item(settings, "command",
                cJSON_Duplicate(cJSON_GetObjectItemCaseSensitive(record, "command"), false));
    add_settings(settings, values, record);
    /* A simulation brings its own. */
    if (simulated && simulated->sim_knockouts > 0)
        cJSON_DeleteItemFromObjectCaseSensitive(settings, "interventions");
    if (simulated && (simulated->given.sim_batches || simulated->given.sim_conditions ||
                      simulated->given.sim_time_points))
        cJSON_DeleteItemFromObjectCaseSensitive(settings, "metadata");
    char *text = cJSON_PrintUnformatted(config);
    record_item(record, "config", cJSON_CreateString(text));
    free(text);
    cJSON_Delete(config);
}
