#include "cli/options.h"

#include "run/paths.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef enum option_kind { PATH, TEXT, SWITCH, INTEGER, REAL, CHOICE } option_kind;

typedef struct option {
    const char *name;
    option_kind kind;
    const char *values;  /* a file's extension, the choices, or a placeholder for the help */
    const char *initial; /* the default, as it would be typed */
    const char *help;
    int64_t least, most; /* of an integer */
    const char *heading; /* of the part of the help that starts here */
} option;

enum { MAX_THREADS = 1024, MAX_SEARCH_INTERVAL = 10000 };

/* clang-format off */
static const option table[OPT_COUNT] = {
    [OPT_DEFFNM] = {"deffnm", TEXT, "NAME", "", "name of every file that is not named below",
                    .heading = "Files"},
    [OPT_S] = {"s", PATH, ".tpr", "topol", "run input, from gmx grompp"},
    [OPT_CPI] = {"cpi", PATH, ".cpt", "state", "continue from this checkpoint, if it exists"},
    [OPT_O] = {"o", PATH, ".trr", "traj", "full-precision trajectory"},
    [OPT_X] = {"x", PATH, ".xtc", "traj_comp", "compressed trajectory"},
    [OPT_E] = {"e", PATH, ".edr", "ener", "energies"},
    [OPT_G] = {"g", PATH, ".log", "md", "log"},
    [OPT_C] = {"c", PATH, ".gro", "confout", "final configuration"},
    [OPT_CPO] = {"cpo", PATH, ".cpt", "state", "checkpoint"},
    [OPT_CONFOUT] = {"confout", SWITCH, "", "yes", "write final configuration and checkpoint"},
    [OPT_APPEND] = {"append", SWITCH, "", "yes", "continue old files, or write .partNNNN ones"},
    [OPT_BACKUP] = {"backup", SWITCH, "", "yes", "keep replaced files as #NAME.N#"},

    [OPT_NSTEPS] = {"nsteps", INTEGER, "N", "-2", "run N more steps; -1: no end, -2: the input's",
                    -2, INT64_MAX / 2, "Length of the run"},
    [OPT_MAXH] = {"maxh", REAL, "HOURS", "-1", "stop with a checkpoint after 99% of this"},
    [OPT_CPT] = {"cpt", REAL, "MINUTES", "15", "time between checkpoints; -1: none at all"},

    [OPT_NB] = {"nb", CHOICE, "auto|cpu|gpu", "auto", "where the whole step runs",
                .heading = "Hardware"},
    [OPT_BACKEND] = {"backend", CHOICE, "auto|cuda|opencl|simd|plain", "auto", "force a back end"},
    [OPT_GPU_ID] = {"gpu_id", TEXT, "ID", "", "which GPU, counted from 0"},
    [OPT_NT] = {"nt", INTEGER, "N", "0", "threads for a run on the CPU; 0: all", 0, MAX_THREADS},
    [OPT_NTOMP] = {"ntomp", INTEGER, "N", "0", "the same as -nt", 0, MAX_THREADS},
    [OPT_PIN] = {"pin", CHOICE, "auto|on|off", "auto", "pin threads to cores"},
    [OPT_NSTLIST] = {"nstlist", INTEGER, "N", "0", "steps between pair searches; 0: choose",
                     0, MAX_SEARCH_INTERVAL},
    [OPT_TUNEPME] = {"tunepme", SWITCH, "", "yes", "no effect: the input's PME settings are kept"},

    [OPT_V] = {"v", SWITCH, "", "no", "show progress, ns/day and the time left",
               .heading = "Reporting"},
    [OPT_QUIET] = {"quiet", SWITCH, "", "no", "leave out the version and command line"},
    [OPT_RESETHWAY] = {"resethway", SWITCH, "", "no", "time only the second half of the run"},
    [OPT_RESETSTEP] = {"resetstep", INTEGER, "N", "-1", "time only what follows the first N steps",
                       -1, INT64_MAX / 2},
    [OPT_HELP] = {"h", SWITCH, "", "no", "print this help"},
    [OPT_VERSION] = {"version", SWITCH, "", "no", "print the version"},

    [OPT_PME] = {"pme", CHOICE, "auto|cpu|gpu", "auto", "gpu asks for a GPU, like -nb gpu",
                 .heading = "For scripts written for GROMACS"},
    [OPT_BONDED] = {"bonded", CHOICE, "auto|cpu|gpu", "auto", "as -pme"},
    [OPT_UPDATE] = {"update", CHOICE, "auto|cpu|gpu", "auto", "as -pme"},
    [OPT_DLB] = {"dlb", CHOICE, "auto|no|yes", "auto", "no effect: there is one rank"},
    [OPT_NTMPI] = {"ntmpi", INTEGER, "N", "0", "ranks: 0 or 1", 0, INT_MAX},
    [OPT_REPROD] = {"reprod", SWITCH, "", "no", "no effect: every run is reproducible"},
};
/* clang-format on */

