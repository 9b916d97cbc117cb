// Finds the place in the user's program from which MPI was called, also through the bindings for Fortran and Python.
#include "observer.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

// The last sites are for calls from no known place, of which there is one for each function.
enum { TABLE_SIZE = 4096, SPARE_SITES = 192, MAX_BINDING_FRAMES = 12, MAX_BINDING_WORDS = 1024 };
enum { MAX_STACK_LOOKUPS = 1024 };

static struct caller {
    const struct call *call; // null while the entry is free
    const void *address;
    int line;
    enum { PROGRAM, BINDING, PYTHON } origin;
    int site;  // of a program
    int depth; // of a binding: how many words above the anchor its own return address lay last time
} callers[TABLE_SIZE];

static int caller_count;

static struct {
    int (*is_initialized)(void), (*lock)(void), (*line_of)(void *);
    void (*unlock)(int), (*release)(void *);
    void *(*frame)(void), *(*code_of)(void *), *(*attribute)(void *, const char *), *(*encode)(void *);
    char *(*text_of)(void *);
} python;

// A path that is too long keeps its end.
static int module_number(const char *path) {
    size_t length = strlen(path);
    if (length >= MAX_PATH) path += length - (MAX_PATH - 1);
    int count = memory->module_count;
    for (int i = 0; i < count && i < MAX_MODULES; i++)
        if (strcmp(memory->modules[i], path) == 0) return i;
    if (count < 0 || count >= MAX_MODULES) return -1;
    strcpy(memory->modules[count], path);
    return memory->module_count++;
}

struct place place_of(const void *address, const char **symbol) {
    Dl_info found;
    void *module = NULL;
    if (!dladdr1(address, &found, &module, RTLD_DL_LINKMAP) || !module) return (struct place){.module = -1};
    if (symbol) *symbol = found.dli_sname;
    return (struct place){(uintptr_t)address - ((struct link_map *)module)->l_addr, module_number(found.dli_fname), 0};
}

static struct caller *entry_for(const struct call *call, const void *address, int line) {
    size_t at = ((uintptr_t)address + (uintptr_t)line * 61 + ((uintptr_t)call >> 3)) % TABLE_SIZE;
    while (callers[at].call && (callers[at].call != call || callers[at].address != address || callers[at].line != line))
        at = (at + 1) % TABLE_SIZE;
    return &callers[at];
}

static bool is_full(void) {
    return caller_count >= MAX_SITES - SPARE_SITES;
}

static int add_site(const struct call *call, const void *address, int line, struct place place) {
    int number = memory->site_count;
    snprintf(memory->sites[number].call, sizeof memory->sites[number].call, "%s", call->name);
    memory->sites[number].place = place;
    memory->site_count++;
    caller_count++;
    *entry_for(call, address, line) = (struct caller){call, address, line, PROGRAM, number, 0};
    return number;
}

static int unknown_site(const struct call *call) {
    const struct caller *entry = entry_for(call, NULL, 0);
    return entry->call ? entry->site : add_site(call, NULL, 0, (struct place){.module = -1});
}

// A return address lies just after its call, which may be on the next line.
static int program_site(const struct call *call, const void *address) {
    const struct caller *entry = entry_for(call, address, 0);
    return entry->call ? entry->site : add_site(call, address, 0, place_of((const char *)address - 1, NULL));
}

static bool find_python(void) {
#define PYTHON_HAS(field, name) (python.field = (__typeof__(python.field))dlsym(RTLD_DEFAULT, name))
    return python.text_of ||
           (PYTHON_HAS(is_initialized, "Py_IsInitialized") && PYTHON_HAS(lock, "PyGILState_Ensure") &&
            PYTHON_HAS(unlock, "PyGILState_Release") && PYTHON_HAS(frame, "PyEval_GetFrame") &&
            PYTHON_HAS(code_of, "PyFrame_GetCode") && PYTHON_HAS(line_of, "PyFrame_GetLineNumber") &&
            PYTHON_HAS(attribute, "PyObject_GetAttrString") && PYTHON_HAS(release, "Py_DecRef") &&
            PYTHON_HAS(encode, "PyUnicode_EncodeFSDefault") && PYTHON_HAS(text_of, "PyBytes_AsString"));
}

