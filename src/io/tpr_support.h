/* What a .tpr file may ask for. */
#ifndef TSR_IO_TPR_SUPPORT_H
#define TSR_IO_TPR_SUPPORT_H

#include "io/tpr_record.h"
#include "io/tpr_topology.h"

/* TSR_ERR_UNSUPPORTED, with all that the file asks for and the model cannot hold. */
tsr_status tsr_tpr_check_support(const char *path, const tsr_tpr_record *record,
                                 const tsr_tpr_topology *topology, tsr_error *err);

#endif
