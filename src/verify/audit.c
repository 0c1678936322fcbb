#include "verify/audit.h"

#include "verify/trial.h"

static tsr_status judge_start(const tsr_model *model, tsr_audit *audit, tsr_error *err)
{
    tsr_pool scratch = {0};
    tsr_yardstick yardstick = {0};
    tsr_status status = TSR_OK;
    audit->has_energies = !audit->probe.are_energies_void;
    if (audit->has_energies)
        status = tsr_make_yardstick(model, &audit->probe.start, &scratch, &yardstick, err);
    if (status == TSR_OK) tsr_judge_accuracy(&audit->probe, &yardstick, &audit->findings);
    if (status == TSR_OK && audit->has_energies)
        audit->rows = tsr_make_energy_rows(&audit->probe, &yardstick);
    tsr_pool_free(&scratch);
    return status;
}

tsr_status tsr_audit_run(const tsr_model *model, const tsr_engine_options *options, int64_t steps,
                         tsr_audit *audit, tsr_error *err)
{
    if (options->device.switches.never_energy)
        return tsr_fail(err, TSR_ERR_INPUT,
                        "GMX_GPU_NEVER_ENER is set, but an audit needs the energies; unset it");
    const tsr_status status = tsr_probe_start(model, options, &audit->pool, &audit->probe, err);
    if (status == TSR_ERR_UNSTABLE) {
        tsr_state_finding(&audit->findings, TSR_ON_FORCES, "The first step", TSR_FAILED, "%s",
                          err->message);
        return TSR_OK;
    }
    TSR_TRY(status);
    TSR_TRY(judge_start(model, audit, err));
    const tsr_subject *subject = &audit->probe.subject;
    if (tsr_is_dynamics(model->settings.method))
        audit->steps = steps == 0 ? tsr_usual_trial_steps(subject) : steps;
    return tsr_judge_trial(subject, audit->steps, &audit->findings, err);
}
