// Preloaded into the ranks of a job that has both x86-64 and arm64 nodes. A long double has 16 bytes on both, in two
// formats, and Open MPI passes the bytes on as they are. So this aborts a rank that would pass one to the other kind.
//
// POTLUCK_KINDS has a character for each rank: 0 for the submitter's kind, and 1 for the other. Only Open MPI 4.1 runs
// such jobs. It is found at run time, since this is also loaded into shells, and Python loads MPI late and privately.
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Each of MPI's arguments fills one register or stack slot, and a caller may pass more than are used.
typedef uintptr_t word;
typedef int function(word, word, word, word, word, word, word, word, word, word, word, word, word);

// From Open MPI's mpi.h.
enum { IN_PLACE = 1, CART = 1, GRAPH = 2, NAMED = 0, F90_REAL = 14, F90_COMPLEX = 15 };

// Who gets a call's data.
enum reach { PEER, TARGET, ALL, EACH_ITS_OWN_TYPE, NEIGHBORS_THEIR_OWN_TYPES, A_FILE };

// Positions of arguments, with -1 for none. MPI ignores the type where `buffer` is MPI_IN_PLACE or `rank` is negative.
struct call {
    enum reach reach;
    int type, ranks, rank, buffer;
};

// The observer knows this library by it.
const bool potluck_guard = true;

static void *find(const char *name, void *among) {
    void *found = dlsym(among, name);
    void *library = found ? NULL : dlopen("libmpi.so.40", RTLD_LAZY | RTLD_NOLOAD);
    if (library) found = dlsym(library, name);
    dlerror();
    return found;
}

static void *find_once(void **known, const char *name, void *among) {
    void *found = __atomic_load_n(known, __ATOMIC_RELAXED);
    if (!found) __atomic_store_n(known, found = find(name, among), __ATOMIC_RELAXED);
    return found;
}

// The program may have its own copy of a variable, which is then the one in use.
#define VARIABLE(name)                                                                                                 \
    __extension__({                                                                                                    \
        static void *known;                                                                                            \
        (word) find_once(&known, "ompi_mpi_" #name, RTLD_DEFAULT);                                                     \
    })
#define REAL(name)                                                                                                     \
    __extension__({                                                                                                    \
        static void *known;                                                                                            \
        (function *)find_once(&known, name, RTLD_NEXT);                                                                \
    })
#define MPI(name, ...) invoke(REAL("PMPI_" #name), (const word[13]){__VA_ARGS__})

static int invoke(function *real, const word *w) {
    return real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12]);
}

static void *room_for(int count, size_t size) {
    void *room = calloc((size_t)count + 1, size);
    if (!room) abort();
    return room;
}

// `is_copy` tells that the type came from MPI_Type_get_contents, and so is to be freed.
static bool has_long_double(word type, bool is_copy) {
    if (!type || type == VARIABLE(datatype_null)) return false;
    int numbers = 0, addresses = 0, count = 0, combiner = NAMED, size = 0;
    MPI(Type_get_envelope, type, (word)&numbers, (word)&addresses, (word)&count, (word)&combiner);
    if (combiner == NAMED)
        return type == VARIABLE(long_double) || type == VARIABLE(longdbl_int) || type == VARIABLE(ldblcplex) ||
               type == VARIABLE(c_long_double_complex) || type == VARIABLE(cxx_ldblcplex) || type == VARIABLE(real16) ||
               type == VARIABLE(complex32);
    if (count == 0) {
        MPI(Type_size, type, (word)&size);
        return (combiner == F90_REAL && size > 8) || (combiner == F90_COMPLEX && size > 16);
    }
    word *parts = room_for(count + addresses + numbers, sizeof(word));
    MPI(Type_get_contents, type, (word)numbers, (word)addresses, (word)count, (word)(parts + count + addresses),
        (word)(parts + count), (word)parts);
    bool found = false;
    for (int i = 0; i < count; i++) found |= has_long_double(parts[i], true);
    free(parts);
    if (is_copy) MPI(Type_free, (word)&type);
    return found;
}

