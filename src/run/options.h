/* Every option is one row of options.def. The rows drive the parser, --help and the record that
 * goes into a result. */
#ifndef RUN_OPTIONS_H
#define RUN_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "grapnel/error.h"

typedef enum {
    PREPARE = 1 << 0,
    MIM = 1 << 1,
    INFER = 1 << 2,
    SAMPLE = 1 << 3,
    VALIDATE = 1 << 4,
    EXPORT = 1 << 5,
    PLOT = 1 << 6,
    REPORT = 1 << 7,
    SIMULATE = 1 << 8,
    RUN = 1 << 9,
    INFO = 1 << 10,
    QUERY = 1 << 11,
    ACTIVITY = 1 << 12,
    COMPARE = 1 << 13,
    ANY_COMMAND = (1 << 14) - 1,
    /* The commands that read and prepare expression data. */
    WITH_DATA = PREPARE | MIM | INFER | SAMPLE | ACTIVITY | COMPARE
} command_id;

typedef enum {
    OPTION_FLAG,
    OPTION_COUNT,  /* A whole number. */
    OPTION_REAL,   /* A finite number. */
    OPTION_BYTES,  /* A size such as 500M or 2G. */
    OPTION_CHOICE, /* Held as an index into the row's choices. */
    OPTION_TEXT,
    OPTION_INPUT /* The path of a file to read. */
} option_kind;

typedef bool option_FLAG;
typedef int64_t option_COUNT;
typedef double option_REAL, option_BYTES;
typedef int option_CHOICE;
typedef const char *option_TEXT, *option_INPUT;

/* What a number holds when it was given as its row's keyword ("all", "auto"). */
enum { OPTION_KEYWORD = -1 };

typedef struct {
    const char *name;
    option_kind kind;
    command_id commands;
    size_t value_at, given_at;
    char letter;
    bool unrecorded;          /* It does not affect the result. */
    bool for_files;           /* It says how to read one, so it is no setting of the library. */
    const char *placeholder;  /* FILE, N... */
    const char *preset;       /* The default, as a user would type it; else 0, false or NULL. */
    const char *choices;      /* "a|b|c"; the first is the default. */
    const char *alias_prefix; /* May stand before a choice. */
    const char *keyword;
    double min, max; /* Inclusive. A max of 0 means no upper limit. */
    /* Conditions under which the option can act, separated by spaces: "method=aracne|mrnet",
     * "disc!=none", "truth" (given) or "!mim" (not given). Those on options that the command
     * lacks are passed over. */
    const char *needs;
    const char *help;
} option;

typedef struct grn_settings {
    command_id command;
    const char *const *operands;
    size_t n_operands;
#define OPTION(field, name, kind, ...) option_##kind field;
#include "run/options.def"
#undef OPTION
    struct {
#define OPTION(field, ...) bool field;
#include "run/options.def"
#undef OPTION
    } given;
} options;

extern const option option_table[];
extern const size_t option_count;

/* The command's defaults. Text that is set later is borrowed. */
void options_init(options *values, command_id command);
/* The command's row with this name, or NULL. */
const option *option_find(command_id command, const char *name, size_t length);
/* The command's option whose name is a near miss for `name`, or NULL. */
const option *option_nearest(command_id id, const char *name, size_t length);
/* Parses and stores one value. `text` is NULL for a flag. */
grn_status option_set(options *values, const option *row, const char *text, grn_error *err);

static inline const void *option_value(const options *values, const option *row)
{
    return (const char *)values + row->value_at;
}

static inline bool option_given(const options *values, const option *row)
{
    return *(const bool *)((const char *)values + row->given_at);
}

typedef struct {
    char text[64];
} option_word;

/* The name of a choice option's present value. */
option_word option_choice(const options *values, const option *row);
/* Whether the option can act, given the others. If not, `why` says what it needs. */
bool option_acts(const options *values, const option *row, grn_error *why);
/* Fails if an option was given that cannot act. */
grn_status options_check(const options *values, grn_error *err);

/* How many edges an edge list may hold, from --top: a million unless told. */
size_t edge_list_limit(const options *values);

#endif
