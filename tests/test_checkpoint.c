/* The checkpoint file, and the digest that it keeps of other files. */
#include "io/cpt.h"
#include "support/files.h"
#include "support/systems.h"

#include <string.h>

enum { ATOMS = 4, GROUPS = 2, TERMS = 3 };

static void test_md5_gives_the_digests_of_rfc_1321(tsr_test *t)
{
    static const char *const cases[][2] = {
        {"", "d41d8cd98f00b204e9800998ecf8427e"},
        {"abc", "900150983cd24fb0d6963f7d28e17f72"},
        {"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789",
         "d174ab98d277d9f5a5611c2c9f419d9f"},
        {"12345678901234567890123456789012345678901234567890123456789012345678901234567890",
         "57edf4a22be3c955ac49da2e2107b67a"},
        /* The longest message whose padding fits in its block, and the next; by md5sum. */
        {"1234567890123456789012345678901234567890123456789012345",
         "c9ccf168914a1bcfc3229f1948e67da0"},
        {"12345678901234567890123456789012345678901234567890123456",
         "49f193adce178490e34d1b3a4ec0064c"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        uint8_t digest[TSR_MD5_BYTES];
        char text[2 * TSR_MD5_BYTES + 1];
        tsr_md5(cases[i][0], strlen(cases[i][0]), digest);
        for (int k = 0; k < TSR_MD5_BYTES; k++) (void)snprintf(text + 2 * k, 3, "%02x", digest[k]);
        TSR_EXPECT(t, strcmp(text, cases[i][1]) == 0);
    }
}

static tsr_model *small_model(tsr_test *t, tsr_barostat barostat)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 3, box);
    tsr_model *model = tsr_test_blank(t, ATOMS, box);
    model->topology.thermostat_groups.count = GROUPS;
    model->settings.thermostat.kind = TSR_V_RESCALE;
    model->settings.barostat.kind = barostat;
    return model;
}

/* With Parrinello-Rahman, this is what tests/data/format-1.cpt holds: do not change it. */
static tsr_checkpoint example(tsr_test *t, tsr_barostat barostat)
{
    tsr_checkpoint c = {.part = 3, .time = 1e7, .file_count = 2};
    c.state = (tsr_state){.step = 5000000000,
                          .box = {{3, 0, 0}, {0.5f, 3.25f, 0}, {1, -1, 4}},
                          .x = TSR_NEW(&t->pool, tsr_vec3, ATOMS),
                          .v = TSR_NEW(&t->pool, tsr_vec3, ATOMS),
                          .baths = TSR_NEW(&t->pool, tsr_bath_state, GROUPS),
                          .has_kinetic = true,
                          .barostat_work = barostat == TSR_C_RESCALE ? -1.0 / 3 : 0};
    for (int i = 0; i < ATOMS; i++) {
        c.state.x[i] = tsr_vec((float)i / 3, 1, 2);
        c.state.v[i] = tsr_vec(-1, (float)i / 7, 0.5f);
    }
    for (int k = 0; k < 9; k++) {
        for (int g = 0; g < GROUPS; g++) c.state.baths[g].kinetic[k / 3][k % 3] = g + k / 7.0;
        if (barostat != TSR_NO_BAROSTAT) c.box_shape[k / 3][k % 3] = (float)k / 8;
        if (barostat != TSR_PARRINELLO_RAHMAN) continue;
        c.state.box_velocity[k / 3][k % 3] = (float)k / 1000;
        c.state.previous_pressure[k / 3][k % 3] = (float)(100 - k);
    }
    for (int g = 0; g < GROUPS; g++) c.state.baths[g].work = (g + 1) / 3.0;

    c.sums = tsr_energy_sums_new(TERMS, &t->pool);
    c.sums.recent_steps = 20;
    c.sums.recent_samples = 2;
    c.sums.total_steps = 5000000000;
    c.sums.total_samples = 500000000;
    for (int i = 0; i < TERMS; i++) {
        c.sums.recent_sum[i] = i / 3.0;
        c.sums.recent_scatter[i] = i / 7.0;
        c.sums.total_sum[i] = -i / 11.0;
    }
    c.files = TSR_NEW(&t->pool, tsr_file_mark, 2);
    c.files[0] = (tsr_file_mark){"md.log", 100, 100, {1, 2, 255}};
    c.files[1] = (tsr_file_mark){"caf\xc3\xa9 run.xtc", 6000000000, TSR_MAX_HASHED, {[15] = 128}};
    return c;
}

#define EXPECT_SAME(member, count) \
    TSR_EXPECT(t, memcmp(a->member, b->member, (count) * sizeof *a->member) == 0)

