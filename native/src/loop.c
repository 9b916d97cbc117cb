#include "loop.h"

#include <errno.h>
#include <poll.h>
#include <sys/timerfd.h>

enum { MAX_WAITING_REPORTS = 1 << 20 };

struct watcher {
    handler *on_ready;
    void *subject;
};

static struct pollfd *watched;
static struct watcher *watchers;
static size_t watch_count, watch_capacity, handled_count;
static int64_t wake_time;
static int timer;
static struct queue reports;

void watch(int fd, short events, handler *on_ready, void *subject) {
    if (watch_count == watch_capacity) {
        watch_capacity = 2 * watch_capacity + 16;
        watched = resize(watched, watch_capacity * sizeof *watched);
        watchers = resize(watchers, watch_capacity * sizeof *watchers);
    }
    watched[watch_count] = (struct pollfd){.fd = fd, .events = events};
    watchers[watch_count++] = (struct watcher){on_ready, subject};
}

void wake_at(int64_t millis) {
    if (millis < wake_time) wake_time = millis;
}

void report(struct message message) {
    put_message(&reports, message);
}

bool reports_are_piling_up(void) {
    return queued(&reports).length > MAX_WAITING_REPORTS;
}

struct queue *unsent_reports(void) {
    return &reports;
}

// Unlike the timeout of poll, this timer runs while the machine is suspended, as the job's lease does.
void open_loop(void) {
    timer = must(timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC), "cannot make a timer");
}

void begin_turn(void) {
    watch_count = handled_count = 0;
    wake_time = NEVER;
}

void wait_for_events(void) {
    struct itimerspec time = {0};
    if (wake_time != NEVER)
        time.it_value = (struct timespec){(time_t)(wake_time / 1000), (long)(wake_time % 1000) * 1000000};
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &time, NULL);
    watch(timer, POLLIN, NULL, NULL);
    if (poll(watched, watch_count, -1) < 0 && errno != EINTR) die(CANNOT, "cannot wait for the job");
}

bool handle_next_event(void) {
    while (handled_count < watch_count) {
        size_t next = handled_count++;
        if (!watched[next].revents || !watchers[next].on_ready) continue;
        watchers[next].on_ready(watchers[next].subject);
        return true;
    }
    return false;
}
