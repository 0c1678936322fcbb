/* The items that are a function of a chain's links: all but position and distance restraints. Each
 * formula returns its energy, and sets the tensions (physics/chain.h), which start at zero. */
#ifndef TSR_BONDED_KERNELS_CHAINS_H
#define TSR_BONDED_KERNELS_CHAINS_H

#include "bonded/kernels/item.h"
#include "physics/listed_rare.h"

TSR_INLINE void tsr_add_pair_energies(const tsr_listed *it, int last, tsr_pair_response pair)
{
    const bool non_bonded = tsr_listed_is(it, TSR_TERM_LJ);
    const tsr_energy_groups groups = TSR_ENERGY_GROUPS(it->args);
    const int from = it->patch->slots[it->places[0]], to = it->patch->slots[last];
    tsr_add_pair_energy(it->sums, groups, from, to, non_bonded ? TSR_GROUP_LJ : TSR_GROUP_LJ_14,
                        pair.lj);
    tsr_add_pair_energy(it->sums, groups, from, to,
                        non_bonded ? TSR_GROUP_COULOMB : TSR_GROUP_COULOMB_14, pair.coulomb);
}

TSR_INLINE bool tsr_is_pair_item(const tsr_listed *it)
{
    return tsr_listed_is(it, TSR_TERM_LJ_14) || tsr_listed_is(it, TSR_TERM_LJ);
}

/* Between the chain's ends: a pair by itself, or one that a torsion carries. It adds its own
 * energies, and returns the tension that it puts on every link. */
TSR_INLINE tsr_vec3 tsr_pair_tension(const tsr_listed *it, const tsr_vec3 *links)
{
    const tsr_float4 p = it->record[0];
    const bool alone = !it->with_pair;
    const int last = alone ? it->places[1] : it->places[3];
    const tsr_vec3 span = alone ? links[0] : tsr_add(tsr_add(links[0], links[1]), links[2]);
    const float qq = alone ? p.z
                           : it->args->pair_coulomb_factor * it->patch->xq[it->places[0]].w *
                                 it->patch->xq[last].w;
    const tsr_pair_response pair = tsr_listed_pair(span, p.x, p.y, qq);
    if (it->args->outputs == TSR_WITH_ENERGY) tsr_add_pair_energies(it, last, pair);
    return tsr_scale(pair.slope, span);
}

TSR_INLINE tsr_response tsr_bond_response(const tsr_listed *it, tsr_vec3 link)
{
    const tsr_float4 p = it->record[0];
    if (tsr_listed_is(it, TSR_TERM_G96_BOND)) return tsr_g96_spring(link, p.x, p.y);
    if (tsr_listed_is(it, TSR_TERM_FENE)) return tsr_fene_spring(link, p.x, p.y);

    const float r = tsr_link_length(link);
    tsr_response v = tsr_harmonic(r - p.x, p.y);
    if (tsr_listed_is(it, TSR_TERM_MORSE)) v = tsr_morse(r - p.x, p.y, p.z);
    if (tsr_listed_is(it, TSR_TERM_CUBIC_BOND)) v = tsr_anharmonic(r - p.x, p.y, p.z);
    if (tsr_listed_is(it, TSR_TERM_RESTRAINT_POTENTIAL)) v = tsr_bounded_distance(r, p);
    v.slope *= tsr_reciprocal(r);
    return v;
}

TSR_INLINE float tsr_bond_item(const tsr_listed *it, const tsr_vec3 *links, tsr_vec3 *tensions)
{
    const tsr_response v = tsr_bond_response(it, links[0]);
    tensions[0] = tsr_scale(v.slope, links[0]);
    return v.energy;
}

TSR_INLINE bool tsr_is_bend_item(const tsr_listed *it)
{
    return tsr_listed_is(it, TSR_TERM_ANGLE) || tsr_listed_is(it, TSR_TERM_UREY_BRADLEY) ||
           tsr_listed_is(it, TSR_TERM_RESTRICTED_ANGLE) ||
           tsr_listed_is(it, TSR_TERM_QUARTIC_ANGLE);
}

