/* Finds out why a simulation has failed. Its last steps are done again, one at a time, from a state
 * that it had kept. Since runs repeat to the bit, they fail in the same way. */
#ifndef TSR_ENGINE_INQUEST_H
#define TSR_ENGINE_INQUEST_H

#include "engine/simulation.h"

/* All zero is a closed inquest. */
typedef struct tsr_inquest {
    /* The state just before the trouble began, or else the one that the simulation had kept. */
    const tsr_state *before;
    /* Whether that state is sound, and only the box has become too small to go on. It then follows
     * all snapshots that the simulation delivered, and can be a checkpoint. */
    bool may_continue;
    bool cutoff_fits; /* then only the pair lists are too long for the box */

    tsr_pool pool;
    tsr_simulation *replay;
    tsr_state kept, latest, onset;
} tsr_inquest;

/* Takes the snapshots of sound steps that the failed simulation never delivered. Nothing is due in
 * them, but they may have readings of pulling. */
typedef struct tsr_witness {
    void (*take)(void *context, const tsr_snapshot *snapshot);
    void *context;
} tsr_witness;

/* `failed` has just returned TSR_ERR_UNSTABLE and `err`, and is destroyed here, to free its memory.
 * `model` and `options` are its own. Rewrites `err` to give the exact step, the interaction at
 * fault, and the likely cause. `before` stays NULL only if memory runs out. */
void tsr_inquest_hold(tsr_inquest *inquest, tsr_simulation *failed, const tsr_model *model,
                      const tsr_engine_options *options, tsr_witness witness, tsr_error *err);

void tsr_inquest_close(tsr_inquest *inquest);

#endif
