// What the stand-ins for launchers share with the library that leads to them.
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// Names the directory of the allocation that a process is in. Its `socket` is the agent's, and its `bin` has the
// stand-ins.
#define ALLOCATION_VARIABLE "POTLUCK_ALLOCATION"

// In that directory if the script outlives its agent. Its commands then wait for the next.
#define PATIENT_FILE "patient"

// Names the directory in which a rank finds its supervisor's socket.
#define SUPERVISOR_VARIABLE "POTLUCK_SUPERVISOR"

// Beside the native program. It has links to that for Slurm's commands.
#define SLURM_DIRECTORY "slurm"

// Null unless `name` is that of one of Slurm's commands.
static inline const char *slurm_command(const char *name) {
    static const char *const names[] = {"sbatch", "salloc", "srun", "squeue", "sacct", "scancel", "sinfo", "scontrol"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0) return names[i];
    return NULL;
}

// Whether this process belongs to a batch job, and is not of a script that can start steps.
static inline bool is_rank_of_slurm_job(void) {
    return getenv(SUPERVISOR_VARIABLE) && getenv("SLURM_JOB_ID") && !getenv(ALLOCATION_VARIABLE);
}

// Such a call starts no job, so the real launcher can answer it. The last is how MPICH lets a lone process spawn.
static inline bool is_for_real_launcher(char **arguments) {
    static const char *const words[] = {"--version", "-version", "-V",    "--help",   "-help",
                                        "-h",        "--info",   "-info", "-pmi_args"};
    for (size_t i = 0; *arguments && i < sizeof words / sizeof *words; i++)
        if (strcmp(*arguments, words[i]) == 0) return true;
    return false;
}
