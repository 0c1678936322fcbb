/* Whether the values of a checkpoint that has been read can be run. Private to its reader. */
#ifndef TSR_IO_CPT_CHECK_H
#define TSR_IO_CPT_CHECK_H

#include "io/cpt.h"

/* `is_own` is false for a file of GROMACS. `identity` is that of the system, or NULL if the file
 * has none. */
tsr_status tsr_cpt_check_values(const char *path, const tsr_model *model,
                                const tsr_checkpoint *checkpoint, bool is_own,
                                const int64_t *identity, tsr_error *err);

#endif
