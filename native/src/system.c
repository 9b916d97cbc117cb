#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void die(int status, const char *what, ...) {
    const char *cause = strerror(errno);
    char text[4096];
    va_list arguments;
    va_start(arguments, what);
    vsnprintf(text, sizeof text, what, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "potluck: %s: %s\n", text, cause);
    _exit(status);
}

int must(int result, const char *what) {
    if (result < 0) die(CANNOT, "%s", what);
    return result;
}

void *resize(void *memory, size_t size) {
    void *resized = realloc(memory, size);
    if (!resized) die(CANNOT, "cannot allocate memory");
    return resized;
}

void *allocate(size_t size) {
    return memset(resize(NULL, size), 0, size);
}

char *format(const char *pattern, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    must(vasprintf(&text, pattern, arguments), "cannot allocate memory");
    va_end(arguments);
    return text;
}

static bool can_retry(int fd, short event) {
    if (errno == EAGAIN) return poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

bool write_all(int fd, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = write(fd, (const char *)bytes + done, length - done);
        if (count < 0 && !can_retry(fd, POLLOUT)) return false;
        if (count > 0) done += (size_t)count;
    }
    return true;
}

bool read_all(int fd, void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = read(fd, (char *)bytes + done, length - done);
        if (count == 0 || (count < 0 && !can_retry(fd, POLLIN))) return false;
        if (count > 0) done += (size_t)count;
    }
    return true;
}

bool write_file(const char *path, const char *text) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0) return false;
    bool written = write(fd, text, strlen(text)) >= 0;
    close(fd);
    return written;
}

bool enter_own_user_namespace(int flags, uid_t user) {
    char users[32], groups[32];
    snprintf(users, sizeof users, "%u %u 1", user, geteuid());
    snprintf(groups, sizeof groups, "%u %u 1", getegid(), getegid());
    return unshare(CLONE_NEWUSER | flags) == 0 && write_file("/proc/self/setgroups", "deny") &&
           write_file("/proc/self/uid_map", users) && write_file("/proc/self/gid_map", groups);
}

int sealed_file(const void *bytes, size_t length) {
    int fd = must(memfd_create("potluck", MFD_CLOEXEC | MFD_ALLOW_SEALING), "cannot make a file in memory");
    if (!write_all(fd, bytes, length)) die(CANNOT, "cannot write a file in memory");
    must(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL), "cannot seal a file");
    lseek(fd, 0, SEEK_SET);
    return fd;
}

void move_descriptor(int fd, int number) {
    must(fd == number ? fcntl(fd, F_SETFD, 0) : dup2(fd, number), "cannot pass on a descriptor");
    if (fd != number) close(fd);
}

void close_descriptor(int *fd) {
    if (*fd >= 0) close(*fd);
    *fd = -1;
}

int64_t now_millis(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void sleep_millis(int millis) {
    poll(NULL, 0, millis);
}

void reset_signals(void) {
    // The C library refuses to touch its own two signals, which its posix_spawn leaves ignored. All zeroes mean the
    // default action in every architecture's layout.
    const uint64_t default_action[8] = {0};
    for (int number = 1; number < NSIG; number++) syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / 8);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void block_signals(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
}

int wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR) die(CANNOT, "cannot wait for a process");
    return status;
}

int shell_status(int wait_status) {
    return WIFSIGNALED(wait_status) ? SIGNALLED + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

const char *started_as(void) {
    return (const char *)getauxval(AT_EXECFN);
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *directory_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? format("%.*s", slash == path ? 1 : (int)(slash - path), path) : format(".");
}

int listen_at(const char *name) {
    enum { WAITING_CONNECTIONS = 8 };
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", name);
    int listener = must(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket");
    must(bind(listener, (struct sockaddr *)&address, sizeof address), "cannot make the job's socket");
    must(listen(listener, WAITING_CONNECTIONS), "cannot listen on the job's socket");
    return listener;
}

int start_thread(void *(*work)(void *), void *argument) {
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, work, argument)) != 0) return -1;
    return pthread_detach(thread);
}
