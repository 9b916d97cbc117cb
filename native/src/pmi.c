#include "pmi.h"
#include "system.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

struct pmi intercept_pmi(void) {
    const char *number = getenv("PMI_FD");
    if (!number || getenv("OMPI_COMM_WORLD_RANK")) return (struct pmi){-1, -1, -1, false};
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "cannot make a socket");
    return (struct pmi){atoi(number), ends[0], ends[1], false};
}

void hand_pmi_to_rank(const struct pmi *pmi) {
    if (pmi->launcher >= 0) move_descriptor(pmi->ranks_end, pmi->launcher);
}

// A command is written in one piece, and the next waits for its answer. Versions 1 and 2 of PMI have these words alike.
static void note_command(struct pmi *pmi, const char *bytes, size_t length) {
    static const char *const commands[] = {"cmd=init", "cmd=finalize", "cmd=abort"};
    for (int i = 0; i < 3; i++)
        if (memmem(bytes, length, commands[i], strlen(commands[i]))) pmi->is_open = i == 0;
}

// False at the end of `from`.
static bool pass_on(struct pmi *pmi, int from, int to) {
    char bytes[4096];
    ssize_t count;
    while ((count = recv(from, bytes, sizeof bytes, MSG_DONTWAIT)) > 0) {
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
