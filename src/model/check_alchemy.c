/* The settings and the B state of a free-energy run. */
#include "model/check_parts.h"
#include "model/perturbed.h"

enum { MAX_STATES = 10000, MAX_BINS = 1000000 };

static tsr_status check_options(const tsr_alchemy *alchemy, tsr_error *err)
{
    const tsr_soft_core_settings *core = &alchemy->soft_core;
    const tsr_alchemy_output *output = &alchemy->output;
    const bool is_gapsys = core->form == TSR_GAPSYS, has_state = alchemy->start_state >= 0;
    const bool has_histograms = !output->own_file && output->histogram_bins != 0;
    const range rows[] = {
        {true, "the number of lambda states", alchemy->state_count, 0, MAX_STATES},
        {has_state, "init-lambda-state", alchemy->start_state, 0, alchemy->state_count - 1},
        {!has_state, "init-lambda", alchemy->start_lambda, 0, LARGE},
        {true, "delta-lambda", alchemy->lambda_per_step, -LARGE, LARGE},
        {true, "the first foreign state", alchemy->first_foreign, 0, alchemy->state_count},
        {true, "the number of foreign states", alchemy->foreign_count, 0,
         (double)alchemy->state_count - alchemy->first_foreign},
        {!is_gapsys, "sc-alpha", core->alpha, 0, LARGE},
        {!is_gapsys && core->alpha != 0, "sc-power", core->power, 1, 2},
        {!is_gapsys, "sc-sigma", core->sigma, 0, LONGEST_BOX},
        {is_gapsys, "sc-gapsys-scale-linpoint-lj", core->gapsys_lj_scale, 0, LARGE},
        {is_gapsys, "sc-gapsys-scale-linpoint-q", core->gapsys_coulomb_scale, 0, LARGE},
        {is_gapsys, "sc-gapsys-sigma-lj", core->gapsys_sigma, 0, LONGEST_BOX},
        {true, "nstdhdl", output->interval, 0, LARGE},
        {has_histograms, "dh-hist-size", output->histogram_bins, 0, MAX_BINS},
        {has_histograms, "dh-hist-spacing", output->histogram_spacing, SMALL, LARGE},
    };
    TSR_TRY(CHECK_RANGES(rows, err));
    for (int i = 0; i < alchemy->state_count * TSR_LAMBDA_COUNT; i++)
        if (!is_modest(alchemy->states[i]))
            return tsr_fail(err, TSR_ERR_INPUT, "state %d has a lambda of %g", i / TSR_LAMBDA_COUNT,
                            alchemy->states[i]);
    return TSR_OK;
}

static tsr_status check_state_b(const tsr_topology *top, tsr_error *err)
{
    if (!top->mass_b || !top->charge_b || !top->lj_type_b || !top->parameters_b)
        return tsr_fail(err, TSR_ERR_INPUT, "free-energy = yes, but the topology has no state B");
    for (int i = 0; i < top->atom_count; i++) {
        const float mass = top->mass_b[i];
        if (top->mass[i] == 0 ? mass != 0 : !within(mass, SMALL, LARGE))
            return tsr_fail(err, TSR_ERR_INPUT, "atom %d has the mass %g in state A and %g in B",
                            i + 1, top->mass[i], mass);
        if (!within(top->charge_b[i], -LARGEST_CHARGE, LARGEST_CHARGE))
            return tsr_fail(err, TSR_ERR_INPUT, "atom %d has the charge %g in state B", i + 1,
                            top->charge_b[i]);
        if (!within(top->lj_type_b[i], 0, top->lj_type_count - 1))
            return tsr_fail(err, TSR_ERR_INPUT, "atom %d has an unknown type in state B", i + 1);
    }
    for (int set = 0; set < top->parameter_count; set++)
        for (int i = 0; i < TSR_MAX_PARAMETERS; i++)
            if (!is_modest(top->parameters_b[set].value[i]))
                return tsr_fail(err, TSR_ERR_INPUT,
                                "an interaction has the parameter %g in state B",
                                top->parameters_b[set].value[i]);
    return TSR_OK;
}

static tsr_status check_perturbed_entries(const tsr_topology *top, tsr_error *err)
{
    for (int type = 0; type < TSR_INTERACTION_COUNT; type++) {
        if (tsr_interaction_lambda(type) != TSR_LAMBDA_COUNT) continue;
        const tsr_interaction_list *list = &top->lists[type];
        const size_t width = (size_t)tsr_interaction_atoms(type);
        for (int entry = 0; entry < list->count; entry++)
            if (tsr_entry_is_perturbed(top, type, entry))
                return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                                "the %s that starts at atom %d is perturbed, which is not "
                                "supported; give it the same parameters in states A and B",
                                tsr_interaction_name(type), list->atoms[width * (size_t)entry] + 1);
    }
    return TSR_OK;
}

tsr_status tsr_check_alchemy(const tsr_model *model, tsr_error *err)
{
    if (!model->settings.alchemy.is_on) return TSR_OK;
    TSR_TRY(check_options(&model->settings.alchemy, err));
    TSR_TRY(check_state_b(&model->topology, err));
    return check_perturbed_entries(&model->topology, err);
}
