#include "cli/environment.h"

#include "base/switches.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The number of copies that a launcher has started. The first that is set decides, because an
 * mpirun inside Slurm starts its daemons as a job step, whose size its one rank then inherits.
 * SLURM_NTASKS is of no use: a batch script has it too, and runs once. */
static const char *const size_variables[] = {"OMPI_COMM_WORLD_SIZE", /* Open MPI */
                                             "MV2_COMM_WORLD_SIZE",  /* MVAPICH */
                                             "PMI_SIZE", /* MPICH, Intel MPI, srun --mpi=pmi2 */
                                             "SLURM_STEP_NUM_TASKS"};

static long copies_in(const char *name)
{
    const char *size = getenv(name);
    return size && size[0] ? strtol(size, NULL, 10) : -1;
}

const char *launcher_variable(void)
{
    for (size_t i = 0; i < sizeof size_variables / sizeof *size_variables; i++) {
        const long copies = copies_in(size_variables[i]);
        if (copies >= 0) return copies > 1 ? size_variables[i] : NULL;
    }
    return NULL;
}

tsr_status refuse_copies(const char *reason, const char *remedy, tsr_error *err)
{
    const char *name = launcher_variable();
    return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                    "mpirun or srun has started %ld copies, but %s, so all would write the same "
                    "files; %s, or start one copy, with -n 1. If this copy is the only one or has "
                    "files of its own, set %s=1 for it",
                    copies_in(name), reason, remedy, name);
}

static bool is_read(const char *name)
{
    static const char *const by_the_command[] = {"GMX_MAXBACKUP",
                                                 "GMX_NO_TERM",
                                                 "GMX_NO_INT",
                                                 "GMX_NO_USR1",
                                                 "GMX_DISABLE_DIRECT_GPU_COMM",
                                                 "GMX_GPU_ID",
                                                 "GMX_GPUTASKS",
                                                 "GMX_DISABLE_GPU_DETECTION"};
    for (size_t i = 0; i < sizeof by_the_command / sizeof *by_the_command; i++)
        if (strcmp(name, by_the_command[i]) == 0) return true;
    return tsr_is_switch(name);
}

void note_unread_variables(const tsr_notes *notes)
{
    for (char **entry = environ; *entry; entry++) {
        if (strncmp(*entry, "GMX_", strlen("GMX_")) != 0) continue;
        char name[128];
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(*entry, "="), *entry);
        if (!is_read(name))
            tsr_note(notes, TSR_INFO, "NOTE: %s is set, but tessera does not read it.", name);
    }
}
