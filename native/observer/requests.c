// Follows nonblocking operations from their start to their completion, in a hash table by their handles.
#include "observer.h"

#include <stdlib.h>

enum { MOST_REQUESTS = MAX_REQUESTS * 3 / 4 };
enum { LENGTH_AT, FLAG_AT, DONE_AT, INDEXES_AT, STATUSES_AT };

static int request_count, wildcard_count;

// A call's requests as they were before it, and statuses in place of those that the program ignores.
static word *handles;
static char *statuses;
static int capacity;

static size_t home_of(uint64_t handle) {
    return (size_t)(handle * UINT64_C(0x9e3779b97f4a7c15) >> 40) % MAX_REQUESTS;
}

static struct operation *slot_of(word handle) {
    size_t at = home_of(handle);
    while (memory->requests[at].kind != FREE && memory->requests[at].handle != handle) at = (at + 1) % MAX_REQUESTS;
    return &memory->requests[at];
}

// Entries that had to pass this one move up, so that a search can stop at the first free slot.
static void remove_request(struct operation *request) {
    if (request->kind == FREE) return;
    request_count--;
    wildcard_count -= has_wildcard(request);
    size_t gap = (size_t)(request - memory->requests);
    for (size_t at = (gap + 1) % MAX_REQUESTS; memory->requests[at].kind != FREE; at = (at + 1) % MAX_REQUESTS) {
        if ((at - home_of(memory->requests[at].handle)) % MAX_REQUESTS < (at - gap) % MAX_REQUESTS) continue;
        memory->requests[gap] = memory->requests[at];
        gap = at;
    }
    memory->requests[gap].kind = FREE;
}

// Sends that were complete at once may all have one handle.
void add_request(word request, struct operation operation) {
    operation.handle = handle_at(request, 0);
    operation.awaited_in = 0;
    remove_request(slot_of((word)operation.handle));
    if (request_count == MOST_REQUESTS) {
        memory->doubts |= LOST_TRACK;
        return;
    }
    *slot_of((word)operation.handle) = operation;
    request_count++;
    wildcard_count += has_wildcard(&operation);
}

static bool make_room(int count) {
    if (count <= capacity) return true;
    free(handles);
    handles = malloc(2 * (size_t)count * (sizeof *handles + mpi.status_size));
    capacity = handles ? 2 * count : 0;
    statuses = (char *)(handles + capacity);
    return handles != NULL;
}

static void complete(word handle, word status) {
    struct operation *request = slot_of(handle);
    if (request->kind == FREE || request->kind & IDLE) return;
    if ((request->kind & KIND_MASK) == RECEIVE) note_receive(request, status);
    if (request->kind & PERSISTENT) request->kind |= IDLE;
    else remove_request(request);
}

// False if one of them is not followed.
static bool await(word requests, int count) {
    bool are_known = true;
    for (int i = 0; i < count; i++) {
        struct operation *request = slot_of(handles[i] = handle_at(requests, i));
        if (request->kind != FREE) request->awaited_in = memory->calls;
        else are_known &= handles[i] == mpi.no_request;
    }
    return are_known;
}

int observe_completion(struct invocation *in) {
    bool is_single = in->call->at[LENGTH_AT] < 0;
    int count = is_single ? 1 : (int)in->words[0];
    word requests = in->words[is_single ? 0 : 1], *status = &in->words[in->call->at[STATUSES_AT]];
    if (count <= 0 || !requests) return invoke(in);
    if (!make_room(count)) {
        memory->doubts |= LOST_TRACK;
        return invoke(in);
    }
    const int *flag = (const int *)argument(in, FLAG_AT), *done = (const int *)argument(in, DONE_AT);
    const int *indexes = (const int *)argument(in, INDEXES_AT);
    bool are_known = await(requests, count);
    if (is_checking && !are_known) extras->gaps |= SOME_REQUESTS;
    if (wildcard_count > 0 && *status == mpi.ignored_status) *status = (word)statuses;
    int result = wait_in(in, flag ? NOT_KNOWN : !indexes ? ALL : are_known ? ONE : NOT_KNOWN);
    if (result != 0 || (flag && !*flag)) return result;
    int completed = done ? *done : indexes ? 1 : count;
    for (int i = 0; i < completed; i++) {
        int index = indexes ? indexes[i] : i;
        if (index >= 0 && index < count) complete(handles[index], *status + (word)i * mpi.status_size);
    }
    return result;
}

int observe_start(struct invocation *in) {
    int result = invoke(in), count = in->call->at[0] < 0 ? 1 : (int)argument(in, 0);
    for (int i = 0; result == 0 && i < count; i++) {
        struct operation *request = slot_of(handle_at(argument(in, 1), i));
        request->kind &= ~IDLE;
        if ((request->kind & KIND_MASK) != SEND) continue;
        note_send(request);
        note_bytes(request);
    }
    return result;
}

int observe_request_free(struct invocation *in) {
    if (!in->words[0]) return invoke(in);
    struct operation *request = slot_of(handle_at(in->words[0], 0));
    // Its message may still arrive, and is not counted then.
    if ((request->kind & (KIND_MASK | IDLE)) == RECEIVE) memory->doubts |= LOST_TRACK;
    remove_request(request);
    return invoke(in);
}

// Whether the message went is then not known.
int observe_cancel(struct invocation *in) {
    memory->doubts |= LOST_TRACK;
    return invoke(in);
}
