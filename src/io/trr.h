/* Full-precision trajectories (.trr). */
#ifndef TSR_IO_TRR_H
#define TSR_IO_TRR_H

#include "io/file.h"
#include "io/frame.h"

void tsr_trr_write(tsr_file *file, const tsr_frame *frame);

#endif
