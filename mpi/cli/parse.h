/* Turns a command line into a command and its options. Nothing here prints or communicates. */
#ifndef CLI_PARSE_H
#define CLI_PARSE_H

#include "cli/command.h"
#include "core/pool.h"

typedef struct {
    enum { REQUEST_RUN, REQUEST_HELP, REQUEST_VERSION, REQUEST_MANUAL } action;
    const command *command; /* NULL for the general help. */
    options options;
    grn_pool pool;
} request;

/* `commands` ends with NULL. The request borrows argv; release its pool, even after a failure. */
grn_status parse_command_line(const command *const *commands, int argc, char **argv,
                              request *parsed, grn_error *err);

#endif
