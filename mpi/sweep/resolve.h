/* Turns one combination of a sweep file into a command with its options. Nothing here
 * communicates or opens a file. */
#ifndef SWEEP_RESOLVE_H
#define SWEEP_RESOLVE_H

#include <limits.h>

#include "sweep/config.h"

/* It points into itself and the config, so it must not be copied. */
typedef struct {
    const sweep_command *kind;
    options values;  /* Without an output. */
    options judging; /* Of validate; `truth` is NULL if the result is not judged. */
    bool is_simulated;
    options simulated;
    uint32_t axes_in_play; /* A bit for each axis, unless its option could not act. */
    const char *operands[2];
    char pattern[PATH_MAX]; /* With --by: the output, within the run's folder. */
    struct {
        char folder[PATH_MAX], data[PATH_MAX], truth[PATH_MAX], interventions[PATH_MAX],
            samples[PATH_MAX];
    } simulation;
} recipe;

/* Checks every value, drops the options that cannot act, and marks the settings that did. */
grn_status recipe_resolve(const sweep_config *config, size_t combination, recipe *out,
                          grn_error *err);
/* Once every combination is resolved: fails if a setting acted in none. */
grn_status check_all_acted(const sweep_config *config, grn_error *err);

/* Hashes the options that act, with files by their names, except those that `wanted` refuses. */
uint64_t options_hash(const options *values, bool (*wanted)(const option *row), uint64_t seed);
uint64_t text_hash(const char *text, uint64_t seed);

#endif
