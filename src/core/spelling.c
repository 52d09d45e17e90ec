#include "core/spelling.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 63 };

size_t grn_edit_distance(const char *typed, size_t typed_length, const char *known)
{
    size_t known_length = strnlen(known, LONGEST_NAME), row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= known_length; j++)
        row[j] = j;
    for (size_t i = 0; i < typed_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= known_length; j++) {
            size_t replaced = diagonal + (typed[i] != known[j - 1]);
            size_t gapped = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < gapped ? replaced : gapped;
        }
    }
    return row[known_length];
}

grn_suggestion grn_suggest(const grn_names *known, const char *typed)
{
    const char *nearest = NULL;
    size_t length = strnlen(typed, LONGEST_NAME), best = length / 2 + 2;
    for (size_t i = 0; i < known->count; i++) {
        const char *name = grn_names_at(known, i);
        size_t distance = grn_edit_distance(typed, length, name);
        if (distance > 2 && length > 2 && strcasestr(name, typed))
            distance = 2;
        if (distance < best) {
            best = distance;
            nearest = name;
        }
    }
    grn_suggestion advice;
    grn_name_examples all = grn_names_examples(known, NULL, known->count);
    if (nearest)
        snprintf(advice.text, sizeof advice.text, "did you mean '%.100s'? There are: %s", nearest,
                 all.text);
    else
        snprintf(advice.text, sizeof advice.text, "there are: %s", all.text);
    return advice;
}
