/* Kernels in which each warp of 32 lanes works alone, and their collective operations. These are
 * single instructions on NVIDIA hardware, and go through shared memory elsewhere, whatever the
 * width of the device's own warps. All lanes must take part in each.
 *
 *     TSR_WARP_KERNEL(name, warps_per_multiprocessor, shared_type)
 *     {
 *         // sees `a`, and `shared`: one shared_type for this warp
 *     }
 *
 * CUDA takes TSR_WARPS_PER_BLOCK times the size of shared_type as dynamic shared memory. OpenCL has
 * no barrier for part of a block, so there a block is one warp. */
#ifndef TSR_PHYSICS_WARP_H
#define TSR_PHYSICS_WARP_H

#include "physics/block.h"

#ifndef TSR_WARPS_PER_BLOCK
#define TSR_WARPS_PER_BLOCK 1
#endif
#define TSR_WARP_SIZE 32
#define TSR_LANE (TSR_WARPS_PER_BLOCK == 1 ? TSR_THREAD_INDEX : TSR_THREAD_INDEX % TSR_WARP_SIZE)
#define TSR_WARP_IN_BLOCK (TSR_WARPS_PER_BLOCK == 1 ? 0 : TSR_THREAD_INDEX / TSR_WARP_SIZE)
#define TSR_WARP_INDEX (TSR_BLOCK_INDEX * TSR_WARPS_PER_BLOCK + TSR_WARP_IN_BLOCK)

/* The host lays out shared memory for CUDA alone, and so sees what CUDA does. */
#if defined(TSR_OPENCL) && !defined(TSR_NVIDIA_ARCH)
#define TSR_HAS_SHUFFLE 0
#else
#define TSR_HAS_SHUFFLE 1
#endif

/* Part of a warp's shared memory. Rows are padded against bank conflicts. */
typedef struct tsr_warp {
    int lanes[TSR_HAS_SHUFFLE ? 1 : 8 * (TSR_WARP_SIZE + 1)];
} tsr_warp;

#if defined(TSR_CUDA)

#define TSR_WARP_KERNEL(name, resident_warps, shared_type)                               \
    TSR_BLOCK_BODY(name, shared_type);                                                   \
    extern "C" __global__ void __launch_bounds__(TSR_WARPS_PER_BLOCK *TSR_WARP_SIZE,     \
                                                 (resident_warps) / TSR_WARPS_PER_BLOCK) \
        tsr_##name##_kernel(const __grid_constant__ tsr_##name##_args a, int blocks)     \
    {                                                                                    \
        extern __shared__ float4 dynamic_shared[];                                       \
        tsr_await_earlier_kernels();                                                     \
        tsr_##name##_block(&a, (shared_type *)dynamic_shared + TSR_WARP_IN_BLOCK);       \
    }                                                                                    \
    TSR_BLOCK_BODY(name, shared_type)

#define tsr_warp_barrier() __syncwarp()
#define tsr_shuffle(warp, value, lane) __shfl_sync(~0U, (value), (lane))
#define tsr_shuffle_xor(warp, value, bits) __shfl_xor_sync(~0U, (value), (bits))
#define tsr_ballot(warp, condition) __ballot_sync(~0U, (condition))
/* For data that is read once, and should not evict the rest from the cache. */
#define tsr_load_streaming(address) __ldcs(address)
/* Through the read-only (texture) path, for tables that no running kernel writes. */
#define tsr_load_read_only(address) __ldg(address)

/* Reads shared memory here and now: the compiler may not keep the value in registers instead. */
TSR_INLINE tsr_float4 tsr_reload_float4(const tsr_float4 *shared)
{
    tsr_float4 v;
    asm volatile("ld.volatile.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
                 : "r"((tsr_u32)__cvta_generic_to_shared(shared)));
    return v;
}

TSR_INLINE tsr_float2 tsr_reload_float2(const tsr_float2 *shared)
{
    tsr_float2 v;
    asm volatile("ld.volatile.shared.v2.f32 {%0, %1}, [%2];"
                 : "=f"(v.x), "=f"(v.y)
                 : "r"((tsr_u32)__cvta_generic_to_shared(shared)));
    return v;
}

#elif defined(TSR_OPENCL)

#define TSR_WARP_KERNEL(name, resident_warps, shared_type) \
    TSR_BLOCK_KERNEL(name, TSR_WARP_SIZE, resident_warps, shared_type)

