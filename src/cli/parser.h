/* Options in the manner of GROMACS. A command's table defines their parsing and their help. */
#ifndef TSR_CLI_PARSER_H
#define TSR_CLI_PARSER_H

#include "base/pool.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum option_kind { PATH, TEXT, SWITCH, INTEGER, REAL, CHOICE } option_kind;

typedef struct option {
    const char *name;
    option_kind kind;
    const char *values;  /* a file's extension, the choices, or a placeholder for the help */
    const char *initial; /* the default, as it would be typed */
    const char *help;
    int64_t least, most; /* of an integer */
    const char *heading; /* of the part of the help that starts here */
    bool may_be_empty;
} option;

typedef struct option_table {
    const char *command;
    const option *options;
    int count;
    const char *unimplemented; /* "a|b|c": those of GROMACS that are refused by name */
} option_table;

typedef struct option_value {
    bool given;
    const char *text; /* a file's full name, a choice in lower case, or else as typed */
    bool on;
    int64_t integer; /* also the place of a choice in its list, from 0 */
    double real;
} option_value;

/* `words` follow the command's name. Fills one value for each option; what is not given has its
 * default, and -deffnm, if there is one, names the files. The pool owns the texts. */
tsr_status parse_words(const option_table *table, int count, char *const *words, tsr_pool *pool,
                       option_value *values, tsr_error *err);

/* The choice at `place` in the option's list, which is not terminated. */
const char *choice_at(const option *o, int place, int *length);
int choice_count(const option *o);

void print_table(const option_table *table, FILE *stream);

#endif
