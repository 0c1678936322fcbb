#include "run/lock.h"

#include "run/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

static tsr_status in_use(const char *path, tsr_error *err)
{
    return tsr_fail(err, TSR_ERR_IO,
                    "%s is locked: is this simulation already running, or started several times "
                    "by mpirun or srun? Runs side by side need names of their own, as by -deffnm",
                    path);
}

static bool is_locked(const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return false;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    struct flock holder = whole_file;
    const bool held = fcntl(descriptor, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    close(descriptor);
    return held;
}

tsr_status tsr_check_unlocked(const char *path, tsr_error *err)
{
    return is_locked(path) ? in_use(path, err) : TSR_OK;
}

void tsr_await_killed_run(const char *log_path, const char *checkpoint_path, const tsr_notes *notes)
{
    enum { SECONDS = 3, TRIES_PER_SECOND = 20 };
    tsr_pool pool = {0};
    const char *lock_path = tsr_path_of_lock(&pool, checkpoint_path);
    for (int tries = 0; lock_path && tries < SECONDS * TRIES_PER_SECOND; tries++) {
        if (!is_locked(log_path) && !is_locked(lock_path)) break;
        if (tries == 0)
            tsr_note(notes, TSR_NOTE, "Waiting up to %d s for another run to let go of the files.",
                     SECONDS);
        (void)usleep(1000000 / TRIES_PER_SECOND);
    }
    tsr_pool_free(&pool);
}

tsr_status tsr_lock(const tsr_file *file, tsr_error *err)
{
    const int descriptor = fileno(file->stream);
    struct stat held, named;
    if (fstat(descriptor, &held) != 0 || !S_ISREG(held.st_mode)) return TSR_OK;
    if (fcntl(descriptor, F_OFD_SETLK, &whole_file) != 0) {
        if (errno == EAGAIN || errno == EACCES) return in_use(file->path, err);
        return tsr_fail(err, TSR_ERR_UNSUPPORTED, "cannot lock %s: %s", file->path,
                        strerror(errno));
    }
    const bool has_moved = stat(file->path, &named) != 0 || named.st_ino != held.st_ino;
    return has_moved ? in_use(file->path, err) : TSR_OK;
}

tsr_status tsr_lock_if_possible(const tsr_file *file, tsr_error *err)
{
    const tsr_status status = tsr_lock(file, err);
    return status == TSR_ERR_UNSUPPORTED ? TSR_OK : status;
}

tsr_status tsr_reserve(tsr_reservation *reservation, const char *lock_path, tsr_error *err)
{
    TSR_TRY(tsr_file_create(&reservation->file, lock_path, err));
    const tsr_status status = tsr_lock_if_possible(&reservation->file, err);
    if (status != TSR_OK) (void)tsr_file_close(&reservation->file, &(tsr_error){0});
    return status;
}

void tsr_release(tsr_reservation *reservation)
{
    if (reservation->file.stream) (void)unlink(reservation->file.path); /* while it is ours */
    (void)tsr_file_close(&reservation->file, &(tsr_error){0});
}
