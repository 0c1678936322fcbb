/* The libFuzzer target of all readers; scripts/fuzz runs it. FUZZ_FILE is the name under which the
 * reader sees each input, so its extension picks the reader. The run inputs that other files belong
 * to are in the folder "samples". */
#include "io/cpt_layout.h"
#include "io/tpr.h"
#include "support/damage.h"
#include "support/readers.h"

#include <endian.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

enum { MAX_MODELS = 64 };

static const char *path;
static int memory_file;
static tsr_model models[MAX_MODELS];
static int model_count;

static void require(bool holds, const char *message)
{
    if (holds) return;
    (void)fprintf(stderr, "%s\n", message);
    abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    path = getenv("FUZZ_FILE");
    require(path != NULL, "FUZZ_FILE is not set; use scripts/fuzz");
    char place[32];
    memory_file = memfd_create("input", 0);
    (void)snprintf(place, sizeof place, "/proc/self/fd/%d", memory_file);
    (void)unlink(path);
    require(symlink(place, path) == 0, "cannot create FUZZ_FILE");

    glob_t samples;
    tsr_error err;
    require(glob("samples/*.tpr", 0, NULL, &samples) == 0 && samples.gl_pathc <= MAX_MODELS,
            "there are no samples, or too many");
    for (size_t i = 0; i < samples.gl_pathc; i++)
        require(tsr_tpr_read(samples.gl_pathv[i], &models[model_count++], &err) == TSR_OK,
                err.message);
    globfree(&samples);
    return 0;
}

/* From version 119 on, a .tpr file states its size, which would turn away every input that has
 * grown or shrunk. That follows the tag "release" and ten numbers. */
static void restate_size(uint8_t *data, size_t size)
{
    enum { VERSION_TO_TAG = 16, TAG_TO_SIZE = 48 };
    uint8_t *tag = memmem(data, size, "release", sizeof "release");
    if (!tag || tag - data < 2 * VERSION_TO_TAG || tag[3 - VERSION_TO_TAG] < 119) return;
    const size_t real_size = tag[-1 - VERSION_TO_TAG] == sizeof(double) ? 8 : 4;
    const size_t body = (size_t)(tag - data) + TAG_TO_SIZE + real_size + 4;
    uint64_t stated = 0;
    if (body > size) return;
    memcpy(&stated, data + body - 8, sizeof stated);
    if (size - body - be64toh(stated) < 4) return;
    stated = htobe64(size - body);
    memcpy(data + body - 8, &stated, sizeof stated);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    const int way = rand_r(&seed) % 4;
    if (way == 0 && size > 0) return tsr_test_damage(data, size, &seed);
    size = LLVMFuzzerMutate(data, size, capacity);
    if (way > 1 && strstr(path, ".tpr")) restate_size(data, size);
    return size;
}

static bool header_has(const uint8_t *data, size_t size, int number)
{
    enum { LONGEST_HEADER = 512 };
    const uint32_t word = htobe32((uint32_t)number);
    return memmem(data, size < LONGEST_HEADER ? size : LONGEST_HEADER, &word, sizeof word) != NULL;
}

/* Any other model would be told from the header, which the first one tests well enough. */
static bool is_worth_trying(int n, const uint8_t *data, size_t size)
{
    if (n == 0) return true;
    if (strstr(path, ".tpr")) return false;
    if (strstr(path, ".cpt"))
        return header_has(data, size, tsr_cpt_state_flags(&models[n].settings));
    for (int earlier = 0; earlier < n; earlier++)
        if (models[earlier].topology.atom_count == models[n].topology.atom_count) return false;
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *copy = malloc(size + 1);
    require(copy != NULL, "out of memory");
    tsr_test_reseal(memcpy(copy, data, size), size);
    require(pwrite(memory_file, copy, size, 0) == (ssize_t)size &&
                ftruncate(memory_file, (off_t)size) == 0,
            "cannot write the input");
    free(copy);
    for (int n = 0; n < model_count; n++) {
        if (!is_worth_trying(n, data, size)) continue;
        tsr_error err;
        const tsr_status status = tsr_test_read(path, &models[n], &err);
        require(status == TSR_OK || tsr_test_is_clean_refusal(path, status, &err), err.message);
    }
    return 0;
}
