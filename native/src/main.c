// Chooses the role, by the name that the program was started under or by its first argument.
#include "installation.h"
#include "roles.h"
#include "spec.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USAGE = 2, MAX_LINKS = 40 };

static bool is(const char *word, const char *wanted) {
    return word && strcmp(word, wanted) == 0;
}

// A user's own link to a command may have any name, so links are followed up to the one in an installation.
static const char *command_name(void) {
    static char path[2 * PATH_MAX], target[PATH_MAX];
    snprintf(path, PATH_MAX, "%s", started_as());
    for (int links = 0; links < MAX_LINKS; links++) {
        ssize_t length = readlink(path, target, sizeof target - 1);
        if (length < 0) break;
        target[length] = 0;
        if (is(base_name(target), "potluck-native")) break;
        size_t kept = *target == '/' ? 0 : (size_t)(base_name(path) - path);
        if (kept >= PATH_MAX) break;
        memcpy(path + kept, target, (size_t)length + 1);
    }
    return base_name(path);
}

static int play_named_role(int count, char **words) {
    if (count == 2 && is(words[0], "supervise")) return supervise(words[1]);
    if (count == 2 && is(words[0], "apply")) apply_spec(read_spec(atoi(words[1])));
    if (count >= 2 && is(words[0], "detach")) {
        setsid();
        reset_signals();
        execv(words[1], words + 1);
        die(CANNOT, "cannot run %s", words[1]);
    }
    fputs("usage: potluck-native supervise DIRECTORY | apply DESCRIPTOR | detach PROGRAM...\n", stderr);
    return USAGE;
}

int main(int count, char **arguments) {
    if (count < 1) return USAGE;
    char **words = arguments + 1;
    const char *name = command_name();
    if (is(name, "stub")) return stand_in_for_ssh(words);
    if (is(name, "potluck-rank")) return wrap_rank();
    if (is(name, "potluck-ranks") && count == 3) return start_ranks(atoi(words[0]), atoi(words[1]));
    if (is(name, "mpi_submit") && !(count == 2 && is(words[0], "--version"))) return run_job(words);
    if (is(name, "potluck") && is(words[0], "run")) return run_job(words + 1);
    if (is(name, "potluck") || is(name, "mpi_submit")) become_java_command(NULL, NULL, words);
    return play_named_role(count - 1, words);
}
