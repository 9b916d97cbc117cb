// Carries the job's output to the agent. A full buffer holds the writer back. A line that is written in parts goes on
// in one piece if the rest follows soon, so that ranks do not cut into each other.
#include "streams.h"
#include "loop.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BUFFER = 1 << 16, LINE_WAIT_MILLIS = 50 };

struct stream {
    struct stream *next;
    int fd; // -1 at its end
    int kind;
    int64_t source;
    struct queue held;
    int64_t held_since;
};

static struct stream *streams;

int open_stream(int kind, int64_t source) {
    int ends[2];
    must(pipe2(ends, O_CLOEXEC), "cannot make a pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    struct stream *stream = allocate(sizeof *stream);
    *stream = (struct stream){.next = streams, .fd = ends[0], .kind = kind, .source = source};
    streams = stream;
    return ends[1];
}

static void read_stream(struct stream *stream, size_t most) {
    if (stream->fd < 0 || most == 0) return;
    if (queued(&stream->held).length == 0) stream->held_since = now_millis();
    char *place = make_room(&stream->held, most);
    ssize_t count = read(stream->fd, place, most);
    if (count == 0 || (count < 0 && errno != EAGAIN)) close_descriptor(&stream->fd);
    if (count <= 0) return;
    if (stream->kind != WORDS) stream->held.end += (size_t)count;
    else report((struct message){.kind = WORDS, .first = stream->source, .rest = {place, (size_t)count}});
}

static size_t room_in(const struct stream *stream) {
    size_t held = queued(&stream->held).length;
    return held < BUFFER ? BUFFER - held : 0;
}

static void fill(void *stream) {
    read_stream(stream, room_in(stream));
}

void catch_up_with_words(int64_t source) {
    for (struct stream *stream = streams; stream; stream = stream->next)
        if (stream->kind == WORDS && stream->source == source) fill(stream);
}

static size_t ready_to_pass(const struct stream *stream) {
    struct bytes held = queued(&stream->held);
    size_t length = held.length < BUFFER ? held.length : BUFFER;
    const char *last_newline = memrchr(held.start, '\n', length);
    if (last_newline) return (size_t)(last_newline + 1 - held.start);
    if (length == 0 || length == BUFFER || stream->fd < 0) return length;
    return now_millis() >= stream->held_since + LINE_WAIT_MILLIS ? length : 0;
}

// Every stream has its turn before any has another.
void pass_output(struct queue *output) {
    if (queued(output).length > 0) return;
    for (struct stream *stream = streams; stream; stream = stream->next) {
        struct bytes ready = {queued(&stream->held).start, ready_to_pass(stream)};
        if (ready.length > 0) {
            put_message(output, (struct message){.kind = stream->kind, .first = stream->source, .rest = ready});
            stream->held.start += ready.length;
            stream->held_since = now_millis();
        }
        if (queued(&stream->held).length > 0) wake_at(stream->held_since + LINE_WAIT_MILLIS);
    }
}

void watch_streams(void) {
    for (struct stream *stream = streams; stream; stream = stream->next) {
        bool has_room = stream->kind == WORDS ? !reports_are_piling_up() : room_in(stream) > 0;
        if (stream->fd >= 0 && has_room) watch(stream->fd, POLLIN, fill, stream);
    }
}

// A process that could not be killed may hold a pipe for good, so this takes what is there and waits for no end.
void end_streams(void) {
    for (struct stream *stream = streams; stream; stream = stream->next) {
        int waiting = 0;
        if (stream->fd >= 0 && ioctl(stream->fd, FIONREAD, &waiting) == 0) read_stream(stream, (size_t)waiting);
        close_descriptor(&stream->fd);
    }
}

bool streams_are_empty(void) {
    for (const struct stream *stream = streams; stream; stream = stream->next)
        if (queued(&stream->held).length > 0) return false;
    return true;
}