static bool is_between_groups(word communicator) {
    int flag = 0;
    MPI(Comm_test_inter, communicator, (word)&flag);
    return flag;
}

static int count_senders(enum reach reach, word communicator) {
    int count = 0, topology = 0, other = 0;
    if (reach == EACH_ITS_OWN_TYPE) {
        if (is_between_groups(communicator)) MPI(Comm_remote_size, communicator, (word)&count);
        else MPI(Comm_size, communicator, (word)&count);
        return count;
    }
    MPI(Topo_test, communicator, (word)&topology);
    MPI(Comm_rank, communicator, (word)&other);
    if (topology == CART) MPI(Cartdim_get, communicator, (word)&count);
    else if (topology == GRAPH) MPI(Graph_neighbors_count, communicator, (word)other, (word)&count);
    else MPI(Dist_graph_neighbors_count, communicator, (word)&count, (word)&other, (word)&other);
    return topology == CART ? 2 * count : count;
}

static bool moves_long_double(struct call call, const word *words) {
    if ((call.buffer >= 0 && words[call.buffer] == IN_PLACE) || (call.rank >= 0 && (int)words[call.rank] < 0))
        return false;
    if (call.reach != EACH_ITS_OWN_TYPE && call.reach != NEIGHBORS_THEIR_OWN_TYPES)
        return has_long_double(words[call.type], false);
    const int *counts = (const int *)words[call.type - 2];
    for (int i = count_senders(call.reach, words[call.ranks]) - 1; i >= 0; i--)
        if (counts[i] > 0 && has_long_double(((const word *)words[call.type])[i], false)) return true;
    return false;
}

// Gives a rank of the world that the call reaches and that is not of this one's kind, or -1.
static int find_stranger(struct call call, const word *words, const char *kinds) {
    word group = 0, world = 0;
    int own = 0, size = 0, stranger = -1;
    MPI(Comm_rank, VARIABLE(comm_world), (word)&own);
    MPI(Comm_group, VARIABLE(comm_world), (word)&world);
    if (call.reach == TARGET) MPI(Win_get_group, words[call.ranks], (word)&group);
    else if (is_between_groups(words[call.ranks])) MPI(Comm_remote_group, words[call.ranks], (word)&group);
    else MPI(Comm_group, words[call.ranks], (word)&group);
    MPI(Group_size, group, (word)&size);
    bool has_one = call.reach == PEER || call.reach == TARGET;
    int first = has_one ? (int)words[call.rank] : 0, ranks = (int)strlen(kinds);
    for (int rank = first; rank < size && stranger < 0 && (rank == first || !has_one); rank++) {
        int in_world = -1;
        MPI(Group_translate_ranks, group, 1, (word)&rank, world, (word)&in_world);
        if (in_world >= 0 && in_world < ranks && own < ranks && kinds[in_world] != kinds[own]) stranger = in_world;
    }
    MPI(Group_free, (word)&group);
    MPI(Group_free, (word)&world);
    return stranger;
}

static __attribute__((noinline)) int pass_on(const char *name, function *real, struct call call, const word *words) {
    const char *kinds = moves_long_double(call, words) ? getenv("POTLUCK_KINDS") : NULL;
    if (!kinds || !strchr(kinds, '1')) return invoke(real, words);
    char whom[32] = "a file";
    if (call.reach != A_FILE) {
        int stranger = find_stranger(call, words, kinds);
        if (stranger < 0) return invoke(real, words);
        snprintf(whom, sizeof whom, "rank %d", stranger);
    }
    // Where the observer runs, the job's last message adds the line.
    fprintf(stderr, "potluck: %s cannot share a long double with %s, since x86-64 and arm64 store one differently\n",
            name, whom);
    abort();
}

