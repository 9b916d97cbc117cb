// Stands in for the launchers and Slurm's commands inside an allocation, through links in its directory.
#include "launchers.h"
#include "roles.h"
#include "system.h"

#include <stdlib.h>
#include <unistd.h>

const char *verb_of_stand_in(const char *name) {
    static const char *const verbs[][2] = {
        {"mpirun", "mpiexec"}, {"mpiexec", "mpiexec"}, {"oshrun", "mpiexec"},    {"shmemrun", "mpiexec"},
        {"srun", "srun"},      {"sbatch", "batch"},    {"scontrol", "scontrol"},
    };
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
        if (strcmp(name, verbs[i][0]) == 0) return verbs[i][1];
    return NULL;
}

// Returns if there is none. Tools ask a launcher for its version, and choose their options by that.
static void become_real_launcher(const char *own_directory, char **words) {
    const char *search = getenv("PATH");
    char *whole = format("%s", search ? search : ""), *rest = whole;
    for (const char *entry; (entry = strsep(&rest, ":"));) {
        char *path = format("%s/%s", entry, base_name(started_as()));
        if (*entry == '/' && strcmp(entry, own_directory) != 0) execv(path, words);
        free(path);
    }
    free(whole);
}

int stand_in(const char *verb, char **words) {
    char *bin = directory_of(started_as()), *allocation = directory_of(bin);
    if (is_for_real_launcher(words + 1) && strcmp(verb, "batch") != 0) become_real_launcher(bin, words);
    setenv(ALLOCATION_VARIABLE, allocation, true);
    free(allocation);
    free(bin);
    return run_job(verb, words + 1);
}
