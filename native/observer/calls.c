// Defines MPI's functions. Each has its MPI_ and its PMPI_ name, since Fortran's bindings call either.
//
// mpi4py takes it that MPI has a function if the name is defined. So those for large counts are defined only with
// LARGE_COUNTS, for an MPI that has them.
#include "observer.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#if defined LARGE_COUNTS && UINTPTR_MAX > UINT32_MAX
#define COUNTED(name, ...) CALL(name, __VA_ARGS__) DEFINE(name##_c, name, true, __VA_ARGS__)
#else
#define COUNTED CALL
#endif
#define CALL(name, ...) DEFINE(name, name, false, __VA_ARGS__)

enum {
#define DEFINE(symbol, ...) INDEX_##symbol,
#include "calls.h"
#undef DEFINE
    CALLS
};

static const struct call calls[CALLS] = {
#define DEFINE(symbol, name, large, observe, ...) {"MPI_" #name, observe, {__VA_ARGS__}, large},
#include "calls.h"
#undef DEFINE
};

static function *real_functions[CALLS][2];
static bool is_observing;
static clockid_t time_source = CLOCK_MONOTONIC_COARSE;

// Only the thread that initialized MPI is observed.
static __thread enum { OTHER_THREAD, OUTSIDE, INSIDE } thread __attribute__((tls_model("initial-exec")));

uint64_t now_nanos(void) {
    struct timespec time;
    clock_gettime(time_source, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// The coarse clock is several times quicker to read. It moves with the kernel's tick, so long sums are still right.
void observe_this_thread(bool precisely) {
    if (precisely) time_source = CLOCK_MONOTONIC;
    thread = OUTSIDE;
    is_observing = true;
}

void stop_observing(void) {
    is_observing = false;
}

static const char *symbol_of(const struct call *call, bool is_profiling_name, char *text, size_t size) {
    snprintf(text, size, "%s%s%s", is_profiling_name ? "P" : "", call->name, call->has_large_count ? "_c" : "");
    return text;
}

bool has_other_profiler(void) {
    const void *library = module_of(find_next("PMPI_Init")), *guard = module_of(dlsym(RTLD_NEXT, "potluck_guard"));
    dlerror();
    for (const struct call *call = calls; call < calls + CALLS; call++) {
        // The Finalize shim is none.
        if (call->observe == observe_finalize) continue;
        char text[64];
        const char *symbol = symbol_of(call, false, text, sizeof text);
        const void *first = dlsym(RTLD_DEFAULT, symbol), *next = find_next(symbol);
        if (!is_ours(first) && is_definition(first)) return true;
        if (next && module_of(next) != library && module_of(next) != guard) return true;
    }
    return false;
}

int wait_in(struct invocation *in, enum needs needs) {
    memory->needs = (int32_t)needs;
    int result = invoke(in);
    memory->needs = NOT_KNOWN;
    return result;
}

static RARE function *find_real(int index, bool is_profiling_name) {
    char text[64];
    function *real = (function *)find_next(symbol_of(&calls[index], is_profiling_name, text, sizeof text));
    if (real) return real_functions[index][is_profiling_name] = real;
    fprintf(stderr, "potluck: no library has %s; if it is an optional one, run the job with --no-observe\n", text);
    abort();
}

static INLINED int dispatch(int index, bool is_profiling_name, word *words, const void *caller) {
    struct invocation in = {&calls[index], real_functions[index][is_profiling_name], words, -1};
    if (!in.real) in.real = find_real(index, is_profiling_name);
    if (in.call->observe == observe_init) return observe_init(&in);
    if (!is_observing) return invoke(&in);
    if (thread != OUTSIDE) {
        if (thread == OTHER_THREAD) memory->doubts |= OTHER_THREADS;
        // A library may free a handle of its own in a callback, and MPI then gives that to another object.
        bool frees = in.call->observe == observe_comm_free || in.call->observe == observe_type_free;
        if (thread == INSIDE && frees) return in.call->observe(&in);
        return invoke(&in);
    }
    thread = INSIDE;
    memory->calls++;
    in.site = find_site(in.call, caller, (const void *const *)words);
    if (is_checking) check_input(memory->site, in.site);
    memory->site = in.site;
    uint64_t entered_at = memory->entered_at = now_nanos();
    memory->phase = IN_MPI;
    int result = calls[index].observe ? calls[index].observe(&in) : invoke(&in);
    thread = OUTSIDE;
    if (!is_observing) return result;
    memory->phase = COMPUTING;
    if (result != 0) memory->doubts |= LOST_TRACK;
    uint64_t nanos = now_nanos() - entered_at;
    memory->nanos_in_mpi += nanos;
    memory->sites[in.site].nanos += nanos;
    memory->sites[in.site].count++;
    if (extras) note_span(in.site, entered_at, entered_at + nanos);
    return result;
}

static __attribute__((noinline)) int dispatch_any(int index, bool is_profiling_name, word *words, const void *caller) {
    return dispatch(index, is_profiling_name, words, caller);
}

// These get code of their own. For all, that would take too long to compile.
static INLINED bool is_frequent(int index) {
    return index == INDEX_Send || index == INDEX_Recv || index == INDEX_Isend || index == INDEX_Irecv;
}

#define EXPORT(symbol, index, is_profiling_name)                                                                       \
    EXPORTED function symbol;                                                                                          \
    __attribute__((flatten)) int symbol(word a, word b, word c, word d, word e, word f, word g, word h, word i,        \
                                        word j, word k, word l) {                                                      \
        word words[WORDS] = {a, b, c, d, e, f, g, h, i, j, k, l};                                                      \
        const void *caller = __builtin_return_address(0);                                                              \
        return is_frequent(index) && !is_profiling_name ? dispatch(index, false, words, caller)                        \
                                                        : dispatch_any(index, is_profiling_name, words, caller);       \
    }
#define DEFINE(symbol, ...) EXPORT(MPI_##symbol, INDEX_##symbol, false) EXPORT(PMPI_##symbol, INDEX_##symbol, true)
#include "calls.h"
