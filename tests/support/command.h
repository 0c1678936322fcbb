/* Runs the tessera command as a user would, in the test's folder. */
#ifndef TSR_TESTS_COMMAND_H
#define TSR_TESTS_COMMAND_H

#include "support/files.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Gets stdout and stderr. Folder digests leave out hidden files. */
#define TERMINAL ".terminal"

static inline TSR_PRINTF(2) const char *formatted(tsr_test *t, const char *format, ...)
{
    enum { SIZE = 512 };
    char *text = TSR_NEW(&t->pool, char, SIZE);
    va_list values;
    va_start(values, format);
    (void)vsnprintf(text, SIZE, format, values);
    va_end(values);
    return text;
}

static inline bool steers_a_run(const char *variable)
{
    static const char *const prefixes[] = {"GMX_",       "OMP_NUM_", "OMP_THREAD_", "OMP_PROC_",
                                           "OMP_PLACES", "GOMP_",    "SLURM_",      "OMPI_",
                                           "PMI_",       "MV2_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(variable, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

/* Ours, without the variables of GROMACS, OpenMP and launchers, and with room for `more` at the
 * front.
 */
static inline char **clean_environment(tsr_test *t, int more)
{
    int count = 0;
    while (environ[count]) count++;
    char **copy = TSR_NEW(&t->pool, char *, more + count + 1);
    for (int i = 0; i < count; i++)
        if (!steers_a_run(environ[i])) copy[more++] = environ[i];
    return copy;
}

/* `line` is split at spaces. As in a shell, it may start with NAME=VALUE words. */
static inline pid_t start(tsr_test *t, const char *line)
{
    enum { MAX_WORDS = 80 };
    char *all[MAX_WORDS + 1] = {0}, *rest = tsr_pool_string(&t->pool, line, strlen(line));
    for (int i = 1; i < MAX_WORDS && rest; i++) all[i] = strsep(&rest, " ");
    int variables = 0;
    while (all[variables + 1] && strchr(all[variables + 1], '=')) variables++;
    char **environment = clean_environment(t, variables), **words = all + variables;
    for (int i = 0; i < variables; i++) environment[i] = all[i + 1];
    words[0] = TSR_COMMAND;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, t->folder);
    posix_spawn_file_actions_addopen(&actions, 1, TERMINAL, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, 1, 2);
    pid_t child = 0;
    TSR_EXPECT(t, posix_spawn(&child, TSR_COMMAND, &actions, NULL, words, environment) == 0);
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

static inline void expect_exit(tsr_test *t, pid_t child, int want)
{
    int status = 0;
    const bool exited = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
    tsr_test_check(t, exited && WEXITSTATUS(status) == want, __FILE__, __LINE__,
                   "wait status %#x, not exit status %d, after:\n%s", status, want,
                   tsr_test_load(t, TERMINAL).bytes);
}

static inline void run(tsr_test *t, const char *line)
{
    expect_exit(t, start(t, line), 0);
}

static inline bool shows(tsr_test *t, const char *phrase)
{
    return tsr_test_file_says(t, TERMINAL, phrase);
}

static inline void expect_last_line(tsr_test *t, const char *name, const char *phrase)
{
    const tsr_test_file file = tsr_test_load(t, name);
    const char *line = file.size > 1 ? memrchr(file.bytes, '\n', file.size - 1) : NULL;
    tsr_test_check(t, strstr(line ? line : file.bytes, phrase) != NULL, __FILE__, __LINE__,
                   "the last line does not say \"%s\":\n%s", phrase, file.bytes);
}

static inline void expect_refusal(tsr_test *t, const char *line, const char *phrase)
{
    const uint64_t before = tsr_test_folder_digest(t);
    expect_exit(t, start(t, line), 1);
    expect_last_line(t, TERMINAL, phrase);
    TSR_EXPECT(t, tsr_test_folder_digest(t) == before);
}

#endif
