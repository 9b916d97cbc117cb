// The main thread prints. Stdin and signals have a thread each, so that a stdout that nobody reads holds up neither.
#include "relay.h"
#include "command.h"
#include "pty.h"
#include "terminal.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define API_VERSION "2"

enum { VERSION = 'V', RUN = 'R', STDIN = '0', INTERRUPT = 'C', SIGNAL = 'S', STDOUT_CLOSED = 'P', COMMAND_ENDED = 'E' };
enum { WANT_STDIN = 'i', STDOUT = '1', STDERR = '2', START_COMMAND = 'c', EXPLAIN_USAGE = 'u', EXIT = 'x' };
enum { BOOKMARK = 'b', TOGETHER = 't', ONLY_ONCE = 'o', QUESTION = 'q', ANSWER = 'A', START_BUILD = 'm', PTY = 'y' };

enum {
    MAX_PAYLOAD = 4 << 20,
    STDIN_CHUNK = 1 << 16,
    GREETING_TIMEOUT_MILLIS = 15000,
    INTERRUPT_TIMEOUT_MILLIS = 15000,
    PRINT_TIMEOUT_MILLIS = 2000,
    GLANCE_MILLIS = 100,
    INTERRUPTED = SIGNALLED + SIGINT,
};

static int agent;
static struct bytes request;
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;
static sem_t stdin_wanted;
static sigset_t handled;
static atomic_bool printing;
static struct queue bookmark;
static atomic_bool is_interrupted;
static bool only_once;
static bool has_pty;
static int stdout_error;

// If the agent has finished already, its last frames are still to be read.
static void tell(int kind, const void *payload, size_t length) {
    pthread_mutex_lock(&sending);
    send_frame(agent, kind, payload, length);
    pthread_mutex_unlock(&sending);
}

static void start_deaf_thread(void *(*work)(void *)) {
    // The thread inherits this mask, so it never takes a signal that is meant for sigwait.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    must(start_thread(work, NULL), "cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void introduce(void) {
    send_frame(agent, VERSION, API_VERSION, strlen(API_VERSION));
    if (bookmark.end > 0) send_frame(agent, BOOKMARK, bookmark.memory, bookmark.end);
    send_frame(agent, RUN, request.start, request.length);
}

static void *send_request(void *unused) {
    pthread_mutex_lock(&sending);
    introduce();
    pthread_mutex_unlock(&sending);
    return unused;
}

// The agent has ended. Asks the next one to go on from the bookmark, or to begin a step that has none yet.
static bool go_on(int (*reconnect)(void)) {
    int next = reconnect && !only_once ? reconnect() : -1;
    if (next < 0) return false;
    pthread_mutex_lock(&sending);
    close(agent);
    agent = next;
    introduce();
    if (is_interrupted) send_frame(agent, INTERRUPT, NULL, 0);
    if (stdout_error != 0) send_frame(agent, STDOUT_CLOSED, NULL, 0);
    pthread_mutex_unlock(&sending);
    return true;
}

static bool is_in_background(void) {
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

// A stream that cannot be read is an empty one. SIGTTIN is blocked, so reading the terminal from the background
// fails, and does not suspend this process and its job's output.
static size_t read_stdin(char *chunk) {
    for (;;) {
        ssize_t count = read_input(chunk, STDIN_CHUNK);
        if (count >= 0) return (size_t)count;
        if (errno == EAGAIN) poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1);
        else if (errno == EIO && is_in_background()) sleep_millis(GLANCE_MILLIS);
        else if (errno != EINTR) return 0;
    }
}

// What rank 0's terminal is to get next: the window's size if that is news, and otherwise keys.
static size_t read_for_pty(char *chunk) {
    static char told[PTY_WINDOW_BYTES], keys[STDIN_CHUNK];
    do {
        describe_window(chunk);
        if (memcmp(chunk, told, sizeof told) == 0) continue;
        memcpy(told, chunk, sizeof told);
        return sizeof told;
    } while (!has_input_within(GLANCE_MILLIS));
    size_t count = read_stdin(keys), length = 0;
    for (size_t i = 0; i < count; i++) {
        if ((unsigned char)keys[i] == PTY_ESCAPE) chunk[length++] = keys[i];
        chunk[length++] = keys[i];
    }
    return length;
}

static void *relay_stdin(void *unused) {
    static char chunk[2 * STDIN_CHUNK];
    for (size_t count = 1; count > 0;) {
        while (sem_wait(&stdin_wanted) < 0) continue;
        count = has_pty ? read_for_pty(chunk) : read_stdin(chunk);
        tell(STDIN, chunk, count);
    }
    return unused;
}

// The main thread exits when the results are back, but it never gets there if nobody reads stdout.
static void *limit_wait(void *unused) {
    (void)unused;
    int stuck = 0;
    for (int waited = 0; waited < INTERRUPT_TIMEOUT_MILLIS && stuck < PRINT_TIMEOUT_MILLIS; waited += GLANCE_MILLIS) {
        sleep_millis(GLANCE_MILLIS);
        stuck = printing ? stuck + GLANCE_MILLIS : 0;
    }
    leave_raw_mode();
    _exit(INTERRUPTED);
}

