/* Run-input (.tpr) files of GROMACS 2018 to 2026, in single or double precision. */
#ifndef TSR_IO_TPR_H
#define TSR_IO_TPR_H

#include "model/model.h"

/* On failure the model is left empty, and err names the file and the cause. A setting or an
 * interaction that the model cannot hold is TSR_ERR_UNSUPPORTED, by its .mdp or topology name. */
tsr_status tsr_tpr_read(const char *path, tsr_model *model, tsr_error *err);

#endif
