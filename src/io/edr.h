/* Energy files (.edr). */
#ifndef TSR_IO_EDR_H
#define TSR_IO_EDR_H

#include "io/dhdl.h"
#include "io/energy_table.h"
#include "io/file.h"

/* Once, at the start of a file. */
void tsr_edr_write_names(tsr_file *file, const tsr_energy_table *table);

/* The table's values, and the sums since the last frame. Times are in ps. `dhdl` has the
 * samples for free-energy blocks, or is NULL. */
void tsr_edr_write_frame(tsr_file *file, const tsr_energy_table *table, const tsr_energy_sums *sums,
                         const tsr_dhdl *dhdl, int64_t step, double time, double dt);

enum { TSR_EDR_NAMES_MAGIC = -55555, TSR_EDR_FRAME_MAGIC = -7777777, TSR_EDR_VERSION = 5 };

/* The potential energy and its terms in the first frame of a file's bytes, of either precision. A
 * term that it lacks is 0. False if the bytes hold no such frame. */
bool tsr_edr_read_terms(const void *bytes, size_t size, double terms[TSR_TERM_COUNT],
                        double *potential);

#endif
