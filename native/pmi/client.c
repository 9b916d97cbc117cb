// The library through which a rank of Open MPI 4 speaks version 1 of PMI to its supervisor. Open MPI loads it with its
// plug-in for Flux, and calls only these functions. What a rank puts travels with its next barrier, and the barrier's
// end brings what all ranks have put, so a get asks nobody.
#include "../observer/rank_socket.h"
#include "../src/pmi_messages.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PMI_SUCCESS = 0, PMI_FAIL = -1, PMI_ERR_INVALID_KEY = 4 };
enum { NAME_BYTES = 64, KEY_BYTES = 64, VALUE_BYTES = 1024 };

_Static_assert(sizeof(struct header) == MESSAGE_HEADER, "the supervisor reads another header");

static int supervisor = -1;

// Open MPI waits at a barrier on one thread, and puts and gets on others.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct __attribute__((packed)) {
    struct header header;
    char pairs[MAX_PAIRS_BYTES];
} arrival;
static size_t put_length;
static void *keys; // a tree of them; each is followed by its value

static int give(int *place, int number) {
    *place = number;
    return number < 0 ? PMI_FAIL : PMI_SUCCESS;
}

// Succeeds when the supervisor lets the rank go on.
static int ask(char kind, int number) {
    bool is_told = tell_supervisor(supervisor, kind, (uint64_t)number, 0);
    return is_told && await_supervisor(supervisor, GO_ON, NULL) == 0 ? PMI_SUCCESS : PMI_FAIL;
}

int PMI_Init(int *spawned) {
    *spawned = 0;
    supervisor = connect_to_supervisor();
    return supervisor < 0 ? PMI_FAIL : ask(PMI_JOIN, number_in("POTLUCK_RANK"));
}

int PMI_Initialized(int *initialized) {
    return give(initialized, supervisor >= 0);
}

// The answer says that the supervisor knows of it before it learns of the rank's end.
int PMI_Finalize(void) {
    return ask(PMI_FINALIZE, 0);
}

// It waits to be killed with the others. If it left first, they would complain of that, and abort with other statuses.
int PMI_Abort(int status, const char *words) {
    (void)words;
    struct pollfd end = {.fd = supervisor, .events = POLLRDHUP};
    if (tell_supervisor(supervisor, PMI_ABORT, (uint64_t)(status & 0xff), 0))
        while (poll(&end, 1, -1) < 0 && errno == EINTR) continue;
    _exit(status);
}

int PMI_Get_rank(int *rank) {
    return give(rank, number_in("OMPI_COMM_WORLD_RANK"));
}

int PMI_Get_size(int *size) {
    return give(size, number_in("OMPI_COMM_WORLD_SIZE"));
}

int PMI_Get_universe_size(int *size) {
    return give(size, number_in("OMPI_UNIVERSE_SIZE"));
}

int PMI_Get_appnum(int *number) {
    return give(number, 0);
}

int PMI_Get_clique_size(int *size) {
    return give(size, number_in("OMPI_COMM_WORLD_LOCAL_SIZE"));
}

// The ranks of one host follow each other.
int PMI_Get_clique_ranks(int *ranks, int count) {
    int first = number_in("OMPI_COMM_WORLD_RANK") - number_in("OMPI_COMM_WORLD_LOCAL_RANK");
    for (int i = 0; i < count; i++) ranks[i] = first + i;
    return PMI_SUCCESS;
}

int PMI_KVS_Get_name_length_max(int *length) {
    return give(length, NAME_BYTES);
}

int PMI_KVS_Get_key_length_max(int *length) {
    return give(length, KEY_BYTES);
}

int PMI_KVS_Get_value_length_max(int *length) {
    return give(length, VALUE_BYTES);
}

int PMI_KVS_Get_my_name(char *name, int length) {
    return snprintf(name, (size_t)length, "potluck") < length ? PMI_SUCCESS : PMI_FAIL;
}

int PMI_KVS_Put(const char *name, const char *key, const char *value) {
    (void)name;
    pthread_mutex_lock(&lock);
    size_t room = sizeof arrival.pairs - put_length;
    size_t length = (size_t)snprintf(arrival.pairs + put_length, room, "%s%c%s", key, 0, value) + 1;
    if (length <= room) put_length += length;
    pthread_mutex_unlock(&lock);
    return length <= room ? PMI_SUCCESS : PMI_FAIL;
}

int PMI_KVS_Commit(const char *name) {
    (void)name;
    return PMI_SUCCESS;
}

static int compare_keys(const void *one, const void *other) {
    return strcmp(one, other);
}

int PMI_KVS_Get(const char *name, const char *key, char *value, int length) {
    (void)name;
    pthread_mutex_lock(&lock);
    const char *const *found = tfind(key, &keys, compare_keys);
    int needed = found ? snprintf(value, (size_t)length, "%s", *found + strlen(key) + 1) : 0;
    pthread_mutex_unlock(&lock);
    return !found ? PMI_ERR_INVALID_KEY : needed < length ? PMI_SUCCESS : PMI_FAIL;
}

// The ranks of a host share the file's pages, which stay mapped.
static bool learn_pairs(int file, size_t length) {
    const char *pairs = mmap(NULL, length, PROT_READ, MAP_PRIVATE, file, 0);
    if (pairs == MAP_FAILED || pairs[length - 1] != 0) return false;
    for (const char *key = pairs, *end = pairs + length; key < end;) {
        const char *value = key + strlen(key) + 1;
        const char **place = value < end ? tsearch(key, &keys, compare_keys) : NULL;
        if (!place) return false;
        *place = key;
        key = value + strlen(value) + 1;
    }
    return true;
}

// Open MPI waits here on the caller's own thread, and MPI_Finalize counts on messages moving meanwhile: another rank
// may still need a send that this one has begun and never waited for. That is rare, and ranks that keep waking
// slow the start of those that share their processor, so a barrier is first given the time that one usually takes.
static void make_progress_until_answered(void) {
    enum { USUAL_MILLIS = 250, PAUSE_MILLIS = 1 };
    int (*progress)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "opal_progress");
    struct pollfd answer = {.fd = supervisor, .events = POLLIN};
    for (int pause = USUAL_MILLIS; progress && poll(&answer, 1, pause) <= 0;) pause = progress() > 0 ? 0 : PAUSE_MILLIS;
}

int PMI_Barrier(void) {
    pthread_mutex_lock(&lock);
    arrival.header = header_of(PMI_ARRIVE, 0, 0, put_length);
    bool has_arrived = send_to_supervisor(supervisor, &arrival, sizeof arrival.header + put_length);
    put_length = 0;
    pthread_mutex_unlock(&lock);

    int file = -1;
    if (has_arrived) make_progress_until_answered();
    int64_t length = has_arrived ? await_supervisor(supervisor, GO_ON, &file) : -1;
    pthread_mutex_lock(&lock);
    bool is_over = length == 0 || (length > 0 && learn_pairs(file, (size_t)length));
    pthread_mutex_unlock(&lock);
    if (file >= 0) close(file);
    return is_over ? PMI_SUCCESS : PMI_FAIL;
}
