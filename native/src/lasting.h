// A process that holds something of a job for the agent, and may outlive it. Java's LastingProcess is the other end.
// An agent that connects to its socket gets the process's id, a file in memory for its own notes, and the descriptors
// of the role. It then sends orders, each a kind (1 byte) and a number (8 bytes).
#pragma once

#include <stdint.h>

enum { MAX_HANDED = 3 };

struct role {
    // Gives the count of the descriptors that it has put into `handed`. They are closed once the agent has them.
    int (*hand_over)(int handed[MAX_HANDED]);
    // For the role's own orders, if it has any.
    void (*obey)(int kind, int64_t number);
};

// Makes the socket in the current directory, and leaves the agent's session.
void listen_for_agents(const char *socket_name);

// The end of stdout and stderr says that the process is ready. It ends when it has been without an agent for too long.
_Noreturn void attend_agents(struct role role);

// Any thread may tell the agent that it has carried out an order.
void answer_agent(int64_t number);
