/* The instruction sets of the simd back end, and how code is compiled for each and picked.
 *
 * The build compiles every file named *_simd.c once for each set of the architecture. Such a file
 * includes base/simd.h, and exports functions or tables under names that differ by set:
 *
 *     loops.h        TSR_DECLARE_SIMD(const tsr_loops, tsr_spring_loops);
 *     loops_simd.c   const tsr_loops TSR_SIMD_NAME(tsr_spring_loops) = {stretch, bend};
 *     its user       const tsr_loops *loops = TSR_PICK_SIMD(info->isa, tsr_spring_loops);
 */
#ifndef TSR_BASE_ISA_H
#define TSR_BASE_ISA_H

#include <stdbool.h>
#include <stddef.h>

/* Within an architecture, the later is the faster. */
typedef enum tsr_isa {
    TSR_ISA_NONE,
    TSR_ISA_AVX2, /* with FMA */
    TSR_ISA_AVX512,
    TSR_ISA_NEON,
    TSR_ISA_COUNT
} tsr_isa;

/* "plain C", "AVX2", "AVX-512" and "NEON". */
const char *tsr_isa_name(tsr_isa isa);
/* Ignores case, hyphens, underscores and spaces. NONE if no set has that name. */
tsr_isa tsr_isa_from_name(const char *name);

bool tsr_processor_has(tsr_isa isa);
tsr_isa tsr_fastest_isa(void);

/* TSR_PICK_SIMD is the address of the set's instance, or NULL for TSR_ISA_NONE. */
#if defined(__x86_64__)
#define TSR_DECLARE_SIMD(type, name) extern type name##_avx2, name##_avx512
#define TSR_PICK_SIMD(isa, name) \
    ((isa) == TSR_ISA_AVX512 ? &name##_avx512 : (isa) == TSR_ISA_AVX2 ? &name##_avx2 : NULL)
#elif defined(__aarch64__)
#define TSR_DECLARE_SIMD(type, name) extern type name##_neon
#define TSR_PICK_SIMD(isa, name) ((isa) == TSR_ISA_NEON ? &name##_neon : NULL)
#else
#define TSR_DECLARE_SIMD(type, name) extern type name##_none
#define TSR_PICK_SIMD(isa, name) ((void)(isa), (__typeof__(name##_none) *)NULL)
#endif

#endif