/* The other options of gmx mdrun 2026. */
static const char unimplemented[] =
    "table|tablep|tableb|rerun|ei|multidir|awh|plumed|membed|mp|mn|dhdl|field|tpi|tpid|eo|px|pf|ro|"
    "ra|rs|rt|mtx|if|swap|xvg|dd|ddorder|npme|ntomp_pme|pinoffset|pinstride|gputasks|ddcheck|"
    "ddbondcomm|rdd|rcon|dds|ddcsx|ddcsy|ddcsz|nbfe|pmefft|pforce|cpnum|replex|nex|reseed|imdport|"
    "imdwait|imdterm|imdpull|rerunvsite|stepout|nice|copyright|hidden|debug|fpexcept";

/* A name that ends otherwise, such as md.300K, gets the right extension added. */
static const char formats[] = ".tpr|.cpt|.trr|.xtc|.edr|.log|.gro|.tng|.h5md|.pdb|.g96|.brk|.ent|"
                              ".esp|.pqr|.xvg|.mdp|.top|.ndx";

/* The item of "a|b|c" that equals `word` in any case, or NULL. It is not terminated. */
static const char *find_in_list(const char *list, const char *word)
{
    for (const char *item = list; *item;) {
        const size_t length = strcspn(item, "|");
        if (length == strlen(word) && strncasecmp(item, word, length) == 0) return item;
        item += length + (item[length] == '|');
    }
    return NULL;
}

static int find_option(const char *name)
{
    if (strcmp(name, "help") == 0) return OPT_HELP;
    for (int id = 0; id < OPT_COUNT; id++)
        if (strcmp(name, table[id].name) == 0) return id;
    return -1;
}

const char *option_name(option_id id)
{
    return table[id].name;
}

static tsr_status refuse_value(const option *o, const char *text, const char *wanted,
                               tsr_error *err)
{
    return tsr_fail(err, TSR_ERR_INPUT, "-%s takes %s, not '%s'", o->name, wanted, text);
}

static tsr_status convert_integer(const option *o, option_value *value, tsr_error *err)
{
    char *end = NULL;
    value->integer = strtoll(value->text, &end, 10);
    if (end == value->text || *end) return refuse_value(o, value->text, "a whole number", err);
    if (value->integer >= o->least && value->integer <= o->most) return TSR_OK;
    const bool low = value->integer < o->least;
    return tsr_fail(err, TSR_ERR_INPUT, "-%s must be at %s %lld, not %s", o->name,
                    low ? "least" : "most", (long long)(low ? o->least : o->most), value->text);
}

/* Turns value->text into the option's own kind of value. */
static tsr_status convert(const option *o, option_value *value, tsr_pool *pool, tsr_error *err)
{
    const char *text = value->text;
    if (o->kind == INTEGER) return convert_integer(o, value, err);
    if (o->kind == REAL) {
        char *end = NULL;
        value->real = strtod(text, &end);
        if (end == text || *end || !isfinite(value->real))
            return refuse_value(o, text, "a number", err);
    } else if (o->kind == SWITCH) {
        value->on = find_in_list("yes|true|1", text) != NULL;
        if (!value->on && !find_in_list("no|false|0", text))
            return refuse_value(o, text, "yes or no", err);
    } else if (o->kind == CHOICE) {
        const char *choice = find_in_list(o->values, text);
        if (!choice) return refuse_value(o, text, o->values, err);
        value->text = tsr_pool_string(pool, choice, strlen(text));
    }
    return tsr_pool_status(pool, err);
}

