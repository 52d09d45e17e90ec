#include "grapnel/notes.h"

#include <stdarg.h>
#include <stdio.h>

GRN_PRINTF(3, 0)
static void tell(const grn_notes *notes, grn_note_level level, const char *format, va_list args)
{
    if (!notes || !notes->listen)
        return;
    char text[2048];
    vsnprintf(text, sizeof text, format, args);
    notes->listen(notes->listener, level, text);
}

void grn_note(const grn_notes *notes, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tell(notes, GRN_NOTE, format, args);
    va_end(args);
}

void grn_warn(const grn_notes *notes, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tell(notes, GRN_WARNING, format, args);
    va_end(args);
}
