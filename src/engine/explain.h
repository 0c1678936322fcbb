/* Puts an alarm that cannot be helped into words. */
#ifndef TSR_ENGINE_EXPLAIN_H
#define TSR_ENGINE_EXPLAIN_H

#include "engine/system.h"

/* The atom that the alarm names, or -1. */
int tsr_alarmed_atom(const tsr_system *system, tsr_alarm alarm);

/* Says what happened. It also says what to do, except after a blow-up in dynamics, whose cause it
 * takes an inquest to find. Returns TSR_ERR_UNSTABLE. */
tsr_status tsr_system_explain(const tsr_system *system, tsr_alarm alarm, int64_t step,
                              tsr_error *err);

#endif
