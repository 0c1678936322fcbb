/* Compiles a kernel file for an NVIDIA architecture, without a GPU, and prints the registers and
 * spills of each kernel. It reads the embedded sources, so build it again after an edit. */
#include "device/cuda_compiler.h"
#include "device/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct job {
    int architecture;
    const char *file;
    const char *output;
    tsr_define *defines;
} job;

static bool parse_integer(const char *text, int *out)
{
    char *end = NULL;
    const long value = strtol(text, &end, 10);
    *out = (int)value;
    return end != text && *end == '\0' && *out == value;
}

static bool parse_arguments(int argc, char **argv, tsr_pool *pool, job *out)
{
    if (argc < 3 || strncmp(argv[1], "sm_", 3) != 0) return false;
    *out = (job){.file = argv[2], .defines = TSR_NEW(pool, tsr_define, argc)};
    if (!out->defines || !parse_integer(argv[1] + 3, &out->architecture)) return false;
    tsr_define *define = out->defines;
    for (int i = 3; i < argc; i++) {
        if (strcmp(argv[i], "-o") == 0 && i + 1 < argc) {
            out->output = argv[++i];
            continue;
        }
        char *equals = strchr(argv[i], '=');
        if (!equals || !parse_integer(equals + 1, &define->value)) return false;
        *equals = '\0';
        define++->name = argv[i];
    }
    return true;
}

static tsr_status save(const char *path, const tsr_cubin *cubin, tsr_error *err)
{
    FILE *file = fopen(path, "wbe");
    const bool written = file && fwrite(cubin->bytes, cubin->size, 1, file) == 1;
    if (file && fclose(file) == 0 && written) return TSR_OK;
    return tsr_fail(err, TSR_ERR_IO, "cannot write %s: %m", path);
}

static tsr_status compile(const job *j, tsr_pool *pool, tsr_error *err)
{
    tsr_nvrtc *nvrtc = NULL;
    char *source = NULL;
    tsr_cubin cubin;
    TSR_TRY(tsr_nvrtc_open(j->architecture, TSR_NEWEST_CUDA, pool, &nvrtc, err));
    TSR_TRY(tsr_flatten_source(NULL, j->file, j->defines, &source, err));
    const tsr_status status = tsr_nvrtc_compile(nvrtc, j->file, source, true, pool, &cubin, err);
    free(source);
    if (!cubin.log) return status;
    printf("%s", cubin.log);
    if (status != TSR_OK) return tsr_fail(err, status, "%s does not compile", j->file);
    return j->output ? save(j->output, &cubin, err) : TSR_OK;
}

int main(int argc, char **argv)
{
    tsr_pool pool = {0};
    tsr_error err = {"usage: compile_kernel sm_90 FILE_BELOW_SRC [NAME=VALUE...] [-o FILE.cubin]"};
    job j;
    const bool done = parse_arguments(argc, argv, &pool, &j) && compile(&j, &pool, &err) == TSR_OK;
    if (!done) (void)fprintf(stderr, "%s\n", err.message);
    tsr_pool_free(&pool);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
