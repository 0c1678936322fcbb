/* Collective operations for a block that is one warp of 32 lanes. GPUs only.
 *
 * They are single instructions on NVIDIA hardware, and go through shared memory elsewhere, whatever
 * the width of the device's own warps. All lanes must take part in each. */
#ifndef TSR_PHYSICS_WARP_H
#define TSR_PHYSICS_WARP_H

#include "physics/block.h"

#define TSR_WARP_SIZE 32
#define TSR_LANE TSR_THREAD_INDEX

/* Part of a kernel's shared memory. */
typedef struct tsr_warp {
    int lanes[TSR_WARP_SIZE];
} tsr_warp;

#if defined(TSR_CUDA)

#define TSR_HAS_SHUFFLE 1
#define tsr_warp_barrier() __syncwarp()
#define tsr_shuffle(warp, value, lane) __shfl_sync(~0U, (value), (lane))
#define tsr_shuffle_xor(warp, value, bits) __shfl_xor_sync(~0U, (value), (bits))
#define tsr_ballot(warp, condition) __ballot_sync(~0U, (condition))
/* For data that is read once, and should not evict the rest from the cache. */
#define tsr_load_streaming(address) __ldcs(address)

#elif defined(TSR_OPENCL)

#define tsr_warp_barrier() tsr_block_barrier()
#define tsr_shuffle_xor(warp, value, bits) tsr_shuffle((warp), (value), TSR_LANE ^ (bits))
#define tsr_load_streaming(address) (*(address))

#if defined(TSR_NVIDIA_ARCH)
#define TSR_HAS_SHUFFLE 1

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
#define TSR_HAS_SHUFFLE 0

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

#endif

#endif
