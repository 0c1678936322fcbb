#include "update/langevin.h"

#include "update/loops.h"

/* The standard normal number at the middle of each of TSR_QUANTILES equally likely ranges. The two
 * at the ends stand for the whole tails, and make the variance 1. */
static void find_quantiles(float *quantiles)
{
    const int half = TSR_QUANTILES / 2;
    double x = 0, squares = 0;
    for (int i = 0; i < half; i++) {
        for (int newton_step = 0; newton_step < 5; newton_step++)
            x += ((i + 0.5) / half - erf(x / sqrt(2))) * sqrt(TSR_PI / 2) * exp(0.5 * x * x);
        if (i == half - 1) x = sqrt(half - squares);
        squares += x * x;
        quantiles[half + i] = (float)x;
        quantiles[half - 1 - i] = (float)-x;
    }
}

tsr_status tsr_langevin_create(tsr_device *device, const tsr_model *model, const tsr_atoms *atoms,
                               const tsr_bath *baths, tsr_langevin *out, tsr_error *err)
{
    const tsr_settings *settings = &model->settings;
    const tsr_partition *groups = &model->topology.thermostat_groups;
    float decays[TSR_MAX_BATHS], variances[TSR_MAX_BATHS];
    for (int b = 0; b < groups->count; b++) {
        decays[b] = (float)tsr_bath_decay(settings, b);
        /* From the rounded decay, so that friction and noise balance even for a long tau. */
        variances[b] = (float)(TSR_BOLTZMANN * (1 - (double)decays[b] * decays[b]));
    }
    tsr_pool scratch = {0};
    float *quantiles = TSR_NEW(&scratch, float, TSR_QUANTILES);
    if (!quantiles) return tsr_pool_status(&scratch, err);
    find_quantiles(quantiles);
    *out = (tsr_langevin){
        .draw = TSR_LOAD_LANE_KERNEL(device, "update/kernels/noise.h", NULL, draw_noise),
        .args = {.atom_of_slot = atoms->atom_of_slot,
                 .bath_of_atom = groups->of_atom
                                     ? TSR_DEVICE_CLONE(device, groups->of_atom, atoms->count)
                                     : TSR_DEVICE_NEW(device, tsr_u8, atoms->count),
                 .baths = baths,
                 .variances = TSR_DEVICE_CLONE(device, variances, groups->count),
                 .quantiles = TSR_DEVICE_CLONE(device, quantiles, TSR_QUANTILES),
                 .clock = atoms->clock,
                 .noise = TSR_DEVICE_NEW(device, tsr_vec3, atoms->slots),
                 .seed = (int32_t)settings->seed}, /* GROMACS cuts it too */
        .decays = TSR_DEVICE_CLONE(device, decays, groups->count)};
    tsr_pool_free(&scratch);
    return tsr_device_status(device, err);
}
