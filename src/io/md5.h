/* The MD5 digest (RFC 1321), by which a checkpoint recognises its output files. */
#ifndef TSR_IO_MD5_H
#define TSR_IO_MD5_H

#include <stddef.h>
#include <stdint.h>

enum { TSR_MD5_BYTES = 16 };

void tsr_md5(const void *message, size_t length, uint8_t digest[TSR_MD5_BYTES]);

#endif
