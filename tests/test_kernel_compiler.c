/* Flattening, NVRTC and the disk cache: what the CUDA back end does before it needs a GPU. */
#include "device/cache.h"
#include "support/kernels.h"

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int occurrences(const char *text, const char *phrase)
{
    int count = 0;
    for (; (text = strstr(text, phrase)) != NULL; text++) count++;
    return count;
}

static void test_a_header_is_left_out_only_where_it_is_sure_to_be_known(tsr_test *t)
{
    static const tsr_source sources[] = {
        {"guarded.h", "#ifndef GUARDED_H\n#define GUARDED_H\nBODY\n#endif"},
        {"wrapper.h", "#ifndef WRAPPER_H\n#define WRAPPER_H\n#include \"guarded.h\"\n#endif\n"},
        {"bare.h", "BODY\n"},
        {"twice.h", "#include \"wrapper.h\"\n#if A\n  #  include \"guarded.h\"\n#endif\n"},
        {"branches.h", "#ifdef A\n#include \"guarded.h\"\n#else\n#include \"wrapper.h\"\n#endif\n"
                       "#include \"guarded.h\"\n#include \"guarded.h\"\n"},
        {"template.h", "#include \"bare.h\"\n#include \"bare.h\"\n"},
        {"foreign.h", "#include \"base/error.h\"\n"},
        {"endless.h", "#include \"endless.h\"\n"},
        {0}};
    const struct {
        const char *file, *phrase;
        int count;
    } cases[] = {{"twice.h", "BODY", 1},
                 {"branches.h", "BODY", 3},
                 {"template.h", "BODY", 2},
                 {"foreign.h", "#error \"base/error.h is not a kernel source", 1},
                 {"endless.h", "#error \"endless.h includes itself", 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *text = NULL;
        if (TSR_EXPECT_OK(t, tsr_flatten_source(sources, cases[i].file, NULL, &text, &t->err)))
            TSR_EXPECT_NEAR(t, occurrences(text, cases[i].phrase), cases[i].count, 0);
        free(text);
    }
}

/* Where NVRTC is installed. The dialect takes another path from sm_80 on. */
static void test_the_dialect_compiles_for_old_and_new_gpus(tsr_test *t)
{
    const tsr_define defines[] = {{"OFFSET", 1}, {0}};
    for (int architecture = 75; architecture <= 90; architecture += 15) {
        const char *report = tsr_test_compile_cuda(t, architecture, "kernels/probes.h", defines);
        if (report) TSR_EXPECT_NEAR(t, occurrences(report, " 0 bytes spill stores"), 4, 0);
    }
}

static const char payload[] = "machine code";

static bool cache_holds_payload(tsr_test *t, uint64_t key)
{
    size_t size = 0;
    const void *bytes = tsr_cache_read(key, &t->pool, &size);
    if (bytes) TSR_EXPECT(t, size == sizeof payload && memcmp(bytes, payload, size) == 0);
    return bytes != NULL;
}

static void overwrite_byte(tsr_test *t, const char *path, long offset)
{
    FILE *file = fopen(path, "r+be");
    TSR_EXPECT(t, file && fseek(file, offset, SEEK_SET) == 0 && fputc('!', file) == '!');
    TSR_EXPECT(t, file && fclose(file) == 0);
}

static void test_the_cache_returns_what_was_written_or_nothing(tsr_test *t)
{
    setenv("XDG_CACHE_HOME", tsr_test_path(t, "caché %s/new"), 1);
    const uint64_t key = tsr_cache_key("compiler", "source");
    TSR_EXPECT(t, !cache_holds_payload(t, key));
    tsr_cache_write(key, payload, sizeof payload);
    TSR_EXPECT(t, cache_holds_payload(t, key));
    TSR_EXPECT(t, !cache_holds_payload(t, tsr_cache_key("compiler", "source ")));
    TSR_EXPECT(t, !cache_holds_payload(t, tsr_cache_key("compile", "rsource")));

    glob_t entries;
    if (!TSR_EXPECT(t, glob(tsr_test_path(t, "*/new/tessera/*"), 0, NULL, &entries) == 0)) return;
    TSR_EXPECT(t, entries.gl_pathc == 1);
    const char *entry = entries.gl_pathv[0];
    for (long offset = 0; offset < (long)(sizeof key + sizeof payload); offset++) {
        overwrite_byte(t, entry, offset);
        TSR_EXPECT(t, !cache_holds_payload(t, key));
        tsr_cache_write(key, payload, sizeof payload);
        TSR_EXPECT(t, truncate(entry, offset) == 0 && !cache_holds_payload(t, key));
        tsr_cache_write(key, payload, sizeof payload);
        TSR_EXPECT(t, cache_holds_payload(t, key));
    }

    TSR_EXPECT(t, truncate(entry, 1LL << 40) == 0 && !cache_holds_payload(t, key));
    TSR_EXPECT_OK(t, tsr_pool_status(&t->pool, &t->err));

    /* A file stands in for a read-only home, since not even root can make a folder in it. */
    unsetenv("XDG_CACHE_HOME");
    setenv("HOME", entry, 1);
    tsr_cache_write(key, payload, sizeof payload);
    TSR_EXPECT(t, !cache_holds_payload(t, key));
    globfree(&entries);
}

enum { RIVALS = 4, ROUNDS = 50, ENTRY_BYTES = 20000 };

typedef struct rival {
    char letter; /* that fills its version of the entry, and gives it its length */
    int whole_reads;
} rival;

static void *write_and_read(void *context)
{
    rival *r = context;
    char entry[ENTRY_BYTES];
    memset(entry, r->letter, sizeof entry);
    for (int round = 0; round < ROUNDS; round++) {
        tsr_pool pool = {0};
        size_t size = 0;
        tsr_cache_write(1, entry, ENTRY_BYTES - (size_t)r->letter);
        const char *read = tsr_cache_read(1, &pool, &size);
        r->whole_reads +=
            read && size == ENTRY_BYTES - (size_t)read[0] && memcmp(read, read + 1, size - 1) == 0;
        tsr_pool_free(&pool);
    }
    return NULL;
}

static void test_rival_writers_of_an_entry_always_read_a_whole_one(tsr_test *t)
{
    setenv("XDG_CACHE_HOME", tsr_test_path(t, "cache"), 1);
    rival rivals[RIVALS];
    pthread_t threads[RIVALS];
    for (int i = 0; i < RIVALS; i++) {
        rivals[i] = (rival){.letter = (char)('a' + i)};
        TSR_EXPECT(t, pthread_create(&threads[i], NULL, write_and_read, &rivals[i]) == 0);
    }
    for (int i = 0; i < RIVALS; i++)
        TSR_EXPECT(t, pthread_join(threads[i], NULL) == 0 && rivals[i].whole_reads == ROUNDS);
    glob_t entries;
    if (!TSR_EXPECT(t, glob(tsr_test_path(t, "cache/tessera/*"), 0, NULL, &entries) == 0)) return;
    TSR_EXPECT(t, entries.gl_pathc == 1);
    globfree(&entries);
}

TSR_TESTS(TSR_TEST(test_a_header_is_left_out_only_where_it_is_sure_to_be_known),
          TSR_TEST(test_the_dialect_compiles_for_old_and_new_gpus),
          TSR_TEST(test_the_cache_returns_what_was_written_or_nothing),
          TSR_TEST(test_rival_writers_of_an_entry_always_read_a_whole_one))
