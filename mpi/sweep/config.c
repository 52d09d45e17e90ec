#include "sweep/config.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/format.h"

const char *pool_text(grn_pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = GRN_NEW(pool, char, size);
    if (!text)
        return "";
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

static bool is_key(const cJSON *item, const char *key)
{
    return strcmp(item->string, key) == 0;
}

static const char *file_name(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* The name up to its extension, which .gz does not count as. */
static const char *file_stem(sweep_config *config, const char *path)
{
    const char *name = file_name(path);
    size_t length = strlen(name);
    length -= length > 3 && strcasecmp(name + length - 3, ".gz") == 0 ? 3 : 0;
    const char *dot = memrchr(name, '.', length);
    return pool_text(&config->pool, "%.*s",
                     (int)(dot && dot > name ? (size_t)(dot - name) : length), name);
}

/* A file that comes through a pipe has no folder of its own. */
static const char *beside_file(sweep_config *config, const char *path)
{
    const char *own = config->file.path;
    bool is_piped = strncmp(own, "/dev/fd/", 8) == 0 || strcmp(own, "/dev/stdin") == 0;
    if (path[0] == '/' || path[0] == '\0' || is_piped)
        return path;
    return pool_text(&config->pool, "%.*s%s", (int)(file_name(own) - own), own, path);
}

static const char *text_of(sweep_config *config, const cJSON *value)
{
    if (cJSON_IsNull(value) || cJSON_IsFalse(value))
        return NULL;
    if (!value->child)
        return value->valuestring ? value->valuestring : "true";
    size_t size = 0;
    for (const cJSON *item = value->child; item; item = item->next)
        size += 1 + (item->valuestring ? strlen(item->valuestring) : 0);
    char *text = GRN_NEW(&config->pool, char, size), *end = text;
    for (const cJSON *item = value->child; text && item; item = item->next)
        end =
            stpcpy(stpcpy(end, item->valuestring ? item->valuestring : ""), item->next ? "," : "");
    return text;
}

static grn_status need(const sweep_config *config, const cJSON *item, bool is_right,
                       const char *wanted, grn_error *err)
{
    if (is_right)
        return GRN_OK;
    if (!item->string)
        return JSON_FAIL(&config->file, item, err, "this must be %s, not %s", wanted,
                         json_kind(item));
    return JSON_FAIL(&config->file, item, err, "\"%s\" must be %s, not %s", item->string, wanted,
                     json_kind(item));
}

static bool names_an_operand(const char *key)
{
    return strcmp(key, "command") == 0 || strcmp(key, "data") == 0 || strcmp(key, "figure") == 0;
}

static grn_status check_key(const sweep_config *config, const cJSON *item, bool is_simulated,
                            grn_error *err)
{
    static const char *const own_keys[] = {"command", "data",   "simulate", "cases",
                                           "name",    "figure", NULL};
    command_id commands = is_simulated ? SIMULATE : (command_id)SWEPT_COMMANDS;
    const option *row = option_keyed(commands, item->string);
    if (row ? option_is_sweepable(row) : !is_simulated && names_an_operand(item->string))
        return GRN_OK;
    if (row || is_key(item, "cases") || is_key(item, "name") || is_key(item, "simulate"))
        return JSON_FAIL(&config->file, item, err, "\"%s\" cannot stand here", item->string);
    return refuse_key(&config->file, item, is_simulated ? (const char *[]){NULL} : own_keys,
                      commands, err);
}

static grn_status append(sweep_config *config, setting **list, setting entry, grn_error *err)
{
    for (; *list; list = &(*list)->next)
        if (entry.key[0] && strcmp((*list)->key, entry.key) == 0 &&
            (*list)->is_simulated == entry.is_simulated)
            return JSON_FAIL(&config->file, entry.value, err, "\"%s\" is given twice", entry.key);
    if ((*list = GRN_NEW(&config->pool, setting, 1)))
        **list = entry;
    return grn_pool_status(&config->pool, err);
}

static grn_status add_setting(sweep_config *config, setting **list, const char *key,
                              bool is_simulated, const cJSON *value, grn_error *err)
{
    if (names_an_operand(key) && !cJSON_IsString(value))
        return JSON_FAIL(&config->file, value, err, "\"%s\" must be text in quotes, not %s", key,
                         json_kind(value));
    const char *text = text_of(config, value);
    return append(config, list,
                  (setting){key, is_simulated, value, text,
                            .path = cJSON_IsString(value) ? beside_file(config, text) : NULL},
                  err);
}

static grn_status read_axis(sweep_config *config, const cJSON *list, bool is_simulated,
                            grn_error *err);

static grn_status read_simulation(sweep_config *config, const cJSON *object, setting **list,
                                  bool may_sweep, grn_error *err)
{
    GRN_OR_RETURN(
        need(config, object, cJSON_IsObject(object), "an object of simulate's options", err));
    GRN_OR_RETURN(append(config, list, (setting){"", true, object, .text = ""}, err));
    for (const cJSON *item = object->child; item; item = item->next) {
        GRN_OR_RETURN(check_key(config, item, true, err));
        GRN_OR_RETURN(may_sweep && cJSON_IsArray(item)
                          ? read_axis(config, item, true, err)
                          : add_setting(config, list, item->string, true, item, err));
    }
    return GRN_OK;
}

static grn_status read_settings(sweep_config *config, const cJSON *object, setting **list,
                                grn_error *err)
{
    GRN_OR_RETURN(need(config, object, cJSON_IsObject(object), "an object of options", err));
    for (const cJSON *item = object->child; item; item = item->next) {
        if (is_key(item, "name") || is_key(item, "description")) {
            GRN_OR_RETURN(need(config, item, cJSON_IsString(item), "text in quotes", err));
        } else if (is_key(item, "simulate")) {
            GRN_OR_RETURN(read_simulation(config, item, list, false, err));
        } else {
            GRN_OR_RETURN(check_key(config, item, false, err));
            GRN_OR_RETURN(add_setting(config, list, item->string, false, item, err));
        }
    }
    return GRN_OK;
}

static grn_status read_choice(sweep_config *config, const cJSON *list, const cJSON *value,
                              bool is_simulated, size_t number, choice *out, grn_error *err)
{
    if (is_key(list, "cases") || (is_key(list, "data") && cJSON_IsObject(value))) {
        GRN_OR_RETURN(read_settings(config, value, &out->settings, err));
        const cJSON *name = cJSON_GetObjectItemCaseSensitive(value, "name");
        name =
            name || is_key(list, "cases") ? name : cJSON_GetObjectItemCaseSensitive(value, "data");
        out->label =
            name ? name->valuestring : pool_text(&config->pool, "%.4s%zu", list->string, number);
        return GRN_OK;
    }
    out->label = cJSON_IsNull(value) ? "default" : cJSON_IsFalse(value) ? "false" : NULL;
    GRN_OR_RETURN(add_setting(config, &out->settings, list->string, is_simulated, value, err));
    out->label = out->label ? out->label : out->settings->text;
    return GRN_OK;
}

static grn_status read_axis(sweep_config *config, const cJSON *list, bool is_simulated,
                            grn_error *err)
{
    GRN_OR_RETURN(need(config, list, cJSON_IsArray(list), "a list of values here", err));
    size_t count = (size_t)cJSON_GetArraySize(list);
    if (count == 0)
        return JSON_FAIL(&config->file, list, err, "\"%s\" lists no values", list->string);
    if (config->n_axes == MOST_AXES || (config->n_combinations *= count) > MOST_COMBINATIONS)
        return JSON_FAIL(&config->file, list, err, "a sweep may have %d lists and %s runs at most",
                         MOST_AXES, grn_describe_count(MOST_COMBINATIONS).text);
    axis *made = &config->axes[config->n_axes++];
    *made = (axis){.heading = is_key(list, "cases")
                                  ? "case"
                                  : pool_text(&config->pool, "%s%s",
                                              is_simulated ? "simulate_" : "", list->string),
                   .choices = GRN_NEW(&config->pool, choice, count),
                   .is_seed = is_key(list, "seed"),
                   .is_bundled = is_key(list, "cases") || is_key(list, "data")};
    GRN_OR_RETURN(grn_pool_status(&config->pool, err));
    for (const cJSON *value = list->child; value; value = value->next, made->n_choices++)
        GRN_OR_RETURN(read_choice(config, list, value, is_simulated, made->n_choices + 1,
                                  &made->choices[made->n_choices], err));
    return GRN_OK;
}

static grn_status read_sweep(sweep_config *config, const cJSON *object, grn_error *err)
{
    GRN_OR_RETURN(need(config, object, cJSON_IsObject(object), "an object of lists", err));
    for (const cJSON *item = object->child; item; item = item->next) {
        if (is_key(item, "simulate")) {
            GRN_OR_RETURN(read_simulation(config, item, &config->fixed, true, err));
            continue;
        }
        if (!is_key(item, "cases"))
            GRN_OR_RETURN(check_key(config, item, false, err));
        GRN_OR_RETURN(read_axis(config, item, false, err));
    }
    return GRN_OK;
}

static grn_status read_part(sweep_config *config, const cJSON *item, grn_error *err)
{
    static const char *const parts[] = {"output",  "data",  "truth",       "simulate",
                                        "options", "sweep", "description", NULL};
    if (is_key(item, "$schema") || is_key(item, "description") || is_key(item, "output"))
        return need(config, item, cJSON_IsString(item), "text in quotes", err);
    if (is_key(item, "data") && cJSON_IsArray(item))
        return read_axis(config, item, false, err);
    if (is_key(item, "data") || is_key(item, "truth"))
        return add_setting(config, &config->fixed, item->string, false, item, err);
    if (is_key(item, "simulate"))
        return read_simulation(config, item, &config->fixed, true, err);
    if (is_key(item, "options"))
        return read_settings(config, item, &config->fixed, err);
    if (is_key(item, "sweep"))
        return read_sweep(config, item, err);
    if (option_keyed((command_id)SWEPT_COMMANDS, item->string) || names_an_operand(item->string) ||
        is_key(item, "cases"))
        return JSON_FAIL(&config->file, item, err, "\"%s\" belongs in %s\"sweep\"", item->string,
                         is_key(item, "cases") ? "" : "\"options\" or ");
    return refuse_key(&config->file, item, parts, 0, err);
}

static grn_status read_command_line(const options *given, sweep_config *config, grn_error *err)
{
    const char *keys[] = {"data", "truth"}, *paths[] = {given->run_data, given->run_truth};
    for (size_t i = 0; i < 2; i++)
        if (paths[i])
            GRN_OR_RETURN(append(config, &config->overrides,
                                 (setting){keys[i], .text = paths[i], .path = paths[i]}, err));
    const cJSON *output = cJSON_GetObjectItemCaseSensitive(config->file.root, "output");
    if (output && !output->valuestring[0])
        return JSON_FAIL(&config->file, output, err, "\"output\" is empty");
    const char *usual =
        pool_text(&config->pool, "results/%s", file_stem(config, config->file.path));
    config->output = given->run_output ? given->run_output
                                       : beside_file(config, output ? output->valuestring : usual);
    return grn_pool_status(&config->pool, err);
}

grn_status config_parse(const options *given, const char *text, size_t size, sweep_config *config,
                        grn_error *err)
{
    config->n_combinations = 1;
    GRN_OR_RETURN(json_parse(given->operands[0], text, size, &config->file, err));
    const cJSON *root = config->file.root;
    GRN_OR_RETURN(need(config, root, cJSON_IsObject(root), "an object", err));
    for (const cJSON *item = root->child; item; item = item->next)
        GRN_OR_RETURN(read_part(config, item, err));
    return read_command_line(given, config, err);
}

void config_free(sweep_config *config)
{
    cJSON_Delete(config->file.root);
    grn_pool_free(&config->pool);
    config->file.root = NULL;
}

const choice *config_choice(const sweep_config *config, size_t combination, size_t axis_index)
{
    for (size_t later = config->n_axes - 1; later > axis_index; later--)
        combination /= config->axes[later].n_choices;
    const axis *along = &config->axes[axis_index];
    return &along->choices[combination % along->n_choices];
}
