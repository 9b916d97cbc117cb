// The library through which Open MPI 4 speaks PMI version 1, as it does under Flux. It belongs to pmi-server.c.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char reply[2048];

static int variable(const char *name) {
    const char *value = getenv(name);
    return value ? atoi(value) : -1;
}

static int await_reply(void) {
    ssize_t count = read(variable("PMI_FD"), reply, sizeof reply - 1);
    if (count <= 0) return -1;
    reply[count - 1] = 0;
    return strstr(reply, "rc=-1") ? 4 : 0;
}

static int give(int *place, int value) {
    *place = value;
    return 0;
}

int PMI_Init(int *spawned) {
    return give(spawned, 0);
}
int PMI_Initialized(int *initialized) {
    return give(initialized, 1);
}
int PMI_Finalize(void) {
    return 0;
}
int PMI_Abort(int status, const char *message) {
    exit(fputs(message, stderr) < 0 ? 1 : status);
}
int PMI_Get_rank(int *rank) {
    return give(rank, variable("PMI_RANK"));
}
int PMI_Get_size(int *size) {
    return give(size, variable("PMI_SIZE"));
}
int PMI_Get_universe_size(int *size) {
    return PMI_Get_size(size);
}
int PMI_Get_appnum(int *number) {
    return give(number, 0);
}
int PMI_Get_clique_size(int *size) {
    return give(size, 1);
}
int PMI_Get_clique_ranks(int *ranks, int length) {
    return length < 1 ? -1 : PMI_Get_rank(ranks);
}
int PMI_KVS_Get_name_length_max(int *length) {
    return give(length, 256);
}
int PMI_KVS_Get_key_length_max(int *length) {
    return give(length, 64);
}
int PMI_KVS_Get_value_length_max(int *length) {
    return give(length, 1024);
}
int PMI_KVS_Get_my_name(char *name, int length) {
    return snprintf(name, (size_t)length, "trial") < 0;
}
int PMI_KVS_Commit(const char *name) {
    return name ? 0 : -1;
}

int PMI_KVS_Put(const char *name, const char *key, const char *value) {
    dprintf(variable("PMI_FD"), "cmd=put kvsname=%s key=%s value=%s\n", name, key, value);
    return await_reply();
}

int PMI_KVS_Get(const char *name, const char *key, char *value, int length) {
    dprintf(variable("PMI_FD"), "cmd=get kvsname=%s key=%s\n", name, key);
    int status = await_reply();
    const char *found = strstr(reply, "value=");
    if (status == 0 && found) snprintf(value, (size_t)length, "%s", found + strlen("value="));
    return status;
}

int PMI_Barrier(void) {
    dprintf(variable("PMI_FD"), "cmd=barrier_in\n");
    return await_reply();
}
