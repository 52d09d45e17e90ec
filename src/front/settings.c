/* The options table as callers of the library see it. */
#include <stdlib.h>
#include <string.h>

#include "front/request.h"

typedef struct {
    options values; /* First, so that it stands for the whole. */
    grn_pool texts;
} owned_settings;

/* What the program reads from a file, a caller puts in the problem; and of the options that leave
 * the result alone, only those about the machine are not about files. */
static bool is_offered(const option *row)
{
    bool is_for_machine = row->value_at == offsetof(options, kernel) ||
                          row->value_at == offsetof(options, threads) ||
                          row->value_at == offsetof(options, memory);
    return row->kind != OPTION_INPUT && !row->for_files && (!row->unrecorded || is_for_machine);
}

bool grn_setting_at(const char *command, size_t index, grn_setting *setting)
{
    command_id id = command_named(command);
    for (const option *row = option_table; row < option_table + option_count; row++) {
        if (!(row->commands & id) || !(is_offered(row) || command_takes_input(command, row)) ||
            index-- > 0)
            continue;
        static const char *const kinds[] = {
            [OPTION_FLAG] = "flag",  [OPTION_COUNT] = "count",   [OPTION_REAL] = "number",
            [OPTION_BYTES] = "size", [OPTION_CHOICE] = "choice", [OPTION_TEXT] = "text",
            [OPTION_INPUT] = "input"};
        *setting = (grn_setting){row->name, kinds[row->kind], row->preset,
                                 row->choices ? row->choices : row->keyword, row->help};
        return true;
    }
    return false;
}

grn_status grn_settings_create(const char *command, grn_settings **settings, grn_error *err)
{
    *settings = NULL;
    if (!command_named(command))
        return GRN_FAIL(err, GRN_ERR_USAGE, "the library has no job called '%s'", command);
    owned_settings *made = calloc(1, sizeof *made);
    if (!made)
        return GRN_FAIL(err, GRN_ERR_MEMORY, "out of memory");
    options_init(&made->values, command_named(command));
    *settings = &made->values;
    return GRN_OK;
}

static grn_status refuse_name(command_id id, const char *name, grn_error *err)
{
    if (option_find(id, name, strlen(name)))
        return GRN_FAIL(err, GRN_ERR_USAGE,
                        "%s is for the program's files, and is no setting of the library", name);
    const option *nearest = option_nearest(id, name, strlen(name));
    if (nearest && is_offered(nearest))
        return GRN_FAIL(err, GRN_ERR_USAGE, "there is no setting %s; did you mean %s?", name,
                        nearest->name);
    return GRN_FAIL(err, GRN_ERR_USAGE, "there is no setting %s", name);
}

grn_status grn_settings_set(grn_settings *settings, const char *name, const char *value,
                            grn_error *err)
{
    const option *row = option_find(settings->command, name, strlen(name));
    if (!row || !is_offered(row))
        return refuse_name(settings->command, name, err);
    if ((row->kind == OPTION_FLAG) != (value == NULL))
        return GRN_FAIL(err, GRN_ERR_USAGE, value ? "--%s takes no value" : "--%s needs a value",
                        name);
    grn_pool *texts = &((owned_settings *)settings)->texts;
    char *copy = value ? GRN_NEW(texts, char, strlen(value) + 1) : NULL;
    GRN_OR_RETURN(grn_pool_status(texts, err));
    options changed = *settings;
    GRN_OR_RETURN(
        option_set(&changed, row, copy ? memcpy(copy, value, strlen(value) + 1) : NULL, err));
    *settings = changed;
    return GRN_OK;
}

void grn_settings_free(grn_settings *settings)
{
    if (settings)
        grn_pool_free(&((owned_settings *)settings)->texts);
    free(settings);
}
