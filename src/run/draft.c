#include "run/draft.h"

#include "run/paths.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

/* No pattern for checkpoints or configurations matches it. False if it is too long. */
static bool name_draft(const char *path, char name[PATH_MAX])
{
    return snprintf(name, PATH_MAX, "%s.tmp", path) < PATH_MAX;
}

tsr_status tsr_draft_open(tsr_draft *draft, const char *path, tsr_error *err)
{
    *draft = (tsr_draft){.file.error = ENAMETOOLONG};
    if (name_draft(path, draft->path)) (void)tsr_file_create(&draft->file, draft->path, err);
    if (!draft->file.stream) draft->path[0] = '\0';
    draft->file.path = path;
    return tsr_file_flush(&draft->file, err);
}

tsr_status tsr_draft_complete(tsr_draft *draft, tsr_error *err)
{
    TSR_TRY(tsr_file_sync(&draft->file, err));
    return tsr_file_close(&draft->file, err);
}

tsr_status tsr_draft_publish(tsr_draft *draft, const char *path, tsr_error *err)
{
    TSR_TRY(tsr_rename(draft->path, path, err));
    draft->path[0] = '\0';
    return tsr_sync_folder_of(path, err);
}

void tsr_draft_discard(tsr_draft *draft)
{
    (void)tsr_file_close(&draft->file, &(tsr_error){0});
    if (draft->path[0]) (void)unlink(draft->path);
    draft->path[0] = '\0';
}

void tsr_draft_remove_stale(const char *path)
{
    char name[PATH_MAX];
    if (name_draft(path, name)) (void)unlink(name);
}

static tsr_status append_file(tsr_file *file, const char *source, tsr_error *err)
{
    char chunk[1 << 16];
    FILE *stream = fopen(source, "re");
    while (stream && !feof(stream) && !ferror(stream))
        tsr_file_write(file, chunk, fread(chunk, 1, sizeof chunk, stream));
    const int cause = stream && !ferror(stream) ? 0 : errno;
    if (stream) (void)fclose(stream);
    if (!cause) return TSR_OK;
    return tsr_fail(err, TSR_ERR_IO, "cannot copy %s to %s: %s", source, file->path,
                    strerror(cause));
}

tsr_status tsr_copy_file(const char *source, const char *target, tsr_error *err)
{
    tsr_draft draft;
    tsr_status status = tsr_draft_open(&draft, target, err);
    if (status == TSR_OK) status = append_file(&draft.file, source, err);
    if (status == TSR_OK) status = tsr_draft_complete(&draft, err);
    if (status == TSR_OK) status = tsr_draft_publish(&draft, target, err);
    tsr_draft_discard(&draft);
    return status;
}
