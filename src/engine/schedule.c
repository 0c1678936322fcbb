#include "engine/schedule.h"

#include "update/kernels/control.h"

static bool is_on(int64_t step, int interval)
{
    return interval > 0 && step % interval == 0;
}

unsigned tsr_schedule_due(const tsr_schedule *schedule, int64_t step)
{
    const tsr_output_settings *output = &schedule->settings->output;
    unsigned due = 0;
    if (is_on(step, output->sample_interval)) due |= TSR_DUE_SAMPLE;
    if (is_on(step, output->energy_interval)) due |= TSR_DUE_ENERGY;
    if (is_on(step, output->log_interval)) due |= TSR_DUE_LOG;
    if (is_on(step, output->x_interval)) due |= TSR_DUE_X;
    if (is_on(step, output->v_interval)) due |= TSR_DUE_V;
    if (is_on(step, output->f_interval)) due |= TSR_DUE_F;
    if (is_on(step, output->xtc_interval)) due |= TSR_DUE_XTC;
    if (step == schedule->first_step && schedule->is_new_run) due |= TSR_DUE_LOG;
    if (step == schedule->checkpoint_step) due |= TSR_DUE_CHECKPOINT;
    if (step == schedule->mark_step) due |= TSR_DUE_MARK;
    if (step == schedule->last_step) due |= TSR_DUE_LAST | TSR_DUE_ENERGY | TSR_DUE_LOG;
    return schedule->switches.never_energy ? due & ~(unsigned)TSR_HAS_ENERGIES : due;
}

static bool needs_pressure(const tsr_schedule *schedule, int64_t step)
{
    const tsr_barostat_settings *barostat = &schedule->settings->barostat;
    return (tsr_schedule_due(schedule, step) & TSR_HAS_ENERGIES) ||
           (barostat->kind != TSR_NO_BAROSTAT && is_on(step, barostat->interval));
}

/* As in GROMACS, a thermostat or a piston acts one step after it has measured. */
static int duties_of(const tsr_schedule *schedule, int64_t step)
{
    const tsr_settings *settings = schedule->settings;
    const int thermostat =
        settings->thermostat.kind == TSR_V_RESCALE ? settings->thermostat.interval : 0;
    const tsr_barostat barostat = settings->barostat.kind;
    int duties = 0;
    if (is_on(step - 1, thermostat)) duties |= TSR_DUTY_THERMOSTAT;
    if (barostat == TSR_PARRINELLO_RAHMAN && is_on(step - 1, settings->barostat.interval))
        duties |= TSR_DUTY_PISTON;
    if (barostat == TSR_C_RESCALE && is_on(step, settings->barostat.interval))
        duties |= TSR_DUTY_C_RESCALE;
    if (is_on(step, settings->momentum_interval)) duties |= TSR_DUTY_MOMENTUM;
    if (needs_pressure(schedule, step)) duties |= TSR_DUTY_PRESSURE | TSR_DUTY_KINETIC;
    /* A checkpoint holds the kinetic energy, and any search step may yet become one. */
    const bool precedes_checkpoint =
        step + 1 == schedule->last_step || is_on(step + 1, schedule->lists.search_interval);
    if (is_on(step, thermostat) || needs_pressure(schedule, step + 1) || precedes_checkpoint)
        duties |= TSR_DUTY_KINETIC;
    if (schedule->switches.always_energy) duties |= TSR_DUTY_KINETIC; /* which clears the sums */
    return duties;
}

tsr_step_kind tsr_schedule_kind(const tsr_schedule *schedule, int64_t step)
{
    const unsigned due = tsr_schedule_due(schedule, step);
    const int duties = duties_of(schedule, step);
    const bool is_first = step == schedule->first_step;
    int work = 0;
    if (is_first || is_on(step, schedule->lists.search_interval))
        work |= TSR_WORK_SEARCH | TSR_WORK_PRUNE;
    if (is_on(step, schedule->lists.prune_interval) || schedule->switches.always_prune)
        work |= TSR_WORK_PRUNE;
    /* The first step finds the state in topology order already. */
    if (!is_first && ((work & TSR_WORK_SEARCH) || (due & (TSR_HAS_X | TSR_HAS_V))))
        work |= TSR_WORK_STORE;
    if (due) work |= TSR_WORK_RECORD;
    if (due & TSR_DUE_F) work |= TSR_WORK_STORE_FORCES;

    tsr_outputs outputs = (duties & TSR_DUTY_PRESSURE) ? TSR_WITH_VIRIAL : TSR_FORCES_ONLY;
    if ((due & TSR_HAS_ENERGIES) || schedule->switches.always_energy) outputs = TSR_WITH_ENERGY;
    return (tsr_step_kind){(uint8_t)work, (uint8_t)duties, (uint8_t)outputs};
}

int64_t tsr_schedule_next_break(const tsr_schedule *schedule, int64_t step)
{
    const int interval = schedule->lists.search_interval;
    if (step <= schedule->first_step) step = schedule->first_step + 1;
    step += (interval - step % interval) % interval;
    return step < schedule->last_step ? step : schedule->last_step;
}