static void expect_same(tsr_test *t, const tsr_checkpoint *a, const tsr_checkpoint *b)
{
    TSR_EXPECT(t, a->part == b->part && a->time == b->time && a->state.step == b->state.step);
    TSR_EXPECT(t, a->state.has_kinetic && a->state.barostat_work == b->state.barostat_work);
    EXPECT_SAME(state.box, 3);
    EXPECT_SAME(state.x, ATOMS);
    EXPECT_SAME(state.v, ATOMS);
    EXPECT_SAME(state.baths, GROUPS);
    EXPECT_SAME(state.box_velocity, 3);
    EXPECT_SAME(state.previous_pressure, 3);
    EXPECT_SAME(box_shape, 3);
    if (!TSR_EXPECT(t, a->sums.count == TERMS && a->file_count == b->file_count)) return;
    TSR_EXPECT(t, a->sums.recent_steps == b->sums.recent_steps &&
                      a->sums.recent_samples == b->sums.recent_samples &&
                      a->sums.total_steps == b->sums.total_steps &&
                      a->sums.total_samples == b->sums.total_samples);
    EXPECT_SAME(sums.recent_sum, TERMS);
    EXPECT_SAME(sums.recent_scatter, TERMS);
    EXPECT_SAME(sums.total_sum, TERMS);
    for (int i = 0; i < a->file_count; i++) {
        const tsr_file_mark *m = &a->files[i], *n = &b->files[i];
        TSR_EXPECT(t,
                   !strcmp(m->path, n->path) && m->length == n->length && m->hashed == n->hashed);
        EXPECT_SAME(files[i].digest, TSR_MD5_BYTES);
    }
}

static tsr_test_file save(tsr_test *t, const tsr_model *model, const tsr_checkpoint *checkpoint)
{
    tsr_file file;
    TSR_EXPECT_OK(t, tsr_file_create(&file, tsr_test_path(t, "a.cpt"), &t->err));
    tsr_cpt_write(&file, model, checkpoint);
    TSR_EXPECT_OK(t, tsr_file_close(&file, &t->err));
    return tsr_test_load(t, "a.cpt");
}

static void keep_note(void *context, tsr_note_level level, const char *line)
{
    if (level == TSR_NOTE) tsr_set_message(context, "%s", line);
}

/* A note ends up in t->err. */
static tsr_status load(tsr_test *t, const tsr_model *model, tsr_test_file file, tsr_checkpoint *out)
{
    tsr_test_save(t, "b.cpt", file.bytes, file.size);
    const tsr_notes notes = {keep_note, &t->err};
    return tsr_cpt_read(tsr_test_path(t, "b.cpt"), model, &notes, &t->pool, out, &t->err);
}

static tsr_test_file sample(tsr_test *t)
{
    return tsr_test_load(t, TSR_SOURCE_DIR "/tests/data/format-1.cpt");
}

static void skip_to_version(tsr_test *t, tsr_test_file *file)
{
    TSR_EXPECT(t, tsr_test_int(file) == 171817);
    for (int i = 0; i < 6; i++) (void)tsr_test_string(t, file);
}

static void test_everything_comes_back_to_the_bit(tsr_test *t)
{
    for (int kind = TSR_NO_BAROSTAT; kind <= TSR_PARRINELLO_RAHMAN; kind++) {
        const tsr_model *model = small_model(t, (tsr_barostat)kind);
        const tsr_checkpoint written = example(t, (tsr_barostat)kind);
        tsr_checkpoint read;
        if (TSR_EXPECT_OK(t, load(t, model, save(t, model, &written), &read)))
            expect_same(t, &read, &written);
    }
}

static void test_the_header_is_what_gromacs_expects(tsr_test *t)
{
    const tsr_checkpoint written = example(t, TSR_C_RESCALE);
    tsr_test_file file = save(t, small_model(t, TSR_C_RESCALE), &written);
    skip_to_version(t, &file);
    const int before_step[] = {22, 0, 0, ATOMS, GROUPS, 0, 0, 0, 0, 3};
    for (int i = 0; i < 10; i++) TSR_EXPECT(t, tsr_test_int(&file) == before_step[i]);
    TSR_EXPECT(t, tsr_test_long(&file) == 5000000000);
    TSR_EXPECT(t, tsr_test_double(&file) == 1e7);
    const int after_time[] = {1, 1, 1, 1, 0, 134218182, 479, 255, 0, 0, 0, 0, 0, 0, 9, 1};
    for (int i = 0; i < 16; i++) TSR_EXPECT(t, tsr_test_int(&file) == after_time[i]);
    file.at = file.size - 4;
    TSR_EXPECT(t, tsr_test_int(&file) == 171819);
}

