/* Compressed trajectories (.xtc), with the same bytes as GROMACS would write. */
#ifndef TSR_IO_XTC_H
#define TSR_IO_XTC_H

#include "io/file.h"
#include "io/frame.h"

/* Bytes of scratch memory, aligned to 16, that a frame may need. A usual one touches 20 an atom. */
size_t tsr_xtc_scratch_size(int atom_count);

/* Positions are rounded to 1 / precision nm. Fails, having written nothing, if one is too large
 * for that. Write errors stay in the file. */
tsr_status tsr_xtc_write(tsr_file *file, const tsr_frame *frame, float precision, void *scratch,
                         tsr_error *err);

#endif
