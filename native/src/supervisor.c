// Keeps the processes of one step of a job on one node. It promises:
//
// - When the agent orders it, dies, or gives no beat in time, every process of the job is killed, detached ones too.
// - It never waits for the agent or the job, so unread output delays no order, report or deadline.
// - No signal but SIGKILL ends it, and then its guardian kills the job. If the guardian is killed, it does so itself.
#include "supervisor.h"
#include "connections.h"
#include "descendants.h"
#include "input.h"
#include "loop.h"
#include "pmi_server.h"
#include "roles.h"
#include "spec.h"
#include "streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KILL_TIMEOUT_MILLIS = 10000, GRACE_GLANCE_MILLIS = 10, READ_SIZE = 1 << 16 };

struct child {
    struct child *next;
    int64_t number;
    pid_t id; // 0 once it has ended
    bool is_sandbox;
};

static struct queue orders, output;
static int output_fd, child_signals, guardian_alive;
static struct child *children;
static int64_t beat_deadline = NEVER, grace_deadline = NEVER;
static bool stopped;

static void start(int64_t number, bool is_sandbox, struct bytes spec) {
    int words = open_stream(WORDS, number);
    pid_t supervisor = getpid(), id = must(fork(), "cannot start a process");
    if (id == 0) {
        move_descriptor(words, STDERR_FILENO);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        move_descriptor(must(open("/dev/null", O_RDONLY), "cannot open /dev/null"), STDIN_FILENO);
        setsid();
        prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
        if (getppid() != supervisor || chdir("/") < 0) _exit(CANNOT);
        apply_spec(spec, NULL);
    }
    close(words);
    struct child *child = allocate(sizeof *child);
    *child = (struct child){children, number, id, is_sandbox};
    children = child;
}

static void on_exit_of(pid_t id, int status) {
    for (struct child *child = children; child; child = child->next) {
        if (child->id != id) continue;
        child->id = 0;
        catch_up_with_words(child->number);
        report((struct message){.kind = EXITED, .first = child->number, .second = status});
    }
}

static void reap(void *unused) {
    (void)unused;
    struct signalfd_siginfo received;
    read_all(child_signals, &received, sizeof received);
    int status;
    for (pid_t id; (id = waitpid(-1, &status, WNOHANG)) > 0;) on_exit_of(id, status);
}

static void stop_now(void) {
    if (stopped) return;
    stopped = true;
    kill_descendants(KILL_TIMEOUT_MILLIS, on_exit_of);
    end_connections();
    end_streams();
    end_input();
    remove_shared_memory();
    report((struct message){.kind = STOPPED});
}

static void stop_within(int64_t grace_millis) {
    if (grace_millis > 0 && grace_deadline == NEVER) {
        // A sandbox falls when its maker exits, as that does when the launcher's daemon has lost the launcher.
        for (const struct child *child = children; child; child = child->next)
            if (child->is_sandbox && child->id > 0) kill(child->id, SIGSTOP);
        begin_grace();
    }
    int64_t deadline = now_millis() + grace_millis;
    if (deadline < grace_deadline) grace_deadline = deadline;
}

static void abandon(void *unused) {
    (void)unused;
    stop_now();
    exit(0);
}

static void obey(struct message order) {
    switch (order.kind) {
    case BEAT: beat_deadline = now_millis() + order.first; break;
    case ADD_RANKS: add_ranks(order.first, order.second, order.rest); break;
    case SHARE_INPUT: share_input(); break;
    case ALLOW_CALLS: allow_calls(order.first); break;
    case START: start(order.first, order.second != 0, order.rest); break;
    case FEED: feed(order.rest); break;
    case SIGNAL: signal_ranks((int)order.first); break;
    case TRACE: trace_rank(order.first); break;
    case ANSWER_CALL: answer_call(order.first, order.second, order.rest); break;
    case SERVE_PMI: serve_pmi(order.first); break;
    case END_BARRIER: end_barrier(order.first, order.rest); break;
    case STOP: stop_within(order.first); break;
    default: errno = EPROTO; die(CANNOT, "cannot read the agent's order");
    }
}

