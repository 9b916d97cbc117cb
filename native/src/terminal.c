#include "terminal.h"
#include "frames.h"
#include "pty.h"
#include "system.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <termios.h>
#include <unistd.h>

enum { ANSWER_MILLIS = 60000, GLANCE_MILLIS = 100, LINE_BYTES = 4096 };

static pthread_mutex_t keyboard = PTHREAD_MUTEX_INITIALIZER;
// What was typed before a question, and so is the job's.
static struct queue typed_ahead;
static size_t typed_ahead_taken;
static bool end_was_typed;

static struct termios before_raw_mode;
static bool is_raw;

// Output is left as it is, so that other ranks' lines begin at the margin.
void enter_raw_mode(void) {
    if (tcgetattr(STDIN_FILENO, &before_raw_mode) < 0) return;
    struct termios modes = before_raw_mode;
    cfmakeraw(&modes);
    modes.c_oflag = before_raw_mode.c_oflag;
    is_raw = tcsetattr(STDIN_FILENO, TCSANOW, &modes) == 0;
}

void leave_raw_mode(void) {
    if (is_raw) tcsetattr(STDIN_FILENO, TCSANOW, &before_raw_mode);
}

void describe_window(char *into) {
    struct winsize window = {0};
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &window) < 0 || window.ws_row == 0) window = (struct winsize){24, 80, 0, 0};
    const unsigned char bytes[PTY_WINDOW_BYTES] = {PTY_ESCAPE,
                                                   PTY_WINDOW,
                                                   (unsigned char)(window.ws_row >> 8),
                                                   (unsigned char)window.ws_row,
                                                   (unsigned char)(window.ws_col >> 8),
                                                   (unsigned char)window.ws_col};
    memcpy(into, bytes, sizeof bytes);
}

static bool is_readable(int fd, int millis) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, millis) > 0;
}

bool has_input_within(int millis) {
    return typed_ahead.end > typed_ahead_taken || is_readable(STDIN_FILENO, millis);
}

ssize_t read_input(char *into, size_t most) {
    if (!isatty(STDIN_FILENO)) return read(STDIN_FILENO, into, most);
    for (;; is_readable(STDIN_FILENO, GLANCE_MILLIS)) {
        pthread_mutex_lock(&keyboard);
        size_t left = typed_ahead.end - typed_ahead_taken;
        bool has_some = left > 0 || end_was_typed || is_readable(STDIN_FILENO, 0);
        ssize_t count = (ssize_t)(left < most ? left : most);
        if (left > 0) {
            memcpy(into, typed_ahead.memory + typed_ahead_taken, (size_t)count);
            typed_ahead_taken += (size_t)count;
        } else if (has_some && !end_was_typed) {
            count = read(STDIN_FILENO, into, most);
        }
        pthread_mutex_unlock(&keyboard);
        if (has_some) return count;
    }
}

static void take_waiting(int terminal, bool is_input) {
    char line[LINE_BYTES];
    while (is_readable(terminal, 0)) {
        ssize_t count = read(terminal, line, sizeof line);
        if (is_input && count == 0) end_was_typed = true;
        if (count <= 0) return;
        if (is_input && !end_was_typed) put_bytes(&typed_ahead, line, (size_t)count);
    }
}

// A line that is only begun can be read only while the terminal does not wait for its end.
static void take_typed_ahead(int terminal, struct termios modes) {
    bool is_input = isatty(STDIN_FILENO);
    take_waiting(terminal, is_input);
    modes.c_lflag &= ~(tcflag_t)ICANON;
    modes.c_cc[VMIN] = 1;
    modes.c_cc[VTIME] = 0;
    tcsetattr(terminal, TCSANOW, &modes);
    take_waiting(terminal, is_input);
    modes.c_lflag |= ICANON | ECHO;
    modes.c_iflag |= ICRNL;
    tcsetattr(terminal, TCSANOW, &modes);
}

static const char *answer_in(char *line) {
    static const char *const answers[] = {"once", "always", "no"};
    char *word = line + strspn(line, " \t");
    size_t length = strcspn(word, " \t\r\n");
    for (size_t i = 0; length > 0 && i < sizeof answers / sizeof *answers; i++)
        if (strncasecmp(word, answers[i], length) == 0) return answers[i];
    return NULL;
}

static const char *await_answer(int terminal, int agent, bool (*gives_up)(void)) {
    for (int waited = 0; waited < ANSWER_MILLIS && !gives_up();) {
        struct pollfd both[] = {{.fd = terminal, .events = POLLIN}, {.fd = agent, .events = POLLRDHUP}};
        if (poll(both, 2, GLANCE_MILLIS) <= 0) waited += GLANCE_MILLIS;
        if (both[1].revents) break;
        if (!both[0].revents) continue;
        char line[LINE_BYTES] = {0};
        if (read(terminal, line, sizeof line - 1) <= 0) break;
        const char *answer = answer_in(line);
        if (answer) return answer;
        dprintf(terminal, "potluck: type once, always or no: ");
    }
    dprintf(terminal, "\n");
    return "";
}

const char *ask(const char *question, int agent, bool (*gives_up)(void)) {
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    struct termios modes;
    const char *answer = "";
    if (terminal >= 0 && tcgetpgrp(terminal) == getpgrp() && tcgetattr(terminal, &modes) == 0) {
        pthread_mutex_lock(&keyboard);
        take_typed_ahead(terminal, modes);
        // A rank may have left the terminal in a string, in other letters or invisible, to show its own words instead.
        dprintf(terminal, "\030\033\\\033[0m\033(B\017\033[?7h\r\n\033[J\033[1m%s\033[0m ", question);
        answer = await_answer(terminal, agent, gives_up);
        tcsetattr(terminal, TCSANOW, &modes);
        pthread_mutex_unlock(&keyboard);
    }
    close_descriptor(&terminal);
    return answer;
}
