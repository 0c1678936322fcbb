#include "model/check.h"

#include "model/check_parts.h"
#include "physics/group_energies.h"

enum { MAX_GROUPS = 256 };

static tsr_status check_atoms(const tsr_topology *top, tsr_error *err)
{
    for (int i = 0; i < top->atom_count; i++) {
        if (!within(top->charge[i], -LARGEST_CHARGE, LARGEST_CHARGE))
            return tsr_fail(err, TSR_ERR_INPUT, "atom %d has a charge of %g", i + 1,
                            top->charge[i]);
        if (top->lj_type[i] < 0 || top->lj_type[i] >= top->lj_type_count)
            return tsr_fail(err, TSR_ERR_INPUT, "atom %d has an unknown atom type", i + 1);
    }
    return TSR_OK;
}

static tsr_status check_tables(const tsr_topology *top, tsr_error *err)
{
    const size_t types = (size_t)top->lj_type_count;
    for (size_t i = 0; i < types; i++)
        for (size_t j = 0; j <= i; j++) {
            const tsr_lj_pair a = top->lj_table[i * types + j], b = top->lj_table[j * types + i];
            if (!is_modest(a.c6) || !is_modest(a.c12) || a.c6 != b.c6 || a.c12 != b.c12)
                return tsr_fail(err, TSR_ERR_INPUT,
                                "the Lennard-Jones parameters of atom types %zu and %zu are not "
                                "finite, or depend on their order",
                                j + 1, i + 1);
        }
    const size_t grid_values = 4 * (size_t)top->cmap_size * (size_t)top->cmap_size;
    for (size_t i = 0; i < (size_t)top->cmap_count * grid_values; i++)
        if (!is_modest(top->cmaps[i]))
            return tsr_fail(err, TSR_ERR_INPUT, "CMAP grid %zu holds the value %g",
                            i / grid_values + 1, top->cmaps[i]);
    return TSR_OK;
}

static uint64_t scramble(int atom)
{
    const uint64_t product = ((uint64_t)atom + 1) * 0x9e3779b97f4a7c15U;
    return (product ^ product >> 32) * 0xbf58476d1ce4e5b9U;
}

/* An atom's balance is a hash of those it lists, less the hash of those that list it. */
static tsr_status check_exclusions(const tsr_topology *top, tsr_pool *scratch, tsr_error *err)
{
    uint64_t *balance = TSR_NEW(scratch, uint64_t, top->atom_count);
    int *last_lister = TSR_NEW(scratch, int, top->atom_count); /* from 1 */
    TSR_TRY(tsr_pool_status(scratch, err));
    for (int i = 0; i < top->atom_count; i++)
        for (int at = top->exclusion_start[i]; at < top->exclusion_start[i + 1]; at++) {
            const int j = top->excluded[at];
            if (j < 0 || j >= top->atom_count || j == i || last_lister[j] == i + 1)
                return tsr_fail(err, TSR_ERR_INPUT,
                                "atom %d excludes itself, an unknown atom, or an atom twice",
                                i + 1);
            last_lister[j] = i + 1;
            balance[i] += scramble(j);
            balance[j] -= scramble(i);
        }
    for (int i = 0; i < top->atom_count; i++)
        if (balance[i] != 0)
            return tsr_fail(err, TSR_ERR_INPUT, "the exclusions of atom %d are not mutual", i + 1);
    return TSR_OK;
}

static bool are_sound(const tsr_topology *top, tsr_interaction type, const double *value)
{
    for (int i = 0; i < TSR_MAX_PARAMETERS; i++)
        if (!is_modest(value[i])) return false;
    switch (type) {
    case TSR_PROPER_DIHEDRALS:
    case TSR_ANGLE_RESTRAINTS:
    case TSR_ANGLE_Z_RESTRAINTS:
    case TSR_PERIODIC_IMPROPERS: return within(value[2], -1000, 1000);
    case TSR_CMAPS: return within(value[0], 0, top->cmap_count - 1) && top->cmap_size > 1;
    case TSR_FLAT_BOTTOMED_RESTRAINTS:
        return within(value[0], TSR_FLAT_SPHERE, TSR_FLAT_GEOMETRY_END - 1);
    case TSR_DISTANCE_RESTRAINTS: return within(value[3], value[2], value[4]);
    case TSR_FENE_BONDS:
    case TSR_CONSTRAINTS: return value[0] >= SMALL;
    case TSR_SETTLES: return value[1] >= SMALL && value[1] < 2 * value[0];
    default: return true;
    }
}

static bool is_near(const tsr_vec3 *points, int entry)
{
    return !points || tsr_norm1(points[entry]) <= FARTHEST_ATOM;
}

