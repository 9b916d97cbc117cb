#include "lasting.h"
#include "frames.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

// The number is for how many milliseconds the process is to wait for the next agent.
enum { LINGER = 'l' };
enum { ORDER_BYTES = 9, FIRST_AGENT_MILLIS = 10000, GLANCE_MILLIS = 1000 };

static int listener = -1, agent = -1, memory = -1, nothing = -1;
static pthread_mutex_t agent_lock = PTHREAD_MUTEX_INITIALIZER;

void listen_for_agents(const char *socket_name) {
    block_signals();
    setsid();
    memory = must(memfd_create("potluck", MFD_CLOEXEC), "cannot make a file in memory");
    nothing = must(open("/dev/null", O_RDWR | O_CLOEXEC), "cannot open /dev/null");
    listener = listen_at(socket_name);
}

static void set_agent(int connection) {
    pthread_mutex_lock(&agent_lock);
    close_descriptor(&agent);
    agent = connection;
    pthread_mutex_unlock(&agent_lock);
}

void answer_agent(int64_t number) {
    pthread_mutex_lock(&agent_lock);
    write_all(agent, &number, sizeof number);
    pthread_mutex_unlock(&agent_lock);
}

static void greet(struct role role) {
    // cppcheck-suppress nullPointer ; the address is optional
    int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0) return;
    int handed[1 + MAX_HANDED] = {memory};
    size_t count = 1 + (size_t)role.hand_over(handed + 1);
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof handed)];
    } rights = {
        .header = {.cmsg_len = CMSG_LEN(count * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&rights.header), handed, count * sizeof(int));
    int64_t process = getpid();
    struct iovec id = {&process, sizeof process};
    struct msghdr greeting = {
        .msg_iov = &id, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = CMSG_SPACE(count * sizeof(int))};
    sendmsg(connection, &greeting, MSG_NOSIGNAL);
    for (size_t i = 1; i < count; i++) close(handed[i]);
    set_agent(connection);
}

void attend_agents(struct role role) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++) dup2(nothing, fd);
    int64_t linger_millis = 0;
    for (int64_t deadline = now_millis() + FIRST_AGENT_MILLIS; agent >= 0 || now_millis() < deadline;) {
        struct pollfd ready[] = {{agent, POLLIN, 0}, {listener, POLLIN, 0}};
        if (poll(ready, 2, agent >= 0 ? -1 : GLANCE_MILLIS) <= 0) continue;
        char order[ORDER_BYTES];
        if (!ready[0].revents) {
            greet(role);
        } else if (!read_all(agent, order, sizeof order)) {
            set_agent(-1);
            deadline = now_millis() + linger_millis;
        } else if (order[0] == LINGER) {
            linger_millis = (int64_t)number_at(order + 1, 8);
        } else if (role.obey) {
            role.obey(order[0], (int64_t)number_at(order + 1, 8));
        }
    }
    _exit(0);
}
