#include "files.h"
#include "roles.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_CALL = 2 * MAX_CALL_DATA + 4 * PATH_MAX, PIPE_BYTES = 512 << 10, RESULT_END = FRAME_HEADER + 8 };

static int root = -1;
static struct statx root_status;

static int look(int fd, const char *name, struct statx *status) {
    int flags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT;
    return statx(fd, name, flags, STATX_BASIC_STATS | STATX_BTIME, status) < 0 ? -errno : 0;
}

// Other file systems may be mounted beneath the root, and their numbers repeat its own.
static uint64_t id_of(const struct statx *status) {
    uint64_t major = status->stx_dev_major ^ root_status.stx_dev_major;
    uint64_t minor = status->stx_dev_minor ^ root_status.stx_dev_minor;
    return status->stx_ino ^ major << 54 ^ minor << 40;
}

static uint64_t nanos_of(struct statx_timestamp time) {
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

int put_status(struct queue *reply, int fd, const char *name) {
    struct statx status;
    int error = look(fd, name, &status);
    if (error) return error;
    const uint64_t numbers[] = {id_of(&status),
                                status.stx_size,
                                status.stx_blocks,
                                nanos_of(status.stx_atime),
                                nanos_of(status.stx_mtime),
                                nanos_of(status.stx_ctime),
                                status.stx_mask & STATX_BTIME ? nanos_of(status.stx_btime) : 0,
                                (uint64_t)status.stx_mode << 32 | status.stx_nlink};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) put_number(reply, numbers[i], 8);
    return 0;
}

int find_beneath(const char *path, int64_t id) {
    int fd = fcntl(root, F_DUPFD_CLOEXEC, root);
    if (fd < 0) return -errno;
    while (*path) {
        char name[NAME_MAX + 2] = {0};
        size_t length = strcspn(path, "/");
        memcpy(name, path, length <= NAME_MAX ? length : NAME_MAX + 1);
        path += length + (path[length] == '/');
        // With O_DIRECTORY the kernel also makes a mount that an automounter holds back.
        int next = openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC | (*path ? O_DIRECTORY : 0)), error = errno;
        close(fd);
        if (next < 0) return id != 0 && (error == ENOENT || error == ENOTDIR) ? -ESTALE : -error;
        fd = next;
    }
    struct statx status;
    if (id == 0 || (look(fd, "", &status) == 0 && id_of(&status) == (uint64_t)id)) return fd;
    close(fd);
    return -ESTALE;
}

// Between calls, every descriptor above the root's is a handle or a listing. No name may be reached through a listing,
// since the agent checks names by their paths.
static bool is_handle(const struct call *call) {
    if (*call->name || call->kind == LIST) return false;
    return call->handle > root && call->handle <= INT_MAX && fcntl((int)call->handle, F_GETFD) >= 0;
}

static int64_t answer(const struct call *call, struct queue *reply) {
    if (call->handle >= 0) return is_handle(call) ? make_call(call, (int)call->handle, reply) : -EBADF;
    if (call->kind == CLOSE) return -EBADF;
    int fd = find_beneath(call->path, call->id);
    if (fd < 0) return fd;
    int64_t result = make_call(call, fd, reply);
    close(fd);
    return result;
}

static void send_reply(int64_t result, struct queue *reply) {
    size_t end = result < 0 ? RESULT_END : reply->end;
    reply->end = 0;
    put_number(reply, REPLY, 1);
    put_number(reply, end - FRAME_HEADER, 4);
    put_number(reply, (uint64_t)result, 8);
    if (!write_all(STDOUT_FILENO, reply->memory, end)) _exit(0);
}

int serve_files(void) {
    block_signals();
    umask(0);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    static struct queue input, reply;
    if (receive_frame(STDIN_FILENO, MAX_CALL, &input) != ROOT_DIRECTORY) return CANNOT;
    put_number(&input, 0, 1);
    root = open(input.memory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int problem = root < 0 ? -errno : look(root, "", &root_status);
    watch_leases();
    for (int kind; (kind = receive_frame(STDIN_FILENO, MAX_CALL, &input)) >= 0;) {
        struct call call;
        reply.end = 0;
        make_room(&reply, RESULT_END);
        reply.end = RESULT_END;
        send_reply(problem                                   ? problem
                   : parse_call(kind, queued(&input), &call) ? answer(&call, &reply)
                                                             : -EINVAL,
                   &reply);
    }
    _exit(0);
}
