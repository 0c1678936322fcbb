/* Judges the engine's forces, virial and energies by a yardstick. */
#ifndef TSR_VERIFY_ACCURACY_H
#define TSR_VERIFY_ACCURACY_H

#include "verify/findings.h"
#include "verify/probe.h"
#include "verify/yardstick.h"

/* A sum of terms that does not depend on how an Ewald sum is split. */
typedef struct tsr_energy_row {
    const char *name;
    bool has[TSR_TERM_COUNT];
    double size; /* kJ/mol: the sum of its parts without their signs */
    double limit;
    const char *basis;
    const char *obstacle; /* why it has no limit, or NULL */
} tsr_energy_row;

/* One for each energy that the run reports, and the potential last. */
typedef struct tsr_energy_rows {
    int count;
    tsr_energy_row of[TSR_TERM_COUNT + 1];
} tsr_energy_rows;

tsr_energy_rows tsr_make_energy_rows(const tsr_probe *probe, const tsr_yardstick *yardstick);
double tsr_row_energy(const tsr_energy_row *row, const double terms[TSR_TERM_COUNT]);

void tsr_judge_accuracy(const tsr_probe *probe, const tsr_yardstick *yardstick,
                        tsr_findings *findings);

#endif
