/* Keeps two runs from writing the same file.
 *
 * A lock belongs to an open file, so it ends however its process does, and also parts two runs in
 * one process. It conflicts with the one that GROMACS takes on a log. Devices are never locked. */
#ifndef TSR_RUN_LOCK_H
#define TSR_RUN_LOCK_H

#include "io/file.h"

/* Fails if another run holds the file. Touches nothing. */
tsr_status tsr_check_unlocked(const char *path, tsr_error *err);

/* A killed run keeps its locks until the system has ended it, which may be after the next command
 * of a script has begun. Waits a few seconds at most for its log and its checkpoint, with a note.
 */
void tsr_await_killed_run(const char *log_path, const char *checkpoint_path,
                          const tsr_notes *notes);

/* Holds the file until it is closed. Returns TSR_ERR_IO if another run holds it, or has just
 * renamed it; and TSR_ERR_UNSUPPORTED on a file system without locks. */
tsr_status tsr_lock(const tsr_file *file, tsr_error *err);

/* The same, but a file system without locks is no failure. */
tsr_status tsr_lock_if_possible(const tsr_file *file, tsr_error *err);

/* A file that is replaced whole cannot bear a lock, so an empty .NAME.lock beside it does. One that
 * a killed run has left is no obstacle. All zero holds nothing. */
typedef struct tsr_reservation {
    tsr_file file;
} tsr_reservation;

/* `lock_path` comes from tsr_path_of_lock, and is borrowed. */
tsr_status tsr_reserve(tsr_reservation *reservation, const char *lock_path, tsr_error *err);
void tsr_release(tsr_reservation *reservation);

#endif
