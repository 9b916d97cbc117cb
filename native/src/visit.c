#include "visit.h"
#include "pty.h"
#include "spec.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WINDOW_BYTES = 4, READ_SIZE = 1 << 16, MAX_LAST_READS = 64 };

// With a terminal, the first two are its master and the third is -1.
static int streams[3] = {-1, -1, -1};

// The launcher would wait for its pipes to close.
static void close_all_but(int spec, int connection) {
    DIR *open_files = opendir("/proc/self/fd");
    for (const struct dirent *entry; open_files && (entry = readdir(open_files));) {
        int fd = atoi(entry->d_name);
        if (fd > STDERR_FILENO && fd != spec && fd != connection && fd != dirfd(open_files)) close(fd);
    }
    if (open_files) closedir(open_files);
    for (int fd = 0; fd < 3; fd++) move_descriptor(must(open("/dev/null", O_RDWR), "cannot open /dev/null"), fd);
}

static void open_terminal(struct winsize window, int *its_ends) {
    int master = open_pty(window, its_ends);
    for (int i = 1; i < 3; i++) its_ends[i] = fcntl(its_ends[0], F_DUPFD_CLOEXEC, 0);
    streams[0] = master;
    streams[1] = fcntl(master, F_DUPFD_CLOEXEC, 0);
}

static void open_pipes(int *its_ends) {
    for (int i = 0; i < 3; i++) {
        int ends[2];
        must(pipe2(ends, O_CLOEXEC), "cannot make a pipe");
        its_ends[i] = ends[i == 0 ? 0 : 1];
        streams[i] = ends[i == 0 ? 1 : 0];
    }
}

// An MPI program must not take itself for the rank.
static void forget_launcher(void) {
    for (char **variable = environ; *variable;) {
        bool is_of_rank = strncmp(*variable, "PMI", 3) == 0 || strncmp(*variable, "OMPI_", 5) == 0;
        if (is_of_rank && strchr(*variable, '=')) unsetenv(format("%.*s", (int)strcspn(*variable, "="), *variable));
        else variable++;
    }
}

static pid_t start(int spec, struct bytes command) {
    struct winsize window = {.ws_row = (unsigned short)number_at(command.start, 2)};
    window.ws_col = (unsigned short)number_at(command.start + 2, 2);
    int its_ends[3];
    if (window.ws_row > 0) open_terminal(window, its_ends);
    else open_pipes(its_ends);
    pid_t child = must(fork(), "cannot start the command");
    for (int i = 0; i < 3; i++) {
        if (child == 0) move_descriptor(its_ends[i], i);
        else close(its_ends[i]);
        if (child > 0 && streams[i] >= 0) fcntl(streams[i], F_SETFL, O_NONBLOCK);
    }
    if (child > 0) return child;
    setsid();
    if (window.ws_row > 0) ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    char **words = allocate(command.length * sizeof *words);
    size_t count = 0;
    for (size_t at = WINDOW_BYTES; at < command.length; at += strlen(command.start + at) + 1)
        words[count++] = (char *)command.start + at;
    forget_launcher();
    setenv("TERM", words[0], true);
    if (count < 2 || chdir("/") < 0) _exit(CANNOT);
    apply_spec(map_spec(spec), words + 1);
}

// False if there was nothing.
static bool pass_on(int connection, int stream) {
    static char bytes[READ_SIZE];
    ssize_t count = read(streams[stream], bytes, sizeof bytes);
    return count > 0 && send_frame(connection, stream == 1 ? VISIT_STDOUT : VISIT_STDERR, bytes, (size_t)count);
}

static _Noreturn void abandon(pid_t child) {
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    _exit(0);
}

static int attend(int connection, int exits, pid_t child) {
    struct queue input = {0};
    send_frame(connection, WANTS_INPUT, "", 0);
    int status;
    while (waitpid(child, &status, WNOHANG) == 0) {
        struct pollfd ready[] = {
            {queued(&input).length > 0 ? streams[0] : -1, POLLOUT, 0},
            {streams[1], POLLIN, 0},
            {streams[2], POLLIN, 0},
            {connection, POLLIN, 0},
            {exits, POLLIN, 0},
        };
        poll(ready, sizeof ready / sizeof *ready, -1);
        if (ready[0].revents && !write_some(streams[0], &input)) close_descriptor(&streams[0]);
        else if (ready[0].revents && queued(&input).length == 0) send_frame(connection, WANTS_INPUT, "", 0);
        for (int i = 1; i < 3; i++)
            if (ready[i].revents && !pass_on(connection, i)) close_descriptor(&streams[i]);
        if (ready[3].revents && receive_frame(connection, READ_SIZE, &input) != VISIT_INPUT) abandon(child);
        if (ready[3].revents && queued(&input).length == 0) close_descriptor(&streams[0]);
        struct signalfd_siginfo received;
        if (ready[4].revents) read_all(exits, &received, sizeof received);
    }
    return status;
}

void serve_visit(int spec, int connection) {
    setsid();
    close_all_but(spec, connection);
    struct queue first = {0};
    if (receive_frame(connection, MAX_SPEC, &first) != VISIT_COMMAND) _exit(CANNOT);
    struct bytes command = queued(&first);
    if (command.length <= WINDOW_BYTES || command.start[command.length - 1] != 0) _exit(CANNOT);
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    int exits = must(signalfd(-1, &child, SFD_CLOEXEC), "cannot listen for signals");
    const char *status = format("%d", shell_status(attend(connection, exits, start(spec, command))));
    // What it has left in the background may print without end.
    for (int i = 1; i < 3; i++)
        for (int reads = 0; reads < MAX_LAST_READS && pass_on(connection, i);) reads++;
    send_frame(connection, VISIT_EXIT, status, strlen(status));
    _exit(0);
}