static int add_python_site(const struct call *call, void *code, int line) {
    void *name = python.attribute(code, "co_filename"), *bytes = name ? python.encode(name) : NULL;
    int site = add_site(call, code, line, (struct place){0, bytes ? module_number(python.text_of(bytes)) : -1, line});
    python.release(bytes);
    python.release(name);
    return site;
}

// Another thread could hold Python's lock while it waits in MPI for this very call.
static int python_site(const struct call *call) {
    if (memory->doubts & OTHER_THREADS || !python.is_initialized()) return unknown_site(call);
    int lock = python.lock(), site;
    void *frame = python.frame(), *code = frame ? python.code_of(frame) : NULL;
    int line = frame ? python.line_of(frame) : 0;
    const struct caller *entry = entry_for(call, code, line);
    if (entry->call) site = entry->site;
    else site = code && !is_full() ? add_python_site(call, code, line) : unknown_site(call);
    python.release(code);
    python.unlock(lock);
    return site;
}

static int origin_of(const void *address) {
    Dl_info found;
    if (is_ours(address)) return BINDING;
    if (!dladdr(address, &found)) return PROGRAM;
    if (strstr(found.dli_fname, "/mpi4py/") && find_python()) return PYTHON;
    const char *name = strrchr(found.dli_fname, '/');
    return name && (strncmp(name, "/libmpi", 7) == 0 || strncmp(name, "/libboost_mpi", 13) == 0) ? BINDING : PROGRAM;
}

// How many words can be read from `anchor` upwards. A program may have many stacks, and looking one up is slow.
static size_t words_above(const void *const *anchor) {
    static uintptr_t low, high;
    static int lookups;
    uintptr_t at = (uintptr_t)anchor;
    if ((at < low || at >= high) && lookups < MAX_STACK_LOOKUPS) {
        lookups++;
        FILE *maps = fopen("/proc/self/maps", "re");
        while (maps && fscanf(maps, "%" SCNxPTR "-%" SCNxPTR "%*[^\n]", &low, &high) == 2)
            if (at < high) break;
        if (maps) fclose(maps);
    }
    return at >= low && at < high ? (high - at) / sizeof *anchor : 0;
}

// On arm64, a return address on the stack may carry a signature. The hint removes it, and older processors skip it.
static const void *without_signature(const void *address) {
#ifdef __aarch64__
    register const void *link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    return link;
#else
    return address;
#endif
}

// Unwinding takes microseconds, so it is done once for each site. After that, the return address is where it was.
static int site_behind(struct caller *binding, const void *const *anchor) {
    size_t readable = words_above(anchor);
    if (readable == 0) return unknown_site(binding->call);
    bool was_found = binding->depth > 0 && (size_t)binding->depth < readable;
    const struct caller *known =
        was_found ? entry_for(binding->call, without_signature(anchor[binding->depth]), 0) : NULL;
    if (known && known->call && known->address && known->origin == PROGRAM) return known->site;
    if (is_full() || binding->depth < 0) return unknown_site(binding->call);
    void *frames[MAX_BINDING_FRAMES];
    int count = backtrace(frames, MAX_BINDING_FRAMES), first = 0;
    while (first < count && origin_of(frames[first]) != PROGRAM) first++;
    for (int depth = WORDS; first < count && depth < MAX_BINDING_WORDS && (size_t)depth < readable; depth++) {
        if (without_signature(anchor[depth]) != frames[first]) continue;
        binding->depth = depth;
        return program_site(binding->call, frames[first]);
    }
    binding->depth = -1;
    return unknown_site(binding->call);
}

static __attribute__((noinline)) int other_site(const struct call *call, const void *caller,
                                                const void *const *anchor) {
    struct caller *entry = entry_for(call, caller, 0);
    if (!entry->call) {
        if (!caller || is_full()) return unknown_site(call);
        int origin = origin_of(caller);
        if (origin == PROGRAM) return program_site(call, caller);
        *entry = (struct caller){call, caller, 0, origin == PYTHON ? PYTHON : BINDING, -1, 0};
        caller_count++;
    }
    if (entry->origin == PROGRAM) return entry->site;
    return entry->origin == PYTHON ? python_site(call) : site_behind(entry, anchor);
}

int find_site(const struct call *call, const void *caller, const void *const *anchor) {
    const struct caller *entry = entry_for(call, caller, 0);
    return entry->call && entry->origin == PROGRAM ? entry->site : other_site(call, caller, anchor);
}
