/* The commands and options that a sweep file may name. Nothing here communicates. */
#ifndef SWEEP_KEYS_H
#define SWEEP_KEYS_H

#include "cli/command.h"
#include "sweep/json.h"

typedef struct {
    const command *command;
    const char *extension; /* Of its result; empty for a folder. */
} sweep_command;

/* The default is first. Ends with a NULL command. */
extern const sweep_command sweep_commands[];
enum {
    SWEPT_COMMANDS = ANY_COMMAND & ~(RUN | INFO | QUERY),
    JUDGED_COMMANDS = MIM | INFER | SAMPLE /* Their results are scored against the truth. */
};

/* NULL if there is none. */
const sweep_command *sweep_command_named(const char *name);

/* Whether the option may stand in a sweep file. Those that name an output may not. */
bool option_is_sweepable(const option *row);
/* Whether a list of numbers may stand for the option's text. */
bool option_takes_list(const option *row);
/* The first option of these commands that has this JSON key, or NULL. */
const option *option_keyed(command_id commands, const char *key);

/* Fails, and suggests the nearest of `own_keys` (which ends with NULL) or of the commands'
 * options. */
grn_status refuse_key(const json_file *file, const cJSON *item, const char *const *own_keys,
                      command_id commands, grn_error *err);
/* Fails unless the JSON value has the type that the option takes. */
grn_status check_type(const json_file *file, const cJSON *value, const option *row, grn_error *err);

/* The JSON Schema of sweep files, which the caller deletes. */
cJSON *sweep_schema(void);

#endif
