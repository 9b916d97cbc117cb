// Carries the agent's input to the ranks that read it: rank 0, or under srun all of them. Each has a pipe of its own,
// and what the slowest has not taken yet is held once for all.
#include "input.h"
#include "loop.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

// Most programs read their input in one rank, and the others must not hold that one up.
enum { SHARED_BACKLOG = 16 << 20 };

struct reader {
    struct reader *next;
    int fd;       // -1 once it takes no more
    size_t taken; // of `backlog`
};

static struct reader *readers;
static struct queue backlog;
static bool is_shared, is_at_end, owes_answer;

void share_input(void) {
    is_shared = true;
}

int open_input(int64_t rank) {
    if (rank != 0 && !(is_shared && rank > 0)) return -1;
    int ends[2];
    must(pipe2(ends, O_CLOEXEC), "cannot make a pipe");
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    struct reader *reader = allocate(sizeof *reader);
    *reader = (struct reader){.next = readers, .fd = ends[1]};
    readers = reader;
    return ends[0];
}

// Forgets what all have taken, and asks for more if there is room for it.
static void settle(void) {
    size_t length = queued(&backlog).length, least = length;
    bool any_reads = false;
    for (struct reader *reader = readers; reader; reader = reader->next) {
        if (is_at_end && reader->taken == length) close_descriptor(&reader->fd);
        if (reader->fd >= 0 && reader->taken < least) least = reader->taken;
        any_reads |= reader->fd >= 0;
    }
    for (struct reader *reader = readers; reader; reader = reader->next)
        reader->taken = reader->fd >= 0 ? reader->taken - least : 0;
    backlog.start += least;
    if (!owes_answer || length - least > (is_shared ? SHARED_BACKLOG : 0)) return;
    owes_answer = false;
    report((struct message){.kind = FED, .first = any_reads || is_at_end});
}

static void write_to(struct reader *reader) {
    struct bytes all = queued(&backlog);
    if (reader->fd < 0 || reader->taken == all.length) return;
    ssize_t count = write(reader->fd, all.start + reader->taken, all.length - reader->taken);
    if (count > 0) reader->taken += (size_t)count;
    else if (errno != EAGAIN && errno != EINTR) close_descriptor(&reader->fd);
}

static void on_room(void *reader) {
    write_to(reader);
    settle();
}

void feed(struct bytes chunk) {
    is_at_end |= chunk.length == 0;
    owes_answer = true;
    put_bytes(&backlog, chunk.start, chunk.length);
    for (struct reader *reader = readers; reader; reader = reader->next) write_to(reader);
    settle();
}

void watch_input(void) {
    for (struct reader *reader = readers; reader; reader = reader->next)
        if (reader->fd >= 0 && reader->taken < queued(&backlog).length) watch(reader->fd, POLLOUT, on_room, reader);
}

void end_input(void) {
    for (struct reader *reader = readers; reader; reader = reader->next) close_descriptor(&reader->fd);
}
