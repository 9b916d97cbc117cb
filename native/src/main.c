// Chooses the role, by the name that the program was started under or by its first argument.
#include "roles.h"
#include "spec.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USAGE = 2 };

static bool is(const char *word, const char *wanted) {
    return strcmp(word, wanted) == 0;
}

static bool starts_job(const char *verb) {
    return is(verb, "run") || is(verb, "alloc") || is(verb, "batch") || is(verb, "mpiexec") || is(verb, "shell");
}

static bool only_shows(const char *verb) {
    return is(verb, "nodes") || is(verb, "jobs") || is(verb, "why");
}

// Starts the agent where no terminal's signals reach it.
static _Noreturn void detach(char **command) {
    setsid();
    reset_signals();
    execv(command[0], command);
    die(CANNOT, "cannot run %s", command[0]);
}

static _Noreturn void run_typed(const char *line) {
    execl("/bin/sh", "sh", "-c", line, (char *)NULL);
    die(NOT_FOUND, "cannot run /bin/sh");
}

// The Java commands are not in the sandbox.
static int refuse_in_shell(void) {
    fputs("potluck: this command does not work inside `potluck shell`, or on a job's other nodes\n"
          "  cause:  only run, mpiexec, nodes, jobs and why do\n"
          "  remedy: leave the shell with `exit`, or use another terminal\n",
          stderr);
    return USAGE;
}

int main(int count, char **words) {
    const char *name = base_name(started_as());
    if (count >= 1 && is(name, "stub")) return stand_in_for_ssh(words + 1);
    if (count == 1 && is(name, "potluck-rank")) return wrap_rank();
    if (count >= 2 && is(name, SPAWN_WRAPPER)) return wrap_spawned(words + 1);
    if (count >= 1 && verb_of_stand_in(name)) return stand_in(verb_of_stand_in(name), words);
    if (count == 3 && is(name, "potluck-ranks")) return start_ranks(atoi(words[1]), atoi(words[2]));
    if (count >= 2 && starts_job(words[1])) return run_job(words[1], words + 2);
    if (count >= 2 && only_shows(words[1])) return show(words[1], words + 2);
    if (is(name, "potluck")) return refuse_in_shell();
    if (count == 3 && is(words[1], "typed")) run_typed(words[2]);
    if (count == 3 && is(words[1], "supervise")) return supervise(words[2]);
    if (count == 4 && is(words[1], "keep")) return keep(words[2], words[3]);
    if (count == 3 && is(words[1], "apply")) apply_spec(read_spec(atoi(words[2])), NULL);
    if ((count == 4 || count == 5) && is(words[1], "network")) return hold_network(words[2], words[3], words[4]);
    if (count >= 5 && count <= 7 && is(words[1], "mount"))
        return hold_mount(words[2], words[3], is(words[4], "rw"), words[5], count == 7 ? words[6] : NULL);
    if (count == 3 && is(words[1], "files")) return serve_files(words[2]);
    if (count == 3 && is(words[1], "connect")) return forward_to(atoi(words[2]));
    if (count >= 3 && is(words[1], "detach")) detach(words + 2);
    fputs("usage: potluck-native run|alloc|batch|mpiexec|shell|nodes|jobs|why WORD...\n"
          "       potluck-native typed LINE | supervise DIRECTORY\n"
          "  | keep DIRECTORY SOCKET | apply DESCRIPTOR | network SOCKET ADDRESS [USER]\n"
          "  | mount SOCKET DIRECTORY ro|rw [USER [MOUNTS]] | files SOCKET | connect PORT | detach PROGRAM...\n",
          stderr);
    return USAGE;
}
