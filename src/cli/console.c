#include "cli/console.h"

#include <stdlib.h>
#include <unistd.h>

static void erase_status(console *c)
{
    if (c->shows_status) (void)fputs("\r\033[K", stderr);
    c->shows_status = false;
}

static void write_line(void *context, tsr_note_level level, const char *line)
{
    console *c = context;
    if (level == TSR_NOTE) {
        erase_status(c);
        (void)fprintf(stderr, "%s\n", line);
    }
    if (c->writer) {
        tsr_writer_log(c->writer, line);
    } else if (c->log) {
        tsr_file_print(c->log, "%s\n", line);
    } else {
        if (!c->held) c->held = open_memstream(&c->held_text, &c->held_size);
        if (c->held) (void)fprintf(c->held, "%s\n", line);
    }
}

tsr_notes console_notes(console *c)
{
    return (tsr_notes){write_line, c};
}

void console_attach_log(console *c, tsr_file *log)
{
    c->log = log;
    if (c->held && fflush(c->held) == 0) tsr_file_write(log, c->held_text, c->held_size);
}

void console_status(console *c, const char *line)
{
    c->shows_status = isatty(STDERR_FILENO);
    (void)fprintf(stderr, c->shows_status ? "\r%s\033[K" : "%s\n", line);
}

void console_close(console *c)
{
    erase_status(c);
    if (c->held) (void)fclose(c->held);
    free(c->held_text);
    *c = (console){0};
}
