#include "files.h"
#include "lasting.h"
#include "roles.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_CALL = 2 * MAX_CALL_DATA + 4 * PATH_MAX, PIPE_BYTES = 512 << 10, RESULT_END = FRAME_HEADER + 8 };

// This end of one agent's pipes.
struct pipes {
    int calls, replies, notices;
};

// The pipes of the agents that are yet to be served pass through this one.
static int newcomers[2];
static int root; // or minus an errno, which every call then gives

// An agent may end between a call and its reply. The next must not make that call again.
static struct {
    int64_t serial;
    int kind;
    struct queue reply;
} last;

static int64_t answer(const struct call *call, struct queue *reply) {
    if (call->kind == KEEP_ONLY) {
        keep_only(call->data);
        return 0;
    }
    // No name may be reached through a handle, since the agent checks names by their paths.
    if (call->handle >= 0)
        return is_handle(call->handle) && !*call->name && call->kind != LIST ? make_call(call, (int)call->handle, reply)
                                                                             : -EBADF;
    if (call->kind == CLOSE) return -EBADF;
    int fd = find_beneath(call->path, call->id);
    if (fd < 0) return fd;
    int64_t result = make_call(call, fd, reply);
    close(fd);
    return result;
}

static void begin_reply(struct queue *reply) {
    reply->end = 0;
    make_room(reply, RESULT_END);
    reply->end = RESULT_END;
}

static void end_reply(int64_t result, struct queue *reply) {
    size_t end = result < 0 ? RESULT_END : reply->end;
    reply->end = 0;
    put_number(reply, REPLY, 1);
    put_number(reply, end - FRAME_HEADER, 4);
    put_number(reply, (uint64_t)result, 8);
    reply->end = end;
}

static void serve(struct pipes agent) {
    static struct queue input, unnumbered;
    if (receive_frame(agent.calls, MAX_CALL, &input) != ROOT_DIRECTORY) return;
    put_number(&input, 0, 2);
    if (root == 0) root = open_root(input.memory, input.memory + strlen(input.memory) + 1);
    send_message(agent.replies, (struct message){.kind = ROOT_DIRECTORY, .first = last.serial, .second = last.kind});
    write_all(agent.replies, last.reply.memory, last.reply.end);
    for (int kind; (kind = receive_frame(agent.calls, MAX_CALL, &input)) >= 0;) {
        struct call call;
        bool is_sound = parse_call(kind, queued(&input), &call);
        struct queue *reply = &unnumbered;
        if (is_sound && call.serial != 0) {
            last.serial = call.serial;
            last.kind = kind;
            reply = &last.reply;
        }
        begin_reply(reply);
        end_reply(root < 0 ? root : is_sound ? answer(&call, reply) : -EINVAL, reply);
        if (!write_all(agent.replies, reply->memory, reply->end)) return;
    }
}

static void *serve_each_agent(void *unused) {
    begin_reply(&last.reply);
    end_reply(0, &last.reply);
    for (struct pipes agent; read_all(newcomers[0], &agent, sizeof agent);) {
        send_notices_to(agent.notices);
        serve(agent);
        close(agent.calls);
        close(agent.replies);
    }
    return unused;
}

static int hand_over(int handed[MAX_HANDED]) {
    int own[MAX_HANDED];
    for (int i = 0; i < MAX_HANDED; i++) {
        int ends[2];
        must(pipe2(ends, O_CLOEXEC), "cannot make a pipe");
        if (i < 2) fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
        own[i] = ends[i > 0];
        handed[i] = ends[i == 0];
    }
    write_all(newcomers[1], &(struct pipes){own[0], own[1], own[2]}, sizeof(struct pipes));
    return MAX_HANDED;
}

int serve_files(const char *socket_name) {
    listen_for_agents(socket_name);
    umask(0);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    must(pipe2(newcomers, O_CLOEXEC), "cannot make a pipe");
    watch_leases();
    must(start_thread(serve_each_agent, NULL), "cannot start a thread");
    attend_agents((struct role){hand_over, NULL});
}
