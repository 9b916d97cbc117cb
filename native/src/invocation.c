#include "invocation.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void put_text(struct queue *queue, int kind, const char *text) {
    put_frame(queue, kind, text, strlen(text));
}

static void put_limit(struct queue *queue, int kind, int resource) {
    struct rlimit limit;
    char number[24];
    if (getrlimit(resource, &limit) < 0) return;
    snprintf(number, sizeof number, "%llu", limit.rlim_cur == RLIM_INFINITY ? ULLONG_MAX : limit.rlim_cur);
    put_text(queue, kind, number);
}

// Its value is the width, or 0 if that is unknown.
static void put_terminal(struct queue *queue) {
    struct winsize window = {0};
    char number[8];
    if (!isatty(STDERR_FILENO)) return;
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    snprintf(number, sizeof number, "%hu", window.ws_col);
    put_text(queue, 't', number);
}

struct bytes describe_invocation(const char *verb, char **words, bool (*is_wanted)(const char *variable)) {
    static struct queue parts;
    char *directory = getcwd(NULL, 0), number[32];
    if (!directory) die(CANNOT, "cannot find the current directory");
    put_text(&parts, 'v', verb);
    put_text(&parts, 'd', directory);
    free(directory);
    for (; *words; words++) put_text(&parts, 'a', *words);
    for (char **variable = environ; *variable; variable++)
        if (!is_wanted || is_wanted(*variable)) put_text(&parts, 'e', *variable);
    mode_t mask = umask(0);
    umask(mask);
    snprintf(number, sizeof number, "%04o", mask);
    put_text(&parts, 'm', number);
    put_limit(&parts, 's', RLIMIT_STACK);
    put_limit(&parts, 'c', RLIMIT_CORE);
    put_terminal(&parts);
    if (!isatty(STDIN_FILENO)) put_text(&parts, 'i', "");
    return queued(&parts);
}

struct bytes describe_words(const char *verb, char **words) {
    static struct queue parts;
    put_text(&parts, 'v', verb);
    put_text(&parts, 'd', "/");
    put_text(&parts, 'm', "0");
    for (char **word = words; *word; word++) put_text(&parts, 'a', *word);
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "TERM=", 5) == 0 || strncmp(*variable, "NO_COLOR=", 9) == 0)
            put_text(&parts, 'e', *variable);
    put_terminal(&parts);
    return queued(&parts);
}
