/* The commands of `tessera`, and what they share. */
#ifndef TSR_CLI_COMMANDS_H
#define TSR_CLI_COMMANDS_H

#include "base/error.h"

#include <stdio.h>

/* argv is the whole command line. Each returns the exit status. */
int mdrun_main(int argc, char **argv, int command); /* argv[command] is "mdrun" */
int verify_main(int argc, char **argv);
int devices_main(int argc, char **argv);
int bench_main(int argc, char **argv);

void print_version(FILE *stream);

/* Returns the exit status. A failure, also to write stdout, is one last line on stderr. */
int conclude_command(tsr_status status, const tsr_error *err);

/* For a command without a log: shows on stderr the notes of this level and above. */
tsr_notes terminal_notes(tsr_note_level least);

#endif
