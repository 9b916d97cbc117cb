// Joins stdin and stdout to a port on loopback, beside a rank. The submitter runs one for each forwarded connection.
#include "roles.h"
#include "system.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHUNK = 1 << 16 };

static void copy(int from, int to) {
    char bytes[CHUNK];
    for (ssize_t count; (count = read(from, bytes, sizeof bytes)) > 0;)
        if (!write_all(to, bytes, (size_t)count)) return;
}

static void *send_input(void *connection) {
    copy(STDIN_FILENO, *(int *)connection);
    shutdown(*(int *)connection, SHUT_WR);
    return NULL;
}

static int dial(const void *address, socklen_t length) {
    int connection = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM, 0);
    if (connection >= 0 && connect(connection, address, length) < 0) close_descriptor(&connection);
    return connection;
}

int forward_to(int port) {
    // A server on "localhost" may have either.
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    four.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = four.sin_port, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    static int connection;
    connection = dial(&four, sizeof four);
    if (connection < 0) connection = must(dial(&six, sizeof six), "nothing listens on that port");
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    pthread_t sender;
    if (pthread_create(&sender, NULL, send_input, &connection) != 0) return CANNOT;
    copy(connection, STDOUT_FILENO);
    return 0;
}
