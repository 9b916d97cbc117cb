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

static int root; // or minus an errno, which every call then gives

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
    put_number(&input, 0, 2);
    root = open_root(input.memory, input.memory + strlen(input.memory) + 1);
    watch_leases();
    for (int kind; (kind = receive_frame(STDIN_FILENO, MAX_CALL, &input)) >= 0;) {
        struct call call;
        reply.end = 0;
        make_room(&reply, RESULT_END);
        reply.end = RESULT_END;
        send_reply(root < 0 ? root : parse_call(kind, queued(&input), &call) ? answer(&call, &reply) : -EINVAL, &reply);
    }
    _exit(0);
}
