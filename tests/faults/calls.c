/* Linked into a copy of the tessera command, between it and the C library (ld --wrap).
 *
 * Each call that changes a file in the working folder gets a line in .calls, such as "sync md.xtc",
 * and with it a number, from 0. TEST_KILL_AT=N sends SIGKILL before call N, and TEST_FAIL_AT=N
 * makes that call fail. A write gets halfway first. Only one thread writes at a time, so the
 * numbers are the same in every run. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Declares the C library's function as real_NAME, and starts the one that stands in for it. */
#define STAND_IN(type, name, ...)                             \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);   \
    type faulty_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    type faulty_##name(__VA_ARGS__)

typedef enum fate { SPARED, FAILED, KILLED } fate;

static bool is_chosen(const char *variable, long number)
{
    const char *text = getenv(variable);
    return text && strtol(text, NULL, 10) == number;
}

static fate count(const char *call, const char *name)
{
    static int calls = -1;
    static long next_number;
    if (!name || name[0] == '/') return SPARED;
    if (calls < 0) calls = open(".calls", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    (void)dprintf(calls, "%s %s\n", call, name);
    const long number = next_number++;
    if (is_chosen("TEST_KILL_AT", number)) return KILLED;
    return is_chosen("TEST_FAIL_AT", number) ? FAILED : SPARED;
}

/* Returns whether the call is to fail. */
static bool strike(fate what)
{
    if (what == KILLED) (void)raise(SIGKILL);
    if (what == FAILED) errno = EDQUOT;
    return what == FAILED;
}

/* From the working folder, which is "."; NULL for a standard stream or a file elsewhere. */
static const char *name_of(int descriptor, char name[PATH_MAX])
{
    char link[32], folder[PATH_MAX];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    const ssize_t length = descriptor > STDERR_FILENO ? readlink(link, name, PATH_MAX - 1) : -1;
    if (length < 0 || !getcwd(folder, sizeof folder)) return NULL;
    name[length] = '\0';
    if (strncmp(name, folder, strlen(folder)) != 0) return NULL;
    return name[strlen(folder)] ? name + strlen(folder) + 1 : ".";
}

static fate count_on(const char *call, int descriptor)
{
    char path[PATH_MAX];
    return count(call, name_of(descriptor, path));
}

/* Makes the system refuse what the stream writes beyond `bytes` more. Returns the usual limit. */
static struct rlimit limit_to(FILE *stream, size_t bytes)
{
    struct rlimit usual = {0};
    (void)getrlimit(RLIMIT_FSIZE, &usual);
    const rlim_t end = (rlim_t)lseek(fileno(stream), 0, SEEK_CUR) + bytes;
    (void)setrlimit(RLIMIT_FSIZE, &(struct rlimit){end, usual.rlim_max});
    return usual;
}

STAND_IN(int, fflush, FILE *stream)
{
    const size_t pending = stream ? __fpending(stream) : 0;
    const fate what = pending > 0 ? count_on("write", fileno(stream)) : SPARED;
    if (what == SPARED) return real_fflush(stream);
    const struct rlimit usual = limit_to(stream, pending / 2);
    const int result = real_fflush(stream);
    (void)setrlimit(RLIMIT_FSIZE, &usual);
    (void)strike(what);
    return result;
}

STAND_IN(size_t, fwrite, const void *items, size_t size, size_t number, FILE *stream)
{
    enum { BUFFER = 4096 };
    const size_t bytes = size * number;
    const bool skips_buffer = bytes >= BUFFER || __fbufsize(stream) == 1;
    const fate what = skips_buffer ? count_on("write", fileno(stream)) : SPARED;
    if (what == SPARED) return real_fwrite(items, size, number, stream);
    const size_t written = real_fwrite(items, size, number / 2, stream);
    (void)real_fflush(stream);
    (void)strike(what);
    return written;
}

STAND_IN(FILE *, fopen, const char *path, const char *mode)
{
    return mode[0] == 'w' && strike(count("create", path)) ? NULL : real_fopen(path, mode);
}

STAND_IN(int, fclose, FILE *stream)
{
    const fate what = __fwriting(stream) ? count_on("close", fileno(stream)) : SPARED;
    if (what == KILLED) (void)strike(what);
    const int result = real_fclose(stream);
    return strike(what) ? EOF : result;
}

/* A killed process loses nothing that the system has, so the tests need not wait for the disk. */
STAND_IN(int, fsync, int descriptor)
{
    return strike(count_on("sync", descriptor)) ? -1 : 0;
}

STAND_IN(int, ftruncate, int descriptor, off_t length)
{
    return strike(count_on("cut", descriptor)) ? -1 : real_ftruncate(descriptor, length);
}

STAND_IN(int, rename, const char *path, const char *new_path)
{
    return strike(count("rename", path)) ? -1 : real_rename(path, new_path);
}

STAND_IN(int, unlink, const char *path)
{
    return strike(count("remove", path)) ? -1 : real_unlink(path);
}
