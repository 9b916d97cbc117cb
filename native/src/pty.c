#include "pty.h"
#include "frames.h"
#include "system.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 14, MAX_LAST_READS = 64, END_OF_FILE = 4 };

int open_pty(struct winsize window, int *its_end) {
    int master = must(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "cannot make a terminal");
    must(unlockpt(master), "cannot make a terminal");
    ioctl(master, TIOCSWINSZ, &window);
    *its_end = must(ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "cannot open the terminal");
    return master;
}

// After PTY_ESCAPE. False if that stood for itself.
static bool read_window(struct winsize *window) {
    char bytes[PTY_WINDOW_BYTES - 1] = {0};
    if (!read_all(STDIN_FILENO, bytes, 1) || bytes[0] != PTY_WINDOW) return false;
    read_all(STDIN_FILENO, bytes + 1, sizeof bytes - 1);
    window->ws_row = (unsigned short)number_at(bytes + 1, 2);
    window->ws_col = (unsigned short)number_at(bytes + 3, 2);
    return true;
}

// People type slowly enough for one byte at a time. False at the end.
static bool take_key(int master, struct queue *keys) {
    unsigned char key = END_OF_FILE;
    struct winsize window = {0};
    bool has_more = read_all(STDIN_FILENO, &key, 1);
    if (key == PTY_ESCAPE && read_window(&window)) ioctl(master, TIOCSWINSZ, &window);
    else put_bytes(keys, &key, 1);
    return has_more;
}

static bool show(int master) {
    char bytes[READ_SIZE];
    ssize_t count = read(master, bytes, sizeof bytes);
    return count > 0 && write_all(STDOUT_FILENO, bytes, (size_t)count);
}

static int attend(int master, int signals, pid_t child) {
    struct queue keys = {0};
    bool has_input = true, has_output = true;
    int status;
    while (waitpid(child, &status, WNOHANG) == 0) {
        bool has_keys = queued(&keys).length > 0;
        struct pollfd ready[] = {
            {has_input && !has_keys ? STDIN_FILENO : -1, POLLIN, 0},
            {has_output && has_keys ? master : -1, POLLOUT, 0},
            {has_output ? master : -1, POLLIN, 0},
            {signals, POLLIN, 0},
        };
        poll(ready, sizeof ready / sizeof *ready, -1);
        if (ready[0].revents) has_input = take_key(master, &keys);
        if (ready[1].revents) write_some(master, &keys);
        if (ready[2].revents) has_output = show(master);
        struct signalfd_siginfo received;
        if (ready[3].revents && read_all(signals, &received, sizeof received) && received.ssi_signo != SIGCHLD)
            kill(-child, (int)received.ssi_signo);
    }
    for (int reads = 0; reads < MAX_LAST_READS && show(master);) reads++;
    free(keys.memory);
    return status;
}

void move_to_pty(void) {
    struct winsize window = {0};
    unsigned char first;
    if (read_all(STDIN_FILENO, &first, 1)) read_window(&window);
    int its_end, master = open_pty(window, &its_end);
    sigset_t all;
    sigfillset(&all);
    block_signals();
    pid_t child = must(fork(), "cannot start the program");
    if (child == 0) {
        reset_signals();
        setsid();
        ioctl(its_end, TIOCSCTTY, 0);
        for (int fd = 0; fd < 3; fd++) dup2(its_end, fd);
        return;
    }
    close(its_end);
    fcntl(master, F_SETFL, O_NONBLOCK);
    int status = attend(master, must(signalfd(-1, &all, SFD_CLOEXEC), "cannot listen for signals"), child);
    reset_signals();
    if (WIFSIGNALED(status)) raise(WTERMSIG(status));
    _exit(shell_status(status));
}
