// What the stand-ins for launchers share with the library that leads to them.
#pragma once

#include <stdbool.h>
#include <string.h>

// Names the directory of the allocation that a process is in. Its `socket` is the agent's, and its `bin` has the
// stand-ins.
#define ALLOCATION_VARIABLE "POTLUCK_ALLOCATION"

// In that directory if the script outlives its agent. Its commands then wait for the next.
#define PATIENT_FILE "patient"

// Such a call starts no job, so the real launcher can answer it. The last is how MPICH lets a lone process spawn.
static inline bool is_for_real_launcher(char **arguments) {
    static const char *const words[] = {"--version", "-version", "-V",    "--help",   "-help",
                                        "-h",        "--info",   "-info", "-pmi_args"};
    for (size_t i = 0; *arguments && i < sizeof words / sizeof *words; i++)
        if (strcmp(*arguments, words[i]) == 0) return true;
    return false;
}
