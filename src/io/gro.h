/* Configurations (.gro). */
#ifndef TSR_IO_GRO_H
#define TSR_IO_GRO_H

#include "io/file.h"
#include "io/frame.h"
#include "model/topology.h"

/* Writes x as it is given, and v if the frame has it. */
void tsr_gro_write(tsr_file *file, const tsr_topology *topology, const tsr_frame *frame);

#endif