static void read_orders(void *unused) {
    ssize_t count = read(STDIN_FILENO, make_room(&orders, READ_SIZE), READ_SIZE);
    if (count <= 0) abandon(unused);
    orders.end += (size_t)count;
    struct message order;
    enum parsed parsed;
    while ((parsed = take_message(&orders, MAX_SPEC, &order)) == WHOLE)
        if (!stopped) obey(order);
    if (parsed == MALFORMED) obey((struct message){0});
}

static void write_to_agent(void *queue) {
    if (!write_some(queue == &output ? output_fd : STDOUT_FILENO, queue)) abandon(NULL);
}

static void keep_deadlines(void) {
    if (stopped) return;
    int64_t now = now_millis();
    if (now >= beat_deadline) report((struct message){.kind = STALLED});
    if (now >= beat_deadline || now >= grace_deadline || (grace_deadline != NEVER && ranks_are_gone())) stop_now();
}

static void take_turn(void) {
    begin_turn();
    pass_output(&output);
    watch(STDIN_FILENO, POLLIN, read_orders, NULL);
    watch(guardian_alive, POLLIN, abandon, NULL);
    watch_connections();
    watch_streams();
    watch_input();
    if (!stopped) watch(child_signals, POLLIN, reap, NULL);
    if (queued(unsent_reports()).length > 0) watch(STDOUT_FILENO, POLLOUT, write_to_agent, unsent_reports());
    if (queued(&output).length > 0) watch(output_fd, POLLOUT, write_to_agent, &output);
    if (!stopped) wake_at(grace_deadline == NEVER ? beat_deadline : now_millis() + GRACE_GLANCE_MILLIS);
    wait_for_events();
    // A beat that comes too late, as after a suspend, does not count.
    while ((stopped || now_millis() < beat_deadline) && handle_next_event()) continue;
    keep_deadlines();
}

static int run(const char *job_directory) {
    must(prctl(PR_SET_CHILD_SUBREAPER, 1L), "cannot adopt the job's orphans");
    if (chdir(job_directory) < 0) die(CANNOT, "cannot change to the directory %s", job_directory);
    listen_to_job();
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    child_signals = must(signalfd(-1, &child, SFD_CLOEXEC), "cannot listen for signals");
    open_loop();
    fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
    fcntl(output_fd, F_SETFL, O_NONBLOCK);
    while (!stopped || !streams_are_empty() || queued(unsent_reports()).length + queued(&output).length > 0)
        take_turn();
    return 0;
}

// Outlives the supervisor, inherits what it leaves, and passes on its last words.
static int guard(pid_t supervisor, int complaints) {
    int status = wait_for(supervisor);
    if (status == 0) return 0;
    kill_descendants(KILL_TIMEOUT_MILLIS, NULL);
    char text[4000];
    ssize_t length = read(complaints, text, sizeof text);
    if (length > 0) send_message(STDOUT_FILENO, (struct message){.kind = COMPLAINT, .rest = {text, (size_t)length}});
    return shell_status(status);
}

int supervise(const char *job_directory) {
    block_signals();
    // In the agent's session, the terminal's signals would reach the job, and a job's `kill 0` the agent.
    setsid();
    must(prctl(PR_SET_CHILD_SUBREAPER, 1L), "cannot adopt the job's orphans");
    int alive[2], complaints[2];
    must(pipe2(alive, O_CLOEXEC), "cannot make a pipe");
    must(pipe2(complaints, O_CLOEXEC | O_NONBLOCK), "cannot make a pipe");
    output_fd = must(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "cannot copy a descriptor");
    pid_t supervisor = must(fork(), "cannot start the supervisor");
    if (supervisor > 0) return guard(supervisor, complaints[0]);
    move_descriptor(complaints[1], STDERR_FILENO);
    close(alive[1]);
    guardian_alive = alive[0];
    return run(job_directory);
}
