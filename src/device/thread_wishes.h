/* What the affinity mask, a container and OpenMP's variables ask of the threads. The threads are
 * our own, but job scripts and batch systems speak to every program in OpenMP's terms. */
#ifndef TSR_DEVICE_THREAD_WISHES_H
#define TSR_DEVICE_THREAD_WISHES_H

#include "device/device.h"

/* Those in the calling thread's affinity mask. */
int tsr_hardware_threads(void);

/* The cores' worth of time, rounded up, that a control group's cpu.max allows. INT_MAX if the file
 * sets no limit, or is absent. */
int tsr_read_cpu_quota(const char *path);

/* OMP_NUM_THREADS, or 0 if it is unset or blank. */
tsr_status tsr_read_thread_count(int *count, tsr_error *err);

typedef struct tsr_thread_wishes {
    int threads;
    tsr_pinning pinning;
    bool spins; /* while waiting */
    int cores;  /* how many threads can run at once */
} tsr_thread_wishes;

/* The request counts first. `notes` is told of each variable that is not followed. */
tsr_status tsr_read_thread_wishes(const tsr_device_request *request, const tsr_notes *notes,
                                  tsr_thread_wishes *out, tsr_error *err);

#endif
