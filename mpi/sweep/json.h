/* Strict JSON that remembers where each value stands. Nothing here communicates. */
#ifndef SWEEP_JSON_H
#define SWEEP_JSON_H

#include <cJSON.h>

#include "core/pool.h"
#include "grapnel/error.h"

/* Start from {0}. Each number keeps its digits in `valuestring`, so a 64-bit seed survives. */
typedef struct {
    const char *path, *text; /* Borrowed. */
    cJSON *root;
} json_file;

/* Reads a whole file or pipe into the pool, with a terminator. */
grn_status json_read_text(const char *path, grn_pool *pool, char **text, size_t *size,
                          grn_error *err);
/* Refuses bad syntax, trailing text and repeated keys. Delete the root even after a failure. */
grn_status json_parse(const char *path, const char *text, size_t size, json_file *file,
                      grn_error *err);
/* Puts the file, line and column of an item before the message, and returns GRN_ERR_USAGE. */
grn_status json_blame(const json_file *file, const cJSON *item, grn_error *err);
#define JSON_FAIL(file, item, err, ...)                                                            \
    (grn_error_set((err), __VA_ARGS__), json_blame((file), (item), (err)),                         \
     (grn_status)GRN_ERR_USAGE)

/* "a list", "text", "a number"... */
const char *json_kind(const cJSON *item);

#endif
