/* What devices a machine has, found by opening each in turn. */
#ifndef TSR_DEVICE_SURVEY_H
#define TSR_DEVICE_SURVEY_H

#include "device/device.h"

/* A back end with no device at all has one entry, without a name, which says why. */
typedef struct tsr_found_device {
    int id;
    tsr_device_info info;
    bool is_usable;
    tsr_error obstacle; /* if it is not */
} tsr_found_device;

enum { TSR_MAX_SURVEYED = 128 };

/* The host comes first, then CUDA's devices, then OpenCL's. */
typedef struct tsr_survey {
    int count;
    tsr_found_device found[TSR_MAX_SURVEYED];
    tsr_backend choice;  /* on whose device 0 an all-zero request runs; AUTO if that fails */
    tsr_error no_choice; /* why it does */
} tsr_survey;

void tsr_survey_devices(const tsr_switches *switches, tsr_survey *survey);

#endif
