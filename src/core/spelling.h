/* What a user may have meant by a word that is not known. */
#ifndef CORE_SPELLING_H
#define CORE_SPELLING_H

#include "grapnel/names.h"

/* How many characters must be added, dropped or replaced to turn one into the other. */
size_t grn_edit_distance(const char *typed, size_t typed_length, const char *known);

typedef struct {
    char text[400];
} grn_suggestion;

/* "did you mean 'X'? There are: A, B, ...", without the question if no name is near. */
grn_suggestion grn_suggest(const grn_names *known, const char *typed);

#endif
