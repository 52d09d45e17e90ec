/* Pieces of the report's data, and the room that they take in the page. */
#ifndef RESULTS_REPORT_JSON_H
#define RESULTS_REPORT_JSON_H

#include <cJSON.h>
#include <stdbool.h>

#include "grapnel/names.h"

/* No less than the text takes in the page, as a JSON string with its < escaped. */
size_t page_cost(const char *text);
/* Takes the bytes from *room, if it has that many. */
bool page_spend(size_t *room, size_t bytes);

/* Takes over the item, and drops it unless it fits. With no key, `parent` is an array. */
void page_add_if_room(cJSON *parent, const char *key, cJSON *item, size_t *room);
/* Adds an array of as many of the lines as fit. */
void page_add_lines(cJSON *parent, const char *key, const grn_names *lines, size_t *room);

/* Adds the low `width` bytes of each 32-bit word, lowest first, as a string in base 64. */
grn_status page_add_packed(cJSON *parent, const char *key, const void *words, size_t count,
                           size_t width, grn_error *err);

#endif
