/* TERM and INT ask a run to stop, and the third of them aborts it. USR1 asks how far it is. */
#ifndef TSR_CLI_SIGNALS_H
#define TSR_CLI_SIGNALS_H

#include <stdbool.h>

/* GMX_NO_TERM, GMX_NO_INT and GMX_NO_USR1 each leave one of them as it is. */
void catch_signals(void);

/* Makes a limit on file size fail the write, which is then reported by the file's name; and lets a
 * run outlive the reader of its stderr. */
void survive_failed_writes(void);

/* How many have asked to stop, and the name of the first. */
int stop_signal_count(void);
const char *stop_signal_name(void);

/* True once for each USR1. */
bool take_status_request(void);

#endif