#define tsr_warp_barrier() tsr_block_barrier()
#define tsr_shuffle_xor(warp, value, bits) tsr_shuffle((warp), (value), TSR_LANE ^ (bits))
#define tsr_load_streaming(address) (*(address))
#define tsr_load_read_only(address) (*(address))
#define tsr_reload_float4(shared) (*(shared))
#define tsr_reload_float2(shared) (*(shared))

#if TSR_HAS_SHUFFLE
TSR_INLINE int tsr_shuffle(TSR_LOCAL tsr_warp *warp, int value, int lane)
{
    __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(value) : "r"(lane));
    return value;
}

TSR_INLINE tsr_u32 tsr_ballot(TSR_LOCAL tsr_warp *warp, bool condition)
{
    tsr_u32 bits = condition;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "+r"(bits));
    return bits;
}
#else
TSR_INLINE int tsr_shuffle(TSR_LOCAL tsr_warp *warp, int value, int lane)
{
    warp->lanes[TSR_LANE] = value;
    tsr_warp_barrier();
    value = warp->lanes[lane];
    tsr_warp_barrier();
    return value;
}

TSR_INLINE tsr_u32 tsr_ballot(TSR_LOCAL tsr_warp *warp, bool condition)
{
    warp->lanes[TSR_LANE] = condition ? (int)(1U << TSR_LANE) : 0;
    tsr_warp_barrier();
    int bits = 0;
    for (int lane = 0; lane < TSR_WARP_SIZE; lane++) bits |= warp->lanes[lane];
    tsr_warp_barrier();
    return (tsr_u32)bits;
}
#endif

#endif

#if !defined(TSR_HOST)

/* How many of a ballot's bits belong to lower lanes. */
TSR_INLINE int tsr_count_below(tsr_u32 ballot)
{
    return tsr_popcount(ballot & ((1U << TSR_LANE) - 1));
}

/* x: the sum over lower lanes. y: the sum over all. */
TSR_INLINE tsr_int2 tsr_warp_scan(TSR_LOCAL tsr_warp *warp, int value)
{
#if TSR_HAS_SHUFFLE
    int sum = value;
    TSR_UNROLL
    for (int distance = 1; distance < TSR_WARP_SIZE; distance *= 2) {
        const int lower = tsr_shuffle(warp, sum, tsr_imax(TSR_LANE - distance, 0));
        if (TSR_LANE >= distance) sum += lower;
    }
    return tsr_make_int2(sum - value, tsr_shuffle(warp, sum, TSR_WARP_SIZE - 1));
#else
    warp->lanes[TSR_LANE] = value;
    tsr_warp_barrier();
    tsr_int2 sums = tsr_make_int2(0, 0);
    for (int lane = 0; lane < TSR_WARP_SIZE; lane++) {
        if (lane == TSR_LANE) sums.x = sums.y;
        sums.y += warp->lanes[lane];
    }
    tsr_warp_barrier();
    return sums;
#endif
}

/* Sums eight values over the warp at once, in a fixed order. Lane 4 k gets the sum of values[k].
 * The values are destroyed. */
TSR_INLINE float tsr_warp_sum_eight(TSR_LOCAL tsr_warp *warp, float values[8])
{
#if TSR_HAS_SHUFFLE
    /* In each round a lane hands half of its values to a partner, and takes over the other half. */
    TSR_UNROLL
    for (int kept = 4; kept >= 1; kept /= 2) {
        const bool is_upper = TSR_LANE & (4 * kept);
        TSR_UNROLL
        for (int k = 0; k < 4; k++) {
            if (k >= kept) continue;
            const int handed = tsr_float_bits(is_upper ? values[k] : values[k + kept]);
            values[k] = (is_upper ? values[k + kept] : values[k]) +
                        tsr_bits_float(tsr_shuffle_xor(warp, handed, 4 * kept));
        }
    }
    const float pairs =
        values[0] + tsr_bits_float(tsr_shuffle_xor(warp, tsr_float_bits(values[0]), 2));
    return pairs + tsr_bits_float(tsr_shuffle_xor(warp, tsr_float_bits(pairs), 1));
#else
    TSR_UNROLL
    for (int k = 0; k < 8; k++)
        warp->lanes[k * (TSR_WARP_SIZE + 1) + TSR_LANE] = tsr_float_bits(values[k]);
    tsr_warp_barrier();
    float sum = 0.0f;
    for (int lane = 0; lane < TSR_WARP_SIZE; lane++)
        sum += tsr_bits_float(warp->lanes[TSR_LANE / 4 * (TSR_WARP_SIZE + 1) + lane]);
    tsr_warp_barrier();
    return sum;
#endif
}

#endif

#endif
