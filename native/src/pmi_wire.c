#include "pmi_wire.h"
#include "job_socket.h"
#include "pmi_messages.h"
#include "pmi_pairs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// Which ranks share a host, in PMI's own words. Only a step that is served so has it.
#define MAPPING "POTLUCK_PMI_MAPPING"
// MPICH names the step's shared memory after this.
#define NAME "POTLUCK_PMI_NAME"

enum { MAX_LINE = 4096 };

struct pmi_wire offer_pmi(int rank) {
    int ends[2] = {-1, -1};
    if (getenv(MAPPING)) must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "cannot make a socket");
    return (struct pmi_wire){.rank = ends[0], .ranks_end = ends[1], .supervisor = -1, .number = rank};
}

void hand_wire_to_rank(const struct pmi_wire *wire) {
    if (wire->ranks_end < 0) return;
    fcntl(wire->ranks_end, F_SETFD, 0);
    setenv("PMI_FD", format("%d", wire->ranks_end), true);
    unsetenv(MAPPING);
    unsetenv(NAME);
}

int awaited_for_wire(const struct pmi_wire *wire) {
    return wire->is_at_barrier ? wire->supervisor : wire->rank;
}

static void reply(const struct pmi_wire *wire, const char *words, const char *value) {
    char *line = format("cmd=%s%s\n", words, value);
    write_all(wire->rank, line, strlen(line));
    free(line);
}

// Gives a copy of that field of the line, which is empty if it has none.
static char *field(const char *line, const char *name) {
    const char *found = strstr(line, name);
    found = found ? found + strlen(name) : "";
    return format("%.*s", (int)strcspn(found, " "), found);
}

static bool ask(const struct pmi_wire *wire, int kind, int number) {
    return send_message(wire->supervisor, (struct message){.kind = kind, .first = number}) &&
           receive_answer(wire->supervisor, NULL).kind == GO_ON;
}

static bool join(struct pmi_wire *wire) {
    char *directory = directory_of(started_as());
    if (wire->supervisor < 0) wire->supervisor = connect_in(directory, JOB_SOCKET);
    free(directory);
    return ask(wire, PMI_JOIN, wire->number);
}

static void put(struct pmi_wire *wire, const char *key, const char *value) {
    bool fits = wire->put.end + strlen(key) + strlen(value) + 2 <= MAX_PAIRS_BYTES;
    if (fits) put_bytes(&wire->put, key, strlen(key) + 1);
    if (fits) put_bytes(&wire->put, value, strlen(value) + 1);
    reply(wire, "put_result rc=", fits ? "0" : "-1 msg=too_much_before_a_barrier");
}

static void get(const struct pmi_wire *wire, const char *key) {
    const char *value = strcmp(key, "PMI_process_mapping") == 0 ? getenv(MAPPING) : value_of(key);
    if (value) reply(wire, "get_result rc=0 value=", value);
    else reply(wire, "get_result rc=-1 msg=key_not_found", "");
}

static void arrive(struct pmi_wire *wire) {
    wire->is_at_barrier =
        send_message(wire->supervisor, (struct message){.kind = PMI_ARRIVE, .rest = queued(&wire->put)});
    wire->put.end = 0;
}

static void leave_barrier(struct pmi_wire *wire) {
    int descriptors[ASSIGNED_DESCRIPTORS] = {-1, -1, -1, -1};
    struct message end = receive_answer(wire->supervisor, descriptors);
    bool is_over = end.kind == GO_ON && learn_pairs(descriptors[0], (size_t)end.first);
    close_descriptor(&descriptors[0]);
    wire->is_at_barrier = false;
    if (is_over) reply(wire, "barrier_out rc=0", "");
    else close_descriptor(&wire->rank);
}

// MPICH returns from MPI_Abort, and counts on being killed before the program gets any further.
static void abort_step(struct pmi_wire *wire, int status) {
    kill(wire->program, SIGKILL);
    ask(wire, PMI_ABORT, status);
}

static void answer(struct pmi_wire *wire, const char *line) {
    char *command = field(line, "cmd="), *key = field(line, " key="), *value = field(line, " value=");
    char *status = field(line, " exitcode=");
    if (strcmp(command, "init") == 0)
        reply(wire, "response_to_init pmi_version=1 pmi_subversion=1 rc=", join(wire) ? "0" : "-1");
    else if (strcmp(command, "get_maxes") == 0)
        reply(wire, "maxes rc=0 kvsname_max=256 keylen_max=64 vallen_max=1024", "");
    else if (strcmp(command, "get_appnum") == 0) reply(wire, "appnum rc=0 appnum=0", "");
    else if (strcmp(command, "get_universe_size") == 0) reply(wire, "universe_size rc=0 size=-1", "");
    else if (strcmp(command, "get_my_kvsname") == 0) reply(wire, "my_kvsname rc=0 kvsname=", getenv(NAME));
    else if (strcmp(command, "put") == 0) put(wire, key, value);
    else if (strcmp(command, "get") == 0) get(wire, key);
    else if (strcmp(command, "barrier_in") == 0) arrive(wire);
    else if (strcmp(command, "finalize") == 0 && ask(wire, PMI_FINALIZE, 0)) reply(wire, "finalize_ack rc=0", "");
    else if (strcmp(command, "abort") == 0) abort_step(wire, atoi(status));
    else close_descriptor(&wire->rank);
    free(command);
    free(key);
    free(value);
    free(status);
}

void serve_wire(struct pmi_wire *wire) {
    if (wire->is_at_barrier && poll(&(struct pollfd){.fd = wire->supervisor, .events = POLLIN}, 1, 0) > 0)
        leave_barrier(wire);
    while (wire->rank >= 0 && !wire->is_at_barrier) {
        struct bytes waiting = queued(&wire->lines);
        char *end = waiting.length > 0 ? memchr(waiting.start, '\n', waiting.length) : NULL;
        if (end) {
            *end = 0;
            wire->lines.start += (size_t)(end + 1 - waiting.start);
            answer(wire, waiting.start);
            continue;
        }
        ssize_t count = recv(wire->rank, make_room(&wire->lines, MAX_LINE), MAX_LINE, MSG_DONTWAIT);
        if (count < 0 && errno == EAGAIN) return;
        if (count <= 0 || waiting.length > MAX_LINE) close_descriptor(&wire->rank);
        else wire->lines.end += (size_t)count;
    }
}
