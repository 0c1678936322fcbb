/* What a job script leaves in the environment of a run. */
#ifndef TSR_CLI_ENVIRONMENT_H
#define TSR_CLI_ENVIRONMENT_H

#include "base/error.h"

/* The variable by which mpirun or srun says that it has started several copies, or NULL. */
const char *launcher_variable(void);
/* For such copies, if they cannot be the ranks of one run. */
tsr_status refuse_copies(const char *reason, const char *remedy, tsr_error *err);

/* Names in the log each GMX_ variable that is set, and that tessera does not read. */
void note_unread_variables(const tsr_notes *notes);

#endif
