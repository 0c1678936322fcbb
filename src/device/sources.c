/* Flattening evaluates no condition; that is left to the compiler. So a header is written out at
 * each #include, unless it has a guard and an earlier copy is sure to have been compiled: one
 * that stands in no #if branch which has since ended. */
#include "device/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INCLUDE_DEPTH = 64, MAX_REMEMBERED = 256 };

typedef struct flattener {
    FILE *out;
    const tsr_source *extra;
    int open_branches; /* include guards do not count */
    int seen_count;
    struct {
        const tsr_source *source;
        int open_branches;
    } seen[MAX_REMEMBERED];
} flattener;

static const tsr_source *find_in(const tsr_source *table, const char *path, size_t length)
{
    for (; table && table->path; table++)
        if (strncmp(table->path, path, length) == 0 && table->path[length] == '\0') return table;
    return NULL;
}

static const tsr_source *find(const flattener *f, const char *path, size_t length)
{
    const tsr_source *source = find_in(tsr_library_sources, path, length);
    return source ? source : find_in(f->extra, path, length);
}

/* If the line is a directive whose name starts with `name`, what follows that; else NULL. */
static const char *after_directive(const char *line, const char *name)
{
    line += strspn(line, " \t");
    if (*line++ != '#') return NULL;
    line += strspn(line, " \t");
    if (strncmp(line, name, strlen(name)) != 0) return NULL;
    line += strlen(name);
    return line + strspn(line, " \t");
}

/* A guard is #ifndef NAME_H. */
static bool opens_guard(const char *line)
{
    const char *name = after_directive(line, "ifndef");
    const size_t length = name ? strcspn(name, " \t\r\n") : 0;
    return length > 2 && strncmp(name + length - 2, "_H", 2) == 0;
}

static void remember(flattener *f, const tsr_source *source)
{
    if (f->seen_count == MAX_REMEMBERED) return; /* its guard still holds */
    f->seen[f->seen_count].source = source;
    f->seen[f->seen_count++].open_branches = f->open_branches;
}

static bool remembers(const flattener *f, const tsr_source *source)
{
    for (int i = 0; i < f->seen_count; i++)
        if (f->seen[i].source == source) return true;
    return false;
}

static void forget_branch(flattener *f)
{
    while (f->seen_count > 0 && f->seen[f->seen_count - 1].open_branches >= f->open_branches)
        f->seen_count--;
}

/* Returns whether the line ends a branch. `outside` counts the branches around the file. */
static bool follow_branches(flattener *f, const tsr_source *source, const char *line, int outside)
{
    const bool in_branch = f->open_branches > outside;
    if (!in_branch && opens_guard(line))
        remember(f, source);
    else if (after_directive(line, "if"))
        f->open_branches++;

    const bool closes = after_directive(line, "endif") != NULL;
    if (!in_branch || !(closes || after_directive(line, "el"))) return false;
    forget_branch(f);
    f->open_branches -= closes;
    return true;
}

static void write_source(flattener *f, const tsr_source *source, int depth);

/* What cannot be included is an error only if the compiler takes this branch. */
static void write_included(flattener *f, const char *path, int depth)
{
    const int length = (int)strcspn(path, "\"\n");
    const tsr_source *source = find(f, path, length);
    if (!source)
        (void)fprintf(f->out, "#error \"%.*s is not a kernel source\"\n", length, path);
    else if (depth > MAX_INCLUDE_DEPTH)
        (void)fprintf(f->out, "#error \"%s includes itself\"\n", source->path);
    else if (!remembers(f, source))
        write_source(f, source, depth);
}

static void write_source(flattener *f, const tsr_source *source, int depth)
{
    const int outside = f->open_branches;
    bool renumber = true, continued = false;
    const char *line = source->text;
    for (int number = 1; *line; number++) {
        if (renumber && !continued) {
            (void)fprintf(f->out, "#line %d \"%s\"\n", number, source->path);
            renumber = false;
        }
        const int length = (int)strcspn(line, "\n");
        const char *included = after_directive(line, "include");
        if (included && *included == '"') {
            write_included(f, included + 1, depth + 1);
            renumber = true;
        } else {
            (void)fprintf(f->out, "%.*s\n", length, line);
            /* A branch that the compiler skips takes its #line directives with it. */
            renumber = follow_branches(f, source, line, outside) || renumber;
        }
        continued = length > 0 && line[length - 1] == '\\';
        line += length + (line[length] == '\n');
    }
}

tsr_status tsr_flatten_source(const tsr_source *extra, const char *file, const tsr_define *defines,
                              char **out, tsr_error *err)
{
    *out = NULL;
    flattener f = {.extra = extra};
    const tsr_source *source = find(&f, file, strlen(file));
    if (!source) return tsr_fail(err, TSR_ERR_DEVICE, "%s is not a kernel source", file);

    size_t size = 0;
    f.out = open_memstream(out, &size);
    if (!f.out) return tsr_fail(err, TSR_ERR_MEMORY, "out of host memory");
    for (; defines && defines->name; defines++)
        (void)fprintf(f.out, "#define %s %d\n", defines->name, defines->value);
    write_source(&f, source, 0);
    const bool cut_short = ferror(f.out);
    if (fclose(f.out) == 0 && !cut_short) return TSR_OK;
    free(*out);
    *out = NULL;
    return tsr_fail(err, TSR_ERR_MEMORY, "out of host memory");
}
