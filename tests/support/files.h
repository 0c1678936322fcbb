/* Whole files in memory, and readers of our output that share no code with the writers. */
#ifndef TSR_TESTS_FILES_H
#define TSR_TESTS_FILES_H

#include "support/test.h"

/* Terminated, so that text can be searched. A missing file is empty. */
typedef struct tsr_test_file {
    char *bytes;
    size_t size;
    size_t at; /* of the next read. Past the end, reads yield zero */
} tsr_test_file;

/* Names are relative to the test's folder; a file may also be loaded by its full path. */
tsr_test_file tsr_test_load(tsr_test *t, const char *name);
void tsr_test_save(tsr_test *t, const char *name, const void *bytes, size_t size);
bool tsr_test_exists(tsr_test *t, const char *name);
/* Both exist, and have the same bytes. */
bool tsr_test_same_files(tsr_test *t, const char *name, const char *other);
bool tsr_test_file_says(tsr_test *t, const char *name, const char *phrase);
/* A digest of the names and the contents of all files in the folder. */
uint64_t tsr_test_folder_digest(tsr_test *t);

/* Big-endian. */
int32_t tsr_test_int(tsr_test_file *file);
int64_t tsr_test_long(tsr_test_file *file);
float tsr_test_float(tsr_test_file *file);
double tsr_test_double(tsr_test_file *file);
const char *tsr_test_string(tsr_test *t, tsr_test_file *file);

enum { TSR_TEST_MAX_TERMS = 80, TSR_TEST_MAX_FRAMES = 64 };

typedef struct tsr_test_energy_frame {
    double time, dt;
    int64_t step, steps;
    int samples;
    float value[TSR_TEST_MAX_TERMS], scatter[TSR_TEST_MAX_TERMS], sum[TSR_TEST_MAX_TERMS];
} tsr_test_energy_frame;

typedef struct tsr_test_energies {
    int term_count, frame_count;
    const char *names[TSR_TEST_MAX_TERMS], *units[TSR_TEST_MAX_TERMS];
    tsr_test_energy_frame frames[TSR_TEST_MAX_FRAMES];
} tsr_test_energies;

/* Records a failure unless the whole file is a well-formed .edr. */
const tsr_test_energies *tsr_test_read_edr(tsr_test *t, const char *name);
/* Records a failure, and returns 0, if there is no such term. */
int tsr_test_term(tsr_test *t, const tsr_test_energies *energies, const char *name);

#endif
