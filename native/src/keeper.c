// Stands between the agent and the supervisor of a patient step, so that the step outlives the agent. It keeps every
// report, and all output that the job's submitter has not acknowledged, and gives them to whichever agent attaches.
// The supervisor still kills the job when no beat comes.
#include "roles.h"
#include "spec.h"
#include "supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

// An agent makes one connection for each, and the supervisor has one pipe for each.
enum { ORDERS, REPORTS, OUTPUT, CHANNELS };

enum keeper_message {
    ATTACH = 'A',      // begins a connection. First: its channel; second: how many frames of output the agent has had
    REPLAY = 'R',      // send every report so far, and those that follow
    ACKNOWLEDGE = 'K', // first: how many frames of output will never be asked for again
    QUIT = 'Q',        // kill the job, and exit
    GUARDIAN = 'G',    // the first report. First: the guardian's process; second: how many it was told to start
};

enum { MAX_KEPT_OUTPUT = 4 << 20, MAX_KEPT_REPORTS = 1 << 20, READ_SIZE = 1 << 16, GLANCE_MILLIS = 1000 };

static int agent[CHANNELS] = {-1, -1, -1}, supervisor[CHANNELS];
static struct queue from_agent, to_supervisor, from_supervisor, history, to_agent, output;
static pid_t guardian;
static int64_t first_frame, acknowledged, deadline, started;
static size_t sent; // of `output`
static bool replaying;

static _Noreturn void quit(void) {
    for (int i = 0; i < CHANNELS; i++) close_descriptor(&supervisor[i]);
    wait_for(guardian);
    exit(0);
}

static void detach(void) {
    for (int i = 0; i < CHANNELS; i++) close_descriptor(&agent[i]);
    from_agent.start = from_agent.end;
    to_agent.start = to_agent.end;
    replaying = false;
    if (started == 0) quit();
}

// The length of the first `count` frames of output, or of as many as are whole. `count` becomes their number.
static size_t measure_frames(int64_t *count) {
    struct bytes rest = queued(&output);
    struct message frame;
    int64_t found = 0;
    while (found < *count && parse_message(&rest, MAX_SPEC, &frame) == WHOLE) found++;
    *count = found;
    return queued(&output).length - rest.length;
}

static void drop_acknowledged(void) {
    int64_t count = acknowledged - first_frame;
    size_t length = measure_frames(&count);
    output.start += length;
    first_frame += count;
    // Half a frame must not be followed by another.
    if (sent < length) close_descriptor(&agent[OUTPUT]);
    sent = sent < length ? 0 : sent - length;
}

static void attach(int listener) {
    // cppcheck-suppress nullPointer ; the address is optional
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    char bytes[MESSAGE_HEADER];
    struct bytes input = {bytes, sizeof bytes};
    struct message first;
    if (fd < 0 || !read_all(fd, bytes, sizeof bytes) || parse_message(&input, 0, &first) != WHOLE ||
        first.kind != ATTACH || first.first < 0 || first.first >= CHANNELS) {
        close_descriptor(&fd);
        return;
    }
    if (first.first == ORDERS && agent[ORDERS] >= 0) detach();
    fcntl(fd, F_SETFL, O_NONBLOCK);
    close_descriptor(&agent[first.first]);
    agent[first.first] = fd;
    if (first.first == REPORTS)
        put_message(&to_agent, (struct message){.kind = GUARDIAN, .first = guardian, .second = started});
    int64_t had = first.second - first_frame;
    if (first.first == OUTPUT) sent = measure_frames(&had);
}

static bool read_more(int fd, struct queue *queue) {
    ssize_t count = read(fd, make_room(queue, READ_SIZE), READ_SIZE);
    if (count > 0) queue->end += (size_t)count;
    return count > 0;
}

static void take_orders(void) {
    if (!read_more(agent[ORDERS], &from_agent)) detach();
    for (struct message order; take_message(&from_agent, MAX_SPEC, &order) == WHOLE;) {
        started += order.kind == START;
        if (order.kind == BEAT) deadline = now_millis() + order.first;
        if (order.kind == QUIT) quit();
        else if (order.kind == ACKNOWLEDGE) acknowledged = order.first;
        else if (order.kind != REPLAY) put_message(&to_supervisor, order);
        else if (!replaying && history.end > 0) put_bytes(&to_agent, history.memory, history.end);
        replaying |= order.kind == REPLAY;
    }
}

