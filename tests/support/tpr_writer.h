/* Writes any model as a .tpr file, so that tests need no GROMACS. */
#ifndef TSR_TESTS_TPR_WRITER_H
#define TSR_TESTS_TPR_WRITER_H

#include "model/model.h"
#include "support/test.h"

/* Replaces every field of that name. The names, mostly those of .mdp options, are in the writer. */
typedef struct tsr_tpr_edit {
    const char *field;
    double value;
} tsr_tpr_edit;

/* All zero gives the newest version in single precision, with the system as one molecule. */
typedef struct tsr_tpr_style {
    int version;
    bool is_double;
    int copies;          /* the model is this many like molecules, stored once */
    bool intermolecular; /* bonds are stored as intermolecular interactions */
    tsr_tpr_edit edit;
    /* Adds one interaction among the first atoms, by its stored function number. */
    struct {
        int function, atoms, reals;
    } extra;
} tsr_tpr_style;

/* Returns the path of the file `name` in the test's folder. */
const char *tsr_test_write_tpr(tsr_test *t, const char *name, const tsr_model *model,
                               tsr_tpr_style style);

#endif
