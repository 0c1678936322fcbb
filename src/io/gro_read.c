/* A frame is a title, the number of atoms, a line for each atom, and the box. An atom's position
 * starts in column 21, in three fields as wide as their decimal points are apart. */
#include "io/frame_source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define LAST_STEP (INT64_MAX / 2) /* a larger number in a title is no step */

enum { LABEL_WIDTH = 20, WIDEST_FIELD = 40, BOX_DECIMALS = 5 };

/* Without trailing space or line end, in the scratch memory. A very long one loses its tail. The
 * frame is cut off if the line has no end. */
static const char *take_line(tsr_frame_source *source)
{
    char *line = (char *)source->scratch;
    size_t length = 0;
    int c = 0;
    while ((c = getc_unlocked(source->stream)) != EOF && c != '\n')
        if (length + 1 < TSR_LONGEST_LINE) line[length++] = (char)c;
    while (length > 0 && isspace((unsigned char)line[length - 1])) length--;
    line[length] = '\0';
    source->has_begun |= length > 0;
    source->is_cut_off |= c == EOF;
    return line;
}

/* What follows `key`, where that starts a word; else "". */
static const char *after_key(const char *title, const char *key)
{
    for (const char *at = strstr(title, key); at; at = strstr(at + 1, key))
        if (at == title || !isalnum((unsigned char)at[-1])) return at + strlen(key);
    return "";
}

static void read_title(tsr_frame_source *source, const char *title)
{
    const char *step_text = after_key(title, "step="), *time_text = after_key(title, "t=");
    char *end = NULL;
    const long long step = strtoll(step_text, &end, 10);
    if (end != step_text && step > -LAST_STEP && step < LAST_STEP) source->step = step;
    const double time = strtod(time_text, &end);
    source->time = end != time_text && isfinite(time) ? time : (double)source->step;
}

static bool is_bare_number(const char *line)
{
    return line[0] && !line[strspn(line, " \t0123456789")];
}

/* Blank lines may precede a frame. The last of them is its title if a bare number follows. */
static tsr_status read_heading(tsr_frame_source *source, tsr_error *err)
{
    const char *line = take_line(source);
    const bool starts_blank = !line[0];
    while (!line[0] && !source->is_cut_off) line = take_line(source);
    const bool is_untitled = starts_blank && is_bare_number(line);
    read_title(source, is_untitled ? "" : line);
    if (!is_untitled) line = take_line(source);

    char *end = NULL;
    const long long count = strtoll(line, &end, 10);
    if (end != line) return tsr_frame_source_check_count(source, count, err);
    return tsr_fail(err, TSR_ERR_INPUT,
                    "its second line is not the number of atoms; is this a .gro file, saved as "
                    "plain text?");
}

/* 0 if the line does not tell. */
static size_t field_width(const char *line)
{
    const char *first = strlen(line) > LABEL_WIDTH ? strchr(line + LABEL_WIDTH, '.') : NULL;
    const char *second = first ? strchr(first + 1, '.') : NULL;
    return second && second - first <= WIDEST_FIELD ? (size_t)(second - first) : 0;
}

/* Fields may touch, so each is cut out before it is read. */
static bool read_position(const char *line, size_t width, tsr_vec3 *x)
{
    if (width == 0 || strlen(line) < LABEL_WIDTH + 3 * width) return false;
    float value[3];
    for (size_t d = 0; d < 3; d++) {
        char field[WIDEST_FIELD + 1] = {0}, *end = NULL;
        memcpy(field, line + LABEL_WIDTH + d * width, width);
        value[d] = strtof(field, &end);
        if (end != field + width) return false;
    }
    *x = tsr_vec(value[0], value[1], value[2]);
    return true;
}

static size_t decimals_after(const char *point)
{
    return point ? strspn(point + 1, "0123456789") : 0;
}

/* An editor may leave out the last line end. A line without one is cut off only if it shows. */
static bool looks_whole(const tsr_frame_source *source, const char *line)
{
    return strlen(line) >= source->box_line_length &&
           (decimals_after(strchr(line, '.')) < BOX_DECIMALS ||
            (decimals_after(strrchr(line, '.')) >= BOX_DECIMALS &&
             !strchr(strrchr(line, '.'), ' ')));
}

static tsr_status read_box(tsr_frame_source *source, tsr_error *err)
{
    const char *line = take_line(source), *rest = line;
    float v[9] = {0};
    int count = 0;
    for (char *end = NULL; count < 9; count++, rest = end) {
        v[count] = strtof(rest, &end);
        if (end == rest) break;
    }
    if ((count != 3 && count != 9) || *rest)
        return tsr_fail(err, TSR_ERR_INPUT,
                        "the line after its last atom is not a box of 3 or 9 numbers");
    if (looks_whole(source, line)) source->is_cut_off = false;
    source->box_line_length = strlen(line);
    source->box[0] = tsr_vec(v[0], v[3], v[4]);
    source->box[1] = tsr_vec(v[5], v[1], v[6]);
    source->box[2] = tsr_vec(v[7], v[8], v[2]);
    return TSR_OK;
}

tsr_status tsr_gro_read_frame(tsr_frame_source *source, tsr_error *err)
{
    TSR_TRY(read_heading(source, err));
    size_t width = 0;
    for (int atom = 0; atom < source->atom_count; atom++) {
        const char *line = take_line(source);
        if (atom == 0) width = field_width(line);
        if (!read_position(line, width, &source->x[atom]))
            return tsr_fail(err, TSR_ERR_INPUT,
                            "the line of atom %d has no position from column %d on, in three "
                            "fields as wide as those of atom 1",
                            atom + 1, LABEL_WIDTH + 1);
    }
    source->has_x = true;
    return read_box(source, err);
}
