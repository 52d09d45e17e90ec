/* Options as JSON: in a job's record, and as the sweep file that repeats the job. Nothing here
 * communicates. */
#ifndef JOB_RECORD_H
#define JOB_RECORD_H

#include <cJSON.h>

#include "run/options.h"

/* The option's name as a JSON key: max_parents. */
option_word option_key(const option *row);

/* Sets or replaces an entry, and takes over the item. */
void record_item(cJSON *record, const char *key, cJSON *item);
/* Held as raw digits, because a cJSON number is a double and would round a 64-bit seed. */
cJSON *record_count(int64_t count);
/* The option's value, which the caller deletes. NULL if it was not given and has no default. */
cJSON *record_value(const options *values, const option *row);
/* Adds the options that act on the result. */
void record_options(cJSON *record, const options *values);
/* Adds "config" to a whole record. `simulated` is what made the data, or NULL. */
void record_config(cJSON *record, const options *values, const options *simulated);

#endif
