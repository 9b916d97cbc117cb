// The memory that the observer writes and the node's agent reads; see Java's ObserverMemory. It has one layout for 32
// and 64 bits. Ranks are always those of MPI_COMM_WORLD.
#pragma once

#include <stdint.h>

enum {
    LAYOUT = 2,
    MAX_MPI_THREADS = 18,
    MAX_FRAMES = 48,
    MAX_COMMUNICATORS = 128,
    MAX_MODULES = 64,
    MAX_PATH = 256,
    MAX_SITES = 1024,
    MAX_REQUESTS = 1024,
    RECENT_COLLECTIVES = 4,
    CHANNELS = 7,
    MAX_TYPES = 64,
    MAX_USES = 2048,
    MAX_SPANS = 8192,
};

enum phase { BEFORE_INIT = 1, COMPUTING, IN_MPI, FINALIZED, STEPPED_ASIDE };

// Which of the awaited operations must complete before the current call can return.
enum needs { NOT_KNOWN, ALL, ONE, FINALIZE };

// Why the counts may be short.
enum doubt { OTHER_THREADS = 1, LOST_TRACK = 2 };

enum kind { FREE, SEND, RECEIVE, COLLECTIVE, KIND_MASK = 3, PERSISTENT = 4, IDLE = 8, BUFFERED = 16 };

// In place of a rank or a tag.
enum { ANY = -1, NOBODY = -2, UNKNOWN = -3 };

enum { NO_COMMUNICATOR, WORLD };

// An address in a program or library, or a line of a Python file. A negative module is not known.
struct place {
    uint64_t offset;
    int32_t module, line;
};

struct frame {
    struct place place;
    char symbol[48];
};

// One MPI function, as called from one place.
struct site {
    char call[32];
    struct place place;
    uint64_t count, nanos;
};

struct operation {
    uint64_t handle;
    uint64_t awaited_in; // the value of `calls` in the last call that waited for it
    uint64_t elements, bytes;
    int32_t kind, site;
    int32_t peer; // of a collective: its root
    int32_t tag;
    uint32_t communicator;
    uint32_t number; // of a collective: how many its communicator had had before; of a message: its type's
};

struct communicator {
    uint32_t id; // the same on all its ranks
    uint32_t size, collectives;
    int32_t made_at;
    struct {
        int32_t site, root;
    } recent[RECENT_COLLECTIVES];
};

// A message's key is its communicator, then its tag. Where one message is still to be received, the difference of the
// two ranks' sums is its key.
struct channel {
    uint32_t sent, received;
    uint64_t sent_keys, received_keys, last_sent_key, last_elements;
    int32_t last_site, unused;
};

struct peer {
    uint64_t bytes, messages;
    struct channel channels[CHANNELS]; // by tag
};

struct memory {
    uint32_t layout, phase;
    uint64_t calls;
    uint64_t started_at, entered_at, ended_at; // in nanoseconds of the monotonic clock
    uint64_t nanos_in_mpi, collective_bytes;
    int32_t site; // of the current call, or else the last
    int32_t needs, doubts;
    int32_t process; // as the job sees it
    int32_t futex_call, ranks, site_count, module_count;
    int32_t traces, frame_count;
    int32_t fatal_signal, stack_overflowed;
    int32_t mpi_threads[MAX_MPI_THREADS];
    struct operation blocking[2];
    struct frame frames[MAX_FRAMES];
    struct communicator communicators[MAX_COMMUNICATORS];
    char modules[MAX_MODULES][MAX_PATH];
    struct site sites[MAX_SITES];
    struct operation requests[MAX_REQUESTS];
    struct peer peers[];
};

enum { ANY_TYPE };

// What the tallies lack.
enum gap { SOME_MESSAGES = 1, SOME_COLLECTIVES = 2, SOME_REQUESTS = 4 };

// Calls from one site that were alike; see Java's RankChecks.
struct use {
    uint64_t bytes, other_bytes, count;
    uint32_t first, last, stride;
    int32_t kind, site, peer;
    uint32_t group, type;
};

// One call, or several short ones that took `nanos` together.
struct span {
    uint64_t start, end, nanos;
    int32_t site;
    uint32_t count;
};

// It follows the peers, only with --check or --trace.
struct extras {
    int32_t is_checking, gaps, type_count, span_count;
    int32_t has_read_input, before_input, after_input, unused; // between which sites
    struct {
        char name[28];
        int32_t size;
    } types[MAX_TYPES]; // from number 1 on
    struct use uses[MAX_USES];
    struct span spans[MAX_SPANS];
};

_Static_assert(sizeof(struct memory) == 148768 && sizeof(struct peer) == 352, "ObserverMemory.java has these sizes");
_Static_assert(sizeof(struct extras) == 378912, "ObserverExtras.java has this size");
