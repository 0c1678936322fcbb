#include "cli/commands.h"

#include <stdbool.h>
#include <stdlib.h>

void print_version(FILE *stream)
{
    (void)fputs("tessera " TSR_VERSION "\n", stream);
}

int conclude_command(tsr_status status, const tsr_error *err)
{
    const bool is_written = fflush(stdout) == 0 && !ferror(stdout);
    if (status == TSR_OK && is_written) return EXIT_SUCCESS;
    (void)fprintf(stderr, "tessera: error: %s\n",
                  status == TSR_OK ? "cannot write to the standard output" : err->message);
    return EXIT_FAILURE;
}

static void show_all(void *context, tsr_note_level level, const char *line)
{
    (void)context, (void)level;
    (void)fprintf(stderr, "%s\n", line);
}

static void show_notes(void *context, tsr_note_level level, const char *line)
{
    if (level == TSR_NOTE) show_all(context, level, line);
}

tsr_notes terminal_notes(tsr_note_level least)
{
    return (tsr_notes){.write = least == TSR_NOTE ? show_notes : show_all};
}