static void take_reports(void) {
    if (!read_more(supervisor[REPORTS], &from_supervisor)) close_descriptor(&supervisor[REPORTS]);
    for (struct message report; take_message(&from_supervisor, MAX_SPEC, &report) == WHOLE;) {
        if (report.kind != FED && report.kind != ASKED && (report.kind != WORDS || history.end < MAX_KEPT_REPORTS))
            put_message(&history, report);
        if (replaying) put_message(&to_agent, report);
    }
}

static void send_output(void) {
    struct queue unsent = output;
    unsent.start += sent;
    size_t before = queued(&unsent).length;
    if (!write_some(agent[OUTPUT], &unsent)) close_descriptor(&agent[OUTPUT]);
    sent += before - queued(&unsent).length;
}

// The agent sees each pipe end as it would without this program.
static void pass_on_ends(void) {
    if (supervisor[REPORTS] < 0 && replaying && queued(&to_agent).length == 0) close_descriptor(&agent[REPORTS]);
    if (supervisor[OUTPUT] < 0 && sent == queued(&output).length) close_descriptor(&agent[OUTPUT]);
}

static void take_turn(int listener) {
    struct pollfd ready[] = {
        {agent[ORDERS], POLLIN, 0},
        {queued(&to_agent).length > 0 ? agent[REPORTS] : -1, POLLOUT, 0},
        {sent < queued(&output).length ? agent[OUTPUT] : -1, POLLOUT, 0},
        {queued(&to_supervisor).length > 0 ? supervisor[ORDERS] : -1, POLLOUT, 0},
        {queued(&to_agent).length < MAX_KEPT_REPORTS ? supervisor[REPORTS] : -1, POLLIN, 0},
        {queued(&output).length < MAX_KEPT_OUTPUT ? supervisor[OUTPUT] : -1, POLLIN, 0},
        {listener, POLLIN, 0},
    };
    poll(ready, sizeof ready / sizeof *ready, GLANCE_MILLIS);
    if (ready[1].revents && !write_some(agent[REPORTS], &to_agent)) close_descriptor(&agent[REPORTS]);
    if (ready[2].revents) send_output();
    if (ready[3].revents && !write_some(supervisor[ORDERS], &to_supervisor)) to_supervisor.start = to_supervisor.end;
    if (ready[4].revents) take_reports();
    if (ready[5].revents && !read_more(supervisor[OUTPUT], &output)) close_descriptor(&supervisor[OUTPUT]);
    if (ready[0].revents) take_orders();
    if (ready[6].revents) attach(listener);
    drop_acknowledged();
    pass_on_ends();
}

static void start_supervisor(const char *job_directory, int listener) {
    int pipes[CHANNELS][2];
    for (int i = 0; i < CHANNELS; i++) must(pipe2(pipes[i], O_CLOEXEC), "cannot make a pipe");
    guardian = must(fork(), "cannot start the supervisor");
    for (int i = 0; i < CHANNELS; i++) {
        int own = (i == ORDERS) == (guardian > 0) ? 1 : 0;
        close(pipes[i][1 - own]);
        if (guardian == 0) move_descriptor(pipes[i][own], i);
        else supervisor[i] = pipes[i][own];
    }
    if (guardian == 0) {
        close(listener);
        exit(supervise(job_directory));
    }
    fcntl(supervisor[ORDERS], F_SETFL, O_NONBLOCK);
}

// The socket is in the current directory, out of the job's sight. The end of stdout says that it is there.
int keep(const char *job_directory, const char *socket_name) {
    enum { FIRST_ATTACH_MILLIS = 10000 };
    block_signals();
    setsid();
    int listener = listen_at(socket_name);
    start_supervisor(job_directory, listener);
    for (int fd = 0; fd < CHANNELS; fd++) move_descriptor(must(open("/dev/null", O_RDWR), "cannot open /dev/null"), fd);
    deadline = now_millis() + FIRST_ATTACH_MILLIS;
    while (agent[ORDERS] >= 0 || now_millis() < deadline) take_turn(listener);
    quit();
}
