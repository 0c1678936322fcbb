#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void tsr_set_message(tsr_error *err, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    (void)vsnprintf(err->message, sizeof err->message, format, values);
    va_end(values);
}

void tsr_extend_message(tsr_error *err, const char *format, ...)
{
    const size_t length = strlen(err->message);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(err->message + length, sizeof err->message - length, format, values);
    va_end(values);
}

void tsr_note(const tsr_notes *notes, tsr_note_level level, const char *format, ...)
{
    if (!notes->write) return;
    char line[sizeof(tsr_error)];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(line, sizeof line, format, values);
    va_end(values);
    notes->write(notes->context, level, line);
}
