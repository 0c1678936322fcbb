/* Names the interaction behind a blow-up, and its likely cause. */
#ifndef TSR_ENGINE_DIAGNOSIS_H
#define TSR_ENGINE_DIAGNOSIS_H

#include "model/model.h"

typedef struct tsr_evidence {
    const tsr_state *state; /* before the step in which the trouble began */
    int atom;               /* one that this step hurt; -1 if none is known */
    const tsr_vec3 *f;      /* in this step, or NULL */
    double strain;          /* the relative change of the box in the barostat's latest move */
} tsr_evidence;

/* A sound barostat makes moves of 0.1% or less, and one of 2% stretches a bond by 1000 kJ/mol/nm.
 */
static inline bool tsr_box_has_jumped(double strain)
{
    return strain > 0.02;
}

/* Adds sentences to the message. Takes time in proportion to the number of atoms. */
void tsr_diagnose(const tsr_model *model, const tsr_evidence *evidence, tsr_error *err);

#endif
