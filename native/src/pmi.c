#include "pmi.h"
#include "roles.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

struct pmi intercept_pmi(void) {
    const char *number = getenv("PMI_FD");
    if (!number || getenv("OMPI_COMM_WORLD_RANK")) return (struct pmi){.launcher = -1, .rank = -1, .ranks_end = -1};
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "cannot make a socket");
    return (struct pmi){.launcher = atoi(number), .rank = ends[0], .ranks_end = ends[1]};
}

void hand_pmi_to_rank(const struct pmi *pmi) {
    if (pmi->launcher >= 0) move_descriptor(pmi->ranks_end, pmi->launcher);
}

// A command is written in one piece, and the next waits for its answer. Versions 1 and 2 of PMI have these words alike.
static void note_command(struct pmi *pmi, const char *bytes, size_t length) {
    static const char *const commands[] = {"cmd=init", "cmd=finalize", "cmd=abort"};
    pmi->was_used = true;
    for (int i = 0; i < 3; i++)
        if (memmem(bytes, length, commands[i], strlen(commands[i]))) pmi->is_open = i == 0;
}

// Hydra lays the launcher's PATH over a worker's, so there the wrapper is found by a variable that the launcher lacks.
#define FIND_WRAPPER                                                                                                   \
    "arg1=-c\narg2=exec \"${POTLUCK_WRAPPERS:+$POTLUCK_WRAPPERS/}" SPAWN_WRAPPER "\" \"$0\" \"$@\"\narg3=%s\n"
enum { ADDED_ARGUMENTS = 3 };

// Gives what stands for one line of a request to spawn, so that the program is started through its wrapper.
static char *with_wrapper(const char *line, const char **program) {
    int number, end = 0;
    if (strncmp(line, "execname=", strlen("execname=")) == 0) {
        *program = line + strlen("execname=");
        return format("execname=/bin/sh\n");
    }
    if (sscanf(line, "argcnt=%5d", &number) == 1)
        return number == 0 ? format("argcnt=%d\n" FIND_WRAPPER, ADDED_ARGUMENTS, *program)
                           : format("argcnt=%d\n", number + ADDED_ARGUMENTS);
    if (sscanf(line, "arg%5d=%n", &number, &end) != 1 || end == 0) return format("%s\n", line);
    return number == 1 ? format(FIND_WRAPPER "arg%d=%s\n", *program, 1 + ADDED_ARGUMENTS, line + end)
                       : format("arg%d=%s\n", number + ADDED_ARGUMENTS, line + end);
}

// Holds a request to spawn until it is whole. False if the bytes are no part of one.
static bool pass_spawn(struct pmi *pmi, const char *bytes, size_t length) {
    static const char first[] = "mcmd=spawn", last[] = "endcmd\n";
    struct queue *request = &pmi->spawn;
    bool begins = length >= strlen(first) && memcmp(bytes, first, strlen(first)) == 0 && getenv("POTLUCK_SPAWNS");
    if (request->end == 0 && !begins) return false;
    put_bytes(request, bytes, length);
    if (memcmp(request->memory + request->end - strlen(last), last, strlen(last)) != 0) return true;

    request->memory[request->end - 1] = 0;
    struct queue changed = {0};
    const char *program = "";
    for (char *rest = request->memory, *line; (line = strsep(&rest, "\n"));) {
        char *lines = with_wrapper(line, &program);
        put_bytes(&changed, lines, strlen(lines));
        free(lines);
    }
    write_all(pmi->launcher, changed.memory, changed.end);
    free(changed.memory);
    request->end = 0;
    return true;
}

// False at the end of `from`.
static bool pass_on(struct pmi *pmi, int from, int to) {
    char bytes[4096];
    ssize_t count;
    while ((count = recv(from, bytes, sizeof bytes, MSG_DONTWAIT)) > 0) {
        if (from == pmi->rank && pass_spawn(pmi, bytes, (size_t)count)) continue;
        if (from == pmi->rank) note_command(pmi, bytes, (size_t)count);
        write_all(to, bytes, (size_t)count);
    }
    return count < 0 && errno == EAGAIN;
}

void pass_pmi(struct pmi *pmi) {
    if (pmi->rank < 0) return;
    if (!pass_on(pmi, pmi->rank, pmi->launcher) || !pass_on(pmi, pmi->launcher, pmi->rank))
        close_descriptor(&pmi->rank);
}