TSR_INLINE tsr_corner tsr_bend_response(const tsr_listed *it, tsr_vec3 u, tsr_vec3 v)
{
    const tsr_float4 p = it->record[0];
    const tsr_bend bend = tsr_measure_bend(u, v);
    tsr_response r;
    if (tsr_listed_is(it, TSR_TERM_RESTRICTED_ANGLE))
        r = tsr_restricted_angle(bend.cos, bend.sin, p.x, p.y);
    else if (tsr_listed_is(it, TSR_TERM_QUARTIC_ANGLE))
        r = tsr_quartic(it->record[1].y, p, tsr_polar_angle(bend.cos, bend.sin) - it->record[1].x);
    else
        r = tsr_harmonic_bend(bend, p.x, p.y);
    const tsr_corner corner = tsr_bend_corner(bend, r);
    return tsr_listed_is(it, TSR_TERM_UREY_BRADLEY) ? tsr_brace_corner(corner, u, v, p.z, p.w)
                                                    : corner;
}

TSR_INLINE tsr_corner tsr_corner_response(const tsr_listed *it, tsr_vec3 u, tsr_vec3 v)
{
    const tsr_float4 p = it->record[0];
    if (tsr_is_bend_item(it)) return tsr_bend_response(it, u, v);
    if (tsr_listed_is(it, TSR_TERM_LINEAR_ANGLE)) return tsr_linear_corner(u, v, p.x, p.y);
    if (tsr_listed_is(it, TSR_TERM_BOND_BOND)) return tsr_bond_bond_corner(u, v, p);
    if (tsr_listed_is(it, TSR_TERM_BOND_ANGLE)) return tsr_bond_angle_corner(u, v, p);
    if (tsr_run_has_term(TSR_TERM_G96_ANGLE)) return tsr_g96_corner(u, v, p.x, p.y);
    const tsr_corner none = {0.0f, {0.0f, 0.0f, 0.0f}, {0.0f, 0.0f, 0.0f}};
    return none;
}

TSR_INLINE float tsr_corner_item(const tsr_listed *it, const tsr_vec3 *links, tsr_vec3 *tensions)
{
    const tsr_corner corner = tsr_corner_response(it, links[0], links[1]);
    tensions[0] = corner.by_u;
    tensions[1] = corner.by_v;
    return corner.energy;
}

TSR_INLINE tsr_response tsr_twist_response(const tsr_listed *it, tsr_twist twist)
{
    const tsr_float4 p = it->record[0];
    if (tsr_listed_is(it, TSR_TERM_IMPROPER_DIHEDRAL))
        return tsr_harmonic(tsr_twist_offset(twist, p.x, p.y), p.z);
    if (tsr_listed_is(it, TSR_TERM_RESTRICTED_DIHEDRAL))
        return tsr_restricted_angle(twist.cos, twist.sin, p.x, p.z);
    if (tsr_listed_is(it, TSR_TERM_DIHEDRAL_RESTRAINT))
        return tsr_harmonic(tsr_excess(tsr_twist_offset(twist, p.x, p.y), -p.w, p.w), p.z);
    tsr_twist_series series = tsr_start_twist_series();
    TSR_GLOBAL const tsr_float4 *rows = it->record + 1;
    TSR_NO_UNROLL
    for (int i = 0; i < (int)p.w; i++) tsr_add_twist_row(&series, twist, rows[i]);
    series.sum.energy += p.z;
    return series.sum;
}

TSR_INLINE float tsr_twist_item(const tsr_listed *it, const tsr_vec3 *links, tsr_vec3 pull,
                                tsr_vec3 *tensions)
{
    const tsr_twist twist = tsr_measure_twist(links[0], links[1], links[2]);
    const tsr_response v = tsr_twist_response(it, twist);
    tensions[0] = tsr_add_scaled(pull, v.slope, twist.by_u);
    tensions[1] = tsr_add_scaled(pull, v.slope, twist.by_v);
    tensions[2] = tsr_add_scaled(pull, v.slope, twist.by_w);
    return v.energy;
}

TSR_INLINE float tsr_cmap_item(const tsr_listed *it, const tsr_vec3 *links, tsr_vec3 *tensions)
{
    const int size = it->args->cmap_size,
              first_row = (int)it->record[0].x * size * size * TSR_CMAP_CELL_ROWS;
    const tsr_twist phi = tsr_measure_twist(links[0], links[1], links[2]);
    const tsr_twist psi = tsr_measure_twist(links[1], links[2], links[3]);
    const tsr_cmap_response v = tsr_cmap(phi, psi, it->args->rows + first_row, size);
    tensions[0] = tsr_scale(v.phi_slope, phi.by_u);
    tensions[1] = tsr_add_scaled(tsr_scale(v.phi_slope, phi.by_v), v.psi_slope, psi.by_u);
    tensions[2] = tsr_add_scaled(tsr_scale(v.phi_slope, phi.by_w), v.psi_slope, psi.by_v);
    tensions[3] = tsr_scale(v.psi_slope, psi.by_w);
    return v.energy;
}