static tsr_status name_file(const option *o, option_value *value, const char *default_stem,
                            tsr_pool *pool, tsr_error *err)
{
    if (value->text) {
        const char *extension = tsr_path_extension(value->text);
        if (strcasecmp(extension, o->values) == 0) return TSR_OK;
        if (find_in_list(formats, extension))
            return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                            "-%s %s: the format %s is not supported here; use %s", o->name,
                            value->text, extension, o->values);
    }
    const char *stem = value->text ? value->text : default_stem;
    const size_t size = strlen(stem) + strlen(o->values) + 1;
    char *name = TSR_NEW(pool, char, size);
    if (name) (void)snprintf(name, size, "%s%s", stem, o->values);
    value->text = name;
    return tsr_pool_status(pool, err);
}

/* A negative number is a value. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && word[1] != '.' && !isdigit((unsigned char)word[1]);
}

static tsr_status refuse_option(const char *word, const char *name, tsr_error *err)
{
    const bool negated = strncmp(name, "no", 2) == 0;
    if (find_in_list(unimplemented, name) || (negated && find_in_list(unimplemented, name + 2)))
        return tsr_fail(err, TSR_ERR_UNSUPPORTED, "the GROMACS option %s is not implemented", word);
    return tsr_fail(err, TSR_ERR_INPUT, "unknown option %s; see tessera mdrun -h", word);
}

/* `argument` is the word after the option, or NULL if that is another option. */
static tsr_status take_option(const char *word, const char *argument, options *out, tsr_error *err)
{
    const char *name = word + (word[1] == '-' ? 2 : 1);
    const bool negated = strncmp(name, "no", 2) == 0;
    const int id = find_option(negated ? name + 2 : name);
    if (id < 0 || (negated && table[id].kind != SWITCH)) return refuse_option(word, name, err);

    const option *o = &table[id];
    option_value *value = &out->of[id];
    if (value->given)
        return tsr_fail(err, TSR_ERR_INPUT, "-%s%s is given more than once",
                        o->kind == SWITCH ? "[no]" : "", o->name);
    if (negated && argument)
        return tsr_fail(err, TSR_ERR_INPUT, "%s takes no value, but got '%s'", word, argument);
    if (argument ? !argument[0] && id != OPT_GPU_ID : o->kind != SWITCH && o->kind != PATH)
        return tsr_fail(err, TSR_ERR_INPUT, "%s needs a value", word);
    value->given = true;
    value->text = argument;
    if (o->kind == SWITCH && !argument) value->text = negated ? "no" : "yes";
    return TSR_OK;
}

tsr_status parse_options(int count, char *const *words, tsr_pool *pool, options *out,
                         tsr_error *err)
{
    *out = (options){0};
    for (int i = 0; i < count; i++) {
        const char *word = words[i];
        if (!is_option(word))
            return tsr_fail(err, TSR_ERR_INPUT, "'%s' belongs to no option; see tessera mdrun -h",
                            word);
        const char *argument = i + 1 < count && !is_option(words[i + 1]) ? words[++i] : NULL;
        TSR_TRY(take_option(word, argument, out, err));
    }

    const char *common_stem = out->of[OPT_DEFFNM].text;
    for (int id = 0; id < OPT_COUNT; id++) {
        const option *o = &table[id];
        option_value *value = &out->of[id];
        if (o->kind == PATH) {
            TSR_TRY(name_file(o, value, common_stem ? common_stem : o->initial, pool, err));
        } else {
            if (!value->text) value->text = o->initial;
            TSR_TRY(convert(o, value, pool, err));
        }
    }
    return TSR_OK;
}

void print_options(FILE *stream)
{
    enum { HELP_COLUMN = 24 };
    for (int id = 0; id < OPT_COUNT; id++) {
        const option *o = &table[id];
        if (o->heading) (void)fprintf(stream, "\n%s:\n", o->heading);
        const bool is_on = o->kind == SWITCH && strcmp(o->initial, "yes") == 0;
        int column = fprintf(stream, "  -%s%s %s%s", is_on ? "[no]" : "", o->name,
                             o->kind == PATH ? o->initial : "", o->values);
        if (column >= HELP_COLUMN) {
            (void)fputc('\n', stream);
            column = 0;
        }
        (void)fprintf(stream, "%*s%s", HELP_COLUMN - column, "", o->help);
        const bool shows_default = is_on || o->kind == INTEGER || o->kind == REAL;
        if (shows_default) (void)fprintf(stream, " (%s)", o->initial);
        (void)fputc('\n', stream);
    }
}
