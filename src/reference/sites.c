/* Virtual sites. Only their places are written out, after the GROMACS reference manual, "Virtual
 * interaction sites"; the complex step of bonded.c hands their forces on. */
#include "reference/complex_step.h"
#include "reference/reference.h"

static vector scaled(number factor, vector v)
{
    return (vector){{factor * v.at[0], factor * v.at[1], factor * v.at[2]}};
}

static vector plus(vector a, number factor, vector b)
{
    return between(scaled(-factor, b), a);
}

static vector unit(vector v)
{
    return scaled(1 / norm(v), v);
}

/* Of a site that is not linear, from its first parent. So are x[1] to x[3]. */
static vector offset_of(tsr_site_form form, const float *w, const vector x[4])
{
    const vector p = x[1], q = x[2], r = x[3], bond = between(p, q);
    switch (form) {
    case TSR_SITE_ON_BOND: return scaled(w[1], unit(p));
    case TSR_SITE_IN_PLANE: return scaled(w[2], unit(plus(p, w[1], bond)));
    case TSR_SITE_AT_ANGLE:
        return plus(scaled(w[1], unit(p)), w[2], unit(cross(cross(p, bond), p)));
    case TSR_SITE_OUT_OF_PLANE: return plus(plus(scaled(w[1], p), w[2], q), w[0], cross(p, q));
    case TSR_SITE_OVER_PLANE:
        return scaled(w[3], unit(plus(plus(p, w[1], bond), w[2], between(p, r))));
    default:
        return scaled(w[3], unit(cross(between(p, scaled(w[1], q)), between(p, scaled(w[2], r)))));
    }
}

/* The same for any site, with parent `moved` shifted by `step`. */
static vector site_offset(const tsr_sites *sites, int site, const tsr_configuration *at, int moved,
                          vector step)
{
    const int start = sites->start[site], count = sites->start[site + 1] - start;
    const int *parents = sites->parents + start;
    const bool is_linear = sites->form[site] == TSR_SITE_LINEAR;
    vector x[4] = {{{0}}}, mean = {{0}};
    for (int n = 1; n < count; n++) {
        double d[3];
        tsr_nearest_image(at->box, at->x[parents[0]], at->x[parents[n]], INFINITY, d);
        const vector arm = plus((vector){{d[0], d[1], d[2]}}, n == moved, step);
        mean = plus(mean, sites->weights[start + n], arm);
        if (!is_linear) x[n] = arm;
    }
    return is_linear ? mean : offset_of(sites->form[site], sites->weights + start, x);
}

/* Lists the sites so that each follows those that it is built on. */
static tsr_status order_sites(const tsr_topology *top, tsr_pool *pool, int **out, tsr_error *err)
{
    const tsr_sites *sites = &top->sites;
    int *order = *out = TSR_NEW(pool, int, sites->count);
    bool *is_pending = TSR_NEW(pool, bool, top->atom_count);
    TSR_TRY(tsr_pool_status(pool, err));
    for (int s = 0; s < sites->count; s++) is_pending[sites->atom[s]] = true;
    for (int listed = 0; listed < sites->count;)
        for (int s = 0; s < sites->count; s++) {
            bool is_ready = is_pending[sites->atom[s]];
            for (int n = sites->start[s]; n < sites->start[s + 1]; n++)
                is_ready &= !is_pending[sites->parents[n]];
            if (!is_ready) continue;
            is_pending[sites->atom[s]] = false;
            order[listed++] = s;
        }
    return TSR_OK;
}

tsr_status tsr_reference_place_sites(const tsr_model *model, const tsr_configuration *at,
                                     tsr_pool *pool, tsr_error *err)
{
    const tsr_sites *sites = &model->topology.sites;
    const tsr_configuration alone = tsr_reference_alone(model, at);
    int *order;
    TSR_TRY(order_sites(&model->topology, pool, &order, err));
    for (const int *s = order; s < order + sites->count; s++) {
        const vector offset = site_offset(sites, *s, &alone, 0, (vector){{0}});
        const double *first = at->x[sites->parents[sites->start[*s]]];
        for (int a = 0; a < 3; a++) at->x[sites->atom[*s]][a] = first[a] + creal(offset.at[a]);
    }
    return TSR_OK;
}

/* Moves `force` along axis a from one atom to another, and its lever in the virial with it. */
static void hand_over(const tsr_configuration *at, int from, int to, int a, double force,
                      tsr_reference *sum)
{
    double d[3];
    tsr_nearest_image(at->box, at->x[from], at->x[to], INFINITY, d);
    sum->f[from][a] -= force;
    sum->f[to][a] += force;
    for (int b = 0; b < 3; b++) sum->virial[b][a] -= 0.5 * d[b] * force;
}

static void spread_site(const tsr_sites *sites, int site, const tsr_configuration *at,
                        tsr_reference *sum)
{
    const int atom = sites->atom[site], *parents = sites->parents + sites->start[site];
    const vector f = {{sum->f[atom][0], sum->f[atom][1], sum->f[atom][2]}};
    for (int a = 0; a < 3; a++) {
        vector step = {{0}};
        step.at[a] = I * TINY_STEP;
        hand_over(at, atom, parents[0], a, creal(f.at[a]), sum);
        for (int n = 1; n < sites->start[site + 1] - sites->start[site]; n++)
            hand_over(at, parents[0], parents[n], a,
                      cimag(dot(f, site_offset(sites, site, at, n, step))) / TINY_STEP, sum);
    }
}

tsr_status tsr_reference_spread_sites(const tsr_model *model, const tsr_configuration *at,
                                      tsr_pool *pool, tsr_reference *sum, tsr_error *err)
{
    const tsr_sites *sites = &model->topology.sites;
    const tsr_configuration alone = tsr_reference_alone(model, at);
    int *order;
    TSR_TRY(order_sites(&model->topology, pool, &order, err));
    for (int n = sites->count - 1; n >= 0; n--) spread_site(sites, order[n], &alone, sum);
    return TSR_OK;
}
