/* What must hold for any model, wherever it came from, before the engine may trust it. */
#ifndef TSR_MODEL_CHECK_H
#define TSR_MODEL_CHECK_H

#include "model/model.h"

/* TSR_ERR_INPUT, with the .mdp option or the atom, for a value that would crash the engine or
 * corrupt its results. Takes time in proportion to the model's size. */
tsr_status tsr_model_check(const tsr_model *model, tsr_error *err);

/* The part of it that concerns a state, such as one from a checkpoint. TSR_ERR_UNSUPPORTED if it
 * has too many pairs within the cut-off. */
tsr_status tsr_state_check(const tsr_model *model, const tsr_state *state, tsr_error *err);

/* That the box has the shape which the barostat is to keep, if it keeps one. */
tsr_status tsr_check_box_shape(const tsr_barostat_settings *b, const tsr_vec3 box[3],
                               tsr_error *err);

#endif
