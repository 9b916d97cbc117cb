// The least server of PMI version 1 that starts a hello. `scripts/benchmark pmi` measures with it what potluck would
// gain without MPICH's mpiexec. It serves one job after another, of RANKS ranks with one on each host.
//
//   pmi-server PORT RANKS
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_RANKS = 64, MAX_KEYS = 4096, KEY_BYTES = 65, VALUE_BYTES = 1025 };

static struct { char key[KEY_BYTES], value[VALUE_BYTES]; } pairs[MAX_KEYS];
static int pair_count, ranks, connected, waiting, gone;
static struct pollfd sockets[MAX_RANKS + 1];

static void get(int fd, const char *key) {
    if (strcmp(key, "PMI_process_mapping") == 0) {
        dprintf(fd, "cmd=get_result rc=0 msg=success value=(vector,(0,%d,1))\n", ranks);
        return;
    }
    int i = 0;
    while (i < pair_count && strcmp(pairs[i].key, key) != 0) i++;
    if (i < pair_count) dprintf(fd, "cmd=get_result rc=0 msg=success value=%s\n", pairs[i].value);
    else dprintf(fd, "cmd=get_result rc=-1 msg=missing value=unknown\n");
}

static void answer(int fd, const char *line) {
    char key[KEY_BYTES];
    if (pair_count < MAX_KEYS && sscanf(line, "cmd=put kvsname=%*s key=%64s value=%1024[^\n]", pairs[pair_count].key,
                                        pairs[pair_count].value) == 2) {
        pair_count++;
        dprintf(fd, "cmd=put_result rc=0 msg=success\n");
    } else if (sscanf(line, "cmd=get kvsname=%*s key=%64s", key) == 1) get(fd, key);
    else if (strstr(line, "cmd=init ")) dprintf(fd, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n");
    else if (strstr(line, "cmd=get_maxes")) dprintf(fd, "cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=1024\n");
    else if (strstr(line, "cmd=get_appnum")) dprintf(fd, "cmd=appnum appnum=0\n");
    else if (strstr(line, "cmd=get_my_kvsname")) dprintf(fd, "cmd=my_kvsname kvsname=trial\n");
    else if (strstr(line, "cmd=finalize")) dprintf(fd, "cmd=finalize_ack\n");
    else if (!strstr(line, "cmd=barrier_in")) shutdown(fd, SHUT_RDWR);
    else if (++waiting == ranks)
        for (; waiting > 0; waiting--) dprintf(sockets[waiting].fd, "cmd=barrier_out\n");
}

// A command comes in one piece, and the next waits for its answer.
static void serve(struct pollfd *rank) {
    char line[2 * VALUE_BYTES] = "";
    if (read(rank->fd, line, sizeof line - 1) > 0) {
        answer(rank->fd, line);
        return;
    }
    close(rank->fd);
    rank->fd = -1;
    if (++gone == connected) pair_count = connected = waiting = gone = 0;
}

int main(int argc, char **argv) {
    if (argc != 3 || (ranks = atoi(argv[2])) > MAX_RANKS) return 2;
    int on = 1, listener = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)atoi(argv[1]))};
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 || listen(listener, MAX_RANKS) != 0) return 1;
    sockets[0] = (struct pollfd){.fd = listener, .events = POLLIN};
    while (poll(sockets, (nfds_t)connected + 1, -1) > 0) {
        for (int i = 1; i <= connected; i++)
            if (sockets[i].revents) serve(&sockets[i]);
        if (sockets[0].revents && connected < ranks)
            sockets[++connected] = (struct pollfd){.fd = accept(listener, NULL, NULL), .events = POLLIN};
    }
    return 1;
}
