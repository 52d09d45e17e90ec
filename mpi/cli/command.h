/* A command is one file in commands/ that defines `const command command_NAME`, and one entry in
 * COMMANDS. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "run/options.h"

struct job;

typedef struct {
    command_id id;
    const char *name;
    const char *summary;  /* One line, for the list of commands. */
    const char *usage;    /* What follows "grapnel NAME". */
    const char *about;    /* A paragraph; it is wrapped when printed. */
    const char *examples; /* Whole command lines, one per line. */
    size_t min_operands, max_operands;
    bool needs_output;
    /* Run on rank 0 only, with a team of one. */
    bool serial;
    /* Collective. */
    grn_status (*run)(struct job *job, grn_error *err);
} command;

/* In the order of --help. */
#define COMMANDS(X)                                                                                \
    X(prepare)                                                                                     \
    X(mim)                                                                                         \
    X(infer)                                                                                       \
    X(sample)                                                                                      \
    X(compare)                                                                                     \
    X(activity) X(query) X(validate) X(export) X(plot) X(report) X(simulate) X(run) X(info)

#define DECLARE_COMMAND(name) extern const command command_##name;
COMMANDS(DECLARE_COMMAND)
#undef DECLARE_COMMAND

#endif
