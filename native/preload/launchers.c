// Preloaded into the processes of a batch script. A launcher that is called by its full path, or found in a PATH that
// the script has changed, would start every rank on this machine. This turns it into the allocation's stand-in first.
#include "../src/launchers.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CANNOT = 125 };

static const char *stand_in_for(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

    static const char *const launchers[] = {"mpirun",       "mpiexec",         "mpirun.openmpi", "mpiexec.openmpi",
                                            "mpirun.mpich", "mpiexec.mpich",   "mpiexec.hydra",  "orterun",
                                            "prterun",      "mpiexec.gforker", "mpirun_rsh",     "mpiexec.mpirun_rsh"};
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (strcmp(name, launchers[i]) == 0) return "mpiexec";
    return slurm_command(name);
}

// Only the GNU C library gives a constructor the program's arguments.
#ifdef __GLIBC__
__attribute__((constructor)) static void become_stand_in(int count, char **words) {
    const char *allocation = getenv(ALLOCATION_VARIABLE);
    if (!allocation || count < 1) return;
    char path[PATH_MAX] = "";
    bool has_path = readlink("/proc/self/exe", path, sizeof path - 1) > 0;
    // A link gives a launcher any name, as with oshrun.
    const char *name = stand_in_for(words[0]);
    if (!name) name = stand_in_for(path);
    if (!name || (!slurm_command(name) && is_for_real_launcher(words + 1))) return;
    // A process can outlive its allocation.
    if (access(allocation, F_OK) != 0) return;

    if (has_path) setenv("POTLUCK_LAUNCHER", path, true);
    snprintf(path, sizeof path, "%s/bin/%s", allocation, name);
    execv(path, words);
    perror("potluck: cannot start the step");
    _exit(CANNOT);
}
#endif
