/* The library never prints. What a user should hear goes to a listener that the caller supplies. */
#ifndef GRAPNEL_NOTES_H
#define GRAPNEL_NOTES_H

#include "grapnel/error.h"

GRN_BEGIN_C

typedef enum { GRN_NOTE, GRN_WARNING } grn_note_level;

typedef struct {
    void (*listen)(void *listener, grn_note_level level, const char *text);
    void *listener;
} grn_notes;

/* Each passes one line to the listener. Without one they do nothing. */
void grn_note(const grn_notes *notes, const char *format, ...) GRN_PRINTF(2, 3);
void grn_warn(const grn_notes *notes, const char *format, ...) GRN_PRINTF(2, 3);

GRN_END_C

#endif