static void test_a_file_of_format_1_stays_readable(tsr_test *t)
{
    const tsr_checkpoint want = example(t, TSR_PARRINELLO_RAHMAN);
    tsr_checkpoint read;
    if (TSR_EXPECT_OK(t, load(t, small_model(t, TSR_PARRINELLO_RAHMAN), sample(t), &read)))
        expect_same(t, &read, &want);
}

static void test_a_newer_format_is_read_as_gromacs_would(tsr_test *t)
{
    const tsr_test_file file = sample(t);
    char *key = memmem(file.bytes, file.size, "format", 6);
    TSR_EXPECT(t, key != NULL);
    if (!key) return;
    key[8 + 4 + 3] = 2; /* past the padded key and the tag */
    tsr_checkpoint read;
    if (!TSR_EXPECT_OK(t, load(t, small_model(t, TSR_PARRINELLO_RAHMAN), file, &read))) return;
    TSR_EXPECT(t, strstr(t->err.message, "newer tessera") != NULL);
    TSR_EXPECT(t, read.state.baths[0].kinetic[0][1] == (float)(1 / 7.0));
}

static void test_versions_22_and_23_alone_are_read(tsr_test *t)
{
    const tsr_model *model = small_model(t, TSR_PARRINELLO_RAHMAN);
    tsr_test_file file = sample(t);
    skip_to_version(t, &file);
    tsr_checkpoint read;
    file.bytes[file.at + 3] = 23;
    TSR_EXPECT_OK(t, load(t, model, file, &read));
    file.bytes[file.at + 3] = 24;
    TSR_EXPECT_FAILURE(t, load(t, model, file, &read), "version 24");
    file.bytes[file.at + 3] = 21;
    TSR_EXPECT_FAILURE(t, load(t, model, file, &read), "version 21");
}

static void test_a_checkpoint_of_another_run_is_refused(tsr_test *t)
{
    tsr_checkpoint read;
    TSR_EXPECT_FAILURE(t, load(t, small_model(t, TSR_C_RESCALE), sample(t), &read), "pcoupl");
    tsr_model *model = small_model(t, TSR_PARRINELLO_RAHMAN);
    model->topology.thermostat_groups.count = 1;
    TSR_EXPECT_FAILURE(t, load(t, model, sample(t), &read), "tc-grps");
    model->settings.method = TSR_STEEPEST_DESCENT;
    TSR_EXPECT_FAILURE(t, load(t, model, sample(t), &read), "integrator");
    model->topology.atom_count = 3;
    TSR_EXPECT_FAILURE(t, load(t, model, sample(t), &read), "holds 4 atoms");
}

/* With the sanitizers, this also shows that no count in the file is trusted. */
static void test_a_cut_or_damaged_file_is_refused_by_name(tsr_test *t)
{
    const tsr_model *model = small_model(t, TSR_PARRINELLO_RAHMAN);
    const tsr_test_file file = sample(t);
    tsr_checkpoint read;
    TSR_EXPECT_OK(t, load(t, model, file, &read));
    for (size_t size = 0; size < file.size; size += 3)
        TSR_EXPECT_FAILURE(t, load(t, model, (tsr_test_file){file.bytes, size, 0}, &read), "b.cpt");
    for (size_t at = 0; at < file.size; at += 4) {
        file.bytes[at] ^= 0x7f;
        const tsr_status status = load(t, model, file, &read);
        if (status != TSR_OK) TSR_EXPECT_FAILURE(t, status, "b.cpt");
        file.bytes[at] ^= 0x7f;
    }
    tsr_checkpoint blown_up = example(t, TSR_PARRINELLO_RAHMAN);
    blown_up.state.v[2].y = NAN;
    TSR_EXPECT_FAILURE(t, load(t, model, save(t, model, &blown_up), &read), "damaged");
}

TSR_TESTS(TSR_TEST(test_md5_gives_the_digests_of_rfc_1321),
          TSR_TEST(test_everything_comes_back_to_the_bit),
          TSR_TEST(test_the_header_is_what_gromacs_expects),
          TSR_TEST(test_a_file_of_format_1_stays_readable),
          TSR_TEST(test_a_newer_format_is_read_as_gromacs_would),
          TSR_TEST(test_versions_22_and_23_alone_are_read),
          TSR_TEST(test_a_checkpoint_of_another_run_is_refused),
          TSR_TEST(test_a_cut_or_damaged_file_is_refused_by_name))