static bool anchor_is_sound(const tsr_model *model, const tsr_interaction_list *list, int entry)
{
    return is_near(list->references, entry) && is_near(list->references_b, entry) &&
           (model->settings.restraint_scaling != TSR_RESTRAINTS_FOLLOW_CENTRE ||
            (is_near(list->centres, entry) && is_near(list->centres_b, entry)));
}

/* What is wrong with an entry, or NULL. */
static const char *entry_fault(const tsr_model *model, tsr_interaction type, int entry)
{
    const tsr_topology *top = &model->topology;
    const int width = tsr_interaction_atoms(type), set = top->lists[type].parameters[entry];
    const int *atoms = &top->lists[type].atoms[(size_t)width * (size_t)entry];
    for (int i = 0; i < width; i++) {
        if (atoms[i] < 0 || atoms[i] >= top->atom_count) return "an unknown atom";
        /* The two links of an angle restraint may share an atom. */
        for (int j = type == TSR_ANGLE_RESTRAINTS ? i - i % 2 : 0; j < i; j++)
            if (atoms[j] == atoms[i]) return "the same atom twice";
    }
    if (set < 0 || set >= top->parameter_count || !are_sound(top, type, top->parameters[set].value))
        return "impossible parameters";
    if (top->parameters_b && !are_sound(top, type, top->parameters_b[set].value))
        return "impossible parameters in state B";
    if (tsr_interaction_is_anchored(type) && !anchor_is_sound(model, &top->lists[type], entry))
        return "an impossible reference position";
    return NULL;
}

static tsr_status check_interactions(const tsr_model *model, tsr_error *err)
{
    for (int type = 0; type < TSR_INTERACTION_COUNT; type++) {
        const tsr_interaction_list *list = &model->topology.lists[type];
        const int width = tsr_interaction_atoms(type);
        for (int entry = 0; entry < list->count; entry++) {
            const char *fault = entry_fault(model, type, entry);
            if (fault)
                return tsr_fail(err, TSR_ERR_INPUT,
                                "the %s that starts at atom %lld has %s. Check the topology",
                                tsr_interaction_name(type),
                                list->atoms[(size_t)width * (size_t)entry] + 1LL, fault);
        }
    }
    return TSR_OK;
}

static tsr_status check_groups(const tsr_topology *top, const tsr_partition *groups,
                               bool covers_all, const char *option, tsr_error *err)
{
    if (groups->count < covers_all || groups->count > MAX_GROUPS)
        return tsr_fail(err, TSR_ERR_INPUT, "%s has %d groups", option, groups->count);
    for (int i = 0; groups->of_atom && i < top->atom_count; i++)
        if (groups->of_atom[i] > groups->count - covers_all)
            return tsr_fail(err, TSR_ERR_INPUT, "atom %d is in an unknown group of %s", i + 1,
                            option);
    return TSR_OK;
}

tsr_status tsr_model_check(const tsr_model *model, tsr_error *err)
{
    const tsr_topology *top = &model->topology;
    const tsr_settings *settings = &model->settings;
    const range rows[] = {
        {true, "the number of atoms", top->atom_count, 1, TSR_MAX_ATOMS},
        {true, "fudgeQQ", top->pair_charge_scale, -LARGE, LARGE},
        {true, "the number of energygrps, with the rest,", top->energy_groups.count, 0,
         TSR_MAX_ENERGY_GROUPS},
    };
    TSR_TRY(CHECK_RANGES(rows, err));
    TSR_TRY(
        check_groups(top, &top->energy_groups, top->energy_groups.count > 0, "energygrps", err));
    TSR_TRY(check_groups(top, &top->thermostat_groups, true, "tc-grps", err));
    TSR_TRY(check_groups(top, &top->momentum_groups, false, "comm-grps", err));
    TSR_TRY(check_groups(top, &top->xtc_groups, false, "compressed-x-grps", err));
    TSR_TRY(tsr_check_settings(settings, top, err));
    TSR_TRY(check_atoms(top, err));
    TSR_TRY(check_tables(top, err));
    TSR_TRY(check_interactions(model, err));
    TSR_TRY(tsr_check_alchemy(model, err));
    TSR_TRY(tsr_state_check(model, &model->start, err));
    TSR_TRY(tsr_check_mesh_spacing(model, err));
    TSR_TRY(tsr_check_box_shape(&settings->barostat, model->start.box, err));

    tsr_pool scratch = {0};
    tsr_status status = check_exclusions(top, &scratch, err);
    if (status == TSR_OK) status = tsr_check_sites(top, &scratch, err);
    if (status == TSR_OK) status = tsr_check_pull(model, &scratch, err);
    tsr_pool_free(&scratch);
    return status;
}
