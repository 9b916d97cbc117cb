// Finds the MPI library, and tells Open MPI's binary interface from that of MPICH and its relatives.
#include "observer.h"

#include <dlfcn.h>
#include <link.h>

struct interface mpi;

// Asking for a type's size takes as long as all else that is done for a message.
static struct {
    bool is_known;
    word handle;
    int64_t size;
} last_type;

const void *module_of(const void *address) {
    Dl_info found;
    return address && dladdr(address, &found) ? found.dli_fbase : NULL;
}

// Quicker than a search of the symbols, which dladdr makes.
bool is_ours(const void *address) {
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    extern const char _end[] __attribute__((visibility("hidden")));
    return (uintptr_t)address >= (uintptr_t)__ehdr_start && (uintptr_t)address < (uintptr_t)_end;
}

// A program that takes a function's address may have a stub under its name.
bool is_definition(const void *address) {
    Dl_info found;
    void *symbol = NULL;
    return dladdr1(address, &found, &symbol, RTLD_DL_SYMENT) && symbol && ((ElfW(Sym) *)symbol)->st_shndx != SHN_UNDEF;
}

static void *find_private(const char *name) {
    static void *last;
    void *found = last ? dlsym(last, name) : NULL;
    struct link_map *module = NULL;
    if (!found) dlinfo(dlopen(NULL, RTLD_LAZY), RTLD_DI_LINKMAP, &module);
    for (; module && !found; module = module->l_next) {
        void *library = *module->l_name ? dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        found = library ? dlsym(library, name) : NULL;
        if (is_ours(found)) found = NULL;
        if (found) last = library;
        else if (library) dlclose(library);
    }
    return found;
}

// What the name would stand for without this library.
void *find_next(const char *name) {
    void *found = dlsym(RTLD_NEXT, name);
    if (!found) found = find_private(name);
    dlerror();
    return found;
}

// The program may have its own copy of a variable, which is then the one in use.
static word find_variable(const char *name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    return (word)(found ? found : find_next(name));
}

// A library for MPI 5's standard ABI has handles of a third kind, though the classic names may be loaded beside it.
static bool has_standard_abi(void) {
    int (*get_version)(int *, int *) = (int (*)(int *, int *))find_next("PMPI_Abi_get_version");
    int major = -1, minor = -1;
    return get_version && get_version(&major, &minor) == 0 && major > 0;
}

bool learn_interface(void) {
    if (has_standard_abi()) return false;
    if (find_next("MPIR_Dup_fn")) {
        mpi = (struct interface){.world = 0x44000000, .no_communicator = 0x04000000, .ignored_status = 1};
        mpi.no_request = 0x2c000000;
        mpi.in_place = (word)-1;
        mpi.any_source = -2;
        mpi.no_process = -1;
        mpi.status_size = 5 * sizeof(int);
        mpi.source_offset = 2 * sizeof(int);
    } else {
        mpi = (struct interface){.has_pointers = true, .in_place = 1, .any_source = -1, .no_process = -2};
        mpi.world = find_variable("ompi_mpi_comm_world");
        mpi.no_communicator = find_variable("ompi_mpi_comm_null");
        mpi.no_request = find_variable("ompi_request_null");
        mpi.status_size = 4 * sizeof(int) + sizeof(size_t);
    }
#define FIND(field, name) (mpi.field = (__typeof__(mpi.field))find_next("PMPI_" name))
    return mpi.world && FIND(comm_rank, "Comm_rank") && FIND(comm_size, "Comm_size") &&
           FIND(comm_test_inter, "Comm_test_inter") && FIND(comm_group, "Comm_group") &&
           FIND(group_free, "Group_free") && FIND(type_size, "Type_size_x") &&
           FIND(translate_ranks, "Group_translate_ranks") && FIND(type_name, "Type_get_name");
}

// Only for a type that MPI has just accepted, or its complaint would name this call in place of the program's.
uint64_t bytes_in(int64_t count, word type) {
    if (count <= 0) return 0;
    if (!last_type.is_known || last_type.handle != type) {
        last_type.is_known = mpi.type_size(type, &last_type.size) == 0;
        last_type.handle = type;
    }
    return (uint64_t)count * (uint64_t)last_type.size;
}

// Another type may get its handle.
int observe_type_free(struct invocation *in) {
    last_type.is_known = false;
    return invoke(in);
}
