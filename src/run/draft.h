/* A file that gets its name only when it is whole and on disk. Until then it is NAME.tmp. */
#ifndef TSR_RUN_DRAFT_H
#define TSR_RUN_DRAFT_H

#include "io/file.h"

#include <limits.h>

/* All zero is none. */
typedef struct tsr_draft {
    tsr_file file;       /* reports failures under the final name */
    char path[PATH_MAX]; /* empty unless the draft lies there */
} tsr_draft;

/* `path` is borrowed. Whatever follows, end with tsr_draft_discard. */
tsr_status tsr_draft_open(tsr_draft *draft, const char *path, tsr_error *err);

/* Waits for the disk, and closes the file. */
tsr_status tsr_draft_complete(tsr_draft *draft, tsr_error *err);

/* Puts a complete draft in the place of `path` in one move, and waits for the disk. */
tsr_status tsr_draft_publish(tsr_draft *draft, const char *path, tsr_error *err);

/* Removes a draft that was not published. */
void tsr_draft_discard(tsr_draft *draft);

/* Removes the draft of `path` that a killed run may have left. */
void tsr_draft_remove_stale(const char *path);

/* By way of a draft. */
tsr_status tsr_copy_file(const char *source, const char *target, tsr_error *err);

#endif