/* Between the first link and the third, or z. */
TSR_INLINE float tsr_angle_restraint_item(const tsr_listed *it, const tsr_vec3 *links,
                                          tsr_vec3 *tensions)
{
    const bool to_z = tsr_listed_is(it, TSR_TERM_ANGLE_Z_RESTRAINT);
    const tsr_corner corner =
        tsr_periodic_corner(links[0], to_z ? tsr_vec(0.0f, 0.0f, 1.0f) : links[2], it->record[0]);
    tensions[0] = corner.by_u;
    if (!to_z) tensions[2] = corner.by_v;
    if (to_z && it->args->outputs != TSR_FORCES_ONLY)
        tsr_add_skew_virial(it->sums, links[0], corner.by_u);
    return corner.energy;
}

/* A bound on link_count that the compiler knows. Terms are in the order of their chains' lengths,
 * up to CMAP. */
TSR_INLINE int tsr_most_links_of_run(void)
{
    const int dihedrals = (1 << TSR_TERM_CMAP) - (1 << TSR_TERM_PROPER_DIHEDRAL);
    if (tsr_run_has_term(TSR_TERM_CMAP)) return 4;
    return (TSR_LOW_TERMS & dihedrals) || tsr_run_has_term(TSR_TERM_ANGLE_RESTRAINT) ||
                   tsr_run_has_term(TSR_TERM_DIHEDRAL_RESTRAINT)
               ? 3
               : 2;
}

TSR_INLINE bool tsr_has_link(const tsr_listed *it, int n)
{
    return n == 0 || (n < tsr_most_links_of_run() && n < it->link_count);
}

TSR_INLINE float tsr_chain_energy(const tsr_listed *it, const tsr_vec3 *links, tsr_vec3 *tensions)
{
    if (it->with_pair || tsr_is_pair_item(it)) tensions[0] = tsr_pair_tension(it, links);
    if (tsr_listed_is(it, TSR_TERM_CMAP)) return tsr_cmap_item(it, links, tensions);
    if (tsr_listed_is(it, TSR_TERM_BENDING_TORSION))
        return tsr_bending_torsion(links, it->record[1].x, it->record[0], tensions);
    if (tsr_listed_is(it, TSR_TERM_ANGLE_RESTRAINT) ||
        tsr_listed_is(it, TSR_TERM_ANGLE_Z_RESTRAINT))
        return tsr_angle_restraint_item(it, links, tensions);
    if (tsr_has_link(it, 2)) return tsr_twist_item(it, links, tensions[0], tensions);
    if (tsr_has_link(it, 1)) return tsr_corner_item(it, links, tensions);
    return tsr_is_pair_item(it) ? 0.0f : tsr_bond_item(it, links, tensions);
}

/* All formulas share the code before and after them, so a warp that runs several runs that once. */
TSR_INLINE tsr_listed_totals tsr_chain_item(const tsr_listed *it)
{
    const tsr_vec3 zero = tsr_vec(0.0f, 0.0f, 0.0f);
    tsr_vec3 links[TSR_MOST_LINKS], tensions[TSR_MOST_LINKS + 1] = {zero, zero, zero, zero, zero};
    tsr_vec3 start = tsr_xyz(it->patch->xq[it->places[0]]);
    TSR_UNROLL
    for (int n = 0; n < TSR_MOST_LINKS; n++) {
        links[n] = zero;
        if (!tsr_has_link(it, n)) continue;
        const tsr_vec3 end = tsr_xyz(it->patch->xq[it->places[n + 1]]);
        links[n] = tsr_listed_between(it, start, end);
        start = end;
    }
    tsr_listed_totals totals = {tsr_chain_energy(it, links, tensions), tsr_zero_tensor()};
    tsr_listed_force(it, it->places[0], tensions[0]);
    TSR_UNROLL
    for (int n = 0; n < TSR_MOST_LINKS; n++)
        if (tsr_has_link(it, n))
            tsr_listed_force(it, it->places[n + 1], tsr_sub(tensions[n + 1], tensions[n]));
    if (it->args->outputs == TSR_FORCES_ONLY) return totals;
    TSR_UNROLL
    for (int n = 0; n < TSR_MOST_LINKS; n++)
        if (tsr_has_link(it, n))
            totals.r_outer_f =
                tsr_add_outer(totals.r_outer_f, links[n], tsr_scale(-1.0f, tensions[n]));
    return totals;
}

#endif