// Fortran's bindings call the second name.
#define DEFINE(symbol, name, ...)                                                                                      \
    function symbol;                                                                                                   \
    int symbol(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l,         \
               word m) {                                                                                               \
        const word words[] = {a, b, c, d, e, f, g, h, i, j, k, l, m};                                                  \
        return pass_on(name, REAL(#symbol), (struct call){__VA_ARGS__}, words);                                        \
    }
#define CALL(name, ...) DEFINE(MPI_##name, "MPI_" #name, __VA_ARGS__) DEFINE(PMPI_##name, "MPI_" #name, __VA_ARGS__)
#define BOTH(name, twin, ...) CALL(name, __VA_ARGS__) CALL(twin, __VA_ARGS__)
#define SEND(name, twin) BOTH(name, twin, PEER, 2, 5, 3, -1) CALL(name##_init, PEER, 2, 5, 3, -1)
#define OF_FILE(before, after, type)                                                                                   \
    BOTH(File_##before##read##after, File_##before##write##after, A_FILE, type, -1, -1, -1)

// clang-format off
SEND(Send, Isend) SEND(Ssend, Issend) SEND(Rsend, Irsend) SEND(Bsend, Ibsend)
CALL(Sendrecv, PEER, 2, 10, 3, -1)
CALL(Sendrecv_replace, PEER, 2, 7, 3, -1)
CALL(Pack, ALL, 2, 6, -1, -1)

BOTH(Bcast, Ibcast, ALL, 2, 4, 3, -1)
BOTH(Reduce, Ireduce, ALL, 3, 6, 5, -1)
BOTH(Allreduce, Iallreduce, ALL, 3, 5, -1, -1)
BOTH(Scan, Iscan, ALL, 3, 5, -1, -1)
BOTH(Exscan, Iexscan, ALL, 3, 5, -1, -1)
BOTH(Reduce_scatter, Ireduce_scatter, ALL, 3, 5, -1, -1)
BOTH(Reduce_scatter_block, Ireduce_scatter_block, ALL, 3, 5, -1, -1)
BOTH(Gather, Igather, ALL, 2, 7, 6, 0)
BOTH(Gatherv, Igatherv, ALL, 2, 8, 7, 0)
BOTH(Scatter, Iscatter, ALL, 5, 7, 6, 3)
BOTH(Scatterv, Iscatterv, ALL, 6, 8, 7, 4)
BOTH(Allgather, Iallgather, ALL, 5, 6, -1, -1)
BOTH(Allgatherv, Iallgatherv, ALL, 6, 7, -1, -1)
BOTH(Alltoall, Ialltoall, ALL, 5, 6, -1, -1)
BOTH(Alltoallv, Ialltoallv, ALL, 7, 8, -1, -1)
BOTH(Alltoallw, Ialltoallw, EACH_ITS_OWN_TYPE, 7, 8, -1, -1)
BOTH(Neighbor_allgather, Ineighbor_allgather, ALL, 5, 6, -1, -1)
BOTH(Neighbor_allgatherv, Ineighbor_allgatherv, ALL, 6, 7, -1, -1)
BOTH(Neighbor_alltoall, Ineighbor_alltoall, ALL, 5, 6, -1, -1)
BOTH(Neighbor_alltoallv, Ineighbor_alltoallv, ALL, 7, 8, -1, -1)
BOTH(Neighbor_alltoallw, Ineighbor_alltoallw, NEIGHBORS_THEIR_OWN_TYPES, 7, 8, -1, -1)

BOTH(Put, Rput, TARGET, 2, 7, 3, -1)
BOTH(Get, Rget, TARGET, 2, 7, 3, -1)
BOTH(Accumulate, Raccumulate, TARGET, 2, 8, 3, -1)
BOTH(Get_accumulate, Rget_accumulate, TARGET, 9, 11, 6, -1)
CALL(Fetch_and_op, TARGET, 2, 6, 3, -1)

OF_FILE(, , 3) OF_FILE(, _all, 3) OF_FILE(, _all_begin, 3) OF_FILE(, _shared, 3)
OF_FILE(, _ordered, 3) OF_FILE(, _ordered_begin, 3) OF_FILE(i, , 3) OF_FILE(i, _all, 3) OF_FILE(i, _shared, 3)
OF_FILE(, _at, 4) OF_FILE(, _at_all, 4) OF_FILE(, _at_all_begin, 4) OF_FILE(i, _at, 4) OF_FILE(i, _at_all, 4)
