/* The algebra of vectors, for physics/vector.h and again for physics/lanes.h. Each defines the
 * three types, and TSR_NAME for the names of the functions. */

TSR_INLINE TSR_VECTOR TSR_NAME(tsr_vec)(TSR_NUMBER x, TSR_NUMBER y, TSR_NUMBER z)
{
    const TSR_VECTOR v = {x, y, z};
    return v;
}

TSR_INLINE TSR_VECTOR TSR_NAME(tsr_add)(TSR_VECTOR a, TSR_VECTOR b)
{
    return TSR_NAME(tsr_vec)(a.x + b.x, a.y + b.y, a.z + b.z);
}

TSR_INLINE TSR_VECTOR TSR_NAME(tsr_sub)(TSR_VECTOR a, TSR_VECTOR b)
{
    return TSR_NAME(tsr_vec)(a.x - b.x, a.y - b.y, a.z - b.z);
}

TSR_INLINE TSR_VECTOR TSR_NAME(tsr_scale)(TSR_NUMBER s, TSR_VECTOR v)
{
    return TSR_NAME(tsr_vec)(s * v.x, s * v.y, s * v.z);
}

/* a + s b */
TSR_INLINE TSR_VECTOR TSR_NAME(tsr_add_scaled)(TSR_VECTOR a, TSR_NUMBER s, TSR_VECTOR b)
{
    return TSR_NAME(tsr_vec)(a.x + s * b.x, a.y + s * b.y, a.z + s * b.z);
}

/* Component by component. */
TSR_INLINE TSR_VECTOR TSR_NAME(tsr_multiply)(TSR_VECTOR a, TSR_VECTOR b)
{
    return TSR_NAME(tsr_vec)(a.x * b.x, a.y * b.y, a.z * b.z);
}

TSR_INLINE TSR_NUMBER TSR_NAME(tsr_dot)(TSR_VECTOR a, TSR_VECTOR b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

TSR_INLINE TSR_NUMBER TSR_NAME(tsr_norm2)(TSR_VECTOR v)
{
    return TSR_NAME(tsr_dot)(v, v);
}

/* |x| + |y| + |z|. Unlike a maximum, it keeps a NaN. */
TSR_INLINE TSR_NUMBER TSR_NAME(tsr_norm1)(TSR_VECTOR v)
{
    return fabsf(v.x) + fabsf(v.y) + fabsf(v.z);
}

TSR_INLINE TSR_VECTOR TSR_NAME(tsr_unit)(TSR_VECTOR v)
{
    return TSR_NAME(tsr_scale)(tsr_rsqrt(TSR_NAME(tsr_norm2)(v)), v);
}

TSR_INLINE TSR_VECTOR TSR_NAME(tsr_cross)(TSR_VECTOR a, TSR_VECTOR b)
{
    return TSR_NAME(tsr_vec)(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/* t + the upper triangle of a b^T, for sums that are symmetric as a whole. */
TSR_INLINE TSR_TENSOR TSR_NAME(tsr_add_outer)(TSR_TENSOR t, TSR_VECTOR a, TSR_VECTOR b)
{
    const TSR_TENSOR sum = {t.xx + a.x * b.x, t.yy + a.y * b.y, t.zz + a.z * b.z,
                            t.xy + a.x * b.y, t.xz + a.x * b.z, t.yz + a.y * b.z};
    return sum;
}

#undef TSR_NUMBER
#undef TSR_VECTOR
#undef TSR_TENSOR
#undef TSR_NAME
