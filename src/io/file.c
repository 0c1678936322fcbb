#include "io/file.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static void keep_errno(tsr_file *file)
{
    if (!file->error) file->error = errno ? errno : EIO;
}

static tsr_status report(const tsr_file *file, tsr_error *err)
{
    if (!file->error) return TSR_OK;
    return tsr_fail(err, TSR_ERR_IO, "cannot write %s: %s", file->path, strerror(file->error));
}

static tsr_status open_as(tsr_file *file, const char *path, const char *mode, tsr_error *err)
{
    *file = (tsr_file){.stream = fopen(path, mode), .path = path};
    if (file->stream) return TSR_OK;
    keep_errno(file);
    return report(file, err);
}

tsr_status tsr_file_create(tsr_file *file, const char *path, tsr_error *err)
{
    return open_as(file, path, "w+e", err);
}

tsr_status tsr_file_reopen(tsr_file *file, const char *path, tsr_error *err)
{
    return open_as(file, path, "r+e", err);
}

tsr_status tsr_file_create_new(tsr_file *file, const char *path, tsr_error *err)
{
    return open_as(file, path, "w+xe", err);
}

void tsr_file_write(tsr_file *file, const void *bytes, size_t count)
{
    if (!file->error && fwrite(bytes, 1, count, file->stream) != count) keep_errno(file);
}

void tsr_file_print(tsr_file *file, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    if (!file->error && vfprintf(file->stream, format, values) < 0) keep_errno(file);
    va_end(values);
}

tsr_status tsr_file_flush(tsr_file *file, tsr_error *err)
{
    if (file->stream && fflush(file->stream) != 0) keep_errno(file);
    return report(file, err);
}

tsr_status tsr_file_sync(tsr_file *file, tsr_error *err)
{
    TSR_TRY(tsr_file_flush(file, err));
    /* EINVAL: it is a device such as /dev/null, with nothing to wait for. */
    if (file->stream && fsync(fileno(file->stream)) != 0 && errno != EINVAL) keep_errno(file);
    return report(file, err);
}

tsr_status tsr_file_close(tsr_file *file, tsr_error *err)
{
    if (file->stream && fclose(file->stream) != 0) keep_errno(file);
    file->stream = NULL;
    return report(file, err);
}
