#include "support/test.h"

#include "physics/constants.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_SKIPPED = 77, FAILURES_SHOWN = 10 };

bool tsr_test_check(tsr_test *t, bool holds, const char *file, int line, const char *format, ...)
{
    if (holds) return true;
    if (t->failures++ >= FAILURES_SHOWN) return false;
    va_list values;
    va_start(values, format);
    printf("%s:%d: ", file, line);
    vprintf(format, values);
    printf("\n");
    va_end(values);
    return false;
}

bool tsr_test_near(tsr_test *t, double got, double want, double tolerance, const char *file,
                   int line, const char *what)
{
    return tsr_test_check(t, fabs(got - want) <= tolerance, file, line,
                          "%s is %.10g, not %.10g +- %.3g", what, got, want, tolerance);
}

bool tsr_test_fails(tsr_test *t, tsr_status status, const char *phrase, const char *file, int line)
{
    const char *message = status == TSR_OK ? "success" : t->err.message;
    return tsr_test_check(t, status != TSR_OK && strstr(message, phrase), file, line,
                          "expected an error about \"%s\", got: %s", phrase, message);
}

/* SplitMix64: Steele, Lea and Flood, OOPSLA 2014. */
tsr_device_info tsr_test_describe_device(tsr_test *t)
{
    tsr_device *device = NULL;
    tsr_device_info info = {0};
    if (TSR_EXPECT_OK(t, tsr_device_open(&t->device, &(tsr_notes){0}, &device, &t->err)))
        info = *tsr_device_describe(device);
    tsr_device_close(device);
    return info;
}

double tsr_test_uniform(tsr_test *t, double low, double high)
{
    uint64_t z = t->random += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return low + (high - low) * ldexp((double)((z ^ (z >> 31)) >> 11), -53);
}

double tsr_test_normal(tsr_test *t)
{
    const double radius = sqrt(-2 * log(1 - tsr_test_uniform(t, 0, 1)));
    return radius * cos(tsr_test_uniform(t, 0, 2 * TSR_PI));
}

const char *tsr_test_path(tsr_test *t, const char *name)
{
    const size_t size = strlen(t->folder) + strlen(name) + 2;
    char *path = TSR_NEW(&t->pool, char, size);
    (void)snprintf(path, size, "%s/%s", t->folder, name);
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* Few threads, since test programs run side by side. */
static tsr_device_request request_for(tsr_backend backend, tsr_isa isa)
{
    return (tsr_device_request){
        .backend = backend, .threads = 2, .pinning = TSR_PIN_OFF, .switches.isa = isa};
}

static bool run_case(const tsr_test_case *test, const tsr_device_request *request)
{
    char folder[] = "/tmp/tessera-test-XXXXXX";
    tsr_test t = {.device = *request, .folder = mkdtemp(folder), .random = 2026};
    if (!t.folder) return false;
    test->run(&t);
    tsr_pool_free(&t.pool);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    printf("%s %s\n", t.failures ? "FAIL" : "ok  ", test->name);
    (void)fflush(stdout);
    return t.failures == 0;
}

int tsr_test_main(int argc, char **argv, const tsr_test_case *cases, int count)
{
    tsr_backend backend = TSR_BACKEND_PLAIN;
    if (argc > 1 && !tsr_backend_from_name(argv[1], &backend)) {
        printf("usage: %s [plain|simd|opencl|cuda] [TEST]\n", argv[0]);
        return EXIT_FAILURE;
    }
    tsr_switches switches; /* of which only TESSERA_SIMD applies */
    tsr_error err;
    if (tsr_read_switches(&switches, &err) != TSR_OK) {
        printf("%s\n", err.message);
        return EXIT_FAILURE;
    }
    /* A back end that this machine lacks is skipped; one that is present but broken is not. The
     * device stays open, so that the tests need not each start its driver. */
    const tsr_device_request request = request_for(backend, switches.isa);
    tsr_device *device = NULL;
    if (tsr_device_open(&request, &(tsr_notes){0}, &device, &err) == TSR_ERR_UNSUPPORTED) {
        printf("skipped: %s\n", err.message);
        return EXIT_SKIPPED;
    }
    int ran = 0, passed = 0;
    for (int i = 0; i < count; i++) {
        if (argc > 2 && strcmp(argv[2], cases[i].name) != 0) continue;
        ran++;
        passed += run_case(&cases[i], &request);
    }
    tsr_device_close(device);
    return ran > 0 && passed == ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
