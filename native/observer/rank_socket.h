// How a library inside a rank reaches the supervisor. The observer and ../pmi/client.c both use it; it lies here
// because this directory is installed as source. Its messages are those of the native program's frames.h and
// job_socket.h. The rank's own signals may interrupt any call, so each is made again.
#pragma once

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct __attribute__((packed)) header {
    char kind;
    uint32_t length;
    uint64_t first, second;
};

// `rest` is how many bytes follow the header.
static inline struct header header_of(char kind, uint64_t first, uint64_t second, size_t rest) {
    return (struct header){kind, htobe32((uint32_t)(sizeof first + sizeof second + rest)), htobe64(first),
                           htobe64(second)};
}

// Gives -1 if the variable is not set.
static inline int number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? atoi(text) : -1;
}

// Gives -1 if the process has no supervisor.
static inline int connect_to_supervisor(void) {
    const char *directory = getenv("POTLUCK_SUPERVISOR");
    int place = directory ? open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (place < 0) return -1;
    // An address has room for 108 bytes only.
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", place);
    int supervisor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), failure;
    do failure = connect(supervisor, (struct sockaddr *)&address, sizeof address);
    while (failure && errno == EINTR);
    close(place);
    if (failure && supervisor >= 0) close(supervisor);
    return failure ? -1 : supervisor;
}

static inline bool send_to_supervisor(int supervisor, const void *bytes, size_t length) {
    for (const char *next = bytes, *end = next + length; next < end;) {
        ssize_t count = send(supervisor, next, (size_t)(end - next), MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) next += count;
    }
    return true;
}

static inline bool tell_supervisor(int supervisor, char kind, uint64_t first, uint64_t second) {
    struct header message = header_of(kind, first, second, 0);
    return send_to_supervisor(supervisor, &message, sizeof message);
}

// Gives the first number of the answer, or -1 unless it is of that kind. `file` gets its descriptor, if it has one.
static inline int64_t await_supervisor(int supervisor, char kind, int *file) {
    struct header answer;
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } rights = {.space = {0}};
    struct msghdr packet = {
        .msg_iov = &(struct iovec){&answer, sizeof answer},
        .msg_iovlen = 1,
        .msg_control = &rights,
        .msg_controllen = sizeof rights,
    };
    ssize_t count;
    do count = recvmsg(supervisor, &packet, MSG_WAITALL | MSG_CMSG_CLOEXEC);
    while (count < 0 && errno == EINTR);
    if (count != sizeof answer || answer.kind != kind) return -1;
    if (file && rights.header.cmsg_type == SCM_RIGHTS) memcpy(file, rights.space + CMSG_LEN(0), sizeof *file);
    return (int64_t)be64toh(answer.first);
}
