/* A temporary folder, and other programs that run in it. */
#ifndef TSR_VERIFY_WORKSHOP_H
#define TSR_VERIFY_WORKSHOP_H

#include "base/pool.h"

#include <stdbool.h>

/* All zero, but for is_interrupted, is closed. */
typedef struct tsr_workshop {
    bool (*is_interrupted)(void); /* asked often while a program runs, which is then killed */
    tsr_pool pool;
    char *folder;
} tsr_workshop;

/* Makes the folder, in TMPDIR or /tmp. */
tsr_status tsr_workshop_open(tsr_workshop *workshop, tsr_error *err);
/* Removes it with all that it holds, and frees what the functions below have returned. */
void tsr_workshop_close(tsr_workshop *workshop);

/* "folder/name". Empty if memory runs out. */
const char *tsr_workshop_join(tsr_workshop *workshop, const char *folder, const char *name);

/* Terminated. A file that cannot be read is empty. */
typedef struct tsr_contents {
    const char *bytes;
    size_t size;
} tsr_contents;

tsr_contents tsr_workshop_read(tsr_workshop *workshop, const char *name);

/* Runs the program at the absolute path words[0], without a shell and with no input. `said` gets
 * its stdout and stderr. It is an error unless it exits with 0 within the time. */
tsr_status tsr_workshop_run(tsr_workshop *workshop, const char *const *words, double seconds,
                            const char **said, tsr_error *err);

#endif
