#include "job_socket.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { DESCRIPTORS_SIZE = ASSIGNED_DESCRIPTORS * sizeof(int) };

union rights {
    struct cmsghdr header;
    char space[CMSG_SPACE(DESCRIPTORS_SIZE)];
};

int connect_in(const char *directory, const char *name) {
    int place = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (place < 0) return -1;
    // An address has room for 108 bytes only.
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", place, name);
    int fd = must(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket");
    if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0) close_descriptor(&fd);
    close(place);
    return fd;
}

void send_answer(int fd, struct message answer, const int *descriptors, size_t count) {
    struct queue bytes = {0};
    put_message(&bytes, answer);
    struct msghdr packet = {.msg_iov = &(struct iovec){bytes.memory, bytes.end}, .msg_iovlen = 1};
    union rights rights = {.space = {0}};
    if (count > 0) {
        rights.header.cmsg_len = CMSG_LEN(count * sizeof(int));
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(rights.space + CMSG_LEN(0), descriptors, count * sizeof(int));
        packet.msg_control = &rights;
        packet.msg_controllen = CMSG_SPACE(count * sizeof(int));
    }
    // A connection gets few answers, so there is room. If it fails anyway, the other side must not wait.
    if (sendmsg(fd, &packet, MSG_DONTWAIT | MSG_NOSIGNAL) < 0) shutdown(fd, SHUT_RDWR);
    free(bytes.memory);
}

struct message receive_answer(int fd, int *descriptors) {
    char bytes[MESSAGE_HEADER];
    union rights rights = {.space = {0}};
    struct msghdr packet = {
        .msg_iov = &(struct iovec){bytes, sizeof bytes},
        .msg_iovlen = 1,
        .msg_control = &rights,
        .msg_controllen = sizeof rights,
    };
    struct message answer = {0};
    if (recvmsg(fd, &packet, MSG_WAITALL | MSG_CMSG_CLOEXEC) != sizeof bytes) return answer;
    if (descriptors && rights.header.cmsg_type == SCM_RIGHTS)
        memcpy(descriptors, rights.space + CMSG_LEN(0), rights.header.cmsg_len - CMSG_LEN(0));
    parse_message(&(struct bytes){bytes, sizeof bytes}, 0, &answer);
    answer.rest = (struct bytes){0};
    return answer;
}
