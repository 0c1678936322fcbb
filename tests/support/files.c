#include "support/files.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

tsr_test_file tsr_test_load(tsr_test *t, const char *name)
{
    const char *path = name[0] == '/' ? name : tsr_test_path(t, name);
    struct stat about;
    const size_t size = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? about.st_size : 0;
    tsr_test_file file = {.bytes = TSR_NEW(&t->pool, char, size + 1)};
    FILE *stream = size ? fopen(path, "rb") : NULL;
    if (!stream) return file;
    file.size = fread(file.bytes, 1, size, stream);
    (void)fclose(stream);
    return file;
}

void tsr_test_save(tsr_test *t, const char *name, const void *bytes, size_t size)
{
    FILE *stream = fopen(tsr_test_path(t, name), "wb");
    TSR_EXPECT(t, stream && fwrite(bytes, 1, size, stream) == size);
    if (stream) TSR_EXPECT(t, fclose(stream) == 0);
}

bool tsr_test_exists(tsr_test *t, const char *name)
{
    struct stat about;
    return lstat(tsr_test_path(t, name), &about) == 0;
}

bool tsr_test_same_files(tsr_test *t, const char *name, const char *other)
{
    const tsr_test_file a = tsr_test_load(t, name), b = tsr_test_load(t, other);
    return a.size > 0 && a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

bool tsr_test_file_says(tsr_test *t, const char *name, const char *phrase)
{
    return strstr(tsr_test_load(t, name).bytes, phrase) != NULL;
}

/* FNV-1a. */
static uint64_t absorb(uint64_t digest, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) digest = (digest ^ (uint8_t)bytes[i]) * 0x100000001b3U;
    return digest;
}

uint64_t tsr_test_folder_digest(tsr_test *t)
{
    uint64_t sum = 0;
    DIR *folder = opendir(t->folder);
    if (!folder) return 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (entry->d_name[0] == '.') continue;
        const tsr_test_file file = tsr_test_load(t, entry->d_name);
        const uint64_t named = absorb(0xcbf29ce484222325U, entry->d_name, strlen(entry->d_name));
        sum += absorb(named, file.bytes, file.size);
    }
    closedir(folder);
    return sum;
}

static uint64_t next_number(tsr_test_file *file, int bytes)
{
    uint64_t number = 0;
    for (int i = 0; i < bytes; i++, file->at++)
        number = number << 8 | (file->at < file->size ? (uint8_t)file->bytes[file->at] : 0);
    return number;
}

int32_t tsr_test_int(tsr_test_file *file)
{
    return (int32_t)next_number(file, 4);
}

int64_t tsr_test_long(tsr_test_file *file)
{
    return (int64_t)next_number(file, 8);
}

float tsr_test_float(tsr_test_file *file)
{
    return tsr_bits_float(tsr_test_int(file));
}

double tsr_test_double(tsr_test_file *file)
{
    const uint64_t bits = next_number(file, 8);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

const char *tsr_test_string(tsr_test *t, tsr_test_file *file)
{
    const size_t length = (uint32_t)tsr_test_int(file), start = file->at;
    file->at += (length + 3) / 4 * 4;
    return file->at <= file->size ? tsr_pool_string(&t->pool, file->bytes + start, length) : "";
}

static void read_energy_frame(tsr_test *t, tsr_test_file *file, int terms, tsr_test_energy_frame *f)
{
    TSR_EXPECT(t, tsr_test_float(file) == -2e10f);
    TSR_EXPECT(t, tsr_test_int(file) == -7777777);
    TSR_EXPECT(t, tsr_test_int(file) == 5);
    f->time = tsr_test_double(file);
    f->step = tsr_test_long(file);
    f->samples = tsr_test_int(file);
    f->steps = tsr_test_long(file);
    f->dt = tsr_test_double(file);
    const int rest[] = {terms, 0, 0, 16 * terms, 0, 0};
    for (int i = 0; i < 6; i++) TSR_EXPECT(t, tsr_test_int(file) == rest[i]);
    for (int i = 0; i < terms; i++) {
        f->value[i] = tsr_test_float(file);
        if (f->samples == 0) continue;
        f->scatter[i] = tsr_test_float(file);
        f->sum[i] = tsr_test_float(file);
    }
}

const tsr_test_energies *tsr_test_read_edr(tsr_test *t, const char *name)
{
    tsr_test_energies *e = TSR_NEW(&t->pool, tsr_test_energies, 1);
    tsr_test_file file = tsr_test_load(t, name);
    TSR_EXPECT(t, tsr_test_int(&file) == -55555);
    TSR_EXPECT(t, tsr_test_int(&file) == 5);
    const int terms = tsr_test_int(&file);
    if (!TSR_EXPECT(t, terms > 0 && terms <= TSR_TEST_MAX_TERMS)) return e;
    e->term_count = terms;
    for (int i = 0; i < terms; i++) {
        e->names[i] = tsr_test_string(t, &file);
        e->units[i] = tsr_test_string(t, &file);
    }
    while (file.at < file.size && e->frame_count < TSR_TEST_MAX_FRAMES)
        read_energy_frame(t, &file, terms, &e->frames[e->frame_count++]);
    TSR_EXPECT(t, file.at == file.size);
    return e;
}

int tsr_test_term(tsr_test *t, const tsr_test_energies *energies, const char *name)
{
    for (int i = 0; i < energies->term_count; i++)
        if (strcmp(energies->names[i], name) == 0) return i;
    tsr_test_check(t, false, __FILE__, __LINE__, "the energy file has no term %s", name);
    return 0;
}
