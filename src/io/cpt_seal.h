/* How a damaged checkpoint is known, and what its owner is told.
 *
 * Since format 3 our files end in a seal, which GROMACS does not read: the MD5 digest of all that
 * precedes it, and TSR_CPT_SEAL_MARK. The mark is also the header's second string, which GROMACS
 * does not use. A file with either mark must have a sound seal, so damage to one end cannot make it
 * pass for a file that never had one. */
#ifndef TSR_IO_CPT_SEAL_H
#define TSR_IO_CPT_SEAL_H

#include "base/error.h"
#include "io/md5.h"

#include <stdbool.h>

#define TSR_CPT_SEAL_MARK "tessera:md5-seal"
enum { TSR_CPT_SEAL_BYTES = TSR_MD5_BYTES + sizeof TSR_CPT_SEAL_MARK - 1 };

void tsr_cpt_seal(const void *content, size_t size, uint8_t seal[TSR_CPT_SEAL_BYTES]);

typedef enum tsr_cpt_seal_state {
    TSR_CPT_UNSEALED, /* from GROMACS, or in format 1 or 2 */
    TSR_CPT_SEALED,
    TSR_CPT_SEAL_BROKEN
} tsr_cpt_seal_state;

/* Of a whole file. */
tsr_cpt_seal_state tsr_cpt_check_seal(const void *bytes, size_t size);

/* Says that the file is `fault`, such as "truncated", and how to go on from the checkpoint before
 * it. Returns TSR_ERR_INPUT. */
tsr_status tsr_cpt_refuse(const char *path, const char *fault, tsr_error *err);

#endif
