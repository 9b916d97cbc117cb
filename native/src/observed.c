#include "observed.h"
#include "descendants.h"
#include "loop.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// Each MPI program that a rank's script starts asks once.
enum { MAX_MEMORY = 4 << 20, MAX_REQUESTS = 1000 };

static int make_memory(int64_t size) {
    int fd = memfd_create("potluck-observer", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && (ftruncate(fd, size) < 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0))
        close_descriptor(&fd);
    return fd;
}

int give_memory(struct observed *observed, int64_t rank, pid_t process, int64_t size) {
    bool is_taken = observed->process != 0 && observed->process != process && kill(observed->process, 0) == 0;
    if (is_taken || process <= 1 || size <= 0 || size > MAX_MEMORY || observed->requests == MAX_REQUESTS) return -1;
    if (observed->requests++ == 0) observed->memory = make_memory(size);
    if (observed->memory < 0) return -1;
    fallocate(observed->memory, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, MAX_MEMORY);
    observed->process = process;
    char *path = format("/proc/%d/fd/%d", getpid(), observed->memory);
    report((struct message){.kind = OBSERVED, .first = rank, .second = process, .rest = {path, strlen(path)}});
    free(path);
    return observed->memory;
}

// After a signal the kernel goes on with these calls, but not with one that sleeps for a time.
static bool may_be_interrupted(pid_t process) {
    char *path = format("/proc/%d/syscall", process), text[16] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    bool is_read = fd >= 0 && read(fd, text, sizeof text - 1) > 0;
    close_descriptor(&fd);
    long call = atol(text);
    return is_read && (text[0] == 'r' || call == SYS_read || call == SYS_write || call == SYS_wait4);
}

void ask_for_stack(const struct observed *observed) {
    struct processes job = find_descendants();
    for (size_t i = 0; i < job.count; i++)
        if (job.all[i].id == observed->process && may_be_interrupted(observed->process))
            syscall(SYS_tgkill, observed->process, observed->process, SIGURG);
    free(job.all);
}
