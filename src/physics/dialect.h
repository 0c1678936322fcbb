/* The kernel dialect: the subset of C that the host compiler, NVRTC and OpenCL C 1.2 all accept.
 * Everything in src/physics and in each kernels/ folder is written in it.
 *
 * A kernel NAME lists its arguments once, and the three targets derive what they need:
 *
 *     #define TSR_ARGS_scale(ARRAY, VALUE) ARRAY(float, data) VALUE(float, factor)
 *     TSR_DECLARE_ARGS(scale)          // the type tsr_scale_args
 *     TSR_ITEM_KERNEL(scale)           // the body sees `a` and `item`
 *     {
 *         a->data[item.index] *= a->factor;
 *     }
 *
 * An item kernel runs once per item, on a GPU or in a threaded loop. A TSR_BLOCK_KERNEL is
 * cooperative and exists on GPUs only (physics/block.h).
 *
 * A struct that the host shares with a device holds no pointer and no bool. Float literals carry
 * their f; `half`, `local` and `kernel` are OpenCL's words; double is for controllers, which one
 * thread runs. */
#ifndef TSR_PHYSICS_DIALECT_H
#define TSR_PHYSICS_DIALECT_H

#if defined(__CUDACC__)
#define TSR_CUDA 1
#include "physics/dialect_cuda.h"
#elif defined(__OPENCL_VERSION__)
#define TSR_OPENCL 1
#include "physics/dialect_opencl.h"
#else
#define TSR_HOST 1
#include "physics/dialect_host.h"
#endif

/* Items that may run at the same time on the host have different workers. */
typedef struct tsr_item {
    int index;
    int worker; /* picks a copy of the sums: see physics/sums.h */
} tsr_item;

#define TSR_GPU_WORKERS 32
#define TSR_GPU_WORKER (TSR_BLOCK_INDEX % TSR_GPU_WORKERS)

#define TSR_ARRAY_FIELD(type, name) TSR_GLOBAL type *name;
#define TSR_VALUE_FIELD(type, name) type name;
#define TSR_DECLARE_ARGS(name)                            \
    typedef struct tsr_##name##_args {                    \
        TSR_ARGS_##name(TSR_ARRAY_FIELD, TSR_VALUE_FIELD) \
    } tsr_##name##_args;                                  \
    TSR_DESCRIBE_ARGS(name)

/* Related kernels can share one list of arguments. */
#define TSR_ITEM_BODY(name, list) \
    TSR_INLINE void tsr_##name##_item(const tsr_##list##_args *a, tsr_item item)
#define TSR_ITEM_KERNEL_OF(name, list) \
    TSR_ITEM_BODY(name, list);         \
    TSR_ITEM_ENTRY(name, list)         \
    TSR_ITEM_BODY(name, list)
#define TSR_ITEM_KERNEL(name) TSR_ITEM_KERNEL_OF(name, name)

TSR_INLINE int tsr_imin(int a, int b)
{
    return a < b ? a : b;
}

TSR_INLINE int tsr_imax(int a, int b)
{
    return a > b ? a : b;
}

/* For count >= 0. */
TSR_INLINE int tsr_divide_up(int count, int size)
{
    return (count + size - 1) / size;
}

#endif
