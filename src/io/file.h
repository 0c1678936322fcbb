/* An output file whose first failure sticks, so that a format writes a frame and asks once. */
#ifndef TSR_IO_FILE_H
#define TSR_IO_FILE_H

#include "base/error.h"

#include <stdio.h>

/* All zero is a closed file. */
typedef struct tsr_file {
    FILE *stream;
    const char *path; /* borrowed */
    int error;        /* errno of the first failure */
} tsr_file;

/* All open for reading as well. The first empties a file that exists; the second needs one; the
 * third fails with EEXIST if there is one. */
tsr_status tsr_file_create(tsr_file *file, const char *path, tsr_error *err);
tsr_status tsr_file_reopen(tsr_file *file, const char *path, tsr_error *err);
tsr_status tsr_file_create_new(tsr_file *file, const char *path, tsr_error *err);

void tsr_file_write(tsr_file *file, const void *bytes, size_t count);
void tsr_file_print(tsr_file *file, const char *format, ...) TSR_PRINTF(2);

/* These report the first failure, with the file's name, and accept a closed file. Flushing hands
 * the bytes to the system; syncing also waits for the disk. */
tsr_status tsr_file_flush(tsr_file *file, tsr_error *err);
tsr_status tsr_file_sync(tsr_file *file, tsr_error *err);
tsr_status tsr_file_close(tsr_file *file, tsr_error *err);

#endif
