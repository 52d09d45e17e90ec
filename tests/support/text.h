/* Text in memory as a source of records. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include <string.h>

#include "text/text.h"

typedef struct {
    const char *bytes;
    size_t size;
    size_t piece; /* The most that one read gives, as from a pipe. */
} memory_text;

static inline grn_status read_memory(void *state, char *bytes, size_t room, size_t *count,
                                     grn_error *err)
{
    (void)err;
    memory_text *text = state;
    room = room < text->piece ? room : text->piece;
    *count = text->size < room ? text->size : room;
    memcpy(bytes, text->bytes, *count);
    text->bytes += *count;
    text->size -= *count;
    return GRN_OK;
}

/* Borrows the text, and uses it up. */
static inline grn_source memory_source(memory_text *text)
{
    return (grn_source){"text", read_memory, NULL, text};
}

#endif
