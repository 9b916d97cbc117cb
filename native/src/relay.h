// The conversation of `potluck run` with its agent. Java's LocalSocket describes the frames.
#pragma once

#include "frames.h"

// Besides these, `relay` gives the status to exit with.
enum { WRONG_USAGE = -1, AGENT_SILENT = -2, AGENT_LOST = -3 };

// Sends the invocation, then carries streams and signals until the job is over.
// If the agent ends, and `reconnect` is not null, it asks that for the socket of the next, which gives -1 if none will
// come.
int relay(int socket, struct bytes invocation, int (*reconnect)(void));
