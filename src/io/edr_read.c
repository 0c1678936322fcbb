#include "io/edr.h"
#include "io/xdr.h"

#include <string.h>

static bool is_named(tsr_xdr_text text, const char *name)
{
    return text.length == strlen(name) && memcmp(text.start, name, text.length) == 0;
}

/* Returns how many reals each energy has, or 0 if this is no frame of `count` energies. */
static int read_frame_header(tsr_xdr_input *in, int count, bool *in_double)
{
    /* A marker comes first, which is one real. */
    (void)tsr_get_i32(in);
    *in_double = tsr_get_i32(in) != TSR_EDR_FRAME_MAGIC;
    if (*in_double && tsr_get_i32(in) != TSR_EDR_FRAME_MAGIC) return 0;
    if (tsr_get_i32(in) != TSR_EDR_VERSION) return 0;
    (void)tsr_get_f64(in), (void)tsr_get_i64(in); /* time and step */
    const int samples = tsr_get_i32(in);
    (void)tsr_get_i64(in), (void)tsr_get_f64(in); /* steps since the last frame, and dt */
    if (tsr_get_i32(in) != count) return 0;
    (void)tsr_get_i32(in);
    for (int blocks = tsr_get_i32(in); blocks > 0 && !in->overrun; blocks--) {
        (void)tsr_get_i32(in);
        for (int parts = tsr_get_i32(in); parts > 0 && !in->overrun; parts--) (void)tsr_get_i64(in);
    }
    (void)tsr_get_i32(in), (void)tsr_get_i64(in); /* a size, and reserved */
    return samples > 0 ? 3 : 1;
}

static double get_real(tsr_xdr_input *in, bool in_double)
{
    return in_double ? tsr_get_f64(in) : tsr_get_f32(in);
}

bool tsr_edr_read_terms(const void *bytes, size_t size, double terms[TSR_TERM_COUNT],
                        double *potential)
{
    tsr_xdr_input in = {bytes, size, false};
    if (tsr_get_i32(&in) != TSR_EDR_NAMES_MAGIC) return false;
    if (tsr_get_i32(&in) != TSR_EDR_VERSION) return false;
    const int count = tsr_get_i32(&in);
    tsr_xdr_input names = in;
    for (int n = 0; n < count && !in.overrun; n++)
        (void)tsr_get_string(&in), (void)tsr_get_string(&in);
    bool in_double, has_potential = false;
    const int reals = read_frame_header(&in, count, &in_double);

    memset(terms, 0, TSR_TERM_COUNT * sizeof *terms);
    for (int n = 0; reals > 0 && n < count && !in.overrun; n++) {
        const tsr_xdr_text name = tsr_get_string(&names);
        (void)tsr_get_string(&names); /* its unit */
        const double value = get_real(&in, in_double);
        for (int sums = 1; sums < reals; sums++) (void)get_real(&in, in_double);
        for (tsr_term term = 0; term < TSR_TERM_COUNT; term++)
            if (is_named(name, tsr_term_name(term))) terms[term] = value;
        if (is_named(name, "Potential")) *potential = value, has_potential = true;
    }
    return has_potential && !in.overrun;
}
