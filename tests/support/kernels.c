#include "support/kernels.h"

#include "device/cuda_compiler.h"

#include <stdio.h>
#include <stdlib.h>

const char *tsr_test_compile_cuda(tsr_test *t, int architecture, const char *file,
                                  const tsr_define *defines)
{
    tsr_nvrtc *nvrtc = NULL;
    if (tsr_nvrtc_open(architecture, TSR_NEWEST_CUDA, &t->pool, &nvrtc, &t->err) != TSR_OK) {
        printf("not compiling %s: %s\n", file, t->err.message);
        return NULL;
    }
    char *source = NULL;
    tsr_cubin cubin = {0};
    const bool compiled =
        TSR_EXPECT_OK(t, tsr_flatten_source(tsr_test_sources, file, defines, &source, &t->err)) &&
        TSR_EXPECT_OK(t, tsr_nvrtc_compile(nvrtc, file, source, true, &t->pool, &cubin, &t->err));
    free(source);
    return compiled ? cubin.log : NULL;
}
