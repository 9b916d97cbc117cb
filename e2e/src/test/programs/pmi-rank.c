// Connects descriptor 9 to the pmi-server for a job of this size on the first test host, and becomes ./hello.mpich5.
// Nothing in it tells potluck that the job uses MPI, so no launcher starts.
//
//   pmi-rank NAME=VALUE...
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DESCRIPTOR = 9, FIRST_PORT = 7000 };

int main(int argc, char **argv) {
    const char *rank = getenv("POTLUCK_RANK"), *size = getenv("POTLUCK_SIZE");
    if (!rank || !size) return 2;
    int on = 1, fd = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in server = {.sin_family = AF_INET,
                                 .sin_port = htons((uint16_t)(FIRST_PORT + atoi(size))),
                                 .sin_addr.s_addr = inet_addr("198.18.0.1")};
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(fd, (struct sockaddr *)&server, sizeof server) != 0 || dup2(fd, DESCRIPTOR) < 0) return 1;
    setenv("PMI_RANK", rank, 1);
    setenv("PMI_SIZE", size, 1);
    unsetenv("PMI_PORT");
    unsetenv("PMIX_MCA_bfrops");
    for (int i = 1; i < argc; i++) putenv(argv[i]);
    execl("./hello.mpich5", "hello", (char *)NULL);
    return 1;
}
