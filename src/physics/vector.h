/* Vectors and symmetric tensors in single precision. */
#ifndef TSR_PHYSICS_VECTOR_H
#define TSR_PHYSICS_VECTOR_H

#include "physics/dialect.h"

typedef struct tsr_vec3 {
    float x, y, z;
} tsr_vec3;

typedef struct tsr_tensor {
    float xx, yy, zz, xy, xz, yz;
} tsr_tensor;

#define TSR_NUMBER float
#define TSR_VECTOR tsr_vec3
#define TSR_TENSOR tsr_tensor
#define TSR_NAME(name) name
#include "physics/algebra.h"

TSR_INLINE tsr_vec3 tsr_xyz(tsr_float4 v)
{
    return tsr_vec(v.x, v.y, v.z);
}

TSR_INLINE tsr_float4 tsr_xyzw(tsr_vec3 v, float w)
{
    return tsr_make_float4(v.x, v.y, v.z, w);
}

/* Axes 0, 1 and 2 are x, y and z. */
TSR_INLINE float tsr_component(tsr_vec3 v, int axis)
{
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

TSR_INLINE tsr_vec3 tsr_min_each(tsr_vec3 a, tsr_vec3 b)
{
    return tsr_vec(tsr_min(a.x, b.x), tsr_min(a.y, b.y), tsr_min(a.z, b.z));
}

TSR_INLINE tsr_vec3 tsr_max_each(tsr_vec3 a, tsr_vec3 b)
{
    return tsr_vec(tsr_max(a.x, b.x), tsr_max(a.y, b.y), tsr_max(a.z, b.z));
}

TSR_INLINE tsr_tensor tsr_zero_tensor(void)
{
    const tsr_tensor t = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
    return t;
}

#endif
