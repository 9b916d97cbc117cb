// Gets the memory from the supervisor, and begins and ends the observation.
#include "observer.h"
#include "rank_socket.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_THREADS = 1024 };

struct memory *memory;
struct extras *extras;

static int ask_for_memory(int rank, size_t size) {
    enum { OBSERVE = 'o', MEMORY = 'M' }; // as in the native program's job_socket.h
    int supervisor = connect_to_supervisor(), fd = -1;
    if (supervisor < 0) return -1;
    setsockopt(supervisor, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 5}, sizeof(struct timeval));
    if (tell_supervisor(supervisor, OBSERVE, (uint64_t)rank, size)) await_supervisor(supervisor, MEMORY, &fd);
    close(supervisor);
    return fd;
}

static void attach(void) {
    int rank = number_in("POTLUCK_RANK"), ranks = number_in("POTLUCK_SIZE");
    if (rank < 0 || ranks <= rank) return;
    bool has_extras = getenv("POTLUCK_CHECK") || getenv("POTLUCK_TRACE");
    size_t size = sizeof *memory + (size_t)ranks * sizeof(struct peer) + (has_extras ? sizeof *extras : 0);
    int fd = ask_for_memory(rank, size);
    if (fd < 0) return;
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (mapped == MAP_FAILED) return;
    memory = mapped;
    extras = has_extras ? (struct extras *)(memory->peers + ranks) : NULL;
    memory->process = getpid();
    memory->futex_call = SYS_futex;
    memory->ranks = ranks;
    memory->site = -1;
    memory->phase = BEFORE_INIT;
    memory->layout = LAYOUT;
    catch_signals();
}

// What the rank starts may be built for another architecture, and its loader would complain.
static void leave_preload_list(void) {
    Dl_info own;
    const char *list = getenv("LD_PRELOAD");
    const char *entry = list && dladdr(&memory, &own) ? strstr(list, own.dli_fname) : NULL;
    char *rest;
    if (!entry || asprintf(&rest, "%.*s%s", (int)(entry - list), list, entry + strlen(own.dli_fname)) < 0) return;
    if (rest[strspn(rest, ":")]) setenv("LD_PRELOAD", rest, true);
    else unsetenv("LD_PRELOAD");
    free(rest);
}

// A program may crash before it gets to MPI_Init, as with an array that is too large for its stack.
static __attribute__((constructor)) void on_load(void) {
    int saved = errno;
    if (dlsym(RTLD_NEXT, "PMPI_Init")) {
        leave_preload_list();
        attach();
    }
    dlerror();
    errno = saved;
}

// AddressSanitizer would refuse to run behind a preloaded library. This one defines nothing that it needs.
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}

// Open MPI 5 fills MPI_INFO_ENV from its launcher, which knows only the rank's wrapper.
static void tell_rank_its_command(void) {
    static const char *const keys[][2] = {
        {"command", "OMPI_COMMAND"}, {"argv", "OMPI_ARGV"}, {"wdir", "OMPI_MCA_initial_wdir"}};
    enum { MAX_INFO_VALUE = 255 };
    void *info = dlsym(RTLD_DEFAULT, "ompi_mpi_info_env");
    int (*set)(void *, const char *, const char *) =
        (int (*)(void *, const char *, const char *))dlsym(RTLD_DEFAULT, "PMPI_Info_set");
    for (size_t i = 0; info && set && i < sizeof keys / sizeof *keys; i++) {
        const char *whole = getenv(keys[i][1]);
        char value[MAX_INFO_VALUE + 1];
        if (whole && *whole && snprintf(value, sizeof value, "%s", whole) > 0) set(info, keys[i][0], value);
    }
    dlerror();
}

// Lists the threads that are not among `known`.
static int list_threads(int32_t *found, int most, const int32_t *known, int known_count) {
    int count = 0;
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; threads && count < most && (entry = readdir(threads));) {
        int id = atoi(entry->d_name);
        for (int i = 0; i < known_count; i++)
            if (known[i] == id) id = 0;
        if (id > 0) found[count++] = id;
    }
    if (threads) closedir(threads);
    return count;
}

static bool is_this_jobs_world(void) {
    int rank = -1, size = 0;
    return mpi.comm_rank(mpi.world, &rank) == 0 && mpi.comm_size(mpi.world, &size) == 0 &&
           rank == number_in("POTLUCK_RANK") && size == memory->ranks;
}

RARE int observe_init(struct invocation *in) {
    static bool has_begun;
    static int32_t earlier_threads[MAX_THREADS];
    if (has_begun) return invoke(in);
    has_begun = true;
    if (memory && memory->process != getpid()) memory = NULL;
    if (!memory) attach();
    if (!memory) return invoke(in);
    if (has_other_profiler() || !learn_interface()) {
        memory->phase = STEPPED_ASIDE;
        return invoke(in);
    }
    int earlier_count = list_threads(earlier_threads, MAX_THREADS, NULL, 0);
    memory->site = find_site(in->call, NULL, NULL);
    memory->phase = IN_MPI;
    int result = invoke(in);
    if (result != 0 || !is_this_jobs_world()) {
        memory->phase = STEPPED_ASIDE;
        return result;
    }
    tell_rank_its_command();
    list_threads(memory->mpi_threads, MAX_MPI_THREADS, earlier_threads, earlier_count);
    begin_communicators();
    catch_signals();
    bool is_tracing = extras && getenv("POTLUCK_TRACE");
    if (is_tracing) begin_trace();
    if (extras && getenv("POTLUCK_CHECK")) extras->is_checking = is_checking = true;
    observe_this_thread(is_tracing || getenv("POTLUCK_PROFILE"));
    memory->started_at = now_nanos();
    memory->phase = COMPUTING;
    return result;
}

// Its wait for the slowest rank counts as time in MPI.
int observe_finalize(struct invocation *in) {
    stop_observing();
    int result = wait_in(in, FINALIZE);
    uint64_t now = now_nanos();
    memory->sites[in->site].count++;
    memory->sites[in->site].nanos += now - memory->entered_at;
    memory->nanos_in_mpi += now - memory->entered_at;
    if (extras) note_span(in->site, memory->entered_at, now);
    memory->ended_at = now;
    memory->phase = FINALIZED;
    return result;
}
