/* The generator against its published values, and the distributions against their laws. */
#include "physics/coupling.h"
#include "support/test.h"

enum { SAMPLES = 100000, MOMENTS = 4 };

/* The known answers of Salmon et al. for Threefry-2x64-20: all zeros, all ones, digits of pi. */
static void test_threefry_gives_the_known_answers(tsr_test *t)
{
    static const struct {
        tsr_random_words counter, key, want;
    } cases[] = {
        {{0, 0}, {0, 0}, {0xc2b6e3a8c2c69865, 0x6f81ed42f350084d}},
        {{UINT64_MAX, UINT64_MAX},
         {UINT64_MAX, UINT64_MAX},
         {0xe02cb7c4d95d277a, 0xd06633d0893b8b68}},
        {{0x243f6a8885a308d3, 0x13198a2e03707344},
         {0xa4093822299f31d0, 0x082efa98ec4e6c89},
         {0x263c7d30bb0f0af1, 0x56be8361d3311526}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const tsr_random_words got = tsr_threefry(cases[i].key, cases[i].counter);
        TSR_EXPECT(t, got.first == cases[i].want.first && got.second == cases[i].want.second);
    }
}

/* As in a run, each sample has the stream of its step. */
static tsr_random stream_of(int step)
{
    return tsr_random_stream(1993, TSR_RANDOM_THERMOSTAT, step, 0);
}

/* want[k] is the mean of the k-th power. Five standard errors are allowed. */
static void expect_moments(tsr_test *t, const double *samples, const double want[2 * MOMENTS + 1])
{
    for (int k = 1; k <= MOMENTS; k++) {
        double sum = 0;
        for (int i = 0; i < SAMPLES; i++) sum += pow(samples[i], k);
        const double variance = want[k + k] - want[k] * want[k];
        TSR_EXPECT_NEAR(t, sum / SAMPLES, want[k], 5 * sqrt(variance / SAMPLES));
    }
}

static void expect_normal(tsr_test *t, const double *samples)
{
    expect_moments(t, samples, (const double[]){1, 0, 1, 0, 3, 0, 15, 0, 105});
}

static void expect_chi_squared(tsr_test *t, const double *samples, double degrees)
{
    double want[2 * MOMENTS + 1] = {1};
    for (int k = 1; k <= 2 * MOMENTS; k++) want[k] = want[k - 1] * (degrees + 2 * (k - 1));
    expect_moments(t, samples, want);
}

static void test_uniform_numbers_have_their_moments(tsr_test *t)
{
    double *samples = TSR_NEW(&t->pool, double, SAMPLES), want[2 * MOMENTS + 1];
    tsr_random stream = stream_of(0);
    for (int i = 0; i < SAMPLES; i++) samples[i] = tsr_random_uniform(&stream);
    for (int k = 0; k <= 2 * MOMENTS; k++) want[k] = 1.0 / (k + 1);
    expect_moments(t, samples, want);
}

/* The sum of two normal numbers has twice the variance only if they are uncorrelated. */
static void test_normal_numbers_are_normal_and_independent(tsr_test *t)
{
    double *samples = TSR_NEW(&t->pool, double, SAMPLES);
    for (int partner = 0; partner < 6; partner++) {
        for (int i = 0; i < SAMPLES; i++) {
            const int step = 2 * i;
            tsr_random own = stream_of(step);
            tsr_random others[] = {
                own,
                stream_of(step + 1),
                tsr_random_stream(1993, TSR_RANDOM_THERMOSTAT, step + ((tsr_i64)1 << 32), 0),
                tsr_random_stream(1993, TSR_RANDOM_THERMOSTAT, step, 1),
                tsr_random_stream(1993, TSR_RANDOM_BAROSTAT, step, 0),
                tsr_random_stream(1994, TSR_RANDOM_THERMOSTAT, step, 0)};
            double first[2], second[2];
            tsr_random_normals(&own, first);
            tsr_random_normals(&others[partner], second);
            samples[i] = (first[0] + second[partner == 0]) / sqrt(2);
        }
        expect_normal(t, samples);
    }
}

/* A group's degrees of freedom need not be whole, and under two take another path. */
static void test_chi_squared_numbers_have_their_moments(tsr_test *t)
{
    static const double degrees[] = {0.4, 1, 2, 2.7, 59, 9e7};
    double *samples = TSR_NEW(&t->pool, double, SAMPLES);
    for (size_t n = 0; n < sizeof degrees / sizeof *degrees; n++) {
        for (int i = 0; i < SAMPLES; i++) {
            tsr_random stream = stream_of(i);
            samples[i] = tsr_random_chi_squared(&stream, degrees[n]);
        }
        expect_chi_squared(t, samples, degrees[n]);
        if (degrees[n] < 1e6) continue;
        /* So narrow a law hides its width from the raw moments, but is normal. */
        for (int i = 0; i < SAMPLES; i++)
            samples[i] = (samples[i] - degrees[n]) / sqrt(2 * degrees[n]);
        expect_normal(t, samples);
    }
}

/* In the canonical ensemble, the kinetic energy over kT / 2 is chi-squared. */
static void test_v_rescale_keeps_the_canonical_distribution(tsr_test *t)
{
    static const double degrees[] = {1, 2.5, 30}, taus[] = {0, 0.02, 1};
    const double unit = 0.5 * TSR_BOLTZMANN * 300;
    double *samples = TSR_NEW(&t->pool, double, SAMPLES);
    for (int n = 0; n < 9; n++) {
        for (int i = 0; i < SAMPLES; i++) {
            tsr_random stream = stream_of(i), other = stream_of(SAMPLES + i);
            const double before = unit * tsr_random_chi_squared(&other, degrees[n / 3]);
            samples[i] =
                tsr_v_rescale(before, degrees[n / 3], 300, taus[n % 3], 0.02, &stream) / unit;
        }
        expect_chi_squared(t, samples, degrees[n / 3]);
    }
}

TSR_TESTS(TSR_TEST(test_threefry_gives_the_known_answers),
          TSR_TEST(test_uniform_numbers_have_their_moments),
          TSR_TEST(test_normal_numbers_are_normal_and_independent),
          TSR_TEST(test_chi_squared_numbers_have_their_moments),
          TSR_TEST(test_v_rescale_keeps_the_canonical_distribution))
