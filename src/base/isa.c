#include "base/isa.h"

#include <ctype.h>
#include <string.h>

static const char *const names[TSR_ISA_COUNT] = {[TSR_ISA_NONE] = "plain C",
                                                 [TSR_ISA_AVX2] = "AVX2",
                                                 [TSR_ISA_AVX512] = "AVX-512",
                                                 [TSR_ISA_NEON] = "NEON"};

const char *tsr_isa_name(tsr_isa isa)
{
    return names[isa];
}

static bool spells(const char *typed, const char *name)
{
    for (;; typed++, name++) {
        typed += strspn(typed, "-_ \t\r\n");
        name += strspn(name, "-");
        if (toupper((unsigned char)*typed) != *name) return false;
        if (!*name) return true;
    }
}

tsr_isa tsr_isa_from_name(const char *name)
{
    tsr_isa isa = TSR_ISA_COUNT - 1;
    while (isa != TSR_ISA_NONE && !spells(name, names[isa])) isa--;
    return isa;
}

/* These match the flags in cmake/simd.cmake. */
bool tsr_processor_has(tsr_isa isa)
{
#if defined(__x86_64__)
    if (isa == TSR_ISA_AVX2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == TSR_ISA_AVX512)
        return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw");
#elif defined(__aarch64__)
    if (isa == TSR_ISA_NEON) return true;
#endif
    return isa == TSR_ISA_NONE;
}

tsr_isa tsr_fastest_isa(void)
{
    tsr_isa isa = TSR_ISA_COUNT - 1;
    while (!tsr_processor_has(isa)) isa--;
    return isa;
}
