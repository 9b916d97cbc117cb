// Holds the leases of one worker. The kernel signals when another process opens a file that has one, and holds that
// process until the lease is given up, or until the system's lease-break-time has passed.
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// A worker asks for fewer. The margin covers the time that a signal takes to be seen, and a write to be made.
enum { MAX_LEASES = 64, USUAL_BREAK_SECONDS = 45, MARGIN_MILLIS = 1000 };

// A place is free if its `fd` is 0.
static struct lease {
    int fd;
    bool is_recalled;
    int64_t breaks_at_millis;
} leases[MAX_LEASES];
static pthread_mutex_t leases_lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t break_seconds;

// Like the kernel's own count, it stands still while the machine sleeps.
static int64_t awake_millis(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static struct lease *lease_of(int fd) {
    for (int i = 0; i < MAX_LEASES; i++)
        if (leases[i].fd == fd) return &leases[i];
    return NULL;
}

static void note_recall(int fd) {
    pthread_mutex_lock(&leases_lock);
    struct lease *lease = lease_of(fd);
    if (lease && !lease->is_recalled)
        *lease = (struct lease){fd, true, awake_millis() + break_seconds * 1000 - MARGIN_MILLIS};
    pthread_mutex_unlock(&leases_lock);
}

static void *pass_recalls(void *unused) {
    sigset_t recall;
    sigemptyset(&recall);
    sigaddset(&recall, SIGRTMIN);
    for (siginfo_t signal;;) {
        if (sigwaitinfo(&recall, &signal) < 0) continue;
        note_recall(signal.si_fd);
        send_notice(RECALL, signal.si_fd, 0);
    }
    return unused;
}

static int64_t read_break_seconds(void) {
    char text[16] = {0};
    int setting = open("/proc/sys/fs/lease-break-time", O_RDONLY | O_CLOEXEC);
    if (setting < 0) return USUAL_BREAK_SECONDS;
    int64_t seconds = read(setting, text, sizeof text - 1) > 0 ? strtol(text, NULL, 10) : USUAL_BREAK_SECONDS;
    close(setting);
    // Zero means never.
    return seconds > 0 ? seconds : INT32_MAX;
}

void watch_leases(void) {
    break_seconds = read_break_seconds();
    must(start_thread(pass_recalls, NULL), "cannot start a thread");
}

int64_t set_lease(int fd, int type) {
    pthread_mutex_lock(&leases_lock);
    struct lease *lease = lease_of(fd);
    if (!lease) lease = lease_of(0);
    int64_t result = -ENOLCK;
    if (lease) {
        result = fcntl(fd, F_SETSIG, SIGRTMIN) < 0 || fcntl(fd, F_SETLEASE, type) < 0 ? -errno : break_seconds;
        *lease = (struct lease){.fd = result < 0 || type == F_UNLCK ? 0 : fd};
    }
    pthread_mutex_unlock(&leases_lock);
    return result;
}

void forget_lease(int fd) {
    pthread_mutex_lock(&leases_lock);
    struct lease *lease = lease_of(fd);
    if (lease) lease->fd = 0;
    pthread_mutex_unlock(&leases_lock);
}

bool is_lease_broken(int fd) {
    pthread_mutex_lock(&leases_lock);
    const struct lease *lease = lease_of(fd);
    bool is_broken = lease && lease->is_recalled && awake_millis() >= lease->breaks_at_millis;
    pthread_mutex_unlock(&leases_lock);
    return is_broken;
}
