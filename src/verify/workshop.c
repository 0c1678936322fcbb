#include "verify/workshop.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char output_name[] = "output";

static char *join(tsr_pool *pool, const char *folder, const char *name)
{
    const size_t size = strlen(folder) + strlen(name) + 2;
    char *path = TSR_NEW(pool, char, size);
    if (path) (void)snprintf(path, size, "%s/%s", folder, name);
    return path;
}

const char *tsr_workshop_join(tsr_workshop *workshop, const char *folder, const char *name)
{
    const char *path = join(&workshop->pool, folder, name);
    return path ? path : "";
}

tsr_status tsr_workshop_open(tsr_workshop *workshop, tsr_error *err)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !parent[0]) parent = "/tmp";
    char *pattern = join(&workshop->pool, parent, "tessera-verify-XXXXXX");
    TSR_TRY(tsr_pool_status(&workshop->pool, err));
    workshop->folder = mkdtemp(pattern);
    if (workshop->folder) return TSR_OK;
    return tsr_fail(err, TSR_ERR_IO, "cannot make a folder in %s: %s; set TMPDIR", parent,
                    strerror(errno));
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void tsr_workshop_close(tsr_workshop *workshop)
{
    if (workshop->folder) (void)nftw(workshop->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    workshop->folder = NULL;
    tsr_pool_free(&workshop->pool);
}

tsr_contents tsr_workshop_read(tsr_workshop *workshop, const char *name)
{
    tsr_contents contents = {"", 0};
    FILE *stream = fopen(tsr_workshop_join(workshop, workshop->folder, name), "rb");
    if (!stream) return contents;
    struct stat facts;
    char *bytes = fstat(fileno(stream), &facts) == 0
                      ? TSR_NEW(&workshop->pool, char, facts.st_size + 1)
                      : NULL;
    if (bytes) contents = (tsr_contents){bytes, fread(bytes, 1, (size_t)facts.st_size, stream)};
    (void)fclose(stream);
    return contents;
}

/* In a process group of its own, so that whatever a wrapper script has started can be killed with
 * it. Returns an errno. */
static int start(const tsr_workshop *workshop, const char *const *words, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    int error = posix_spawn_file_actions_addchdir_np(&actions, workshop->folder);
    if (!error) error = posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, 1, output_name,
                                                 O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (!error) error = posix_spawn_file_actions_adddup2(&actions, 1, 2);
    if (!error) error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    if (!error)
        error = posix_spawn(child, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static tsr_status await(const tsr_workshop *workshop, pid_t child, double seconds, tsr_error *err)
{
    const double deadline = tsr_seconds() + seconds;
    int status = 0;
    for (pid_t ended; (ended = waitpid(child, &status, WNOHANG)) != child;) {
        if (ended < 0) return tsr_fail(err, TSR_ERR_IO, "cannot wait for it: %s", strerror(errno));
        if (workshop->is_interrupted() || tsr_seconds() > deadline) {
            (void)kill(-child, SIGKILL);
            while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
            return tsr_fail(err, TSR_ERR_IO, "it did not end within %.0f s", seconds);
        }
        (void)nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    if (WIFSIGNALED(status))
        return tsr_fail(err, TSR_ERR_IO, "it died of signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status) == 0) return TSR_OK;
    return tsr_fail(err, TSR_ERR_IO, "it exited with status %d", WEXITSTATUS(status));
}

tsr_status tsr_workshop_run(tsr_workshop *workshop, const char *const *words, double seconds,
                            const char **said, tsr_error *err)
{
    *said = "";
    if (workshop->is_interrupted()) return tsr_fail(err, TSR_ERR_IO, "interrupted");
    pid_t child = 0;
    const int error = start(workshop, words, &child);
    if (error) return tsr_fail(err, TSR_ERR_IO, "it cannot be started: %s", strerror(error));
    const tsr_status status = await(workshop, child, seconds, err);
    *said = tsr_workshop_read(workshop, output_name).bytes;
    return status;
}
