/* The periodic box: vectors a = (ax, 0, 0), b = (bx, by, 0) and c, in nm, reduced so that
 * |bx|, |cx| <= ax / 2 and |cy| <= by / 2, to within 0.1%.
 *
 * An open box (pbc = xy) repeats along a and b alone, and atoms may lie at any z. Its c still sets
 * the volume and the upper wall. */
#ifndef TSR_PHYSICS_BOX_H
#define TSR_PHYSICS_BOX_H

#include "physics/vector.h"

typedef struct tsr_box {
    tsr_vec3 a, b, c;
    /* The reciprocal vectors, without 2 pi: a position's fraction along a is its dot product with
     * a_star. Their diagonal is 1 / ax, 1 / by, 1 / cz. */
    tsr_vec3 a_star, b_star, c_star;
    float layers_per_z; /* of images: 1 / cz, but 0 in an open box */
    /* The mesh of PME has mesh_z_factor c in place of c. Of the reciprocal vectors, that changes
     * c_star alone. */
    float mesh_z_factor, mesh_c_star_z;
} tsr_box;

/* A box that repeats along all three vectors. */
TSR_INLINE tsr_box tsr_make_box(tsr_vec3 a, tsr_vec3 b, tsr_vec3 c)
{
    const double ax = a.x, bx = b.x, by = b.y, cx = c.x, cy = c.y, cz = c.z;
    tsr_box box;
    box.a = a;
    box.b = b;
    box.c = c;
    box.a_star = tsr_vec((float)(1 / ax), (float)(-bx / (ax * by)),
                         (float)((bx * cy - by * cx) / (ax * by * cz)));
    box.b_star = tsr_vec(0.0f, (float)(1 / by), (float)(-cy / (by * cz)));
    box.c_star = tsr_vec(0.0f, 0.0f, (float)(1 / cz));
    box.layers_per_z = box.mesh_c_star_z = box.c_star.z;
    box.mesh_z_factor = 1.0f;
    return box;
}

TSR_INLINE tsr_box tsr_open_box(tsr_box box, float mesh_z_factor)
{
    box.layers_per_z = 0.0f;
    box.mesh_z_factor = mesh_z_factor;
    box.mesh_c_star_z = (float)(1 / ((double)mesh_z_factor * box.c.z));
    return box;
}

TSR_INLINE bool tsr_box_is_open(tsr_box box)
{
    return box.layers_per_z == 0.0f;
}

/* A box of the same kind as `old`, with other vectors. */
TSR_INLINE tsr_box tsr_reshape_box(tsr_box old, tsr_vec3 a, tsr_vec3 b, tsr_vec3 c)
{
    const tsr_box box = tsr_make_box(a, b, c);
    return tsr_box_is_open(old) ? tsr_open_box(box, old.mesh_z_factor) : box;
}

/* The least of ax, by and, unless the box is open, cz. */
TSR_INLINE float tsr_box_least_period(tsr_box box)
{
    const float in_plane = fminf(box.a.x, box.b.y);
    return tsr_box_is_open(box) ? in_plane : fminf(in_plane, box.c.z);
}

TSR_INLINE float tsr_box_volume(tsr_box box)
{
    return box.a.x * box.b.y * box.c.z;
}

/* How often to subtract a box vector from one that leans along it by `skew` of its length, so that
 * it leans least. GROMACS's margin keeps a box at the limit, such as a dodecahedron, as it is. */
TSR_INLINE double tsr_excess_skew(double skew)
{
    return fabs(skew) > 0.5 * 1.001 ? floor(skew + 0.5) : 0;
}

/* na a + nb b + nc c. The initialiser also serves lanes. */
#define TSR_LATTICE_VECTOR(box, na, nb, nc)                       \
    {                                                             \
        (na) * (box).a.x + (nb) * (box).b.x + (nc) * (box).c.x,   \
            (nb) * (box).b.y + (nc) * (box).c.y, (nc) * (box).c.z \
    }

TSR_INLINE tsr_vec3 tsr_lattice_vector(tsr_box box, float na, float nb, float nc)
{
    const tsr_vec3 v = TSR_LATTICE_VECTOR(box, na, nb, nc);
    return v;
}

/* The lattice vector that, subtracted from d, leaves it in the brick of sides ax, by, cz that is
 * centred on the origin. */
TSR_INLINE tsr_vec3 tsr_nearest_lattice_vector(tsr_box box, tsr_vec3 d)
{
    const float nc = tsr_round(d.z * box.layers_per_z);
    const float nb = tsr_round((d.y - nc * box.c.y) * box.b_star.y);
    const float na = tsr_round((d.x - nc * box.c.x - nb * box.b.x) * box.a_star.x);
    return tsr_lattice_vector(box, na, nb, nc);
}

/* to - from, by the nearest image, if that is shorter than half the least period. */
TSR_INLINE tsr_vec3 tsr_separation(tsr_box box, tsr_vec3 from, tsr_vec3 to)
{
    const tsr_vec3 d = tsr_sub(to, from);
    return tsr_sub(d, tsr_nearest_lattice_vector(box, d));
}

/* The shortest image of d, at any distance. In a skewed box, that can lie outside the brick. */
TSR_INLINE tsr_vec3 tsr_shortest_image(tsr_box box, tsr_vec3 d)
{
    const tsr_vec3 in_brick = tsr_sub(d, tsr_nearest_lattice_vector(box, d));
    const float period = tsr_box_least_period(box);
    tsr_vec3 shortest = in_brick;
    if (4.0f * tsr_norm2(shortest) <= period * period) return shortest;
    TSR_NO_UNROLL
    for (int n = 0; n < (tsr_box_is_open(box) ? 3 : 9); n++) {
        const int layer = n < 3 ? 0 : n < 6 ? 1 : -1, row = n % 3 - 1;
        tsr_vec3 image = tsr_add_scaled(in_brick, (float)layer, box.c);
        image = tsr_add_scaled(image, (float)row - tsr_round(image.y * box.b_star.y), box.b);
        image.x -= tsr_round(image.x * box.a_star.x) * box.a.x;
        if (tsr_norm2(image) < tsr_norm2(shortest)) shortest = image;
    }
    return shortest;
}

/* The lattice vector that, subtracted from x, puts it in the brick [0, ax) x [0, by) x [0, cz),
 * to within rounding. An open box leaves z alone. */
TSR_INLINE tsr_vec3 tsr_brick_offset(tsr_box box, tsr_vec3 x)
{
    const tsr_vec3 centre = tsr_vec(0.5f * box.a.x, 0.5f * box.b.y, 0.5f * box.c.z);
    return tsr_nearest_lattice_vector(box, tsr_sub(x, centre));
}

/* Half the shortest lattice vector: the longest cut-off at which an atom meets at most one image
 * of another. */
TSR_INLINE float tsr_box_longest_cutoff(tsr_box box)
{
    float shortest2 = fminf(tsr_norm2(box.a), tsr_norm2(box.b));
    for (int nb = -1; nb <= 1 && !tsr_box_is_open(box); nb++)
        for (int na = -1; na <= 1; na++)
            shortest2 =
                fminf(shortest2, tsr_norm2(tsr_lattice_vector(box, (float)na, (float)nb, 1.0f)));
    return 0.5f * sqrtf(shortest2);
}

#endif
