// Stands in for the launchers and Slurm's commands, through links in an allocation's directory or in SLURM_DIRECTORY.
#include "launchers.h"
#include "roles.h"
#include "system.h"

#include <stdlib.h>
#include <unistd.h>

const char *verb_of_stand_in(const char *name) {
    static const char *const launchers[] = {"mpirun", "mpiexec", "oshrun", "shmemrun"};
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (strcmp(name, launchers[i]) == 0) return "mpiexec";
    return slurm_command(name);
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
    if (slurm_command(verb) && is_rank_of_slurm_job()) return ask_submitter(verb, words + 1);
    char *bin = directory_of(started_as()), *allocation = directory_of(bin);
    if (!slurm_command(verb) && is_for_real_launcher(words + 1)) become_real_launcher(bin, words);
    // A user may have linked one of Slurm's names into any directory.
    char *socket = format("%s/socket", allocation);
    if (!slurm_command(verb) || access(socket, F_OK) == 0) setenv(ALLOCATION_VARIABLE, allocation, true);
    else setenv("POTLUCK_SLURM", "1", true);
    free(socket);
    free(allocation);
    free(bin);
    return run_job(verb, words + 1);
}
