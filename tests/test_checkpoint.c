/* The checkpoint file, and the digest that it keeps of other files. */
#include "io/cpt.h"
#include "io/cpt_seal.h"
#include "support/files.h"
#include "support/systems.h"

#include <string.h>

enum { ATOMS = 4, GROUPS = 2, TERMS = 3, CHAIN = 3 };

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

static void expect_same_state(tsr_test *t, const tsr_state *a, const tsr_state *b)
{
    TSR_EXPECT(t, a->step == b->step && a->has_kinetic && a->barostat_work == b->barostat_work);
    EXPECT_SAME(box, 3);
    EXPECT_SAME(x, ATOMS);
    EXPECT_SAME(v, ATOMS);
    EXPECT_SAME(baths, GROUPS);
    EXPECT_SAME(box_velocity, 3);
    EXPECT_SAME(previous_pressure, 3);
}

static void expect_same(tsr_test *t, const tsr_checkpoint *a, const tsr_checkpoint *b)
{
    TSR_EXPECT(t, a->part == b->part && a->time == b->time && !a->state.origin == !b->state.origin);
    expect_same_state(t, &a->state, &b->state);
    if (a->state.origin && b->state.origin) expect_same_state(t, a->state.origin, b->state.origin);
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

/* After a change that is meant to get past the checksum. */
static tsr_test_file resealed(tsr_test_file file)
{
    const size_t size = file.size - TSR_CPT_SEAL_BYTES;
    tsr_cpt_seal(file.bytes, size, (uint8_t *)file.bytes + size);
    return file;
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

/* This is what tests/data/format-2.cpt and format-3.cpt hold: do not change it. */
static tsr_checkpoint example_with_origin(tsr_test *t)
{
    tsr_checkpoint c = example(t, TSR_PARRINELLO_RAHMAN);
    tsr_state *origin = TSR_NEW(&t->pool, tsr_state, 1);
    *origin = example(t, TSR_PARRINELLO_RAHMAN).state;
    origin->step -= 13, origin->x[1].y = 0.75f, origin->v[2].z = 4, origin->box[0].x = 3.125f;
    origin->baths[1].kinetic[0][0] = 1 / 3.0;
    for (int g = 0; g < GROUPS; g++) {
        c.state.baths[g].work = origin->baths[g].work = 0;
        for (int k = 0; k < CHAIN; k++) {
            c.state.baths[g].chain_position[k] = origin->baths[g].chain_velocity[k] = g + k / 3.0;
            c.state.baths[g].chain_velocity[k] = origin->baths[g].chain_position[k] = g - k / 7.0;
        }
    }
    c.state.origin = origin;
    return c;
}

static tsr_model *model_with_chains(tsr_test *t)
{
    tsr_model *model = small_model(t, TSR_PARRINELLO_RAHMAN);
    model->settings.method = TSR_VELOCITY_VERLET;
    model->settings.thermostat.kind = TSR_NOSE_HOOVER;
    model->settings.thermostat.chain_length = CHAIN;
    return model;
}

static void test_chains_and_the_origin_come_back(tsr_test *t)
{
    const tsr_model *model = model_with_chains(t);
    const tsr_checkpoint want = example_with_origin(t);
    const tsr_test_file files[] = {save(t, model, &want),
                                   tsr_test_load(t, TSR_SOURCE_DIR "/tests/data/format-2.cpt"),
                                   tsr_test_load(t, TSR_SOURCE_DIR "/tests/data/format-3.cpt")};
    for (int i = 0; i < 3; i++) {
        tsr_checkpoint read;
        if (TSR_EXPECT_OK(t, load(t, model, files[i], &read))) expect_same(t, &read, &want);
    }
}

static void test_the_start_is_an_origin_for_its_own_input_only(tsr_test *t)
{
    tsr_model *model = small_model(t, TSR_NO_BAROSTAT);
    tsr_checkpoint written = example(t, TSR_NO_BAROSTAT), read;
    written.state.origin = &model->start;
    const tsr_test_file file = save(t, model, &written);
    if (TSR_EXPECT_OK(t, load(t, model, file, &read)))
        TSR_EXPECT(t, read.state.origin == &model->start);
    model->start.step++;
    if (TSR_EXPECT_OK(t, load(t, model, file, &read))) TSR_EXPECT(t, !read.state.origin);
}

/* The numbers are those in GROMACS's own checkpoints. */
static void test_each_kind_of_run_has_the_flags_of_gromacs(tsr_test *t)
{
    static const struct {
        tsr_method method;
        tsr_thermostat thermostat;
        tsr_barostat barostat;
        tsr_cell_geometry geometry;
        int integrator, flags;
    } rows[] = {
        {TSR_STOCHASTIC_DYNAMICS, TSR_NO_THERMOSTAT, TSR_C_RESCALE, TSR_SURFACE_TENSION, 9,
         134218114},
        {TSR_BROWNIAN_DYNAMICS, TSR_NO_THERMOSTAT, TSR_NO_BAROSTAT, TSR_ISOTROPIC, 3, 386},
        {TSR_LEAP_FROG, TSR_BERENDSEN_THERMOSTAT, TSR_BERENDSEN_BAROSTAT, TSR_SEMI_ISOTROPIC, 0,
         134218182},
        {TSR_LEAP_FROG, TSR_NOSE_HOOVER, TSR_PARRINELLO_RAHMAN, TSR_ISOTROPIC, 0, 262590},
        {TSR_LEAP_FROG, TSR_NOSE_HOOVER, TSR_PARRINELLO_RAHMAN, TSR_ANISOTROPIC, 0, 262586}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        tsr_model *model = small_model(t, rows[i].barostat);
        tsr_settings *s = &model->settings;
        s->method = rows[i].method, s->barostat.geometry = rows[i].geometry,
        s->thermostat.kind = rows[i].thermostat;
        s->thermostat.chain_length = s->thermostat.kind == TSR_NOSE_HOOVER;
        tsr_checkpoint checkpoint = example(t, rows[i].barostat);
        tsr_test_file file = save(t, model, &checkpoint);
        skip_to_version(t, &file);
        int header[20];
        for (int k = 0; k < 20; k++) header[k] = tsr_test_int(&file);
        TSR_EXPECT(t, header[5] == s->thermostat.chain_length && header[8] == rows[i].integrator &&
                          header[19] == rows[i].flags);
        TSR_EXPECT_OK(t, load(t, model, file, &checkpoint));
    }
}

static void test_velocity_verlet_goes_on_from_our_own_chains_only(tsr_test *t)
{
    tsr_model *model = model_with_chains(t);
    tsr_checkpoint checkpoint = example_with_origin(t);
    const tsr_test_file file = save(t, model, &checkpoint);
    model->settings.thermostat.chain_length++;
    TSR_EXPECT_FAILURE(t, load(t, model, file, &checkpoint), "nh-chain-length");
    file.bytes[8] = '2'; /* the program's name */
    TSR_EXPECT_FAILURE(t, load(t, model, resealed(file), &checkpoint), "GROMACS's md-vv");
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
    file.at = file.size - TSR_CPT_SEAL_BYTES - 4;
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
    const tsr_model *model = small_model(t, TSR_PARRINELLO_RAHMAN);
    tsr_checkpoint read = example(t, TSR_PARRINELLO_RAHMAN);
    const tsr_test_file file = save(t, model, &read);
    char *key = memmem(file.bytes, file.size, "format", 6);
    TSR_EXPECT(t, key != NULL);
    if (!key) return;
    key[8 + 4 + 3]++; /* past the padded key and the tag */
    if (!TSR_EXPECT_OK(t, load(t, model, resealed(file), &read))) return;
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
    const tsr_model *model = model_with_chains(t);
    tsr_checkpoint read = example_with_origin(t);
    const tsr_test_file file = save(t, model, &read);
    TSR_EXPECT_OK(t, load(t, model, file, &read));
    const tsr_test_file old = tsr_test_load(t, TSR_SOURCE_DIR "/tests/data/format-2.cpt");
    for (size_t size = 0; size < old.size; size += 3)
        TSR_EXPECT_FAILURE(t, load(t, model, (tsr_test_file){old.bytes, size, 0}, &read), "b.cpt");
    for (size_t at = 0; at < file.size; at += 4) {
        file.bytes[at] ^= 0x7f;
        const tsr_status status = load(t, model, resealed(file), &read);
        if (status != TSR_OK) TSR_EXPECT_FAILURE(t, status, "b.cpt");
        file.bytes[at] ^= 0x7f;
    }
    tsr_checkpoint blown_up = example(t, TSR_PARRINELLO_RAHMAN);
    blown_up.state.v[2].y = NAN;
    TSR_EXPECT_FAILURE(t, load(t, model, save(t, model, &blown_up), &read), "damaged");
}

static void test_any_changed_byte_is_refused_with_the_way_back(tsr_test *t)
{
    const tsr_model *model = model_with_chains(t);
    tsr_checkpoint read = example_with_origin(t);
    const tsr_test_file file = save(t, model, &read);
    tsr_test_save(t, "b_prev.cpt", file.bytes, file.size);
    char advice[512];
    (void)snprintf(advice, sizeof advice, "-cpi %s", tsr_test_path(t, "b_prev.cpt"));
    for (size_t at = 0; at < file.size; at++) {
        const char original = file.bytes[at];
        file.bytes[at] = (char)(original ^ (int)tsr_test_uniform(t, 1, 256));
        TSR_EXPECT_FAILURE(t, load(t, model, file, &read), advice);
        file.bytes[at] = original;
        TSR_EXPECT_FAILURE(t, load(t, model, (tsr_test_file){file.bytes, at, 0}, &read), advice);
    }
    const tsr_test_file longer = {file.bytes, file.size + 1, 0};
    TSR_EXPECT_FAILURE(t, load(t, model, longer, &read), advice);
    TSR_EXPECT_OK(t, load(t, model, file, &read));

    /* Without both marks, the format still says that a seal is due. */
    file.bytes[file.size - 1] = *(char *)memchr(file.bytes, ':', file.size) = 0;
    TSR_EXPECT_FAILURE(t, load(t, model, file, &read), advice);
}

static void test_the_way_back_is_a_checkpoint_that_exists(tsr_test *t)
{
    static const char *const names[] = {"md_step90.cpt",  "md_step200.cpt", "md_step300.cpt",
                                        "md_step400.cpt", "md_step250.gro", "eq_step260.cpt"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) tsr_test_save(t, names[i], "", 0);
    TSR_EXPECT_FAILURE(t, tsr_cpt_refuse(tsr_test_path(t, "md_step300.cpt"), "torn", &t->err),
                       tsr_test_path(t, "md_step200.cpt"));
    TSR_EXPECT_FAILURE(t, tsr_cpt_refuse(tsr_test_path(t, "md_step90.cpt"), "torn", &t->err),
                       "start again");
    TSR_EXPECT_FAILURE(t, tsr_cpt_refuse("no/md.cpt", "torn", &t->err),
                       "there is no no/md_prev.cpt");
}

TSR_TESTS(TSR_TEST(test_md5_gives_the_digests_of_rfc_1321),
          TSR_TEST(test_everything_comes_back_to_the_bit),
          TSR_TEST(test_chains_and_the_origin_come_back),
          TSR_TEST(test_the_start_is_an_origin_for_its_own_input_only),
          TSR_TEST(test_each_kind_of_run_has_the_flags_of_gromacs),
          TSR_TEST(test_velocity_verlet_goes_on_from_our_own_chains_only),
          TSR_TEST(test_the_header_is_what_gromacs_expects),
          TSR_TEST(test_a_file_of_format_1_stays_readable),
          TSR_TEST(test_a_newer_format_is_read_as_gromacs_would),
          TSR_TEST(test_versions_22_and_23_alone_are_read),
          TSR_TEST(test_a_checkpoint_of_another_run_is_refused),
          TSR_TEST(test_a_cut_or_damaged_file_is_refused_by_name),
          TSR_TEST(test_any_changed_byte_is_refused_with_the_way_back),
          TSR_TEST(test_the_way_back_is_a_checkpoint_that_exists))
