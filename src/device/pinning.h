/* Pinning a crew to cores. Private to src/device.
 *
 * The calling thread is given a core of its own but is not tied to it: threads that it starts
 * later, such as a file writer, would inherit the tie and compete with it alone. Under
 * a given layout it is confined to the places of the whole crew, which leaves the rest to other
 * runs. */
#ifndef TSR_DEVICE_PINNING_H
#define TSR_DEVICE_PINNING_H

#include "device/device.h"

typedef struct tsr_pins tsr_pins;

/* Stays inside the caller's affinity mask. NULL if nothing was pinned; `notes` is told why. */
tsr_pins *tsr_pin_threads(const tsr_crew *crew, tsr_pinning pinning, tsr_pin_layout layout,
                          const tsr_notes *notes);
/* Accepts NULL. */
void tsr_unpin_threads(tsr_pins *pins);

#endif
