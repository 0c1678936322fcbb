/* Puts a file through its reader, for the fuzzer and for the tests with damaged files. */
#ifndef TSR_TESTS_READERS_H
#define TSR_TESTS_READERS_H

#include "model/model.h"

/* Reads all of a .tpr, .cpt, .xtc, .trr or .gro file, as its extension says. All but the first
 * belong to `model`. */
tsr_status tsr_test_read(const char *path, const tsr_model *model, tsr_error *err);

/* Whether a refusal is one line that names the file, and has a better cause than lack of memory. */
bool tsr_test_is_clean_refusal(const char *path, tsr_status status, const tsr_error *err);

/* If the bytes end in a checkpoint's seal, makes that sound, so that damage reaches the parser. */
void tsr_test_reseal(void *bytes, size_t size);

#endif
