// A library that is preloaded into ranks. It stands before MPI's functions, and notes what the rank does in memory
// that the supervisor gives it. It sends no message, starts no thread, and changes no call's result.
//
// It is also loaded into shells, and Python loads MPI late and privately. So it includes no MPI header, and finds
// MPI and its binary interface at run time. With an MPI that it does not know, it only passes calls on.
#pragma once

#include "memory.h"

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

#define EXPORTED __attribute__((visibility("default")))
#define INLINED inline __attribute__((always_inline))
#define RARE __attribute__((noinline, cold))

// On Linux, each of MPI's arguments fills one register or stack slot, and a caller may pass more than are used. So
// one signature serves all functions.
typedef uintptr_t word;
enum { WORDS = 12 };
typedef int function(word, word, word, word, word, word, word, word, word, word, word, word);

struct invocation;
typedef int handler(struct invocation *);

struct call {
    const char *name;
    handler *observe;
    signed char at[5]; // for the handler; see calls.h
    bool has_large_count;
};

struct invocation {
    const struct call *call;
    function *real;
    word *words;
    int site;
};

static inline int invoke(const struct invocation *in) {
    const word *w = in->words;
    return in->real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]);
}

// The argument whose position is the call's parameter number `parameter`, or 0 if it has none.
static inline word argument(const struct invocation *in, int parameter) {
    return in->call->at[parameter] < 0 ? 0 : in->words[in->call->at[parameter]];
}

static inline int64_t count_in(const struct invocation *in, word count) {
    return in->call->has_large_count ? (int64_t)count : (int)count;
}

// start.c
extern struct memory *memory;
extern struct extras *extras; // null without --check and --trace
handler observe_init, observe_finalize;

// calls.c
uint64_t now_nanos(void);
void observe_this_thread(bool precisely);
void stop_observing(void);
bool has_other_profiler(void);
int wait_in(struct invocation *in, enum needs needs);

// library.c: the MPI that the process has loaded.
extern struct interface {
    bool has_pointers; // as its handles
    word world, no_communicator, no_request, ignored_status, in_place;
    int any_source, no_process;
    size_t status_size, source_offset;
    int (*comm_rank)(word, int *), (*comm_size)(word, int *), (*comm_test_inter)(word, int *);
    int (*comm_group)(word, void *), (*group_free)(void *), (*type_size)(word, int64_t *);
    int (*translate_ranks)(word, int, const int *, word, int *), (*type_name)(word, char *, int *);
} mpi;
void *find_next(const char *name);
const void *module_of(const void *address);
bool is_ours(const void *address);
bool is_definition(const void *address);
bool learn_interface(void);
uint64_t bytes_in(int64_t count, word type);
handler observe_type_free;

static inline word as_handle(word value) {
    return mpi.has_pointers ? value : (uint32_t)value;
}

static inline word handle_at(word array, int index) {
    return mpi.has_pointers ? ((const word *)array)[index] : ((const uint32_t *)array)[index];
}

// sites.c. `anchor` lies in the frame of the function that was called from `caller`.
int find_site(const struct call *call, const void *caller, const void *const *anchor);
struct place place_of(const void *address, const char **symbol);

// stacks.c
void catch_signals(void);

// communicators.c
struct group {
    struct group *next;
    word handle;
    uint32_t id, made;
    int size, own_rank;
    struct communicator *shown; // null if its collectives cannot be followed
    int world_ranks[];
};
void begin_communicators(void);
struct group *find_group(word handle);
struct group *group_with_id(uint32_t id);
struct group *adopt_group(word handle); // only for a handle that MPI has just accepted
int world_rank(const struct group *group, int rank);
void add_group(word handle, struct group *parent, int site);
handler observe_comm_free;

// collectives.c
handler observe_collective, observe_icollective, observe_comm_create;
enum shape { NO_DATA, EACH_GIVES, EACH_REDUCES, ROOT_GIVES, ROOT_DEALS, ROOT_DEALS_LIST, EACH_DEALS, EACH_DEALS_LIST };

// messages.c
handler observe_send, observe_isend, observe_recv, observe_irecv, observe_sendrecv, observe_probe;
void note_send(const struct operation *send);
void note_bytes(const struct operation *send);
void note_receive(const struct operation *receive, word status);

static inline bool has_wildcard(const struct operation *operation) {
    return (operation->kind & KIND_MASK) == RECEIVE && (operation->peer == ANY || operation->tag == ANY);
}

// requests.c
void add_request(word request, struct operation operation);
handler observe_completion, observe_start, observe_request_free, observe_cancel;

// check.c
extern bool is_checking;
uint32_t type_number(word type);
void tally(struct use use);
void check_input(int last_site, int next_site);

// trace.c
void begin_trace(void);
void note_span(int site, uint64_t start, uint64_t end);

#pragma GCC visibility pop
