#include "base/switches.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef struct variable {
    const char *name;
    size_t field; /* offset in tsr_switches. Synonyms share it */
    size_t rival; /* of the field that it contradicts, or NO_RIVAL */
    unsigned scope;
    const char *effect;
} variable;

#define FIELD(name) offsetof(tsr_switches, name)
enum { NO_RIVAL = sizeof(tsr_switches) };
enum { GPUS = TSR_ON_CUDA | TSR_ON_OPENCL, ALL = GPUS | TSR_ON_HOST };

static const char untimed[] = "the GPU's operations are not timed";

/* clang-format off */
static const variable table[] = {
    {"GMX_CUDA_NB_LEGACY", FIELD(legacy_kernel), FIELD(default_kernel), GPUS,
     "the legacy pair kernel runs"},
    {"GMX_CUDA_NB_DEFAULT", FIELD(default_kernel), FIELD(legacy_kernel), GPUS,
     "the default pair kernel runs"},
    {"GMX_GPU_NB_TAB_EWALD", FIELD(tabulated_ewald), FIELD(analytical_ewald), ALL,
     "any Ewald correction is read from a table"},
    {"GMX_GPU_NB_ANA_EWALD", FIELD(analytical_ewald), FIELD(tabulated_ewald), ALL,
     "any Ewald correction is computed, with no table"},
    {"GMX_DISABLE_GPU_TIMING", FIELD(no_gpu_timing), FIELD(time_every_step), GPUS, untimed},
    {"GMX_DISABLE_CUDA_TIMING", FIELD(no_gpu_timing), FIELD(time_every_step), GPUS, untimed},
    {"GMX_DISABLE_OCL_TIMING", FIELD(no_gpu_timing), FIELD(time_every_step), GPUS, untimed},
    {"GMX_CYCLE_ALL", FIELD(time_every_step), FIELD(no_gpu_timing), GPUS,
     "every operation of every step is timed, which slows the run"},
    {"GMX_DISABLE_CUDALAUNCH", FIELD(single_launches), NO_RIVAL, TSR_ON_CUDA,
     "each kernel is launched singly, without graphs"},
    {"GMX_CUDA_STREAMSYNC", FIELD(blocking_waits), FIELD(polling_waits), GPUS,
     "every wait for the GPU blocks"},
    {"GMX_NO_CUDA_STREAMSYNC", FIELD(polling_waits), FIELD(blocking_waits), GPUS,
     "every wait for the GPU polls, which keeps a core busy"},
    {"GMX_GPU_ALWAYS_ENER", FIELD(always_energy), FIELD(never_energy), ALL,
     "every step computes pair energies, which slows the run"},
    {"GMX_GPU_NEVER_ENER", FIELD(never_energy), FIELD(always_energy), ALL,
     "no step computes energies, so the log has none and no .edr file is written"},
    {"GMX_GPU_ALWAYS_PRUNE", FIELD(always_prune), NO_RIVAL, ALL,
     "every step prunes the pair list, which slows the run"},
    {"GMX_DISABLE_SIMD_KERNELS", FIELD(no_simd), FIELD(names_isa), TSR_ON_HOST,
     "the plain C kernels run, which is slow"},
    {"TESSERA_SIMD", FIELD(names_isa), FIELD(no_simd), TSR_ON_SIMD,
     "the kernels of the instruction set that it names run"},
};
/* clang-format on */
enum { VARIABLE_COUNT = sizeof table / sizeof *table };

static bool is_set(const tsr_switches *switches, int row)
{
    return (switches->variables >> row) & 1U;
}

static tsr_status read_isa(tsr_isa *isa, tsr_error *err)
{
    const char *name = getenv("TESSERA_SIMD");
    if (!name) return TSR_OK;
    *isa = tsr_isa_from_name(name);
    if (*isa == TSR_ISA_NONE)
        return tsr_fail(err, TSR_ERR_INPUT,
                        "TESSERA_SIMD is '%s'; set it to AVX2, AVX-512 or NEON, or unset it", name);
    if (!tsr_processor_has(*isa))
        return tsr_fail(err, TSR_ERR_INPUT,
                        "TESSERA_SIMD asks for %s, which this processor lacks; unset it to run %s",
                        tsr_isa_name(*isa), tsr_isa_name(tsr_fastest_isa()));
    return TSR_OK;
}

tsr_status tsr_read_switches(tsr_switches *out, tsr_error *err)
{
    *out = (tsr_switches){0};
    for (int row = 0; row < VARIABLE_COUNT; row++) {
        if (!getenv(table[row].name)) continue;
        for (int earlier = 0; earlier < row; earlier++)
            if (is_set(out, earlier) && table[earlier].field == table[row].rival)
                return tsr_fail(err, TSR_ERR_INPUT, "%s contradicts %s; unset one of them",
                                table[earlier].name, table[row].name);
        *(bool *)((char *)out + table[row].field) = true;
        out->variables |= 1U << row;
    }
    return read_isa(&out->isa, err);
}

bool tsr_is_switch(const char *name)
{
    for (int row = 0; row < VARIABLE_COUNT; row++)
        if (strcmp(name, table[row].name) == 0) return true;
    return false;
}

void tsr_note_switches(const tsr_switches *switches, unsigned scope, const char *place,
                       const tsr_notes *notes)
{
    for (int row = 0; row < VARIABLE_COUNT; row++) {
        const variable *v = &table[row];
        if (!is_set(switches, row)) continue;
        if (v->scope & scope)
            tsr_note(notes, TSR_NOTE, "NOTE: %s is set: %s.", v->name, v->effect);
        else
            tsr_note(notes, TSR_NOTE, "NOTE: %s is set, but changes nothing in %s.", v->name,
                     place);
    }
}
