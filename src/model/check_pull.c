/* The checks of pull groups and coordinates. */
#include "model/check_parts.h"

#include <limits.h>

static tsr_status check_numbers(const tsr_model *model, const tsr_pull_coordinate *c,
                                tsr_error *err)
{
    const tsr_pull_settings *pull = &model->settings.pull;
    const bool has_direction =
        c->geometry != TSR_PULL_DISTANCE && tsr_pull_link_count(c->geometry) == 1;
    const range rows[] = {
        {true, "init", c->start, -LARGE, LARGE},
        {true, "rate", c->rate, -LARGE, LARGE},
        {true, "k", c->strength, -LARGE, LARGE},
        {true, "kB", c->strength_b, -LARGE, LARGE},
        {true, "origin's size", tsr_norm1(c->origin), 0, LONGEST_BOX},
        {true, "vec's squared length", tsr_norm2(c->direction), has_direction ? 0.9999 : 0,
         has_direction ? 1.0001 : LARGE},
        {true, "dim's number of Y", tsr_norm1(c->dimensions), 1, 3},
    };
    TSR_TRY(CHECK_RANGES(rows, err));
    for (int end = 0; end < 2 * tsr_pull_link_count(c->geometry); end++)
        if (c->groups[end] < 0 || c->groups[end] >= pull->group_count)
            return tsr_fail(err, TSR_ERR_INPUT, "groups names the unknown group %d",
                            c->groups[end]);
    if (c->geometry == TSR_PULL_CYLINDER && pull->groups[c->groups[0]].count == 0)
        return tsr_fail(err, TSR_ERR_INPUT, "geometry = cylinder needs a first group with atoms");
    return TSR_OK;
}

static tsr_status check_constraint(const tsr_settings *s, const tsr_pull_coordinate *c,
                                   tsr_error *err)
{
    const char *obstacle = NULL;
    if (s->slow.interval > 0) obstacle = "mts";
    if (s->method == TSR_BROWNIAN_DYNAMICS) obstacle = "integrator = bd";
    if (tsr_is_minimiser(s->method)) obstacle = "a minimiser";
    if (c->geometry != TSR_PULL_DISTANCE && c->geometry != TSR_PULL_DIRECTION &&
        c->geometry != TSR_PULL_DIRECTION_PERIODIC)
        obstacle = tsr_pull_geometry_name((tsr_pull_geometry)c->geometry);
    if (!obstacle) return TSR_OK;
    return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                    "type = constraint is not supported with %s; use a stiff umbrella", obstacle);
}

static tsr_status check_coordinate(const tsr_model *model, int index, tsr_error *err)
{
    const tsr_pull_coordinate *c = &model->settings.pull.coordinates[index];
    tsr_error cause;
    tsr_status status = check_numbers(model, c, &cause);
    if (status == TSR_OK && c->type == TSR_PULL_CONSTRAINT)
        status = check_constraint(&model->settings, c, &cause);
    if (status == TSR_OK) return TSR_OK;
    return tsr_fail(err, status, "pull-coord%d-%s", index + 1, cause.message);
}

static tsr_status check_members(const tsr_model *model, int g, tsr_error *err)
{
    const tsr_topology *top = &model->topology;
    const tsr_pull_group *group = &model->settings.pull.groups[g];
    if (group->reference_atom >= top->atom_count)
        return tsr_fail(err, TSR_ERR_INPUT, "pull-group%d-pbcatom is %lld, but there are %d atoms",
                        g, group->reference_atom + 1LL, top->atom_count);
    for (int i = 0; i < group->count; i++) {
        const int atom = group->atoms[i];
        if (atom < 0 || atom >= top->atom_count ||
            (group->weights && !is_modest(group->weights[i])))
            return tsr_fail(err, TSR_ERR_INPUT,
                            "pull group %d has an unknown atom, or a weight that is not finite", g);
        if (group->count > 1 && top->mass_b && top->mass_b[atom] != top->mass[atom] &&
            model->settings.alchemy.lambda_per_step != 0)
            return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                            "delta-lambda changes the mass of atom %d, which is in pull group %d. "
                            "That is not supported; keep the mass, or keep lambda",
                            atom + 1, g);
    }
    return TSR_OK;
}

static tsr_status check_cosine_weights(const tsr_model *model, int g, tsr_pull_use use,
                                       tsr_error *err)
{
    const tsr_pull_group *group = &model->settings.pull.groups[g];
    const bool open_z = model->settings.open_z;
    const int axes = tsr_pull_cosine_axes(group, use, open_z);
    const tsr_vec3 b = model->start.box[1], c = open_z ? tsr_vec(0, 0, 0) : model->start.box[2];
    const char *obstacle = NULL;
    if (axes == 0) return TSR_OK;
    if ((axes == 1 && (b.x != 0 || c.x != 0)) || (axes == 2 && c.y != 0))
        obstacle = "a box that is skewed along that axis";
    if (use.axes & (use.axes - 1)) obstacle = "pulling along more than one axis";
    if (group->weights) obstacle = "weights";
    if (use.constrained_axes) obstacle = "a pull constraint";
    if (!obstacle) return TSR_OK;
    return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                    "pull-group%d-pbcatom = -1 (cosine weighting) is not supported with %s; name "
                    "an atom near the group's centre",
                    g, obstacle);
}

tsr_status tsr_check_pull(const tsr_model *model, tsr_pool *scratch, tsr_error *err)
{
    const tsr_pull_settings *pull = &model->settings.pull;
    if (pull->coordinate_count == 0) return TSR_OK;
    double members = 0;
    bool has_cylinder = false;
    for (int g = 0; g < pull->group_count; g++) {
        TSR_TRY(check_members(model, g, err));
        members += pull->groups[g].count;
    }
    for (int c = 0; c < pull->coordinate_count; c++) {
        TSR_TRY(check_coordinate(model, c, err));
        if (pull->coordinates[c].geometry != TSR_PULL_CYLINDER) continue;
        members += pull->groups[pull->coordinates[c].groups[0]].count;
        has_cylinder = true;
    }
    const range rows[] = {
        {true, "pull-ncoords", pull->coordinate_count, 1, TSR_MAX_PULL_COORDINATES},
        {true, "pull-ngroups", pull->group_count - 1, 1, TSR_MAX_PULL_COORDINATES},
        {true, "the number of atoms in pull groups and cylinders", members, 1,
         TSR_MAX_PULL_MEMBERS},
        {true, "pull-nstxout", pull->intervals[TSR_PULL_X], 0, INT_MAX},
        {true, "pull-nstfout", pull->intervals[TSR_PULL_F], 0, INT_MAX},
        {has_cylinder, "pull-cylinder-r", pull->cylinder_radius, SMALL, LONGEST_BOX},
        {tsr_pull_has_constraint(pull), "pull-constr-tol", pull->constraint_tolerance, 0, LARGE},
    };
    TSR_TRY(CHECK_RANGES(rows, err));

    tsr_pull_use *uses = TSR_NEW(scratch, tsr_pull_use, pull->group_count);
    TSR_TRY(tsr_pool_status(scratch, err));
    tsr_pull_find_uses(pull, uses);
    for (int g = 0; g < pull->group_count; g++)
        TSR_TRY(check_cosine_weights(model, g, uses[g], err));
    return TSR_OK;
}
