/* An entry is a checksum, which covers the key too, and then the bytes. */
#include "device/cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FNV_OFFSET_BASIS 0xcbf29ce484222325U
#define FNV_PRIME 0x100000001b3U

/* Far above any kernel. A longer entry is damaged, and must not exhaust the pool. */
enum { MAX_ENTRY_BYTES = 1 << 28 };

/* 64-bit FNV-1a, continued from `hash`. */
static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * FNV_PRIME;
    return hash;
}

uint64_t tsr_cache_key(const char *compiler, const char *source)
{
    const uint64_t hash = hash_bytes(FNV_OFFSET_BASIS, compiler, strlen(compiler) + 1);
    return hash_bytes(hash, source, strlen(source));
}

/* The XDG Base Directory Specification has a relative $XDG_CACHE_HOME ignored. */
static bool entry_path(uint64_t key, const char *suffix, char path[PATH_MAX])
{
    const char *root = getenv("XDG_CACHE_HOME"), *below = "";
    if (!root || root[0] != '/') {
        root = getenv("HOME");
        below = "/.cache";
    }
    if (!root || root[0] != '/') return false;
    return snprintf(path, PATH_MAX, "%s%s/tessera/%016" PRIx64 "%s", root, below, key, suffix) <
           PATH_MAX;
}

static void *read_entry(FILE *file, uint64_t key, tsr_pool *pool, size_t *size)
{
    uint64_t checksum = 0;
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || status.st_size > MAX_ENTRY_BYTES ||
        fread(&checksum, sizeof checksum, 1, file) != 1)
        return NULL;
    *size = (size_t)status.st_size - sizeof checksum;
    void *bytes = tsr_pool_alloc(pool, *size, 1);
    const bool whole = bytes && fread(bytes, *size, 1, file) == 1;
    return whole && hash_bytes(key, bytes, *size) == checksum ? bytes : NULL;
}

void *tsr_cache_read(uint64_t key, tsr_pool *pool, size_t *size)
{
    char path[PATH_MAX];
    FILE *file = entry_path(key, "", path) ? fopen(path, "rbe") : NULL;
    if (!file) return NULL;
    void *bytes = read_entry(file, key, pool, size);
    (void)fclose(file);
    return bytes;
}

static void make_parent_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

void tsr_cache_write(uint64_t key, const void *bytes, size_t size)
{
    char path[PATH_MAX], draft[PATH_MAX];
    if (!entry_path(key, "", path) || !entry_path(key, ".XXXXXX", draft)) return;
    make_parent_folders(path);
    const int file = mkstemp(draft);
    if (file < 0) return;
    const uint64_t checksum = hash_bytes(key, bytes, size);
    const bool whole = write(file, &checksum, sizeof checksum) == (ssize_t)sizeof checksum &&
                       write(file, bytes, size) == (ssize_t)size;
    if (close(file) != 0 || !whole || rename(draft, path) != 0) unlink(draft);
}
