/* The `tessera` command. */
#include "cli/mdrun.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: tessera COMMAND [OPTIONS]\n\n"
    "A molecular-dynamics engine for GPUs and CPUs, and a drop-in for gmx mdrun.\n\n"
    "Commands:\n"
    "  mdrun       run a .tpr file from gmx grompp, as in: tessera mdrun -deffnm md -v\n\n"
    "Options:\n"
    "  --help      print this help; tessera mdrun -h lists the options of a run\n"
    "  --version   print the version\n";

/* With any number of dashes. */
static bool says(const char *word, const char *name)
{
    return strcmp(word + strspn(word, "-"), name) == 0;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "mdrun") == 0) return mdrun_main(argc, argv);
    if (argc == 1 || says(argv[1], "help") || says(argv[1], "h")) {
        (void)fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    if (says(argv[1], "version")) {
        print_version(stdout);
        return EXIT_SUCCESS;
    }
    tsr_error err;
    tsr_set_message(&err, "unknown command '%s'; a run starts with: tessera mdrun", argv[1]);
    print_error(&err);
    return EXIT_FAILURE;
}
