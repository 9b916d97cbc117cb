#include "pmi_server.h"
#include "job_socket.h"
#include "loop.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static unsigned job_number;

void serve_pmi(int64_t job) {
    job_number = (unsigned)job;
}

bool serves_pmi(void) {
    return job_number != 0;
}

static void let_go_on(const struct pmi_client *client) {
    send_answer(*client->connection, (struct message){.kind = GO_ON}, NULL, 0);
}

bool join_pmi(struct pmi_client *client, const int *connection) {
    if (!serves_pmi() || client->state != PMI_ABSENT) return false;
    *client = (struct pmi_client){.state = PMI_JOINED, .connection = connection};
    let_go_on(client);
    return true;
}

bool obey_pmi(struct pmi_client *client, int64_t rank, struct message message) {
    if (message.kind == PMI_ARRIVE && client->state == PMI_JOINED) {
        client->state = PMI_WAITING;
        report((struct message){.kind = AT_BARRIER, .first = rank, .second = ++client->barriers, .rest = message.rest});
    } else if (message.kind == PMI_FINALIZE && client->state == PMI_JOINED) {
        client->state = PMI_FINALIZED;
        let_go_on(client);
    } else if (message.kind == PMI_ABORT && client->state != PMI_ABORTED) {
        client->state = PMI_ABORTED;
        report((struct message){.kind = ABORTED, .first = rank, .second = message.first & 0xff});
    } else {
        return false;
    }
    return true;
}

void release_from_barrier(struct pmi_client *client, int64_t barrier, int file, size_t length) {
    if (client->state != PMI_WAITING || client->barriers != barrier || !client->connection) return;
    client->state = PMI_JOINED;
    send_answer(*client->connection, (struct message){.kind = GO_ON, .first = (int64_t)length}, &file, 1);
}

void let_aborted_leave(const struct pmi_client *client) {
    if (client->state == PMI_ABORTED && client->connection) shutdown(*client->connection, SHUT_RDWR);
}

bool has_left_mpi_open(const struct pmi_client *client) {
    return client->state == PMI_JOINED || client->state == PMI_WAITING;
}

// The names are vader_segment.HOST.USER.JOB.RANK. A sandbox takes its own /dev/shm with it.
void remove_shared_memory(void) {
    static const char prefix[] = "vader_segment.";
    DIR *directory = serves_pmi() ? opendir("/dev/shm") : NULL;
    if (!directory) return;
    char *job = format(".%x.", job_number);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const char *name = entry->d_name;
        if (strncmp(name, prefix, strlen(prefix)) != 0) continue;
        const char *rank = strrchr(name, '.') + 1;
        if (memcmp(rank - strlen(job), job, strlen(job)) == 0) unlinkat(dirfd(directory), name, 0);
    }
    free(job);
    closedir(directory);
}