static void tell_number(int kind, int number) {
    char text[16];
    tell(kind, text, (size_t)snprintf(text, sizeof text, "%d", number));
}

static void *relay_end_of_command(void *unused) {
    tell_number(COMMAND_ENDED, await_command());
    return unused;
}

static void *relay_signals(void *unused) {
    for (int number; sigwait(&handled, &number) == 0;) {
        // The terminal has sent it to the command too, which decides what comes of it.
        if (number == SIGINT && command_runs()) continue;
        if (number == SIGUSR1 || number == SIGUSR2) {
            tell_number(SIGNAL, number);
        } else if (!is_interrupted) {
            is_interrupted = true;
            start_deaf_thread(limit_wait);
            tell(INTERRUPT, NULL, 0);
        }
    }
    return unused;
}

static void handle_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigemptyset(&handled);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        // What the caller has had ignored, as nohup does, stays so.
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&handled, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &handled, NULL);
    start_deaf_thread(relay_signals);
}

// Gives errno, or 0.
static int print(struct bytes bytes) {
    printing = true;
    int error = write_all(STDOUT_FILENO, bytes.start, bytes.length) ? 0 : errno;
    printing = false;
    if (error != 0) tell(STDOUT_CLOSED, NULL, 0);
    return error;
}

static void pass_on(int kind, struct bytes payload) {
    if (kind == STDERR) write_all(STDERR_FILENO, payload.start, payload.length);
    else if (kind == STDOUT && stdout_error == 0) stdout_error = print(payload);
}

// Output, and the bookmark that counts it.
static void take_together(struct bytes frames) {
    while (frames.length >= FRAME_HEADER) {
        struct bytes payload = {frames.start + FRAME_HEADER, (size_t)number_at(frames.start + 1, FRAME_HEADER - 1)};
        if (payload.length > frames.length - FRAME_HEADER) return;
        if (frames.start[0] == BOOKMARK) {
            bookmark.end = 0;
            put_bytes(&bookmark, payload.start, payload.length);
        }
        pass_on(frames.start[0], payload);
        frames = (struct bytes){payload.start + payload.length, frames.length - FRAME_HEADER - payload.length};
    }
}

static int exit_status(struct queue *decimal) {
    put_bytes(decimal, "", 1);
    if (stdout_error == 0 || stdout_error == EPIPE) return atoi(decimal->memory) & 0xff;
    dprintf(STDERR_FILENO,
            "potluck: cannot write the job's output, so the job was ended\n"
            "  cause:  %s\n"
            "  remedy: send stdout elsewhere, or free some space\n",
            strerror(stdout_error));
    return CANNOT;
}

static bool was_interrupted(void) {
    return is_interrupted;
}

// This thread prints the ranks' output too, so nothing of theirs can follow the question until it is answered.
static void put_question(struct queue *question) {
    put_bytes(question, "", 1);
    const char *answer = ask(question->memory, agent, was_interrupted);
    // It must not be overtaken, or the job would fail for want of an answer.
    if (is_interrupted) tell(INTERRUPT, NULL, 0);
    tell(ANSWER, answer, strlen(answer));
}

static int follow(int (*reconnect)(void)) {
    static struct queue payload;
    bool reads_stdin = false;
    for (;;) {
        int kind = receive_frame(agent, MAX_PAYLOAD, &payload);
        switch (kind) {
        case STDOUT:
        case STDERR: pass_on(kind, queued(&payload)); break;
        case TOGETHER: take_together(queued(&payload)); break;
        case QUESTION: put_question(&payload); break;
        case ONLY_ONCE: only_once = true; break;
        case PTY:
            has_pty = true;
            enter_raw_mode();
            break;
        case WANT_STDIN:
            if (!reads_stdin) start_deaf_thread(relay_stdin);
            reads_stdin = true;
            sem_post(&stdin_wanted);
            break;
        case START_COMMAND:
        case START_BUILD:
            start_command(queued(&payload), kind == START_BUILD);
            start_deaf_thread(relay_end_of_command);
            break;
        case EXPLAIN_USAGE: return WRONG_USAGE;
        case EXIT: return exit_status(&payload);
        case -1:
            if (!go_on(reconnect)) return AGENT_LOST;
            break;
        default: break; // The greeting, or something that a newer agent says.
        }
    }
}

int relay(int socket, struct bytes invocation, int (*reconnect)(void)) {
    agent = socket;
    sem_init(&stdin_wanted, 0, 0);
    // The kernel accepts connections for a stalled agent too, and a long invocation would then block its sender.
    request = invocation;
    start_deaf_thread(send_request);
    struct pollfd greeting = {.fd = agent, .events = POLLIN};
    if (poll(&greeting, 1, reconnect ? -1 : GREETING_TIMEOUT_MILLIS) == 0) return AGENT_SILENT;
    handle_signals();
    int outcome = follow(reconnect);
    leave_raw_mode();
    end_command();
    return outcome;
}
